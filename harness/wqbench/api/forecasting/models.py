"""Which model forecasts which target: the user's, the default, or the best of a run."""

from pathlib import Path

from wqbench.api.chosen_model import ChosenModel, Workplace
from wqbench.api.forecasting.best import BestModels
from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.core.training import Past
from wqbench.plugins.entries import ModelChoice
from wqbench.tasks.forecasting.outlook.plan import OutlookPlan

BEST = "best"
DEFAULT, DEFAULT_WHERE_THAT_DECLINES = "gh-mdn-pretrained", "gh-mdn-plus"


class Models:
    """Each model is loaded once, however many stations use it."""

    def __init__(self, model: ModelChoice | None, run: str | Path | None, place: Workplace) -> None:
        self.place, self._by_name = place, dict[str, ChosenModel]()
        self.wants_best = isinstance(model, str) and model.lower() == BEST
        if run and not self.wants_best:
            raise InputError("--run names the folder for --model best. Give both, or neither.")
        self.run = Path(run).expanduser() if run else None
        self.named = None
        if model is not None and not self.wants_best:
            self.named = ChosenModel(model, "forecasting", place)

    def are_pretrained(self, data: Series) -> bool:
        """Whether the data's model has learned elsewhere, so that a short record will do."""
        model = None if self.wants_best else (self.named or self._default(data)).entry.model
        return model is not None and model.pretrained

    def choose(self, station: str, plan: OutlookPlan) -> tuple[dict[str, ChosenModel], list[str]]:
        """The model of each target, windows included, and notes on the choice."""
        sources = {name: name for name in plan.series.names}
        sources |= {extreme.name: extreme.source for extreme in plan.extremes}
        if not self.wants_best:
            return dict.fromkeys(sources, self.named or self._default(plan.data)), []

        best = BestModels.for_station(station, self.run)
        chosen, unranked = {}, []
        for target, source in sources.items():
            if name := best.by_target.get(target) or best.by_target.get(source):
                best.require_installed(name, self.place.registry)
                chosen[target] = self._load(name)
            else:
                chosen[target] = self._default(plan.data)
                unranked.append(target)
        note = f"The models are those that {best.folder} found best on {best.found_on}."
        if unranked:
            note += f" It ranks none for {', '.join(unranked)}, where the default is used."
        return chosen, [note]

    def _default(self, data: Series) -> ChosenModel:
        first = self._load(DEFAULT)
        record = Past(series=data, targets=data.names, horizons=(1,), validation_start=len(data))
        declines = first.entry.model is not None and first.entry.model.declines(record)
        return self._load(DEFAULT_WHERE_THAT_DECLINES) if declines else first

    def _load(self, name: str) -> ChosenModel:
        if name not in self._by_name:
            self._by_name[name] = ChosenModel(name, "forecasting", self.place)
        return self._by_name[name]

"""What the user asks to have forecast."""

from functools import partial
from typing import Any, NamedTuple

from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.data.adjusting import find_variable, has_variable
from wqbench.protocols.options import Options
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.extremes import Extreme, extremes_for


class ForecastRequest(NamedTuple):
    """The series cut down to what models may see, the targets in its order, and the alerts."""

    series: Series
    targets: tuple[str, ...]
    alerts: list[Alert]

    @classmethod
    def of(cls, series: Series, options: Options) -> "ForecastRequest":
        alerts = [
            Alert(find_variable(series, name), side, limit)
            for side, limits in {"above": options.above, "below": options.below}.items()
            for name, limit in limits
        ]
        default = [variable.name for variable in series.variables if variable.role == "target"]
        wanted = {find_variable(series, name) for name in options.targets or default}
        wanted |= {alert.target for alert in alerts}
        if not wanted:
            raise InputError(
                "The data has no water-quality variable. Name what to forecast with --targets, "
                f"from: {', '.join(series.names)}."
            )
        kept = [
            v.name for v in series.variables if v.name in wanted or v.role in ("target", "input")
        ]
        return cls(series.select(kept), tuple(name for name in kept if name in wanted), alerts)

    def extremes(self, options: Options) -> tuple[Extreme, ...]:
        """What `--within` asks for. `ForecastTrial.with_extremes` adds them to a trial."""
        watched = [(alert.target, alert.side) for alert in self.alerts]
        return extremes_for(watched, options.within, self.series.step)


def narrowed_to(data: Series | Table, options: Options) -> Options:
    """The options without the targets and alerts that this one of several datasets lacks."""
    if not isinstance(data, Series):
        return options

    has = partial(has_variable, data)
    kept: dict[str, Any] = {
        "above": [(name, limit) for name, limit in options.above if has(name)],
        "below": [(name, limit) for name, limit in options.below if has(name)],
        # With none of the targets it cannot run, and the usual message says why.
        "targets": list(filter(has, options.targets or [])) or options.targets,
    }
    if (options.above or options.below) and not (kept["above"] or kept["below"]):
        kept["within"] = None
    return options.model_copy(update=kept)

"""One station's forecast, from its files to its `Outlook`."""

import threading
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from wqbench.api.chosen_model import ChosenModel
from wqbench.api.forecasting.models import Models
from wqbench.api.forecasting.refits import with_kept_fit
from wqbench.api.forecasting.track_record import TrackRecord
from wqbench.api.outlook import Outlook
from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.data.collection import Member
from wqbench.data.known import known_ahead, without_absent_inputs
from wqbench.fingerprint.watch import files_read
from wqbench.protocols.options import Options
from wqbench.protocols.schema import Protocol
from wqbench.reports.outlook_notes import outlook_notes
from wqbench.tasks.forecasting.outlook.chances import Chance, chances_in, chances_not_given
from wqbench.tasks.forecasting.outlook.plan import OutlookPlan, plan_outlook
from wqbench.tasks.forecasting.outlook.sensors import Status
from wqbench.tasks.forecasting.outlook.table import Answer, outlook_table
from wqbench.tasks.forecasting.targets import narrowed_to


@dataclass(frozen=True)
class Forecasting:
    """What all stations of a call share. With `several`, each may lack what an option names."""

    models: Models
    protocol: Protocol
    fit_until: str | pd.Timestamp | None
    max_age: pd.Timedelta | None
    several: bool
    inputs: list[Path] = field(default_factory=list)
    """The files that have been read, none of which a station's results may replace."""
    _planning: threading.Lock = field(default_factory=threading.Lock)
    """Readers and plugins' imports need not be safe to run side by side."""

    def outlook_of(self, member: Member) -> Outlook:
        with self._planning:
            data, options, absent = self._load(member)
            plan = self._plan(data, options)
            models, on_choice = self.models.choose(member.name, plan)
        answers = self._answers(plan, models)
        names = {target: model.entry.name for target, model in models.items()}
        table = outlook_table(plan, answers, member.name, names)
        on_inputs = [f"It has no {name}, so --known does not apply to that." for name in absent]
        return Outlook(
            table=table,
            model=", ".join(dict.fromkeys(names.values())),
            dataset=member.name,
            origin=plan.origin,
            fitted_until=plan.fitted_until,
            step=data.step,
            utc_offset=plan.present.utc_offset,
            level=plan.protocol.level,
            recent=plan.recent(),
            alerts=plan.alerts,
            chances=[*chances_in(table, plan.alerts, plan.extremes), *_unmeasured(member, options)],
            notes=[*outlook_notes(plan, answers), *on_inputs, *on_choice],
            inputs=self.inputs,
        )

    def _load(self, member: Member) -> tuple[Series, Options, list[str]]:
        """The data, the options that apply to it, and the known inputs that it lacks."""
        with files_read() as inputs:
            data = member.open().load()
        self.inputs.extend(inputs)
        if not isinstance(data, Series):
            raise InputError(f"'{member.name}' is a table. Use `wqbench classify` on it.")
        options, absent = member.options, list[str]()
        if self.several:
            options, absent = without_absent_inputs(data, narrowed_to(data, options))
        return known_ahead(data, options), options, absent

    def _plan(self, data: Series, options: Options) -> OutlookPlan:
        pretrained = self.models.are_pretrained(data)
        plan = plan_outlook(data, self.protocol, options, self.fit_until, self.max_age, pretrained)
        if self.fit_until is not None:
            return plan
        store = self.models.place.store
        return replace(plan, trials=[with_kept_fit(trial, store) for trial in plan.trials])

    def _answers(self, plan: OutlookPlan, models: dict[str, ChosenModel]) -> list[Answer]:
        """A model learns all of a trial's targets, as in a run, even if it serves only one."""
        answers = []
        for trial in plan.trials:
            wanted = [name for name in trial.targets if plan.has_forecast(trial.source_of(name))]
            for model in dict.fromkeys(models[name] for name in wanted):
                with self._planning:
                    job = model.job(trial, trial.protocol)
                latest = TrackRecord(model, job, trial).latest()
                served = [name for name in wanted if models[name] is model]
                answers.append(Answer(served, trial, latest))
        return answers


def _unmeasured(member: Member, kept: Options) -> list[Chance]:
    """The alerts on variables that the station lacks. A column may have gone from its export."""
    asked = member.options
    lacking = {
        "above": [alert for alert in asked.above if alert not in kept.above],
        "below": [alert for alert in asked.below if alert not in kept.below],
    }
    return chances_not_given(member.name, asked.model_copy(update=lacking), Status.NOT_MEASURED)

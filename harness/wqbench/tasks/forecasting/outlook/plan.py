"""Where a forecast starts, which targets can have one, and the fits that they need."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Ints
from wqbench.core.errors import InputError
from wqbench.core.series import DAY, Series
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import Protocol
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.extremes import Extreme
from wqbench.tasks.forecasting.folds import (
    Fold,
    first_step_used,
    horizons_for,
    require_room,
    training_needed,
)
from wqbench.tasks.forecasting.outlook.foresight import (
    Foresight,
    foresight_at_end,
    without_poor_foresight,
)
from wqbench.tasks.forecasting.outlook.lateness import Present
from wqbench.tasks.forecasting.outlook.origin import last_read, origin_of
from wqbench.tasks.forecasting.outlook.sensors import Condition, Status, condition_of
from wqbench.tasks.forecasting.outlook.trial import OutlookTrial
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.windows import WindowSize

RECENT_STEPS = 1000
"""The most that the default leaves out of the fit, for calibration."""
ENOUGH_ORIGINS = 100
"""The origins that online calibration needs to settle, and the audit to be conclusive."""
PRETRAINED_NEEDS, PRETRAINED_EXAMPLES = 72, 24
"""A model that has learned elsewhere needs three days of hours, and a day beyond its horizon."""
CHART_SPANS = 3
"""The chart shows this many times as far back as ahead."""


@dataclass(frozen=True, eq=False)
class OutlookPlan:
    """`data` is all that the protocol uses, and `series` the measured targets up to the origin.

    Each of `trials` is a backtest whose last origin is the forecast. The first serves most
    targets, and a sensor that started too late for it has its own.
    """

    data: Series
    series: Series
    horizons: tuple[int, ...]
    alerts: list[Alert]
    extremes: tuple[Extreme, ...]
    protocol: Protocol
    conditions: dict[str, Condition]
    present: Present
    too_old: dict[str, pd.Timedelta]
    """The age of each last reading that is past `--max-age`."""
    foresight: list[Foresight]
    trials: list[OutlookTrial]

    @property
    def origin(self) -> pd.Timestamp:
        return self.dates(np.array([len(self.series) - 1]))[0]

    @property
    def fitted_until(self) -> pd.Timestamp | None:
        return self.trials[0].training.series.times[-1] if self.trials else None

    def status_of(self, variable: str) -> Status:
        """A broken sensor is named as such even in old data."""
        status = self.conditions[variable].status
        is_old = variable in self.too_old or self.present.is_stale(self.series)
        return Status.STALE if is_old and status.is_working else status

    def has_forecast(self, variable: str) -> bool:
        return self.conditions[variable].status.is_working and variable not in self.too_old

    def dates(self, steps: Ints) -> pd.DatetimeIndex:
        """The stamps of those steps. A step of a day or more has a date, and no hour."""
        times = self.series.times_at(steps)
        return times.normalize() if self.series.step >= DAY else times

    def recent(self) -> pd.DataFrame:
        readings = self.series.to_frame().set_axis(self.dates(np.arange(len(self.series))))
        return readings.tail(CHART_SPANS * max(*self.horizons, self.series.cycle))


def plan_outlook(
    data: Series,
    protocol: Protocol,
    options: Options,
    fit_until: str | pd.Timestamp | None,
    max_age: pd.Timedelta | None = None,
    pretrained: bool = False,
) -> OutlookPlan:
    request, present = ForecastRequest.of(data, options), Present.for_data(data)
    series, targets, alerts = request
    series = series.head(origin_of(series, targets, present.now) + 1)
    protocol = protocol.changed("forecasting", options.given(ProtocolOptions) | {"stride": 1})
    horizons = horizons_for(protocol.forecasting, series.step)
    horizons = horizons if options.horizons else tuple(range(1, max(horizons) + 1))
    fitting = _Fitting(horizons, request.extremes(options), protocol, fit_until, pretrained)
    foresight = foresight_at_end(series, fitting.reach)
    series = without_poor_foresight(series, foresight)
    first = fitting.first_step(series)
    data, series = data.since(first), series.since(first)

    seen, staleness = series.for_models(), protocol.forecasting.staleness
    conditions = {name: condition_of(seen.select([name]), staleness) for name in targets}
    working = [name for name in targets if conditions[name].status.is_working]
    ages = {name: present.age(series, last_read(seen, [name])) for name in working}
    too_old = {name: age for name, age in ages.items() if max_age and age > max_age}
    trials, unlearnable = fitting.trials(series, targets, set(working) - set(too_old))
    return OutlookPlan(
        data=data,
        series=series.select(targets),
        horizons=horizons,
        alerts=alerts,
        extremes=fitting.extremes,
        protocol=protocol,
        conditions=conditions | dict.fromkeys(unlearnable, Condition(Status.TOO_FEW_READINGS)),
        present=present,
        too_old=too_old,
        foresight=foresight,
        trials=trials,
    )


class _Fitting(NamedTuple):
    """What settles the part of a record that a model is fitted to."""

    horizons: tuple[int, ...]
    extremes: tuple[Extreme, ...]
    protocol: Protocol
    until: str | pd.Timestamp | None
    pretrained: bool

    @property
    def reach(self) -> int:
        """The longest horizon or window."""
        return max([*self.horizons, *(extreme.steps for extreme in self.extremes)])

    @property
    def steps_needed(self) -> int:
        needed = training_needed([self.reach])
        if self.pretrained:
            return min(needed, max(PRETRAINED_NEEDS, self.reach + PRETRAINED_EXAMPLES))
        return needed

    def first_step(self, series: Series) -> int:
        """Where the part of the record starts that the protocol lets a model see.

        It is counted back from `until` if there is one, so that new readings keep the stored fit.
        """
        rules = self.protocol.forecasting
        end = len(series) if self.until is None else self._training_steps(series)
        first = first_step_used(end, rules)
        if window := WindowSize.of(rules, series.step, self.horizons):
            return max(first, end - (window.steps if self.until is None else window.training))
        return first

    def trials(
        self, series: Series, targets: tuple[str, ...], wanted: set[str]
    ) -> tuple[list[OutlookTrial], list[str]]:
        """The trials of the `wanted` targets, and those of them that have too few readings."""
        # Faulty sensors stay in the shared fit, so that a fault does not cost the stored one.
        whole = self._trial(series, targets)
        shared = whole.learnable()
        trials, unlearnable = [shared] if wanted & set(shared.targets) else [], []
        for name in sorted(wanted - set(shared.targets)):
            if own := self._trial_from_first_reading(name, whole):
                trials.append(own)
            else:
                unlearnable.append(name)
        return [trial.with_extremes(self.extremes) for trial in trials], unlearnable

    def _trial(self, series: Series, targets: tuple[str, ...]) -> OutlookTrial:
        rules, fitted = self.protocol.forecasting, self._training_steps(series)
        if window := WindowSize.of(rules, series.step, self.horizons):
            fitted = min(fitted, window.training)
        require_room(len(series) - fitted, len(self.horizons), len(targets), "a later --fit-until")
        spans = Fold.testing(fitted, len(series) + 1, rules.validation_share)
        return OutlookTrial(0, spans, series, targets, self.horizons, self.protocol)

    def _trial_from_first_reading(self, target: str, whole: OutlookTrial) -> OutlookTrial | None:
        """For a sensor that the shared fit cannot learn from, if it has readings enough."""
        read = np.flatnonzero(~np.isnan(whole.series.select([target]).values[:, 0]))
        first = read[read >= whole.spans.validation_start].min(initial=len(whole.series))
        earliest_fit = first + self.steps_needed
        if earliest_fit > len(whole.series):
            return None
        own = self if earliest_fit <= whole.spans.test_start else self._replace(until=None)
        trial = own._trial(whole.series.since(first), (target,)).learnable()
        return trial if trial.targets else None

    def _training_steps(self, series: Series) -> int:
        needed, until = self.steps_needed, self.until
        if len(series) < needed:
            option = "--horizons" if self.reach in self.horizons else "--within"
            raise InputError(
                f"The series has {len(series):,} steps, and a horizon of {self.reach} needs "
                f"{needed:,}. Give shorter {option}, or a longer record."
            )
        if until is None:
            return max(needed, len(series) - min(len(series) // 6, RECENT_STEPS))
        stamp = pd.to_datetime(until, format="ISO8601", errors="coerce")
        if pd.isna(stamp) or stamp.tz is not None:
            raise InputError(
                f"Cannot read --fit-until {until}. Write it on the data's own clock, as "
                "2024-06-30 or 2024-06-30T12:00."
            )
        steps = int(series.times.searchsorted(stamp, side="right"))
        if steps < needed:
            earliest = series.times[needed - 1]
            raise InputError(
                f"--fit-until {until} leaves too little to fit to. Give {earliest} or later."
            )
        return steps

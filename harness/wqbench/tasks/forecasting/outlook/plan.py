"""Where a forecast starts, which targets can have one, and the fits that they need."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench.core.arrays import Ints
from wqbench.core.errors import InputError
from wqbench.core.series import DAY, Series
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import Protocol
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.folds import (
    Fold,
    first_step_used,
    horizons_for,
    require_room,
    training_needed,
)
from wqbench.tasks.forecasting.outlook.sensors import Condition, Status, condition_of
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.trial import ForecastTrial
from wqbench.tasks.forecasting.windows import WindowSize

RECENT_STEPS = 1000
"""The most that the default leaves out of the fit, for calibration."""
ENOUGH_ORIGINS = 100
"""The origins that online calibration needs to settle, and the audit to be conclusive."""
CHART_SPANS = 3
"""The chart shows this many times as far back as ahead."""
WEATHER = {"rainfall", "air_temperature", "radiation", "wind_speed"}
HOURLY_WEATHER_FORECAST, DAILY_WEATHER_FORECAST = 3 * DAY, 7 * DAY
"""The most that the last rows of an old file may be taken for."""


@dataclass(frozen=True, eq=False)
class OutlookPlan:
    """`data` is all that the protocol uses, and `series` the targets up to the origin.

    Each of `trials` is a backtest whose last origin is the forecast. The first serves most
    targets, and a sensor that started too late for it has its own.
    """

    data: Series
    series: Series
    horizons: tuple[int, ...]
    alerts: list[Alert]
    protocol: Protocol
    conditions: dict[str, Condition]
    trials: list[ForecastTrial]

    @property
    def origin(self) -> pd.Timestamp:
        return self.dates(np.array([len(self.series) - 1]))[0]

    @property
    def fitted_until(self) -> pd.Timestamp | None:
        return self.trials[0].training.series.times[-1] if self.trials else None

    def dates(self, steps: Ints) -> pd.DatetimeIndex:
        """The stamps of those steps. A step of a day or more has a date, and no hour."""
        times = self.series.times_at(steps)
        return times.normalize() if self.series.step >= DAY else times

    def recent(self) -> pd.DataFrame:
        readings = self.series.to_frame().set_axis(self.dates(np.arange(len(self.series))))
        return readings.tail(CHART_SPANS * max(*self.horizons, self.series.cycle))


def plan_outlook(
    data: Series, protocol: Protocol, options: Options, fit_until: str | pd.Timestamp | None
) -> OutlookPlan:
    series, targets, alerts = ForecastRequest.of(data, options)
    series = series.head(_origin(series, targets) + 1)
    protocol = protocol.changed("forecasting", options.given(ProtocolOptions) | {"stride": 1})
    horizons = horizons_for(protocol.forecasting, series.step)
    horizons = horizons if options.horizons else tuple(range(1, max(horizons) + 1))
    first = _first_step(series, horizons, protocol, fit_until)
    data, series = data.since(first), series.since(first)

    seen, staleness = series.for_models(), protocol.forecasting.staleness
    conditions = {name: condition_of(seen.select([name]), staleness) for name in targets}
    live = {name for name in targets if conditions[name].status.has_forecast}
    # Faulty sensors stay in the shared fit, so that a fault does not cost the stored one.
    whole = _trial(series, targets, horizons, protocol, fit_until)
    shared = whole.learnable()
    trials = [shared] if live & set(shared.targets) else []
    for name in sorted(live - set(shared.targets)):
        if own := _trial_from_first_reading(name, whole, fit_until):
            trials.append(own)
        else:
            conditions[name] = Condition(Status.TOO_FEW_READINGS)
    return OutlookPlan(data, series.select(targets), horizons, alerts, protocol, conditions, trials)


def _origin(series: Series, targets: tuple[str, ...]) -> int:
    """The last step at which a water-quality sensor was read, unless time has gone on without one.

    Later rows are empty or hold inputs only. A gauged input, such as flow, shows that their time
    has come. Weather may be a forecast, until the clock has passed it by a day, or in an old file
    until it goes on for longer than a forecast does.
    """
    if np.isnan(series.select(targets).values).all():
        raise InputError(f"There is no reading of {', '.join(targets)}. Choose other --targets.")
    sensors = [v.name for v in series.variables if v.role == "target" or v.name in targets]
    last_read = _last_read(series, sensors)
    now, times = pd.Timestamp.now(), series.times
    last_row = int(times.searchsorted(now, side="right")) - 1
    allowed = DAILY_WEATHER_FORECAST if series.step >= DAY else HOURLY_WEATHER_FORECAST
    allowed = DAY if times[-1] > now - DAY else allowed  # the logger's time zone may be unknown
    # A step's grace, since the sensors' reading of the last one may still be to come.
    if (last_row - last_read - 1) * series.step > allowed:
        return last_row
    gauged = [name for name in series.names if name in sensors or name not in WEATHER]
    last_gauged = _last_read(series, gauged)  # in the future, it is a forecast too
    return last_gauged if last_read + 1 < last_gauged <= last_row else last_read


def _last_read(series: Series, names: list[str]) -> int:
    return int(np.flatnonzero(~np.isnan(series.select(names).values).all(1))[-1])


def _first_step(
    series: Series,
    horizons: tuple[int, ...],
    protocol: Protocol,
    fit_until: str | pd.Timestamp | None,
) -> int:
    """Where the part of the record starts that the protocol lets a model see.

    It is counted back from `fit_until` if there is one, so that new readings keep the stored fit.
    """
    rules = protocol.forecasting
    end = len(series) if fit_until is None else _training_steps(series, fit_until, horizons)
    first = first_step_used(end, rules)
    if window := WindowSize.of(rules, series.step, horizons):
        return max(first, end - (window.steps if fit_until is None else window.training))
    return first


def _trial(
    series: Series,
    targets: tuple[str, ...],
    horizons: tuple[int, ...],
    protocol: Protocol,
    fit_until: str | pd.Timestamp | None,
) -> ForecastTrial:
    fitted = _training_steps(series, fit_until, horizons)
    if window := WindowSize.of(protocol.forecasting, series.step, horizons):
        fitted = min(fitted, window.training)
    require_room(len(series) - fitted, len(horizons), len(targets), "a later --fit-until")
    spans = Fold.testing(fitted, len(series) + 1, protocol.forecasting.validation_share)
    return ForecastTrial(0, spans, series, targets, horizons, protocol)


def _trial_from_first_reading(
    target: str, whole: ForecastTrial, fit_until: str | pd.Timestamp | None
) -> ForecastTrial | None:
    """The trial of a sensor that the shared fit cannot learn from, if it has readings enough."""
    read = np.flatnonzero(~np.isnan(whole.series.select([target]).values[:, 0]))
    first = read[read >= whole.spans.validation_start].min(initial=len(whole.series))
    earliest_fit = first + training_needed(whole.horizons)
    if earliest_fit > len(whole.series):
        return None
    until = fit_until if earliest_fit <= whole.spans.test_start else None
    trial = _trial(whole.series.since(first), (target,), whole.horizons, whole.protocol, until)
    return learnable if (learnable := trial.learnable()).targets else None


def _training_steps(
    series: Series, until: str | pd.Timestamp | None, horizons: tuple[int, ...]
) -> int:
    needed = training_needed(horizons)
    if len(series) < needed:
        raise InputError(
            f"The series has {len(series):,} steps, and a horizon of {max(horizons)} needs "
            f"{needed:,}. Give shorter --horizons, or a longer record."
        )
    if until is None:
        return max(needed, len(series) - min(len(series) // 6, RECENT_STEPS))
    stamp = pd.to_datetime(until, format="ISO8601", errors="coerce")
    if pd.isna(stamp) or stamp.tz is not None:
        raise InputError(
            f"Cannot read --fit-until {until}. Write it on the data's own clock, as 2024-06-30 or "
            "2024-06-30T12:00."
        )
    steps = int(series.times.searchsorted(stamp, side="right"))
    if steps < needed:
        earliest = series.times[needed - 1]
        raise InputError(
            f"--fit-until {until} leaves too little to fit to. Give {earliest} or later."
        )
    return steps

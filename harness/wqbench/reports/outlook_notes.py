"""What the reader of a forecast should know about the readings behind it."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import DAY
from wqbench.reports.outlook import when
from wqbench.reports.prose import count
from wqbench.tasks.forecasting.outlook.plan import ENOUGH_ORIGINS, OutlookPlan
from wqbench.tasks.forecasting.outlook.sensors import Status
from wqbench.tasks.forecasting.outlook.table import pools_readings, statistic

SENSOR_NOTES = {
    Status.SILENT: "{name} is stale: it was last read at {since}. Its intervals allow for the gap.",
    Status.DEAD: "{name} is stale: it was last read at {since}, too long ago for a forecast. "
    "Check the sensor.",
    Status.STUCK: "{name} is stuck: it has read {value:g} since {since}, far longer than is usual "
    "for it. It has no forecast. Check the sensor.",
    Status.CONSTANT: "{name} has read {value:g} since its first reading. If the sensor is stuck, "
    "its forecast says nothing of the water.",
    Status.TOO_FEW_READINGS: "{name} has too few readings to forecast. Shorter --horizons or a "
    "later --fit-until need fewer.",
}


def outlook_notes(plan: OutlookPlan, predictions: Sequence[Forecast]) -> list[str]:
    return [
        *_on_lateness(plan),
        *_on_sensors(plan),
        *_on_later_rows(plan),
        *_on_pooling(plan),
        *_on_fits(plan, predictions),
    ]


def _on_lateness(plan: OutlookPlan) -> Iterator[str]:
    step, summary = plan.series.step, plan.data.summary
    # A step's stamp can lie after the last reading in it.
    last = (
        min(plan.origin, summary.last.tz_localize(None))
        if summary and summary.last
        else plan.origin
    )
    # A day's grace, because the logger's time zone may be unknown. A date stamps a step's start.
    grace = DAY + (2 * step if step >= DAY else step)
    if plan.trials and (late := pd.Timestamp.now() - last) > grace:
        yield (
            f"The last reading is stale: it is from {when(last, step)}, "
            f"{count(late.days, 'day')} ago. The forecast starts there, not now."
        )


def _on_sensors(plan: OutlookPlan) -> Iterator[str]:
    series = plan.series
    for name, readings in zip(series.names, series.values.T, strict=True):
        condition = plan.conditions[name]
        if note := SENSOR_NOTES.get(condition.status):
            since = when(series.times[condition.since], series.step)
            yield note.format(name=name, since=since, value=readings[condition.since])


def _on_later_rows(plan: OutlookPlan) -> Iterator[str]:
    data, step = plan.data, plan.data.step
    later = data.values[len(plan.series) :]
    if not len(later):
        return
    origin = when(plan.origin, step)
    if inputs := list(compress(data.names, np.isfinite(later).sum(0))):
        yield (
            f"The rows after {origin} hold only {', '.join(inputs)}, for "
            f"{count(len(later), 'step')}. They are not used: models see nothing from the future."
        )
    elif step >= DAY and len(later) == 1 and pools_readings(data):
        yield (
            f"The readings of {when(data.times[-1], step)} are unfinished, so they are not used, "
            "and that step is the first to be forecast."
        )
    else:
        yield f"The file has no reading in its {count(len(later), 'step')} after {origin}."


def _on_pooling(plan: OutlookPlan) -> Iterator[str]:
    if plan.data.summary and pools_readings(plan.data):
        kinds = dict.fromkeys(statistic(plan.data, v) for v in plan.series.variables)
        yield (
            f"Values and chances are of the {' or '.join(kinds)}. Single readings can pass a "
            "threshold that their mean does not: for those, forecast with --step 1h."
        )


def _on_fits(plan: OutlookPlan, predictions: Sequence[Forecast]) -> Iterator[str]:
    few: list[str] = []
    for trial in plan.trials:
        if len(trial.series) < len(plan.series):
            since = when(trial.series.start, trial.series.step)
            yield f"{trial.targets[0]} starts late, so it has a fit of its own, from {since}."
        errors = (~np.isnan(trial.calibration_truth()[:, -1])).sum(0)
        few += compress(trial.targets, errors < ENOUGH_ORIGINS)
    few = [name for name in few if plan.conditions[name].status.has_forecast]
    if not all(prediction.is_distribution for prediction in predictions):
        yield (
            "The model gives single values, so no intervals, and chances of 0 or 1 unless a sensor "
            "is silent."
        )
    elif few and plan.protocol.forecasting.calibration == "adaptive":
        yield (
            f"Too few readings of {', '.join(few)} follow the fit to calibrate on. "
            "Give an earlier --fit-until."
        )

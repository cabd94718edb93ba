"""What the reader of a forecast should know about the readings behind it."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from wqbench.core.durations import spell_duration
from wqbench.core.series import DAY
from wqbench.reports.outlook import when
from wqbench.reports.prose import count
from wqbench.tasks.forecasting.outlook.plan import ENOUGH_ORIGINS, OutlookPlan
from wqbench.tasks.forecasting.outlook.sensors import Status
from wqbench.tasks.forecasting.outlook.table import HOUR, Answer, pools_readings, statistic

SENSOR_NOTES = {
    Status.SILENT: "{name} is silent: it was last read at {since}. Intervals allow for the gap.",
    Status.DEAD: "{name} is dead: it was last read at {since}, too long ago for a forecast. "
    "Check the sensor.",
    Status.STUCK: "{name} is stuck: it has read {value:g} since {since}, far longer than is usual "
    "for it. It has no forecast. Check the sensor.",
    Status.CONSTANT: "{name} has read {value:g} since its first reading. If the sensor is stuck, "
    "its forecast says nothing of the water.",
    Status.TOO_FEW_READINGS: "{name} has too few readings to forecast. Shorter --horizons or a "
    "later --fit-until need fewer.",
}


def outlook_notes(plan: OutlookPlan, answers: Sequence[Answer]) -> list[str]:
    return [
        *_on_lateness(plan),
        *_on_sensors(plan),
        *_on_later_rows(plan),
        *_on_foresight(plan),
        *_on_pooling(plan),
        *_on_fits(plan, answers),
    ]


def _on_lateness(plan: OutlookPlan) -> Iterator[str]:
    series, present = plan.series, plan.present
    age = present.now - present.read_at(series, len(series) - 1)
    is_stale, is_ahead = present.is_stale(series), present.is_ahead(series, len(series) - 1)
    if is_stale or is_ahead:
        note = f"The last reading is from {when(plan.origin, series.step)}, {_ago(age)}."
        if is_stale:
            note += " The data counts as stale" if is_ahead else " The data is stale"
            note += ", and a forecast starts there, not now."
        yield note
    if plan.too_old:
        ages = ", ".join(f"{name} ({_roughly(age)})" for name, age in plan.too_old.items())
        yield f"These are stale, with no reading within --max-age, and have no forecast: {ages}."
    if present.utc_offset is None and (is_stale or is_ahead or plan.too_old) and abs(age) < 2 * DAY:
        yield (
            "The data names no time zone, so it is taken to be on this computer's clock. If it is "
            "not, give --zone."
        )


def _ago(age: pd.Timedelta) -> str:
    return f"{_roughly(abs(age))} {'ago' if age > pd.Timedelta(0) else 'in the future'}"


def _roughly(age: pd.Timedelta) -> str:
    if age >= 2 * DAY:
        return count(age.days, "day")
    return count(age // HOUR, "hour") if age >= 2 * HOUR else count(age.seconds // 60, "minute")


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
    unused = np.isfinite(later).sum(0) * (data.leads == 0)
    if not len(later) or (data.leads.any() and not unused.any()):
        return
    origin = when(plan.origin, step)
    if inputs := list(compress(data.names, unused)):
        lead = spell_duration(min(unused.max(), max(plan.horizons)) * step)
        remedy = " ".join(f"--known {shlex.quote(f'{name}={lead}')}" for name in inputs)
        yield (
            f"The rows after {origin} hold {', '.join(inputs)}, for "
            f"{count(int(unused.max()), 'step')}. Those values are not used. If they are a "
            f"forecast or a schedule, use them with {remedy}."
        )
    elif step >= DAY and len(later) == 1 and pools_readings(data):
        yield (
            f"The readings of {when(data.times[-1], step)} are unfinished, so they are not used, "
            "and that step is the first to be forecast."
        )
    else:
        yield f"The file has no reading in its {count(len(later), 'step')} after {origin}."


def _on_foresight(plan: OutlookPlan) -> Iterator[str]:
    for each in plan.foresight:
        if each.given < each.needed:
            effect = "is less sure than it looks" if each.is_enough else "does without them"
            yield (
                f"Too few rows after {when(plan.origin, plan.series.step)} hold {each.name}: "
                f"{each.given} of the {each.needed} that --known calls for. The forecast {effect}. "
                "Add the missing rows, or give a shorter lead."
            )


def _on_pooling(plan: OutlookPlan) -> Iterator[str]:
    if plan.data.summary and pools_readings(plan.data):
        kinds = dict.fromkeys(statistic(plan.data, v) for v in plan.series.variables)
        yield (
            f"Values and chances are of the {' or '.join(kinds)}. Single readings can pass a "
            "threshold that their mean does not: for those, forecast with --step 1h."
        )


def _on_fits(plan: OutlookPlan, answers: Sequence[Answer]) -> Iterator[str]:
    few: list[str] = []
    for trial in plan.trials:
        if trial.series.start > plan.series.start:
            since = when(trial.series.start, trial.series.step)
            yield f"{trial.targets[0]} starts late, so it has a fit of its own, from {since}."
        furthest = trial.horizons.index(max(plan.horizons))
        errors = (~np.isnan(trial.calibration_truth()[:, furthest])).sum(0)
        few += compress(trial.targets, errors < ENOUGH_ORIGINS)
    few = [name for name in few if name in plan.series.names and plan.has_forecast(name)]
    if not all(answer.has_intervals for answer in answers):
        yield (
            "The model gives single values, so no intervals, and chances of 0 or 1 unless a sensor "
            "is silent."
        )
    elif few and plan.protocol.forecasting.calibration == "adaptive":
        yield (
            f"Too few readings of {', '.join(few)} follow the fit to calibrate on. "
            "Give an earlier --fit-until, or wait for a longer record."
        )

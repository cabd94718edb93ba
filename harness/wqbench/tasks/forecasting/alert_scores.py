"""How well a model warns of the user's own thresholds, at a step or within a window.

At a step, each forecast can be a hit, a miss or a false alarm. Within a window, spells are counted.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats
from wqbench.core.metric import Metric
from wqbench.core.series import DAY
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.spells import Spells, begins_run, count_distinct
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial

WARN_AT = 0.5
COUNTS = ("hits", "misses", "false_alarms")
STATED, NEAR = (0, 20, 50, 80, 100), 10
"""Reliability is how often chances came true that lay this near to each of these, in percent."""

Marks = Sequence[Floats | Bools]
"""What a measure needs to know of each forecast, in arrays shaped (origin, horizon, target)."""


@dataclass(frozen=True)
class AlertScore(Metric):
    """One measure of all the alerts that share a side and a limit: `reduce` of their `marks`."""

    alerts: tuple[Alert, ...]
    marks: Callable[[BacktestCases, Alert], Marks]
    reduce: Callable[..., float]

    better = None

    def per_case(self, cases: BacktestCases) -> Floats:
        marked = {alert: self.marks(cases, alert) for alert in self.alerts}
        values = np.full((*cases.truth.shape, len(marked[self.alerts[0]])), np.nan)
        for alert, marks in marked.items():
            watched = ~np.isnan(cases.thresholds(alert).value)
            values[:, :, watched] = np.stack([each[..., watched] for each in marks], axis=-1)
        return values

    def aggregate(self, values: Floats, truth: Floats) -> float:
        return float(self.reduce(*values.T))


def alert_metrics(alerts: Sequence[Alert]) -> dict[str, Metric]:
    measures: dict[str, tuple[Callable[..., Marks], Callable[..., float]]] = {
        "brier": (_outcomes, _brier),
        "brier_skill": (_outcomes, _brier_skill),
        "frequency": (_outcomes, _frequency),
        "hits": (_events, _hits),
        "misses": (_events, _misses),
        "false_alarms": (_false_warnings, _false_alarms),
        **{f"came_true_{p}": (partial(_outcomes_near, p), _frequency) for p in STATED},
    }
    return {
        f"{measure}_{name}": AlertScore(tuple(a for a in alerts if a.name == name), *how)
        for name in dict.fromkeys(alert.name for alert in alerts)
        for measure, how in measures.items()
    }


def _outcomes(cases: BacktestCases, alert: Alert) -> tuple[Floats, Bools]:
    return cases.chances(alert), cases.thresholds(alert).crossed(cases.truth)


def _outcomes_near(stated: int, cases: BacktestCases, alert: Alert) -> Marks:
    chance, happened = _outcomes(cases, alert)
    return np.where(np.abs(100 * chance - stated) <= NEAR, chance, np.nan), happened


def _brier(chance: Floats, happened: Floats) -> float:
    return float(np.mean((chance - happened) ** 2))


def _brier_skill(chance: Floats, happened: Floats) -> float:
    """Against always giving the event's frequency in the scored cells."""
    return 1 - _brier(chance, happened) / happened.var() if happened.var() else np.nan


def _frequency(chance: Floats, happened: Floats) -> float:
    return happened.mean()


def _events(cases: BacktestCases, alert: Alert) -> Marks:
    """Whether a forecast warned, and the numbers of its events as `range(first, after)`."""
    trial, (chance, happened) = cases.trial, _outcomes(cases, alert)
    first = np.zeros(chance.shape) + _clock(trial) + trial.test_origins[:, None, None]
    after = first + happened
    for extreme in alert.windows(trial.extremes):
        numbers = _spells(trial, alert).beginning_in(trial.test_origins, extreme.steps)
        column = trial.targets.index(extreme.name)
        first[..., column], after[..., column] = (_clock(trial) + n[:, None] for n in numbers)
    return chance >= WARN_AT, first, after


def _hits(warned: Floats, first: Floats, after: Floats) -> float:
    return count_distinct(first[warned > 0], after[warned > 0])


def _misses(warned: Floats, first: Floats, after: Floats) -> float:
    return count_distinct(first, after) - _hits(warned, first, after)


def _false_warnings(cases: BacktestCases, alert: Alert) -> Marks:
    """Whether a forecast warned falsely, when, and within how many steps two are one alarm."""
    trial, (chance, happened) = cases.trial, _outcomes(cases, alert)
    clear, reach = ~happened, np.zeros(chance.shape)
    for extreme in alert.windows(trial.extremes):
        spells, column = _spells(trial, alert), trial.targets.index(extreme.name)
        clear[..., column] = spells.far_from(trial.test_origins, extreme.steps)[:, None]
        reach[..., column] = spells.day
    issued = np.zeros(chance.shape) + _clock(trial) + trial.test_origins[:, None, None]
    return (chance >= WARN_AT) & clear, issued, reach


def _false_alarms(false: Floats, issued: Floats, reach: Floats) -> float:
    return float(begins_run(issued[false > 0], reach[false > 0]).sum())


def _spells(trial: ForecastTrial, alert: Alert) -> Spells:
    sensor = trial.series.select([alert.target])
    passed = alert.thresholds(sensor.names).crossed(sensor.values)
    return Spells(np.flatnonzero(passed), day=ceil(DAY / sensor.step))


def _clock(trial: ForecastTrial) -> int:
    """The trial's first step, counted from 1970, since folds may start at different times."""
    return (trial.series.start - pd.Timestamp(0)) // trial.series.step

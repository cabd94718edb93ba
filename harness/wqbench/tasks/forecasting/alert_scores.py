"""How well a model warns of the user's own thresholds, at a step or within a window."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np

from wqbench.core.arrays import Bools, Floats
from wqbench.core.metric import Metric
from wqbench.core.series import DAY
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.spells import Tally, tally
from wqbench.tasks.forecasting.trial import BacktestCases

WARN_AT = 0.5
COUNTS = Tally._fields
STATED, NEAR = (0, 20, 50, 80, 100), 10
"""Reliability is how often chances came true that lay this near to each of these, in percent."""


@dataclass(frozen=True)
class AlertScore(Metric):
    """One measure of all the alerts that share a side and a limit.

    `of` gives what is averaged for one alert, shaped (origin, horizon, target).
    """

    of: Callable[[BacktestCases, Alert], Floats]
    alerts: tuple[Alert, ...]

    better = None

    def per_case(self, cases: BacktestCases) -> Floats:
        values = np.full(cases.truth.shape, np.nan)
        for alert in self.alerts:
            watched = ~np.isnan(cases.thresholds(alert).value)
            values[..., watched] = self.of(cases, alert)[..., watched]
        return values


class Count(AlertScore):
    def aggregate(self, values: Floats, truth: Floats) -> float:
        return float(values.sum())


class BrierSkill(AlertScore):
    """Against always giving the event's frequency in the scored cells."""

    def per_case(self, cases: BacktestCases) -> Floats:
        happened = AlertScore(_happened, self.alerts).per_case(cases)
        return np.stack([super().per_case(cases), happened], axis=-1)

    def aggregate(self, values: Floats, truth: Floats) -> float:
        squared_error, happened = values.T
        return float(1 - squared_error.mean() / happened.var()) if happened.var() else np.nan


def alert_metrics(alerts: Sequence[Alert]) -> dict[str, Metric]:
    metrics: dict[str, Metric] = {}
    for name in dict.fromkeys(alert.name for alert in alerts):
        alike = tuple(alert for alert in alerts if alert.name == name)
        measures = {
            "brier": AlertScore(_squared_error, alike),
            "brier_skill": BrierSkill(_squared_error, alike),
            "frequency": AlertScore(_happened, alike),
            **{count: Count(partial(_counts, count), alike) for count in COUNTS},
            **{f"came_true_{p}": AlertScore(partial(_came_true, p), alike) for p in STATED},
        }
        metrics |= {f"{measure}_{name}": metric for measure, metric in measures.items()}
    return metrics


def _happened(cases: BacktestCases, alert: Alert) -> Floats:
    return cases.thresholds(alert).crossed(cases.truth).astype(float)


def _squared_error(cases: BacktestCases, alert: Alert) -> Floats:
    return (cases.chances(alert) - _happened(cases, alert)) ** 2


def _came_true(stated: int, cases: BacktestCases, alert: Alert) -> Floats:
    near = np.abs(100 * cases.chances(alert) - stated) <= NEAR
    return np.where(near, _happened(cases, alert), np.nan)


def _counts(count: str, cases: BacktestCases, alert: Alert) -> Floats:
    """At a step, each forecast counts. Within a window, each spell does."""
    warned, happened = cases.chances(alert) >= WARN_AT, _happened(cases, alert) > 0
    by_forecast = Tally(1.0 * warned * happened, 1.0 * ~warned * happened, 1.0 * warned * ~happened)
    counts, trial = getattr(by_forecast, count), cases.trial
    for extreme in alert.windows(trial.extremes):
        cell = trial.horizons.index(extreme.steps), trial.targets.index(extreme.name)
        scored = ~np.isnan(cases.truth[:, *cell])
        by_spell = tally(
            _steps_past(cases, alert),
            trial.test_origins[scored],
            warned[scored, *cell],
            window=extreme.steps,
            day=ceil(DAY / trial.series.step),
            end=trial.spans.test_end,
        )
        counts[scored, *cell] = getattr(by_spell, count)
    return counts


def _steps_past(cases: BacktestCases, alert: Alert) -> Bools:
    readings = cases.trial.series.select([alert.target]).values
    return alert.thresholds([alert.target]).crossed(readings)[:, 0]

"""The user's own thresholds, `--above` and `--below`, and how well a model warns of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.core.cases import Thresholds
from wqbench.core.metric import Metric
from wqbench.tasks.forecasting.trial import BacktestCases

WARN_AT = 0.5


@dataclass(frozen=True)
class Alert:
    target: str
    side: str
    limit: float

    @property
    def name(self) -> str:
        return f"{self.side}_{self.limit:.10g}"

    def thresholds(self, targets: Sequence[str]) -> Thresholds:
        value = np.where(np.array(targets) == self.target, self.limit, np.nan)
        return Thresholds(value, np.full(len(targets), self.side == "above"))


@dataclass(frozen=True)
class AlertScore(Metric):
    """One measure of the calibrated probabilities of all alerts that share a side and a limit."""

    measure: str
    alerts: tuple[Alert, ...]

    better = None

    def per_case(self, cases: BacktestCases) -> Floats:
        values = np.full((*cases.truth.shape, 2), np.nan)
        for alert in self.alerts:
            thresholds = alert.thresholds(cases.targets)
            pair = [cases.calibrated.probability(thresholds), thresholds.crossed(cases.truth)]
            mine = ~np.isnan(thresholds.value)
            values[:, :, mine] = np.stack(pair, axis=-1)[:, :, mine]
        return values

    def aggregate(self, values: Floats, truth: Floats) -> float:
        chance, happened = values[:, 0], values[:, 1] > 0
        warned = chance >= WARN_AT
        # Brier skill is against always giving the event's frequency in the scored cells.
        spread = happened.var()
        measures = {
            "brier_skill": 1 - np.mean((chance - happened) ** 2) / spread if spread else np.nan,
            "hits": np.sum(warned & happened),
            "misses": np.sum(~warned & happened),
            "false_alarms": np.sum(warned & ~happened),
        }
        return float(measures[self.measure])


MEASURES = ("brier_skill", "hits", "misses", "false_alarms")


def alert_metrics(alerts: Sequence[Alert]) -> dict[str, Metric]:
    return {
        f"{measure}_{name}": AlertScore(measure, tuple(a for a in alerts if a.name == name))
        for name in dict.fromkeys(alert.name for alert in alerts)
        for measure in MEASURES
    }

"""The user's own thresholds, `--above` and `--below`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wqbench.core.cases import Thresholds
from wqbench.tasks.forecasting.extremes import Extreme


@dataclass(frozen=True)
class Alert:
    target: str
    side: str
    limit: float

    @property
    def name(self) -> str:
        return f"{self.side}_{self.limit:.10g}"

    def windows(self, extremes: Sequence[Extreme]) -> list[Extreme]:
        """Those of the extremes that pass the limit just when a reading in their window does."""
        return [each for each in extremes if (each.source, each.side) == (self.target, self.side)]

    def thresholds(self, targets: Sequence[str], extremes: Sequence[Extreme] = ()) -> Thresholds:
        """The limit for the alert's variable and its `windows`, and NaN for other targets."""
        watched = [self.target, *(extreme.name for extreme in self.windows(extremes))]
        value = np.where(np.isin(targets, watched), self.limit, np.nan)
        return Thresholds(value, np.full(len(targets), self.side == "above"))

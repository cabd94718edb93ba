"""Class probabilities for the rows of a table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Interval, Prediction


@dataclass(frozen=True, eq=False)
class ClassProbabilities(Prediction):
    """`probabilities` shaped (sample, class), and optional posterior `draws` along a third axis."""

    probabilities: Floats
    draws: Floats | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        given = self.probabilities
        if given.ndim != 2 or (given < 0).any() or not np.allclose(given.sum(1), 1, atol=1e-3):
            self._refuse("probabilities need a row per sample, non-negative and summing to 1")
        if self.draws is not None and self.draws.shape[:-1] != given.shape:
            self._refuse(f"draws must be shaped {(*given.shape, 'draw')}, not {self.draws.shape}")

    @classmethod
    def from_draws(cls, draws: Floats) -> Self:
        return cls(np.mean(draws, axis=-1), draws)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.probabilities.shape

    def interval(self, level: float) -> Interval | None:
        """Mean ± z standard deviations of the draws (Guo, equations 11 to 13), kept within 0..1."""
        if self.draws is None:
            return None
        half = ndtri((1 + level) / 2) * self.draws.std(-1)
        return Interval(*np.clip([self.probabilities - half, self.probabilities + half], 0, 1))

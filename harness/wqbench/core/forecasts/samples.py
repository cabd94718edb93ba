"""A distribution given by draws from it."""

from dataclasses import dataclass

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Forecast


@dataclass(frozen=True, eq=False)
class SampleForecast(Forecast):
    """Two or more `draws` per cell, shaped (origin, horizon, target, draw)."""

    draws: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.draws.ndim < 1 or self.draws.shape[-1] < 2:
            self._refuse("draws need a last axis of two or more. For one value use PointForecast")
        object.__setattr__(self, "draws", np.sort(self.draws))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.draws.shape[:-1]

    def mean(self) -> Floats:
        return self.draws.mean(-1)

    def quantile(self, probability: Floats | float) -> Floats:
        rank = np.ceil(np.multiply(probability, self.draws.shape[-1]) - 1e-9).astype(int)
        index = np.broadcast_to(np.maximum(rank - 1, 0), self.shape)
        return np.take_along_axis(self.draws, index[..., None], axis=-1)[..., 0]

    def cdf(self, value: Floats | float) -> Floats:
        return (self.draws <= np.expand_dims(value, -1)).mean(-1)

    def crps(self, truth: Floats) -> Floats:
        """The fair estimator (Ferro, 2014), which does not penalise having few draws."""
        count = self.draws.shape[-1]
        errors = self.draws - np.expand_dims(truth, -1)
        rank_weights = (2 * np.arange(count) - count + 1) / (count * (count - 1))
        return np.abs(errors).mean(-1) - errors @ rank_weights

"""A forecast without uncertainty."""

from dataclasses import dataclass

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Forecast


@dataclass(frozen=True, eq=False)
class PointForecast(Forecast):
    """One value per cell. Its CRPS is the absolute error."""

    values: Floats

    is_distribution = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def mean(self) -> Floats:
        return self.values

    def quantile(self, probability: Floats | float) -> Floats:
        return self.values

    def cdf(self, value: Floats | float) -> Floats:
        return (self.values <= value).astype(float)

    def crps(self, truth: Floats) -> Floats:
        return np.abs(self.values - truth)

"""Forecasts that repeat an earlier reading."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from wqbench import Floats, Forecast, Forecaster, Ints, Past, Series
from wqbench_models.quantiles import LEVELS, quantiles, within_bounds


class Repeater(Forecaster):
    """An earlier reading as the median, and the rule's own past errors around it."""

    cost = 0.1

    @abstractmethod
    def repeated(self, series: Series, origins: Ints) -> Floats:
        """The reading to repeat, shaped (origin, horizon, target)."""

    def fit(self, past: Past) -> None:
        series = past.trainable.select(past.targets)
        self.targets, self.horizons = past.targets, past.horizons
        self.typical = np.nanmedian(series.values, axis=0)
        errors = past.labels - self.repeated(series, np.arange(len(series)))
        # A quantile on the wrong side of zero becomes zero, which keeps the median in place.
        side = np.sign(LEVELS - 0.5)
        self.errors = side * np.maximum(side * quantiles(errors), 0)

    def predict(self, history: Series, origins: Ints) -> Forecast:
        series = history.select(self.targets)
        return within_bounds(self.repeated(series, origins)[..., None] + self.errors, series)


@dataclass
class Persistence(Repeater):
    """The last reading, at every horizon."""

    def repeated(self, series: Series, origins: Ints) -> Floats:
        return series.filled(self.typical)[origins, None]


@dataclass
class SeasonalNaive(Repeater):
    """The latest reading at the same point of the cycle; after a week without one, the last."""

    def repeated(self, series: Series, origins: Ints) -> Floats:
        repeated = series.filled(self.typical)[origins, None]
        latest = origins[:, None] - np.negative(self.horizons) % series.cycle
        for cycles_back in reversed(range(7)):
            steps = latest - cycles_back * series.cycle
            readings = series.values[steps.clip(0)]
            repeated = np.where((steps < 0)[..., None] | np.isnan(readings), repeated, readings)
        return repeated

"""Forecasts that repeat an earlier reading."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench import Floats, Forecast, Forecaster, Ints, Past, QuantileForecast, Series
from wqbench_models.quantiles import LEVELS, bounded, quantiles

CYCLES_BACK = 7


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
        values = self.repeated(series, origins)[..., None] + self.errors
        return QuantileForecast(LEVELS, bounded(values, series, out=values))


@dataclass
class Persistence(Repeater):
    """The last reading, at every horizon."""

    def repeated(self, series: Series, origins: Ints) -> Floats:
        return series.filled(self.typical)[origins, None]


@dataclass
class SeasonalNaive(Repeater):
    """The latest reading at the same point of the cycle; after a week without one, the last."""

    def repeated(self, series: Series, origins: Ints) -> Floats:
        cycle, (steps, targets) = series.cycle, series.values.shape
        # An empty cycle comes first, for the origins that have none behind them.
        padded = np.pad(series.values, ((cycle, -steps % cycle), (0, 0)), constant_values=np.nan)
        by_cycle = pd.DataFrame(padded.reshape(-1, cycle * targets))
        held = by_cycle.ffill(limit=CYCLES_BACK - 1).to_numpy().reshape(-1, targets)
        readings = held.take(cycle + origins[:, None] - np.negative(self.horizons) % cycle, axis=0)
        return np.where(np.isnan(readings), series.filled(self.typical)[origins, None], readings)

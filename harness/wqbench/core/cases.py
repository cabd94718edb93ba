"""What a metric is given: one fold's predictions beside the truth."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.forecasts.base import Forecast, Interval
from wqbench.core.forecasts.classes import ClassProbabilities


class Thresholds(NamedTuple):
    """Per target: an event is a reading strictly above `value` if `high`, else strictly below.

    `value` is NaN for a target that has no threshold.
    """

    value: Floats
    high: Bools

    def crossed(self, readings: Floats) -> Bools:
        return np.where(self.high, readings > self.value, readings < self.value)

    def probability(self, forecast: Forecast) -> Floats:
        """The forecast's probability of an event, NaN for a target without a threshold."""
        edge = np.where(self.high, self.value, np.nextafter(self.value, -np.inf))
        below = forecast.cdf(np.nan_to_num(edge))
        return np.where(np.isnan(self.value), np.nan, np.where(self.high, 1 - below, below))


@dataclass(frozen=True, eq=False)
class ForecastCases:
    """Arrays are shaped (origin, horizon, target), or (target,) for facts of the training span.

    `truth` is NaN in cells that are not scored.
    """

    truth: Floats
    forecast: Forecast
    level: float
    """The nominal coverage of both intervals."""
    interval: Interval
    calibrated_interval: Interval
    resolution: Floats
    """The sensor's rounding step."""
    training_range: Floats
    """Maximum minus minimum: the unit of min-max scaled scores."""
    events: Thresholds
    """The training span's extreme on the side that matters."""
    storm: Bools
    """Whether the truth fell in a storm."""

    @cached_property
    def crps(self) -> Floats:
        return np.where(np.isnan(self.truth), np.nan, self.forecast.crps(np.nan_to_num(self.truth)))

    @cached_property
    def truth_cdf(self) -> Interval:
        """The forecast's cdf at the two ends of the reading's rounding bin."""
        truth, half = np.nan_to_num(self.truth), self.resolution / 2
        return Interval(self.forecast.cdf(truth - half), self.forecast.cdf(truth + half))


@dataclass(frozen=True, eq=False)
class ClassCases:
    """`truth` and `safe` index the classes. Of two classes, 1 is the positive one."""

    truth: Ints
    forecast: ClassProbabilities
    safe: int | None = None

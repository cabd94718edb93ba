"""The values that a sensor can report, judged by those that it has reported."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.core.cases import Thresholds
from wqbench.core.forecasts.base import Interval
from wqbench.core.series import Series
from wqbench.core.variables import Variable

SIGNED = re.compile(
    r"temp|dew_?point|°|deg_?[cf]|celsius|redox|anomal|velocity|elevation"
    r"|(?<![a-z])(air|orp|eh|stage|height|tide)(?![a-z])|(^|water|sea|river|lake).?level"
)
"""Names and units of quantities whose zero is a convention, and so no floor."""
COARSE = 4
"""Rounding matters to an interval that spans fewer rounding steps than this."""
RECENT_READINGS = 200


@dataclass(frozen=True, eq=False)
class Reportable:
    """Readings lie within `bounds`, a whole number of `step` from `last`.

    `step` is NaN in the cells where rounding does not matter. The last axis of each is the target.
    """

    bounds: Floats
    last: Floats
    step: Floats

    @classmethod
    def of(cls, targets: Series, interval: Interval | None) -> Self:
        readings = [column[~np.isnan(column)] for column in targets.values.T]
        bounds = np.array(list(map(reported_bounds, targets.variables, readings))).T
        step = np.array(list(map(_rounding_step, readings, targets.resolution())))
        width = interval.upper - interval.lower if interval else np.inf
        return cls(bounds, targets.filled()[-1], np.where(width < COARSE * step, step, np.nan))

    def nearest(self, values: Floats) -> Floats:
        """The readings that these values would give."""
        rounded = self.last + self.step * np.rint((values - self.last) / self.step)
        return np.where(np.isnan(self.step), values, rounded.round(9)).clip(*self.bounds)

    def edges(self, thresholds: Thresholds) -> Thresholds:
        """Thresholds that a value crosses just when its rounded reading crosses the given ones."""
        steps = ((thresholds.value - self.last) / self.step).round(6)
        halfway = np.where(thresholds.high, np.floor(steps) + 0.5, np.ceil(steps) - 0.5)
        edge = np.where(np.isnan(self.step), thresholds.value, self.last + self.step * halfway)
        return Thresholds(edge, thresholds.high)

    def possible(self, chance: Floats, thresholds: Thresholds) -> Floats:
        """The chance, or a certainty where the bounds leave no choice."""
        return chance.clip(*np.sort(thresholds.crossed(self.bounds), axis=0))


def reported_bounds(variable: Variable, readings: Floats) -> tuple[float, float]:
    """The variable's bounds, with a floor at zero if it is an amount that was never negative.

    The standard bounds of an amount leave room for a sensor's offset. If this sensor has one, its
    lowest reading is the floor. A floor that the user or the dataset chose is kept.
    """
    low, high = variable.bounds
    is_chosen = low != Variable.named(variable.name).bounds[0]
    if is_chosen or SIGNED.search(f"{variable.name} {variable.unit}".lower()):
        return low, high
    lowest = float(readings.min())
    if lowest >= 0:
        return max(low, 0.0), high
    return (lowest if np.isfinite(low) else low), high


def _rounding_step(readings: Floats, resolution: float) -> float:
    """The resolution if most recent readings bear it out, and else NaN."""
    if not resolution > 0:
        return np.nan
    steps = (readings[-RECENT_READINGS:] - readings[-1]) / resolution
    return resolution if np.mean(np.abs(steps - np.rint(steps)) < 0.01) >= 0.9 else np.nan

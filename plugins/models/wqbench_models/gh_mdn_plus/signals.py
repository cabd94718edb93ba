"""A station's series with its gaps bridged, and its recent level, cycle and volatility."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from wqbench import Floats, Ints, Series
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase, trailing_median
from wqbench_models.neural.inputs import lagged

COMPANIONS = 9


class Units(NamedTuple):
    """Each variable's median and typical one-step change, over the `steps` of a training span."""

    centre: Floats
    change: Floats
    steps: int

    @classmethod
    def of(cls, series: Series) -> Self:
        sizes = series.to_frame().diff().abs()
        typical = sizes.clip(upper=sizes.quantile(0.98), axis=1).mean().fillna(0).to_numpy()
        return cls(
            np.nanmedian(series.values, axis=0), typical + series.resolution() / 20, len(series)
        )


class Excursion(NamedTuple):
    """How a storm or a fouled sensor is holding each variable far from its median.

    `length` counts its steps so far, and `height` is its mean so far above the median.
    `depth` is the way back to the median, in units of the usual distance.
    """

    length: Ints
    height: Floats
    depth: Floats

    @classmethod
    def of(cls, level: Floats, to_median: Floats) -> Self:
        depth = to_median / np.exp(recent(np.log(np.abs(to_median) + 0.2), 200))
        steps = np.arange(len(level))[:, None]
        start = np.maximum.accumulate(np.where(np.abs(depth) > 6, 0, steps))
        total, length = np.cumsum(level, axis=0), steps - start
        mean = (total - np.take_along_axis(total, start, axis=0)) / np.maximum(length, 1)
        return cls(length, np.where(length > 0, mean - level - to_median, 0), depth)


class Signals:
    """Arrays shaped (step, variable), from step `first` on, in units of a typical change.

    `now` is the last reading, carried along the daily cycle through a short gap. `level` sums
    its changes, but for the jumps across long gaps, which say nothing of the next hours.
    `profiles` are the daily cycle by two memories, and `adjusted` is `level` without it.
    `away` marks the steps of an excursion, and `disturbed` the step that ends it too. Once it
    has ended, `volatility` forgets it.
    """

    def __init__(self, series: Series, units: Units, first: int) -> None:
        series = replace(
            series, values=series.values[first:], start=series.start + first * series.step
        )
        self.series, self.units, self.first = series, units, first
        self.cycle = cycle = series.cycle
        self.age = series.age().clip(max=1000)

        changes = np.diff(series.values, axis=0, prepend=np.nan) / units.change
        sizes = np.abs(changes)
        sizes[0] = 1
        self.slow = recent(sizes, 200) + 0.05
        self.fast = recent(sizes, 2) + self.slow / 10 + 0.02

        self.now = series.filled(units.centre) / units.change + self._drift(self.tamed(changes))
        self.change = np.diff(self.now, axis=0, prepend=self.now[:1])
        self.change[lagged(self.age, 1) >= cycle] = 0
        self.level = np.cumsum(self.change, axis=0)

        swing = np.where(self.age > 0, np.nan, self.level - trailing_median(self.level, cycle + 1))
        limit = 4 * recent(np.abs(swing), 200) + 0.05
        self.profiles = [recent_at_phase(swing.clip(-limit, limit), cycle, n) for n in (1.5, 8)]
        self.adjusted = self.level - lagged(self.profiles[-1], cycle)
        windows = (cycle + 1, 4 * cycle + 1, 12 * cycle + 1)
        self.to_medians = [trailing_median(self.adjusted, n) - self.adjusted for n in windows]
        self.excursion = Excursion.of(self.adjusted, self.to_medians[1])

        self.away = self.excursion.length > 0
        self.disturbed = np.logical_or(self.away, lagged(1.0 * self.away, 1))
        calm = np.where(self.disturbed, np.nan, sizes)
        self.volatility = np.where(self.away, _volatility(sizes), _volatility(calm))

    def tamed(self, changes: Floats) -> Floats:
        """Changes with their spikes cut off."""
        return changes.clip(-5 * self.slow, 5 * self.slow)

    def companions(self, column: int) -> list[int]:
        """The other variables that a target's regression uses: the first few in the series."""
        return [other for other in range(self.level.shape[1]) if other != column][:COMPANIONS]

    def _drift(self, changes: Floats) -> Floats:
        """How far the usual daily cycle has moved each variable since its last reading."""
        usual = lagged(recent_at_phase(changes, self.cycle, 3), self.cycle)
        total = np.cumsum(usual * ((self.age > 0) & (self.age <= self.cycle)), axis=0)
        last_read = (np.arange(len(total))[:, None] - self.age).clip(0).astype(int)
        return total - np.take_along_axis(total, last_read, axis=0)


def _volatility(sizes: Floats) -> Floats:
    return recent(sizes, 12) + recent(sizes, 200) / 10 + 0.025

"""A station's series with its gaps bridged, and its recent level, cycle and volatility.

A "day" is the series' cycle, which is a week for daily data. Half-lives are in steps unless they
are said to be in days. The small numbers added to sizes keep a stuck sensor's above zero.
"""

from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from wqbench import Floats, Ints, Series
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase, trailing_median
from wqbench_models.neural.inputs import lagged

FAST, MEDIUM, SLOW = 2, 12, 200  # half-lives of the volatilities
RECENT_DAYS, USUAL_DAYS, DRIFT_DAYS = 1.5, 8, 3  # half-lives of the daily profiles
SPIKE = 5  # times the slow volatility: a larger change is cut off
WIDEST_SWING = 4  # times its usual size: more than that is no part of the daily cycle
EXCURSION_DEPTH = 6  # times the usual distance from the median
OLDEST = 1000  # stands for the infinite age before a first reading
MOST_COMPANIONS = 9  # a regression's cost grows with the square of its terms


class Units(NamedTuple):
    """Each variable's median and typical one-step change, over a training span."""

    median: Floats
    change: Floats
    training_steps: int

    @classmethod
    def of(cls, series: Series) -> Self:
        sizes = series.to_frame().diff().abs()
        without_spikes = sizes.clip(upper=sizes.quantile(0.98), axis=1)
        least = series.resolution() / 20  # for a sensor that hardly ever moves
        typical = without_spikes.mean().fillna(0).to_numpy() + least
        return cls(np.nanmedian(series.values, axis=0), typical, len(series))


class Signals:
    """Arrays shaped (step, variable), from step `first` on, in units of a typical change."""

    age: Floats
    """Steps since the last reading."""
    reading: Floats
    """The last reading, carried along the daily cycle through a short gap."""
    change: Floats
    """Its one-step change. A jump across a long gap says nothing of the next hours, so it is 0."""
    level: Floats
    """The sum of those changes."""
    swing: Floats
    """The level's height above its median of the last day, without spikes."""
    recent_profile: Floats
    """The daily cycle of the last day or two."""
    usual_profile: Floats
    """The daily cycle of the last week or two."""
    deseasonalised: Floats
    """The level without its usual daily cycle."""
    to_day_median: Floats
    """The way from there to its median over the last day."""
    to_4_day_median: Floats
    """The same over four days, which is the level that an excursion leaves and returns to."""
    to_12_day_median: Floats
    """The same over twelve days."""
    excursion_depth: Floats
    """The way to the 4-day median, over its usual size. A storm or fouling makes it large."""
    excursion_length: Ints
    """The steps for which it has been beyond `EXCURSION_DEPTH`."""
    excursion_height: Floats
    """The mean distance above that median during those steps."""
    fast_volatility: Floats
    """The size of the last few changes."""
    slow_volatility: Floats
    """The size of the changes over some hundreds of steps."""
    volatility: Floats
    """The size of recent changes. It forgets an excursion once that has ended."""

    def __init__(self, series: Series, units: Units, first: int) -> None:
        series = replace(
            series, values=series.values[first:], start=series.start + first * series.step
        )
        self.series, self.units, self.first, self.cycle = series, units, first, series.cycle
        self.age = series.age().clip(max=OLDEST)

        observed_changes = np.diff(series.values, axis=0, prepend=np.nan) / units.change
        sizes = np.abs(observed_changes)
        sizes[0] = 1  # the averages start from a typical change
        self.slow_volatility = recent(sizes, SLOW) + 0.05
        self.fast_volatility = recent(sizes, FAST) + self.slow_volatility / 10 + 0.02

        self._bridge_gaps(observed_changes)
        self._remove_daily_cycle()
        self._find_excursions()

        calm_sizes = np.where(self.disturbed, np.nan, sizes)
        self.volatility = np.where(self.in_excursion, _volatility(sizes), _volatility(calm_sizes))
        for name, values in self._arrays():  # so that one variable's are quick to read
            setattr(self, name, np.asfortranarray(values))

    def of_variable(self, column: int) -> Self:
        """One variable's signals, each shaped (step,)."""
        single = copy(self)
        for name, values in self._arrays():
            setattr(single, name, values[:, column])
        return single

    def companions(self, column: int) -> list[int]:
        """The other variables that a target's regression uses: the first few in the series."""
        others = [other for other in range(len(self.series.names)) if other != column]
        return others[:MOST_COMPANIONS]

    def changes_ahead(self, column: int, horizons: Ints, staleness: int) -> Floats:
        """What is to be forecast, shaped (step, horizon). It looks ahead."""
        target = self.series.select([self.series.names[column]])
        readings = target.ahead(tuple(horizons), staleness)[..., 0]
        return readings / self.units.change[column] - self.reading[:, column, None]

    def without_spikes(self, changes: Floats) -> Floats:
        limit = SPIKE * self.slow_volatility
        return changes.clip(-limit, limit)

    def _arrays(self) -> list[tuple[str, np.ndarray]]:
        return [(name, each) for name, each in vars(self).items() if isinstance(each, np.ndarray)]

    def _bridge_gaps(self, observed_changes: Floats) -> None:
        by_hour = recent_at_phase(self.without_spikes(observed_changes), self.cycle, DRIFT_DAYS)
        in_short_gap = (self.age > 0) & (self.age <= self.cycle)
        drift = np.cumsum(lagged(by_hour, self.cycle) * in_short_gap, axis=0)
        last_read = (np.arange(len(drift))[:, None] - self.age).clip(0).astype(int)
        drift_since_reading = drift - np.take_along_axis(drift, last_read, axis=0)

        last_reading = self.series.filled(self.units.median) / self.units.change
        self.reading = last_reading + drift_since_reading
        self.change = np.diff(self.reading, axis=0, prepend=self.reading[:1])
        self.change[lagged(self.age, 1) >= self.cycle] = 0
        self.level = np.cumsum(self.change, axis=0)

    def _remove_daily_cycle(self) -> None:
        swing = np.where(self.age > 0, np.nan, -self._to_median(self.level, days=1))
        limit = WIDEST_SWING * recent(np.abs(swing), SLOW) + 0.05
        swing = swing.clip(-limit, limit)
        self.swing = np.nan_to_num(swing)
        self.recent_profile = recent_at_phase(swing, self.cycle, RECENT_DAYS)
        self.usual_profile = recent_at_phase(swing, self.cycle, USUAL_DAYS)
        self.deseasonalised = self.level - lagged(self.usual_profile, self.cycle)
        self.to_day_median = self._to_median(self.deseasonalised, days=1)
        self.to_4_day_median = self._to_median(self.deseasonalised, days=4)
        self.to_12_day_median = self._to_median(self.deseasonalised, days=12)

    def _find_excursions(self) -> None:
        # A geometric mean, which the excursions themselves hardly move.
        usual_distance = np.exp(recent(np.log(np.abs(self.to_4_day_median) + 0.2), SLOW))
        self.excursion_depth = self.to_4_day_median / usual_distance
        far = np.abs(self.excursion_depth) > EXCURSION_DEPTH
        steps = np.arange(len(far))[:, None]
        last_calm = np.maximum.accumulate(np.where(far, 0, steps))
        self.excursion_length = steps - last_calm
        self.in_excursion = self.excursion_length > 0
        # The way back is as wild as the excursion, so its step counts as disturbed too.
        self.disturbed = np.logical_or(self.in_excursion, lagged(1.0 * self.in_excursion, 1))

        total = np.cumsum(self.deseasonalised, axis=0)
        total_since_calm = total - np.take_along_axis(total, last_calm, axis=0)
        mean = total_since_calm / np.maximum(self.excursion_length, 1)
        height = mean - self.deseasonalised - self.to_4_day_median
        self.excursion_height = np.where(self.in_excursion, height, 0)

    def _to_median(self, values: Floats, days: int) -> Floats:
        return trailing_median(values, days * self.cycle + 1) - values


def _volatility(sizes: Floats) -> Floats:
    """A tenth of the slow average is added, so that a lull does not make the next move huge."""
    return recent(sizes, MEDIUM) + recent(sizes, SLOW) / 10 + 0.025

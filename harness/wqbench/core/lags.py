"""A series' recent past as a table for a regressor. A row uses nothing after its own origin."""

from math import ceil

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.foresight import Foresight
from wqbench.core.norms import Norms, change_sizes
from wqbench.core.series import DAY, Series

FAST, SLOW = 6, 72
"""Half-lives, in steps, of the averages that follow a variable's level and its changes' size."""
CYCLES_COMPARED = 7
SOFT_LIMIT = 4.0
"""Features beyond this many volatilities grow only as a logarithm, so that no spike rules a fit."""


class Lags:
    """What is known at each origin. `last`, `age` and `volatility` are shaped (origin, variable).

    Volatility is the recent size of a variable's changes from one reading to the next. Changes
    are given in that unit, so what is learned in a calm season carries over to a wild one.
    """

    def __init__(self, series: Series, origins: Ints, norms: Norms) -> None:
        self._foresight = Foresight(series, origins, norms)
        series = series.without_leads()
        self._origins, self._cycle = origins, series.cycle
        self._values, self._filled, self._floor = series.values, series.filled(), norms.floor
        unread = np.isnan(self._filled[origins])
        self.last = np.where(unread, norms.typical, self._filled[origins])
        self.age = series.age()[origins]
        self._surprises: dict[tuple[int, int], Floats] = {}

        sizes, levels = change_sizes(series), series.to_frame()
        fast, slow = (np.nan_to_num(self._average(sizes, life)) for life in (FAST, SLOW))
        self.volatility = (fast + slow) / 2 + norms.floor

        cycle = self._cycle
        main = [self._change(steps) for steps in (1, 3)]
        main += [self._scaled(self.last - self._average(levels, SLOW))]
        further = [self._change(steps) for steps in (2, 6, 12, cycle - 1, cycle, cycle + 1)]
        further += [self._scaled(self.last - self._average(levels, FAST))]
        further += [np.log((fast + norms.floor) / (slow + norms.floor)), np.minimum(self.age, 1)]
        self._of_every_variable = np.hstack([*main, _clock(series, origins)])
        self._of_the_target = np.stack(further, axis=-1)

    def features(self, column: int, horizon: int) -> Floats:
        """A finite row per origin: the main facts about every variable, and more about this one."""
        own = self._of_the_target[:, column]
        earlier = self._in_earlier_cycles(column, horizon)
        ahead = self._foresight.changes(column, horizon)
        if ahead.size:
            ahead = _softened(ahead / self.usual_change(column, horizon)[:, None])
        return np.hstack([self._of_every_variable, own, earlier, ahead])

    def usual_change(self, column: int, horizon: int) -> Floats:
        """How far this variable is likely to move in a horizon, from each origin.

        It is the geometric mean of two guesses. A random walk's reacts at once, but takes a daily
        cycle for wandering. The recent size of changes over a whole horizon does neither.
        """
        seen = self._recent_size(self._changes_over(column, horizon), column, horizon)
        return np.sqrt(self._of_a_walk(column, horizon) * seen)

    def usual_surprise(self, column: int, horizon: int) -> Floats:
        """The recent size of what a regular cycle does not explain, which is what errors follow.

        It is the geometric mean of that over one step, which reacts at once, and over the horizon.
        """
        return np.sqrt(self._surprise(column, 1) * self._surprise(column, horizon))

    def _surprise(self, column: int, steps: int) -> Floats:
        if (column, steps) not in self._surprises:  # every horizon asks for that of one step
            changes = self._changes_over(column, steps)
            surprises = changes - _delayed(changes, self._cycle)
            self._surprises[column, steps] = self._recent_size(surprises, column, steps)
        return self._surprises[column, steps]

    def _changes_over(self, column: int, steps: int) -> Floats:
        return self._values[:, column] - _delayed(self._filled[:, column], steps)

    def _recent_size(self, changes: Floats, column: int, steps: int) -> Floats:
        """The mean absolute value of late, or a random walk's until there has been one."""
        sizes = pd.Series(np.abs(changes))
        fast, slow = (self._average(sizes, life) for life in (FAST, SLOW))
        size = (fast + slow) / 2 + self._floor[column]
        return np.where(np.isnan(size), self._of_a_walk(column, steps), size)

    def _of_a_walk(self, column: int, steps: int) -> Floats:
        return self.volatility[:, column] * np.sqrt(steps)

    def _in_earlier_cycles(self, column: int, horizon: int) -> Floats:
        """The change over the same hours as the forecast's: the latest one, and the median."""
        cycles_back = ceil(horizon / self._cycle) + np.arange(CYCLES_COMPARED)
        starts = self._origins[:, None] - self._cycle * cycles_back
        readings = self._filled[:, column]
        changes = readings[(starts + horizon).clip(0)] - readings[starts.clip(0)]
        changes[(starts < 0) | np.isnan(changes)] = 0
        summary = np.column_stack([changes[:, 0], np.sort(changes)[:, CYCLES_COMPARED // 2]])
        return _softened(summary / self._of_a_walk(column, horizon)[:, None])

    def _average(self, frame: pd.DataFrame | pd.Series, half_life: int) -> Floats:
        return frame.ewm(halflife=half_life, ignore_na=True).mean().to_numpy()[self._origins]

    def _change(self, steps: int) -> Floats:
        earlier = self._filled[(self._origins - steps).clip(0)]
        return self._scaled((self.last - earlier) / np.sqrt(max(steps, 1)))

    def _scaled(self, changes: Floats) -> Floats:
        return _softened(np.where(np.isnan(changes), 0, changes) / self.volatility)


def _delayed(values: Floats, steps: int) -> Floats:
    return np.concatenate([np.full(steps, np.nan), values])[: len(values)]


def _softened(values: Floats) -> Floats:
    return SOFT_LIMIT * np.arcsinh(values / SOFT_LIMIT)


def _clock(series: Series, origins: Ints) -> Floats:
    """Two harmonics of the time of day, or of the day of the week for daily data."""
    period = DAY if series.step < DAY else 7 * DAY
    turns = np.asarray((series.times[origins] - series.start.normalize()) / period) % 1
    angles = 2 * np.pi * np.outer(turns, [1, 2])
    return np.hstack([np.sin(angles), np.cos(angles)])

"""Inputs that are known ahead, as a table for a regressor."""

from math import ceil

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.norms import Norms
from wqbench.core.series import Series

DELAYS = (0, 1, 2, 3)
HALF_LIVES = (2, 6, 24, 72)
"""In steps. Water follows its weather like a moving average, the more slowly the deeper it is."""


class Foresight:
    """How each input that is known ahead will change from each origin to a horizon.

    A target may follow an input at once, after a delay, or as a moving average. Its own change
    is then in proportion to one of these changes.
    """

    def __init__(self, series: Series, origins: Ints, norms: Norms) -> None:
        known = series.leads > 0
        self._leads, self._cycle, self._pace = series.leads[known], series.cycle, norms.pace
        self._now = origins[:, None] - self._leads  # the row of the origin's own time
        self._levels = series.filled(norms.typical)[:, known] / norms.pace[known]
        frame = pd.DataFrame(self._levels)
        self._averages = [frame.ewm(halflife=life).mean().to_numpy() for life in HALF_LIVES]

    def changes(self, column: int, horizon: int) -> Floats:
        """A finite row per origin, in the target's unit. Without such inputs it has no columns.

        Each input is scaled to the pace of the target in `column`. Beyond its lead, it is taken
        as far as it is known.
        """
        if not len(self._leads):
            return np.empty((len(self._now), 0))
        reach = np.minimum(horizon, self._leads)
        earlier = self._now - self._cycle * ceil(horizon / self._cycle)
        changes = [_change(self._levels, self._now - delay, reach) for delay in DELAYS]
        changes += [_change(average, self._now, reach) for average in self._averages]
        # What differs from the cycle before is what the target's own past cannot tell.
        changes += [
            _change(values, self._now, reach) - _change(values, earlier, reach)
            for values in (self._levels, *self._averages)
        ]
        return np.hstack(changes) * self._pace[column]


def _change(values: Floats, rows: Ints, steps: Ints) -> Floats:
    """From each column's own rows, over its own number of steps."""
    first, last = (np.take_along_axis(values, at.clip(0), axis=0) for at in (rows, rows + steps))
    return last - first

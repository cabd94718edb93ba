"""A series' recent past as a table for trees."""

from math import ceil

import numpy as np
import pandas as pd

from wqbench import Floats, Foresight, Ints, Norms, Series

DAYS_COMPARED = 5
FAST, MIDDLE, SLOW = 3, 12, 72
"""Half-lives, in steps, of the averages that follow the size of changes."""


class Lagged:
    """What is known at each origin. `last` and `scale` are shaped (origin, variable)."""

    def __init__(self, series: Series, origins: Ints, norms: Norms) -> None:
        self.foresight = Foresight(series, origins, norms)
        series = series.without_leads()
        self.origins, self.cycle = origins, series.cycle
        self.filled = series.filled(norms.typical)
        self.last = self.filled[origins]
        self.age = series.age()[origins].clip(max=99)

        sizes = series.to_frame().diff().abs()
        means = (sizes.ewm(halflife=life, ignore_na=True).mean() for life in (FAST, MIDDLE, SLOW))
        fast, self.scale, slow = (m.fillna(0).to_numpy()[origins] + norms.floor for m in means)
        median = pd.DataFrame(self.filled).rolling(72, min_periods=1).median().to_numpy()[origins]

        telling = [*map(self._change, (1, 3, self.cycle)), (self.last - median) / self.scale]
        further = [*map(self._change, (2, 6, 12, self.cycle - 1)), self.scale, self.age]
        self.shared = np.concatenate([*telling, origins[:, None] % self.cycle], axis=1)
        self.own = np.stack([*further, fast / self.scale, slow / self.scale], axis=-1)

    def features(self, column: int, horizon: int) -> Floats:
        """A row per origin: the main facts about every variable, and more about the target."""
        first = ceil(horizon / self.cycle)
        starts = self.origins[:, None] - self.cycle * np.arange(first, first + DAYS_COMPARED)
        readings = self.filled[:, column]
        same_hours = readings[(starts + horizon).clip(0)] - readings[starts.clip(0)]
        same_hours /= self.scale[:, column, None]
        usual = np.median(same_hours, axis=1)
        surprises = self._surprises(column, horizon) / self.scale[:, column, None]
        ahead = self.foresight.changes(column, horizon) / self.scale[:, column, None]
        own = [self.own[:, column], same_hours[:, 0], usual, surprises]
        return np.column_stack([self.shared, *own, ahead])

    def _surprises(self, column: int, horizon: int) -> Floats:
        """How far the changes over the last step and horizon differ from those a cycle before."""
        readings = pd.Series(self.filled[:, column])
        surprises = [readings.diff(steps).diff(self.cycle) for steps in (1, horizon)]
        return np.nan_to_num(np.column_stack(surprises)[self.origins])

    def _change(self, steps: int) -> Floats:
        return (self.last - self.filled[(self.origins - steps).clip(0)]) / self.scale

"""Aggregation of time-stamped readings onto a regular grid, using no later reading."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.variables import Variable

HOUR = pd.Timedelta(hours=1)
JITTER = pd.Timedelta(minutes=2)


class Grid(NamedTuple):
    values: Floats
    start: pd.Timestamp
    step: pd.Timedelta


def onto_grid(
    frame: pd.DataFrame, variables: Sequence[Variable], step: str | pd.Timedelta | None
) -> Grid:
    """A value stamped t uses the readings in (t - step, t]: summed for rainfall, else averaged."""
    times = pd.DatetimeIndex(frame.index)
    step = pd.Timedelta(step) if step else max(HOUR, times.sort_values().diff().median())
    hours = times.floor("h")
    groups = frame.groupby(times.where(times - hours > JITTER, hours).ceil(step))
    summed = [variable.accumulates for variable in variables]
    grid = groups.mean()
    grid.loc[:, summed] = groups.sum(min_count=1).loc[:, summed]
    grid = grid.asfreq(step)
    return Grid(grid.to_numpy(float), grid.index[0], step)

"""The usual size of each variable and of its changes, by which features are scaled."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.series import Series


class Norms(NamedTuple):
    """For each variable: its `typical` reading, and `pace`, the mean size of its changes.

    `floor` is the least that the recent size of its changes is taken to be.
    """

    typical: Floats
    pace: Floats
    floor: Floats

    @classmethod
    def of(cls, series: Series) -> Self:
        sizes = change_sizes(series)
        floor = (sizes.median().fillna(0).to_numpy() + series.resolution()) / 4
        pace = np.fmax(sizes.mean().to_numpy(), floor)
        return cls(np.nanmedian(series.values, axis=0), pace, floor)


def change_sizes(series: Series) -> pd.DataFrame:
    """At each reading, how far it is from the one before, per root of the steps between them."""
    sizes = np.abs(series.values[1:] - series.filled()[:-1]) / np.sqrt(series.age()[:-1] + 1)
    return pd.DataFrame(np.pad(sizes, ((1, 0), (0, 0)), constant_values=np.nan))

"""What other stations say of the baseline's slopes, before a station has any data of its own."""

from typing import NamedTuple

import numpy as np

from wqbench import Floats, Ints

FAMILIES = {"temperature": 1, "dissolved_oxygen": 2, "ph": 2}  # any other variable is of family 0
LONGEST_HORIZON = 48
KEY_HORIZONS = np.array([1, 3, 6, 12, 24])
DAY = 24


class SlopePrior(NamedTuple):
    """A Gaussian over the slopes of a target's own terms, in hourly data."""

    means: Floats
    """(family, term, horizon), for every horizon up to the longest."""
    precisions: Floats
    """(key horizon, term, term), in rows of unit error."""

    def slopes(self, variable: str, horizons: Ints) -> Floats:
        """(term, horizon). One beyond the longest takes the last with its time of day."""
        days_beyond = np.ceil((horizons - LONGEST_HORIZON).clip(0) / DAY).astype(int)
        return self.means[FAMILIES.get(variable, 0)][:, horizons - DAY * days_beyond - 1]

    def precision(self, horizons: Ints) -> Floats:
        """For a regression of those horizons. Longer ones overlap more, so need more rows."""
        key = nearest_key(horizons.mean())
        return self.precisions[key] * horizons.mean() / KEY_HORIZONS[key]


def nearest_key(horizon: float) -> int:
    return int(np.abs(np.log(KEY_HORIZONS / horizon)).argmin())

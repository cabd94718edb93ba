"""How a series' variables move together, at once and with a delay."""

from itertools import combinations

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.series import Series

LONGEST_LAG = 48
FEWEST_PAIRS = 10


def correlations(series: Series) -> pd.DataFrame:
    """Pearson's correlation of each two variables, over the steps at which both were observed."""
    return pd.DataFrame(_lagged(series, 0)[0], list(series.names), list(series.names))


def lead_lag(series: Series, longest: int = LONGEST_LAG) -> pd.DataFrame:
    """Each pair's strongest correlation, and the `lag` in steps at which it peaks.

    It correlates `target` at t with `trigger` at t + lag, so a negative lag means that the trigger
    leads. The leading variable of each pair is named as the trigger.
    """
    lagged = _lagged(series, min(longest, len(series) // 4))
    peaks = []
    for one, other in combinations(range(len(series.names)), 2):
        # Shaped (lag, which of the two follows), so that of equal peaks the shortest lag wins.
        both = lagged[:, [one, other], [other, one]]
        if not np.isnan(both).all():
            lag, swapped = divmod(int(np.nanargmax(np.abs(both).round(10))), 2)
            target, trigger = (other, one) if swapped else (one, other)
            peaks.append((series.names[target], series.names[trigger], both[lag, swapped], -lag))
    table = pd.DataFrame(peaks, columns=["target", "trigger", "correlation", "lag"])
    return table.sort_values("correlation", key=np.abs, ascending=False, ignore_index=True)


def _lagged(series: Series, longest: int) -> Floats:
    """Element [lag, i, j] correlates variable i with variable j `lag` steps earlier."""
    seen = ~np.isnan(series.values)
    centred = np.nan_to_num(series.values - pd.DataFrame(series.values).median().to_numpy())
    powers, k = np.hstack([seen, centred, centred**2]), len(series.names)
    result = np.full((longest + 1, k, k), np.nan)
    for lag in range(longest + 1):
        # sums[a, :, b] adds up later**a * earlier**b over the steps where both are known.
        sums = (powers[lag:].T @ powers[: len(powers) - lag]).reshape(3, k, 3, k)
        count, later, earlier = sums[0, :, 0], sums[1, :, 0], sums[0, :, 1]
        spread = (count * sums[2, :, 0] - later**2) * (count * sums[0, :, 2] - earlier**2)
        usable = (count >= FEWEST_PAIRS) & (spread > 0)
        covariance = count * sums[1, :, 1] - later * earlier
        result[lag][usable] = covariance[usable] / np.sqrt(spread[usable])
    return result.clip(-1, 1)

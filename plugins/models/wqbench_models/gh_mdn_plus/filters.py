"""Filters along the first axis. Row t of a result never depends on a later row."""

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from wqbench import Floats


def recent(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean. Gaps stop its clock, and it is 0 before any value."""
    table = pd.DataFrame(values.reshape(len(values), -1), copy=False)
    means = table.ewm(halflife=half_life, ignore_na=True).mean().fillna(0)
    return means.to_numpy().reshape(values.shape)


def recent_at_phase(values: Floats, cycle: int, half_life: float) -> Floats:
    """`recent` over the steps at the same point of the cycle, with `half_life` in cycles."""
    margins = [(0, -len(values) % cycle)] + [(0, 0)] * (values.ndim - 1)
    by_cycle = np.pad(values, margins).reshape(-1, cycle, *values.shape[1:])
    return recent(by_cycle, half_life).reshape(-1, *values.shape[1:])[: len(values)]


def trailing_median(values: Floats, window: int) -> Floats:
    """Each column's median over the last `window` steps."""
    padded = np.pad(values, ((window, 0), (0, 0)), mode="edge")
    medians = [median_filter(column, window, origin=(window - 1) // 2) for column in padded.T]
    return np.stack(medians, axis=1)[window:]

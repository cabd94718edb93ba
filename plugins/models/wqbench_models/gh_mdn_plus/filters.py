"""Filters along the first axis. Row t of a result never depends on a later row."""

import numpy as np
from scipy.ndimage import median_filter

from wqbench import Floats
from wqbench_models.fading import fading_mean


def recent(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean. Gaps stop its clock, and it is 0 before any value."""
    known = ~np.isnan(values)
    if known.all():
        return fading_mean(values, half_life)
    # Each column's values are moved up to close its gaps, below a row for "no value yet".
    table, known = values.reshape(len(values), -1), known.reshape(len(values), -1)
    counts = known.cumsum(axis=0)
    places = counts + (len(table) + 1) * np.arange(table.shape[1])
    closed = np.zeros((table.shape[1], len(table) + 1))
    closed.put(places[known], table[known])
    closed[:, 1:] = fading_mean(closed[:, 1:].T, half_life).T
    return closed.take(places).reshape(values.shape)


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

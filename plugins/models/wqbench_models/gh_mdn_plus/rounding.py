"""Sensors round their readings, and a forecast that knows the possible values scores better."""

import numpy as np

from wqbench import Floats, Ints, Series
from wqbench_models.quantiles import bounded

CHANGES_COMPARED = 16  # a power of two; so many seldom share a larger divisor by chance
PRECISION = 1e-6  # a grid is a multiple of this, and coarser
UNROUNDED = 1e-12  # stands in for a grid of 0
LARGEST_EXACT_INTEGER = 2**53


def sensor_grid(readings: Floats) -> Floats:
    """The rounding step at each moment: the greatest common divisor of the last few changes.

    It follows sensors that keep fewer decimals at high values. It is 0 until enough changes have
    been seen, and for unrounded readings.
    """
    steps = np.flatnonzero(~np.isnan(readings))
    changes = np.abs(np.diff(readings[steps]) / PRECISION).round()
    changes = changes.clip(max=LARGEST_EXACT_INTEGER).astype(np.int64)
    moments, changes = steps[1:][changes > 0], changes[changes > 0]
    divisors = changes
    # Each round doubles the number of neighbouring changes that a divisor covers.
    for span in 2 ** np.arange(int(np.log2(CHANGES_COMPARED))):
        divisors = np.gcd(divisors[span:], divisors[:-span])
    seen = np.searchsorted(moments[CHANGES_COMPARED - 1 :], np.arange(len(readings)), side="right")
    return np.append(0, np.where(divisors > 1, divisors * PRECISION, 0))[seen]


def as_readings(quantiles: Floats, targets: Series, origins: Ints) -> Floats:
    """Quantiles (origin, horizon, target, level) moved to values that the sensors can report."""
    grid = np.stack([sensor_grid(column)[origins] for column in targets.values.T], axis=-1)
    grid = np.maximum(grid, UNROUNDED)[:, None, :, None]
    last = targets.filled(0.0)[origins][:, None, :, None]
    moves = quantiles - last  # a large array, so it is changed in place from here on
    moves /= grid
    moves.round(out=moves).sort()
    # The outermost levels keep a small chance for a move, even where none is expected.
    moves[..., 0] = np.minimum(moves[..., 0], moves[..., 1] - 1)
    moves[..., -1] = np.maximum(moves[..., -1], moves[..., -2] + 1)
    moves *= grid
    moves += last
    return bounded(moves, targets)

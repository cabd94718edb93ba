"""Sensors round their readings, and a forecast that knows the possible values scores better."""

import numpy as np

from wqbench import Floats, Ints, Series
from wqbench_models.quantiles import bounded

EVIDENCE = 16  # changes, a power of two
PRECISION = 1e-6


def sensor_grid(readings: Floats) -> Floats:
    """The rounding step at each moment: the greatest common divisor of the last few changes.

    It follows sensors that keep fewer decimals at high values. It is 0 until enough changes have
    been seen, and next to 0 for unrounded readings.
    """
    steps = np.flatnonzero(~np.isnan(readings))
    changes = np.abs(np.diff(readings[steps]) / PRECISION).round().clip(max=2**53).astype(np.int64)
    moments, changes = steps[1:][changes > 0], changes[changes > 0]
    divisors = changes
    for span in 2 ** np.arange(int(np.log2(EVIDENCE))):
        divisors = np.gcd(divisors[span:], divisors[:-span])
    seen = np.searchsorted(moments[EVIDENCE - 1 :], np.arange(len(readings)), side="right")
    return np.append(0, divisors * PRECISION)[seen]


def as_readings(quantiles: Floats, targets: Series, origins: Ints) -> Floats:
    """Quantiles (origin, horizon, target, level) moved to values that the sensors can report."""
    grid = np.stack([sensor_grid(column)[origins] for column in targets.values.T], axis=-1)
    grid = np.maximum(grid, PRECISION)[:, None, :, None]
    last = targets.filled(0.0)[origins][:, None, :, None]
    whole = quantiles - last  # large, so it is changed in place from here on
    whole /= grid
    whole.round(out=whole).sort()
    # The outermost levels keep a small chance for a move, even where none is expected.
    whole[..., 0] = np.minimum(whole[..., 0], whole[..., 1] - 1)
    whole[..., -1] = np.maximum(whole[..., -1], whole[..., -2] + 1)
    whole *= grid
    whole += last
    return bounded(whole, targets)

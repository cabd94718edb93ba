"""Forecasts given as quantiles: the levels that the built-ins share, and their bounds."""

import numpy as np

from wqbench import Floats, QuantileForecast, Series

_LOWER = np.array([0.001, 0.003, 0.01, 0.025, 0.05, 0.1, 0.16, 0.23, 0.3, 0.4])
LEVELS = np.concatenate([_LOWER, [0.5], 1 - _LOWER[::-1]])


def quantiles(samples: Floats) -> Floats:
    """Each cell's quantiles over the first axis, on a new last axis. Zero without any sample."""
    cells = samples.reshape(len(samples), -1).T
    found = [at_levels(cell[~np.isnan(cell)]) for cell in cells]
    return np.reshape(found, (*samples.shape[1:], len(LEVELS)))


def at_levels(values: Floats) -> Floats:
    """`np.quantile(values, LEVELS)`, many times as fast. Zero without any value."""
    if not len(values):
        return 0 * LEVELS
    ranks = np.arange(len(values))
    return np.sort(np.interp(LEVELS * ranks[-1], ranks, np.sort(values)))  # rounding can cross them


def bounded(values: Floats, targets: Series, out: Floats | None = None) -> Floats:
    """Quantiles shaped (origin, horizon, target, level), kept physically possible."""
    bounds = np.array([variable.bounds for variable in targets.variables]).T
    # NumPy is several times slower where it must broadcast along a short axis.
    lowest, highest = (np.broadcast_to(end[:, None], values.shape[1:]).copy() for end in bounds)
    return values.clip(lowest, highest, out=out)


def within_bounds(values: Floats, targets: Series, levels: Floats = LEVELS) -> QuantileForecast:
    """A forecast from quantiles that may cross or be impossible, which it corrects in place."""
    values.sort()
    return QuantileForecast(levels, bounded(values, targets, out=values))

"""Forecasts given as quantiles: the levels that the built-ins share, and their bounds."""

import numpy as np

from wqbench import Floats, QuantileForecast, Series

_LOWER = np.array([0.001, 0.003, 0.01, 0.025, 0.05, 0.1, 0.16, 0.23, 0.3, 0.4])
LEVELS = np.concatenate([_LOWER, [0.5], 1 - _LOWER[::-1]])


def quantiles(samples: Floats) -> Floats:
    """Each cell's quantiles over the first axis, on a new last axis. Zero without any sample."""
    cells = samples.reshape(len(samples), -1).T
    known = (np.sort(cell[~np.isnan(cell)]) for cell in cells)  # twice as fast as leaving it
    found = [np.quantile(cell, LEVELS) if len(cell) else 0 * LEVELS for cell in known]
    return np.reshape(found, (*samples.shape[1:], len(LEVELS)))


def bounded(values: Floats, targets: Series) -> Floats:
    """Quantiles shaped (origin, horizon, target, level), kept physically possible."""
    return values.clip(*_bounds(targets))


def within_bounds(values: Floats, targets: Series, levels: Floats = LEVELS) -> QuantileForecast:
    """A forecast from quantiles that may cross or be impossible, which it corrects in place.

    On a long record, making copies takes a naive model longer than all else.
    """
    values.sort()
    return QuantileForecast(levels, values.clip(*_bounds(targets), out=values))


def _bounds(targets: Series) -> Floats:
    return np.array([variable.bounds for variable in targets.variables]).T[..., None]

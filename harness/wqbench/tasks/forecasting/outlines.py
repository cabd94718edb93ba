"""The few numbers by which the audit compares two forecasts of any kind."""

from typing import Any

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast
from wqbench.tasks.audit.replay import Unanswered

LEVELS = np.array([0.003, 0.07, 0.31, 0.53, 0.69, 0.93, 0.997])
"""Not round, since the quantile of an equal mixture can jump at a round level."""


def outline(forecast: Forecast, rows: Any) -> Floats:
    """The mean and some quantiles, in the targets' units: (row, statistic, horizon, target)."""
    repeated = forecast.rows(np.repeat(rows, len(LEVELS)))
    quantiles = repeated.quantile(np.tile(LEVELS, len(rows))[:, None, None])
    quantiles = quantiles.reshape(len(rows), len(LEVELS), *forecast.shape[1:])
    return np.concatenate([forecast.rows(rows).mean()[:, None], quantiles], axis=1)


def outline_at(forecast: Forecast, asked: Ints, origin: int) -> Floats:
    """The outline from one of the origins that were asked for."""
    if forecast.shape[0] != len(asked):
        raise Unanswered(f"it gave {forecast.shape[0]} forecasts for {len(asked)} origins")
    return outline(forecast, np.searchsorted(asked, [origin]))[0]


def rounding_allowance(values: Floats) -> Floats:
    """Single-precision noise at each target's usual and largest size, and a sliver of its step."""
    size, step = np.nan_to_num(np.abs(values)), np.nan_to_num(np.abs(np.diff(values, axis=0)))
    return 1e-5 * size.mean(0) + 1e-6 * size.max(0) + 3e-3 * step.mean(0) + 1e-9

"""What counts as an event or a storm. Both are set from the training span."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools
from wqbench.core.cases import Thresholds
from wqbench.core.series import Series

STORM_SIGMAS = 5
MAD_TO_SIGMA = 1.4826


def thresholds(training: Series, share: float) -> Thresholds:
    """The value that `share` of the readings lie beyond, on the side that matters."""
    high = np.array([variable.event_side == "high" for variable in training.variables])
    low_end, high_end = np.nanquantile(
        training.values, [share, 1 - share], axis=0, method="nearest"
    )
    return Thresholds(np.where(high, high_end, low_end), high)


def storms(series: Series, targets: Sequence[str], training_steps: int) -> Bools:
    """Mark (step, target) where turbidity, or without it the target itself, surges.

    A surge lies over five robust standard deviations beyond the median of the last three cycles.
    """
    if "turbidity" in series.names:
        surges = _surges(series.select(["turbidity"]).without_leads(), training_steps)
        return np.repeat(surges, len(targets), axis=1)
    return _surges(series.select(targets), training_steps)


def _surges(series: Series, training_steps: int) -> Bools:
    usual = pd.DataFrame(series.values).rolling(3 * max(series.cycle, 7), min_periods=1).median()
    sign = [1 if variable.event_side == "high" else -1 for variable in series.variables]
    excess = (series.values - usual.to_numpy()) * sign
    spread = MAD_TO_SIGMA * np.nanmedian(np.abs(excess[:training_steps]), axis=0)
    return excess > STORM_SIGMAS * np.maximum(spread, series.head(training_steps).resolution())

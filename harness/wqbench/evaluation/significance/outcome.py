"""The result of one test, and the correction for making many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from wqbench.core.arrays import Floats


class Difference(NamedTuple):
    """The first model's mean loss minus the second's, with a two-sided p-value."""

    difference: float
    ci_low: float
    ci_high: float
    p_value: float


def student(mean: float, error: float, freedom: float, alpha: float) -> Difference:
    """The t-test of a mean with a known standard error."""
    if freedom < 1:
        return Difference(mean, np.nan, np.nan, 1.0)
    if error == 0:
        return Difference(mean, mean, mean, float(mean == 0))
    half = float(stdtrit(freedom, 1 - alpha / 2)) * error
    return Difference(mean, mean - half, mean + half, 2 * float(stdtr(freedom, -abs(mean) / error)))


def holm(p_values: Sequence[float]) -> Floats:
    """Holm's (1979) step-down adjustment, which bounds the chance of any false finding."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(scaled).clip(max=1)
    return adjusted

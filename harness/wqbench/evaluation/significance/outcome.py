"""The result of one test, and the correction for making many."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from wqbench.core.arrays import Floats


class Difference(NamedTuple):
    """The first model's mean loss minus the second's, with a two-sided p-value.

    `interval(alpha)` gives the ends of its confidence interval at the level 1 - alpha.
    """

    difference: float
    p_value: float
    interval: Callable[[float], tuple[float, float]]


def untested(mean: float) -> Difference:
    return Difference(mean, np.nan, lambda _: (np.nan, np.nan))


def student(mean: float, error: float, freedom: int) -> Difference:
    """The t-test of a mean with a known standard error."""
    if freedom < 1:
        return untested(mean)

    def interval(alpha: float) -> tuple[float, float]:
        half = -float(stdtrit(freedom, alpha / 2)) * error
        return mean - half, mean + half

    p_value = 2 * stdtr(freedom, -abs(mean) / error) if error else mean == 0
    return Difference(mean, float(p_value), interval)


def holm(p_values: Iterable[float]) -> Floats:
    """Holm's (1979) step-down adjustment, which bounds the chance of any false finding.

    A NaN stands for a test that was not made. It stays NaN and does not count.
    """
    values = np.fromiter(p_values, float)
    made = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)[:made]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(made, 0, -1)).clip(max=1)
    return adjusted


def false_discovery_rates(p_values: Iterable[float]) -> Floats:
    """Benjamini and Hochberg's (1995) adjustment, which bounds the share of false findings."""
    values = np.fromiter(p_values, float)
    made = np.count_nonzero(~np.isnan(values))
    order = np.argsort(values)[:made][::-1]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.minimum.accumulate(values[order] * made / np.arange(made, 0, -1))
    return adjusted


def holm_threshold(adjusted: Iterable[float], alpha: float) -> float:
    """The level at which Holm's procedure stopped, given its adjusted p-values.

    It rejected the tests whose own p-value is below this level, and no others. So intervals at
    this level exclude zero exactly where the adjusted p-value is below `alpha`.
    """
    return alpha / max(1, sum(p_value >= alpha for p_value in adjusted))

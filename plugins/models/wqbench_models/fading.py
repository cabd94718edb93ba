"""Exponentially weighted sums and means along the first axis, of values without gaps."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import get_lapack_funcs

from wqbench import Floats


def fading_sum(values: NDArray, kept: complex) -> NDArray:
    """Each row plus `kept` times the sum before it.

    That is a banded system. `scipy.signal.lfilter` is no faster, and takes half a second to import.
    """
    if not values.size:
        return values  # LAPACK's wrapper writes outside an empty array
    bands = np.full((2, len(values)), -kept, values.dtype, order="F")
    solve = get_lapack_funcs("tbtrs", [bands])
    sums, _ = solve(bands, values.reshape(len(values), -1), trans="T", diag="U")
    return sums.reshape(values.shape)


def fading_mean(values: Floats, half_life: float) -> Floats:
    """The exponentially weighted mean of values without gaps."""
    kept = 0.5 ** (1 / half_life)
    means = fading_sum((1 - kept) * values, kept).T
    totals = _first_total_weights(half_life, values.dtype)[: len(values)]
    means[..., : len(totals)] /= totals
    return means.T


@cache
def _first_total_weights(half_life: float, dtype: np.dtype) -> Floats:
    """The first steps' weights do not yet sum to 1. After 54 half-lives a double cannot tell."""
    return (1 - 0.5 ** (np.arange(1, 54 * half_life) / half_life)).astype(dtype)

"""The paired sign-flip test, for a few independent differences of any symmetric distribution."""

from functools import cache

import numpy as np

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, untested

MOST_ENUMERATED = 16
"""With more differences than this, as many flips as these would have are drawn at random."""


def fewest_differences(alpha: float) -> int:
    """With fewer, even a win in every one has a p-value of `alpha` or more."""
    return int(np.floor(np.log2(2 / alpha))) + 1


def sign_flip(differences: Floats, alpha: float) -> Difference:
    """Test whether the differences are centred on zero, with the interval that inverts the test.

    Flipping the signs of a subset raises the mean exactly if that subset's own mean is negative.
    So the subsets' means give the p-value, and their order the interval (Hartigan, 1969).
    """
    mean = float(differences.mean())
    if len(differences) < fewest_differences(alpha):
        return untested(mean)
    weights = _subset_weights(len(differences))
    flips = len(weights) + 1  # with the empty subset, which flips nothing

    def interval(level: float) -> tuple[float, float]:
        outside = int(np.ceil(level * flips / 2)) - 1
        if outside < 1:
            return np.nan, np.nan  # no centre can be rejected at so strict a level
        ends = [outside - 1, len(weights) - outside]
        low, high = np.partition(weights @ differences, ends)[ends]
        return float(low), float(high)

    means = weights @ differences
    as_extreme = 1 + min(np.sum(means <= 0), np.sum(means >= 0))
    return Difference(mean, min(1.0, 2 * float(as_extreme) / flips), interval)


@cache
def _subset_weights(count: int) -> Floats:
    """A row for each subset but the empty one, which averages over its members."""
    if count <= MOST_ENUMERATED:
        members = np.arange(2**count)[:, None] >> np.arange(count) & 1
    else:
        members = np.random.default_rng(0).integers(2, size=(2**MOST_ENUMERATED, count))
    members = members[members.any(axis=1)]
    return members / members.sum(axis=1, keepdims=True)

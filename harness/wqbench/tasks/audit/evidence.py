"""Whether two answers differ because of what the model was shown, or only by chance."""

from collections.abc import Callable
from math import log

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.tasks.audit.replay import AuditError, Unanswered

# Wald's sequential sign test: of a difference that keeps its sign 9 times in 10, against chance.
SAME_SIGN, OTHER_SIGN = log(0.9 / 0.5), log(0.1 / 0.5)
NO_CHANGE = log(0.4)
"""Counts against a leak too, since rounding tips a value one way only, and only now and then."""
GUILTY = log(1e7)
"""Chance reaches this at most once in ten million tests, whatever the sampler's distribution."""
INNOCENT = -1.0
MOST_ATTEMPTS = 80
STEADY_ATTEMPTS = 5
"""So many further attempts with the same answers show that chance plays no part."""
MOST_ADDED, MOST_LEFT_OUT = 32, 12
"""Enough to vary the random numbers, while a large batch stays large."""

Experiment = Callable[[int], tuple[Floats, Floats]]
"""From an attempt's number to an answer with the forbidden data, and one without it.

Attempts after number 0 must give the model other random numbers.
"""


def agree(first: Floats, second: Floats, tolerance: Floats | float) -> bool:
    return bool((np.abs(first - second) <= tolerance).all())


def differs(experiment: Experiment, tolerance: Floats | float, unit: Floats | float) -> bool:
    """Whether the forbidden data moves the answer. `unit` makes the answer's entries comparable.

    The first attempt picks the entry that moved most. Further ones must move it the same way.
    """
    first = experiment(0)
    moved = np.where(np.abs(first[0] - first[1]) > tolerance, first[0] - first[1], 0) / unit
    if not moved.any():
        return False
    entry = np.unravel_index(np.abs(moved).argmax(), moved.shape)
    sameness = tolerance + 0.02 * np.abs(first[0] - first[1])
    evidence, steady = 0.0, 0
    for attempt in range(1, MOST_ATTEMPTS):
        try:
            shown, hidden = experiment(attempt)
        except Unanswered:
            continue
        steady += agree(shown, first[0], sameness) and agree(hidden, first[1], sameness)
        if (np.abs(shown - hidden) <= tolerance)[entry]:
            evidence += NO_CHANGE
        else:
            evidence += SAME_SIGN if (shown - hidden)[entry] * moved[entry] > 0 else OTHER_SIGN
        if evidence >= GUILTY or steady == attempt == STEADY_ATTEMPTS:
            return True
        if evidence <= INNOCENT:
            return False
    return False


def varied(asked: Ints, pool: Ints, kept: Ints | list[int], attempt: int) -> Ints:
    """Add or leave out a few origins or rows of the pool, though none of `kept`.

    A model with a generator of its own ignores the seed, but this shifts its random numbers.
    """
    spare = np.setdiff1d(pool, kept)
    if attempt == 0 or not len(spare):
        return asked
    rng = np.random.default_rng([attempt, *kept])
    most = MOST_ADDED if len(asked) < len(pool) else MOST_LEFT_OUT
    count = rng.integers(min(most, len(spare))) + 1
    return np.setxor1d(asked, rng.choice(spare, count, replace=False))


def require_repeatable(first: Floats, second: Floats, tolerance: Floats | float) -> None:
    if not agree(first, second, tolerance):
        raise AuditError(
            "Two copies with one seed predict differently, so the model cannot be audited. "
            "Seed its random generators from the `seed` given to `fit`."
        )

"""Whether two answers differ because of what the model was shown, or only by chance."""

from collections.abc import Callable
from math import log

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.tasks.audit.replay import AuditError, Unanswered

# Wald's sequential sign test: of a difference that keeps its sign 9 times in 10, against chance.
SAME_SIGN, OTHER_SIGN = log(0.9 / 0.5), log(0.1 / 0.5)
GUILTY = log(1e7)
"""Chance reaches this at most once in ten million tests, whatever the sampler's distribution."""
INNOCENT = -1.0
MOST_ATTEMPTS = 80
STEADY_ATTEMPTS = 3
"""So many further attempts with the very same answers show that chance plays no part."""
MOST_LEFT_OUT = 32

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
    evidence, steady = 0.0, 0
    for attempt in range(1, MOST_ATTEMPTS):
        try:
            shown, hidden = experiment(attempt)
        except Unanswered:
            continue
        steady += agree(shown, first[0], tolerance) and agree(hidden, first[1], tolerance)
        if (np.abs(shown - hidden) > tolerance)[entry]:
            evidence += SAME_SIGN if (shown - hidden)[entry] * moved[entry] > 0 else OTHER_SIGN
        if evidence >= GUILTY or steady == attempt == STEADY_ATTEMPTS:
            return True
        if evidence <= INNOCENT or (attempt >= 2 * STEADY_ATTEMPTS and not evidence):
            return False
    return False


def thinned(asked: Ints, kept: Ints | list[int], attempt: int) -> Ints:
    """Leave out a few origins or rows, though none of `kept`, and none at attempt 0.

    A model with a generator of its own ignores the seed, but this shifts its random numbers.
    """
    if attempt == 0:
        return asked
    rng = np.random.default_rng([attempt, *kept])
    share = rng.uniform(0, min(0.5, MOST_LEFT_OUT / len(asked)))
    return asked[(rng.random(len(asked)) >= share) | np.isin(asked, kept)]


def require_repeatable(first: Floats, second: Floats, tolerance: Floats | float) -> None:
    if not agree(first, second, tolerance):
        raise AuditError(
            "Two copies with one seed predict differently, so the model cannot be audited. "
            "Seed its random generators from the `seed` given to `fit`."
        )

"""Inference on losses that are correlated in time. `benchmarks/verdicts.py` checks the limits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, student

FEWEST_ORIGINS = 20
FEWEST_DAYS = 60
"""On less, a drift that lasts a week or two passes for a difference more than one time in ten."""
FEWEST_TERMS, MOST_TERMS = 3, 12
DAYS_PER_TERM = 30
DAYS_FOR_FOUR_TERMS = 80
"""A fourth term gains so much power that it comes early, as soon as the test can bear it."""
HORIZONS_PER_TERM = 4
"""Forecasts that overlap err together, so with long horizons a term needs more days."""


@dataclass(frozen=True)
class Span:
    """How much time a series of losses covers. `horizon_days` is the longest horizon in it.

    `most_terms` is lower for separate windows, whose fits each have a luck of their own.
    """

    days: float
    origins: int
    horizon_days: float = 0.0
    most_terms: int = MOST_TERMS

    @property
    def days_needed(self) -> float:
        return FEWEST_DAYS * max(1, HORIZONS_PER_TERM * self.horizon_days / DAYS_PER_TERM)

    @property
    def terms(self) -> int:
        """How many cosine terms are slower than the losses' drift: 0 if too few for a test."""
        if self.days < self.days_needed or self.origins < FEWEST_ORIGINS:
            return 0
        days = self.days * FEWEST_DAYS / self.days_needed
        if days < DAYS_FOR_FOUR_TERMS:
            return min(FEWEST_TERMS, self.most_terms)
        return min(max(4, int(days // DAYS_PER_TERM)), self.most_terms)


class DieboldMariano:
    """Compares any two models by their losses at each origin.

    The long-run variance is the mean square of the difference's slowest cosine components, with
    Student-t critical values (Lazarus, Lewis, Stock and Watson, 2018).
    """

    def __init__(self, losses: Mapping[str, Floats], span: Span) -> None:
        self.losses, self.terms = losses, span.terms
        self.cosines = {
            name: np.einsum("tk,k->t", _slowest_cosines(len(loss), self.terms), loss)
            for name, loss in losses.items()
        }

    def __call__(self, first: str, second: str) -> Difference:
        difference = self.losses[first] - self.losses[second]
        terms = min(self.terms, _terms_by_persistence(difference))
        slowest = (self.cosines[first] - self.cosines[second])[:terms]
        variance = slowest @ slowest / max(terms, 1)
        return student(float(difference.mean()), float(np.sqrt(variance / len(difference))), terms)


@lru_cache(maxsize=1)
def _slowest_cosines(count: int, terms: int) -> Floats:
    """Rows 1 to `terms` of the orthonormal DCT-II. All the models, and most cells, share them."""
    angles = np.pi * (np.arange(count) + 0.5) / count
    # cos(k θ) is the k-th Chebyshev polynomial of cos θ, which is far quicker to work out.
    return np.sqrt(2 / count) * chebvander(np.cos(angles), terms).T[1:]


def _terms_by_persistence(values: Floats) -> int:
    """The usual 0.4 n^(2/3), or fewer where one value follows the last so closely as to mislead."""
    count, centred = len(values), values - values.mean()
    power = centred @ centred
    lag_one = max(0.0, centred[1:] @ centred[:-1] / power) if power else 0.0
    independent = count * (1 - lag_one) / (1 + lag_one)
    return int(max(FEWEST_TERMS, min(0.4 * count ** (2 / 3), independent / 4)))

"""Robust ridge regression that learns as its errors mature.

The small numbers added to sizes keep a stuck sensor's equations solvable.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from wqbench import Floats, Ints

HALF_LIVES = np.array([300, 4000])  # in rows: a short memory and a long one
STRENGTHS = np.array([40.0, 8.0])  # of each memory's penalty, in rows per step of horizon
MISS_HALF_LIFE = 200  # in rows
SPIKE = 5  # times the usual miss: a larger one counts as that, in setting the usual miss

SHORTEST_BLOCK, FORECASTING_BLOCK, TRAINING_BLOCK = 24, 48, 168  # steps between refits
STEPS_SEEN_PER_BLOCK_STEP = 25  # so a block adds 4% to what is known


def refit_times(steps: int, training_steps: int) -> list[int]:
    """The blocks between refits: short at first, long within the training span to save time."""
    times = [0]
    while (last := times[-1]) < steps:
        longest = TRAINING_BLOCK if last + TRAINING_BLOCK < training_steps else FORECASTING_BLOCK
        times.append(last + min(max(SHORTEST_BLOCK, last // STEPS_SEEN_PER_BLOCK_STEP), longest))
    return times


@dataclass
class OnlineRidge:
    """Weighted least squares from running sums, which fade at two rates.

    Given a longer stretch of the same series, it carries on from the last block that it knows.
    """

    penalties: Floats
    """(memory, term)"""
    slopes: Floats
    """Those of each block so far: (block, memory, term, horizon)."""
    products: Floats
    """XᵀWX beside XᵀWy: (memory, term, term + horizon)."""
    totals: Floats
    """Each memory's weighted count of rows, sum of squared misses and sum of squared goals."""
    usual_miss: Floats
    """The threshold of Huber's weights."""

    @classmethod
    def blank(cls, penalties: Floats, horizons: Ints) -> Self:
        memories, terms, goals = len(HALF_LIVES), len(penalties), len(horizons)
        return cls(
            penalties=np.outer(STRENGTHS, horizons.mean() * penalties),
            slopes=np.zeros((1, memories, terms, goals)),
            products=np.zeros((memories, terms, terms + goals)),
            totals=np.zeros((memories, 3)),
            usual_miss=np.zeros(1),
        )

    def forecasts(self, design: Floats, goals: Floats, longest: int, refits: list[int]) -> Floats:
        """Each memory's forecast of `goals` (step, horizon), which mature in `longest` steps."""
        by_block, known = list(self.slopes), np.isfinite(goals).sum(axis=1)
        matured = np.maximum(0, np.array(refits[len(by_block) - 1 : -1]) - longest + 1)
        for first, end in pairwise(matured):
            rows, latest = first + np.flatnonzero(known[first:end]), by_block[-1]
            by_block.append(self._learn(latest, design[rows], goals[rows]) if len(rows) else latest)
        self.slopes = np.array(by_block)
        blocks = zip(pairwise(refits), by_block, strict=False)
        return np.concatenate(
            [design[start:end] @ slopes for (start, end), slopes in blocks], axis=1
        )

    def _learn(self, slopes: Floats, design: Floats, goals: Floats) -> Floats:
        """The slopes after more rows. A goal that is NaN counts as having been forecast exactly."""
        expected = design @ slopes.mean(axis=0)
        goals = np.where(np.isnan(goals), expected, goals)
        misses, sizes = np.abs([goals - expected, goals]).mean(axis=2)
        weights = self._huber_weights(misses)
        kept = 0.5 ** (len(goals) / HALF_LIVES)
        products = (design.T * weights) @ np.hstack([design, goals])
        totals = weights.sum(), weights @ misses**2, weights @ sizes**2
        self.products = self.products * kept[:, None, None] + products
        self.totals = self.totals * kept[:, None] + totals
        return self._solve()

    def _huber_weights(self, misses: Floats) -> Floats:
        usual = self.usual_miss
        if not usual.any():  # a spike among the first rows must not set the standard
            usual = np.minimum(misses, SPIKE * np.median(misses) + 1).mean(keepdims=True)
        latest = np.minimum(misses, SPIKE * usual + 0.01).mean()
        self.usual_miss = latest + 0.5 ** (len(misses) / MISS_HALF_LIFE) * (usual - latest)
        return 1 / np.maximum(misses / (self.usual_miss + 1e-3), 1)

    def _solve(self) -> Floats:
        """A penalty grows with its term's size, and with the share of variance left unexplained."""
        count, squared_misses, squared_goals = self.totals.T[..., None] + 1e-9
        terms = self.products.shape[1]
        gram, cross = self.products[..., :terms].copy(), self.products[..., terms:]
        diagonal = np.einsum("mii->mi", gram)  # a view, so adding to it changes `gram`
        unexplained = np.minimum(squared_misses / squared_goals, 1)
        diagonal += self.penalties * unexplained * (diagonal / count + 1e-3) + 1e-6
        return np.linalg.solve(gram, cross)

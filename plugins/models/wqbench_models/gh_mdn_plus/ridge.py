"""Robust ridge regression that learns as its errors mature.

The small numbers added to sizes keep a stuck sensor's equations solvable.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg.lapack import dposv

from wqbench import Floats, Ints

HALF_LIVES = np.array([300, 4000])  # in rows: a short memory and a long one
STRENGTHS = np.array([60.0, 8.0])  # of each memory's penalty, in rows per step of horizon
MISS_HALF_LIFE = 200  # in rows
SPIKE = 5  # times the usual miss: a larger one counts as that, in setting the usual miss

ROUNDING = 1e-5  # this share is added to the diagonal, to outweigh single precision's errors

NO_PRIOR = np.zeros((0, 0))

SHORTEST_BLOCK, YOUNG_BLOCK, MATURE_BLOCK, TRAINING_BLOCK = 24, 72, 168, 672  # steps between refits
MATURE_STEPS = 4000  # from here on, a few days more hardly move the slopes
STEPS_SEEN_PER_BLOCK_STEP = 8  # so a block adds an eighth to what is known
TRAINING_BLOCKS = 16  # early in a training span, blocks double until about so many would fill it


def refit_times(steps: int, training_steps: int) -> list[int]:
    """The blocks between refits: short at first, long within the training span to save time."""
    times = [0]
    while (last := times[-1]) < steps:
        block = max(SHORTEST_BLOCK, last // STEPS_SEEN_PER_BLOCK_STEP)
        doubling = min(last, training_steps // TRAINING_BLOCKS)
        hasty = min(max(block, doubling), TRAINING_BLOCK)
        if last + hasty < training_steps:
            block = hasty
        else:
            block = min(block, YOUNG_BLOCK if last < MATURE_STEPS else MATURE_BLOCK)
        times.append(last + block)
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

    def learn(
        self,
        design: Floats,
        goals: Floats,
        longest: int,
        refits: list[int],
        precision: Floats = NO_PRIOR,
    ) -> None:
        """Add the slopes of each new block, from `goals` (step, horizon) that had matured by then.

        They mature in `longest` steps. `precision` is a further penalty on the first terms.
        """
        by_block, known = list(self.slopes), np.isfinite(goals).sum(axis=1)
        matured = np.maximum(0, np.array(refits[len(by_block) - 1 : -1]) - longest + 1)
        for first, end in pairwise(matured):
            rows, slopes = first + np.flatnonzero(known[first:end]), by_block[-1]
            if len(rows):
                self._add(slopes, design[rows], goals[rows])
                slopes = self._solve(precision)
            by_block.append(slopes)
        self.slopes = np.array(by_block)

    def forecasts(self, design: Floats, refits: list[int], first_term: int = 0) -> Floats:
        """By the terms from `first_term` on, with each block's slopes: (memory, step, horizon)."""
        blocks = zip(
            pairwise(refits), self.slopes[:, :, first_term:].astype(design.dtype), strict=False
        )
        return np.concatenate(
            [design[start:end, first_term:] @ slopes for (start, end), slopes in blocks], axis=1
        )

    def _add(self, slopes: Floats, design: Floats, goals: Floats) -> None:
        """Add rows to the sums. A goal that is NaN counts as having been forecast exactly."""
        expected = design @ (slopes.sum(axis=0) / len(slopes)).astype(design.dtype)
        goals = np.where(np.isnan(goals), expected, goals)
        misses, sizes = np.abs([goals - expected, goals]).sum(axis=2) / goals.shape[1]
        weights = self._huber_weights(misses)
        kept = 0.5 ** (len(goals) / HALF_LIVES)
        rows = np.concatenate([design, goals], axis=1, dtype=design.dtype)
        rows *= np.sqrt(weights, dtype=design.dtype)[:, None]
        self.products *= kept[:, None, None]
        self.products += (rows.T @ rows)[: design.shape[1]]
        totals = weights.sum(), weights @ misses**2, weights @ sizes**2
        self.totals = self.totals * kept[:, None] + totals

    def _huber_weights(self, misses: Floats) -> Floats:
        usual = self.usual_miss
        if not usual.any():  # a spike among the first rows must not set the standard
            usual = np.minimum(misses, SPIKE * np.median(misses) + 1).mean(keepdims=True)
        latest = np.minimum(misses, SPIKE * usual + 0.01).mean()
        self.usual_miss = latest + 0.5 ** (len(misses) / MISS_HALF_LIFE) * (usual - latest)
        return 1 / np.maximum(misses / (self.usual_miss + 1e-3), 1)

    def _solve(self, precision: Floats) -> Floats:
        """A penalty grows with its term's size, and with the share of variance left unexplained."""
        slopes, terms, with_prior = [], self.products.shape[1], slice(len(precision))
        for products, penalties, totals in zip(
            self.products, self.penalties, self.totals + 1e-9, strict=True
        ):
            count, squared_misses, squared_goals = totals
            gram, cross = products[:, :terms].copy(), products[:, terms:]
            unexplained = min(squared_misses / squared_goals, 1)
            sizes = gram.diagonal() / count + 1e-3
            gram.flat[:: terms + 1] += (penalties * unexplained + ROUNDING * count) * sizes
            gram[with_prior, with_prior] += precision * (squared_misses / count + 0.01)
            _, solution, failed = dposv(gram.T, cross, lower=True, overwrite_a=True)
            slopes.append(np.zeros_like(cross) if failed else solution)
        return np.array(slopes)

"""Robust ridge regression that learns as its errors mature."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from wqbench import Floats, Ints

HALF_LIVES = np.array([300, 4000])  # in rows: a short memory and a long one
STRENGTHS = np.array([40.0, 8.0])  # of each memory's penalty, in rows per step of horizon


def refit_times(steps: int, trained: int) -> list[int]:
    """The blocks between refits: short at first, long within the training span to save time."""
    times = [0]
    while (last := times[-1]) < steps:
        times.append(last + min(max(24, last // 25), 168 if last + 168 < trained else 48))
    return times


@dataclass
class OnlineRidge:
    """Weighted least squares from running sums, which fade at two rates.

    `path` holds the slopes for each block so far, (block, memory, term, horizon). Given a longer
    stretch of the same series, it carries on from there.
    """

    penalties: Floats
    path: Floats
    products: Floats
    totals: Floats
    usual_miss: Floats

    @classmethod
    def blank(cls, penalties: Floats, horizons: Ints) -> Self:
        memories, terms, goals = len(HALF_LIVES), len(penalties), len(horizons)
        return cls(
            penalties=np.outer(STRENGTHS, horizons.mean() * penalties),
            path=np.zeros((1, memories, terms, goals)),
            products=np.zeros((memories, terms, terms + goals)),
            totals=np.zeros((memories, 3)),
            usual_miss=np.zeros(1),
        )

    def forecasts(self, design: Floats, goals: Floats, longest: int, refits: list[int]) -> Floats:
        """Each memory's forecast of `goals` (step, horizon), which mature in `longest` steps."""
        path, known = list(self.path), np.isfinite(goals).sum(axis=1)
        matured = np.maximum(0, np.array(refits[len(path) - 1 : -1]) - longest + 1)
        for first, end in pairwise(matured):
            rows = first + np.flatnonzero(known[first:end])
            path.append(
                self._update(path[-1], design[rows], goals[rows]) if len(rows) else path[-1]
            )
        self.path = np.array(path)
        blocks = zip(pairwise(refits), path, strict=False)
        return np.concatenate(
            [design[start:end] @ slopes for (start, end), slopes in blocks], axis=1
        )

    def _update(self, slopes: Floats, design: Floats, goals: Floats) -> Floats:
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
            usual = np.minimum(misses, 5 * np.median(misses) + 1).mean(keepdims=True)
        latest = np.minimum(misses, 5 * usual + 0.01).mean()
        self.usual_miss = latest + 0.5 ** (len(misses) / 200) * (usual - latest)
        return 1 / np.maximum(misses / (self.usual_miss + 1e-3), 1)

    def _solve(self) -> Floats:
        """A penalty grows with its term's size, and with the share of variance left unexplained."""
        count, missed, whole = self.totals.T[..., None] + 1e-9
        terms = self.products.shape[1]
        gram, cross = self.products[..., :terms].copy(), self.products[..., terms:]
        diagonal = np.einsum("mii->mi", gram)
        unexplained = np.minimum(missed / whole, 1)
        diagonal += self.penalties * unexplained * (diagonal / count + 1e-3) + 1e-6
        return np.linalg.solve(gram, cross)

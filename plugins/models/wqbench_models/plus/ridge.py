"""Robust ridge regression that learns as its errors mature."""

from itertools import pairwise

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


def online_forecasts(
    design: Floats, goals: Floats, penalties: Floats, horizons: Ints, refits: list[int]
) -> Floats:
    """Each memory's forecast of `goals` (step, horizon), from goals already known at that step."""
    regression = FadingRidge(horizons.mean() * penalties, len(horizons))
    forecasts = np.empty((len(HALF_LIVES), *goals.shape))
    known, learned = np.isfinite(goals).any(axis=1), 0
    for start, end in pairwise(refits):
        matured = max(0, start - horizons.max() + 1)
        rows = learned + np.flatnonzero(known[learned:matured])
        if len(rows):
            regression.update(design[rows], goals[rows])
        forecasts[:, start:end] = design[start:end] @ regression.slopes
        learned = matured
    return forecasts


class FadingRidge:
    """Weighted least squares from running sums, which fade at two rates."""

    def __init__(self, penalties: Floats, goals: int) -> None:
        memories, terms = len(HALF_LIVES), len(penalties)
        self.penalties = np.outer(STRENGTHS, penalties)
        self.slopes: Floats = np.zeros((memories, terms, goals))
        self.products = np.zeros((memories, terms, terms + goals))
        self.totals = np.zeros((memories, 3))
        self.usual_miss = 0.0

    def update(self, design: Floats, goals: Floats) -> None:
        """Take in more rows. A goal that is NaN counts as having been forecast exactly."""
        expected = design @ self.slopes.mean(axis=0)
        goals = np.where(np.isnan(goals), expected, goals)
        misses, sizes = np.abs([goals - expected, goals]).mean(axis=2)
        weights = self._huber_weights(misses)
        kept = 0.5 ** (len(goals) / HALF_LIVES)
        self.products *= kept[:, None, None]
        self.products += (design.T * weights) @ np.hstack([design, goals])
        self.totals *= kept[:, None]
        self.totals += weights.sum(), weights @ misses**2, weights @ sizes**2
        self._solve()

    def _huber_weights(self, misses: Floats) -> Floats:
        usual = self.usual_miss or misses.mean()
        latest = np.minimum(misses, 5 * usual + 0.01).mean()
        self.usual_miss = latest + 0.5 ** (len(misses) / 200) * (usual - latest)
        return 1 / np.maximum(misses / (self.usual_miss + 1e-3), 1)

    def _solve(self) -> None:
        """A penalty grows with its term's size, and with the share of variance left unexplained."""
        count, missed, whole = self.totals.T[..., None] + 1e-9
        terms = self.slopes.shape[1]
        gram, cross = self.products[..., :terms].copy(), self.products[..., terms:]
        diagonal = np.einsum("mii->mi", gram)
        unexplained = np.minimum(missed / whole, 1)
        diagonal += self.penalties * unexplained * (diagonal / count + 1e-3) + 1e-6
        self.slopes = np.linalg.solve(gram, cross)

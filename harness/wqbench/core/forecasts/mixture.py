"""A mixture of Gaussians per cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import erf, ndtr, ndtri

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Forecast

SCORE_TOLERANCE = 1e-8
NARROWEST = 1e-100  # a scale for the first guess, which a narrower one would overflow
NEWTON_STEPS, MOST_STEPS = 8, 400
"""A cell that needs more than `NEWTON_STEPS` has its bracket halved at every other step."""


@dataclass(frozen=True, eq=False)
class MixtureForecast(Forecast):
    """Arrays that broadcast to (origin, horizon, target, component)."""

    weights: Floats
    means: Floats
    scales: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        weights, means, scales = np.broadcast_arrays(self.weights, self.means, self.scales)
        total = weights.sum(-1, keepdims=True)
        if (weights < 0).any() or not np.allclose(total, 1, atol=1e-3):
            self._refuse("weights must be non-negative and sum to 1 along the last axis")
        if (scales <= 0).any():
            self._refuse("scales must be positive. Give them a floor")
        if not np.allclose(total, 1, rtol=0, atol=1e-12):
            weights = weights / total
        for name, values in {"weights": weights, "means": means, "scales": scales}.items():
            object.__setattr__(self, name, np.ascontiguousarray(values))

    @classmethod
    def normal(cls, mean: Floats, scale: Floats | float) -> Self:
        """A single Gaussian per cell."""
        return cls(np.ones(1), np.expand_dims(mean, -1), np.expand_dims(scale, -1))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.means.shape[:-1]

    def mean(self) -> Floats:
        return _dot(self.weights, self.means)

    def cdf(self, value: Floats | float) -> Floats:
        below = ndtr((np.expand_dims(value, -1) - self.means) / self.scales)
        return np.minimum(_dot(self.weights, below), 1)

    def quantile(self, probability: Floats | float) -> Floats:
        count = self.means.shape[-1]
        if count == 1:
            return self.means[..., 0] + self.scales[..., 0] * ndtri(probability)
        parts = (a.reshape(-1, count).T.copy() for a in (self.weights, self.means, self.scales))
        goal = np.broadcast_to(ndtri(probability), self.shape).ravel()
        return _value_at_score(goal, *parts).reshape(self.shape)

    def crps(self, truth: Floats) -> Floats:
        """E|X - y| - E|X - X'| / 2, in the closed form of Grimit et al. (2006)."""
        errors = _mean_absolute(self.means - np.expand_dims(truth, -1), self.scales)
        return _dot(self.weights, errors) - self._half_mean_distance

    @cached_property
    def _half_mean_distance(self) -> Floats:
        weights, means, scales = self.weights, self.means, self.scales
        total = _dot(weights**2, scales) / np.sqrt(np.pi)
        for k in range(1, means.shape[-1]):
            spread = np.sqrt(scales[..., :k] ** 2 + scales[..., k, None] ** 2)
            apart = _mean_absolute(means[..., :k] - means[..., k, None], spread)
            total += weights[..., k] * _dot(weights[..., :k], apart)
        return total


@np.errstate(all="ignore")
def _value_at_score(goal: Floats, weights: Floats, means: Floats, scales: Floats) -> Floats:
    """Where each cell's cdf has the normal score `goal`. The others are shaped (component, cell).

    In normal scores the cdf is nearly straight, so Newton's method takes few steps. One that would
    leave the bracket halves it instead. SciPy's solvers use either a slope or a bracket, not both.
    """
    own = means + scales * goal
    low, high = own.min(0), own.max(0)
    heights = weights / np.maximum(scales, NARROWEST)
    value = np.average(own, axis=0, weights=heights).clip(low, high)
    roots, cells = value.copy(), np.arange(len(goal))
    for step in range(MOST_STEPS):
        z = (value - means) / scales
        score = ndtri((weights * ndtr(z)).sum(0).clip(1e-300, 1 - 1e-16))
        excess = score - goal
        low, high = np.where(excess < 0, value, low), np.where(excess > 0, value, high)
        slope = (weights / scales * np.exp((score * score - z * z) / 2)).sum(0)
        newton, middle = value - excess / slope, (low + high) / 2
        roots[cells] = value
        trusted = (low < newton) & (newton < high) & (step < NEWTON_STEPS or step % 2 == 0)
        has_room = (low < middle) & (middle < high)
        left = np.flatnonzero((np.abs(excess) > SCORE_TOLERANCE) & has_room)
        if not len(left):
            break
        value = np.where(trusted, newton, middle)
        if len(left) < len(cells):
            cells, goal = cells[left], goal[left]
            low, high, value = low[left], high[left], value[left]
            weights, means, scales = (part.take(left, 1) for part in (weights, means, scales))
    return roots


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("...k,...k->...", left, right)


def _mean_absolute(mean: Floats, scale: Floats) -> Floats:
    """E|X| of a Gaussian."""
    z = mean / scale
    return mean * erf(z / np.sqrt(2)) + scale * np.sqrt(2 / np.pi) * np.exp(-z * z / 2)

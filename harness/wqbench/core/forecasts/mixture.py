"""A mixture of Gaussians per cell."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import erf, ndtr, ndtri

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast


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
            object.__setattr__(self, name, values)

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
        weights, means, scales = (
            values.reshape(-1, count) for values in (self.weights, self.means, self.scales)
        )
        goal = np.broadcast_to(ndtri(probability), self.shape).ravel()
        own = means + scales * goal[:, None]
        if count == 1:
            return own.reshape(self.shape)

        from scipy.optimize.elementwise import find_root

        # In normal scores the cdf is nearly straight, so the search takes few steps.
        def excess(value: Floats, cell: Ints) -> Floats:
            below = _dot(weights[cell], ndtr((value[:, None] - means[cell]) / scales[cell]))
            return ndtri(below.clip(1e-300, 1 - 1e-16)) - goal[cell]

        margin = 0.01 * scales.max(-1) + 1e-12 * np.abs(own).max(-1)
        bracket = (own.min(-1) - margin, own.max(-1) + margin)
        root = find_root(excess, bracket, args=(np.arange(len(goal)),), tolerances={"fatol": 1e-8})
        return root.x.reshape(self.shape)

    def crps(self, truth: Floats) -> Floats:
        """E|X - y| - E|X - X'| / 2, in the closed form of Grimit et al. (2006)."""
        weights, means, scales = self.weights, self.means, self.scales
        score = _dot(weights, _mean_absolute(means - np.expand_dims(truth, -1), scales))
        score -= _dot(weights**2, scales) / np.sqrt(np.pi)
        for k in range(1, means.shape[-1]):
            spread = np.sqrt(scales[..., :k] ** 2 + scales[..., k, None] ** 2)
            apart = _mean_absolute(means[..., :k] - means[..., k, None], spread)
            score -= weights[..., k] * _dot(weights[..., :k], apart)
        return score


def _dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("...k,...k->...", left, right)


def _mean_absolute(mean: Floats, scale: Floats) -> Floats:
    """E|X| of a Gaussian."""
    z = mean / scale
    return mean * erf(z / np.sqrt(2)) + scale * np.sqrt(2 / np.pi) * np.exp(-z * z / 2)

"""A distribution given by some of its quantiles."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Forecast, pick

FAR = 40.0  # a normal score beyond which no probability is left in float64


@dataclass(frozen=True, eq=False)
class QuantileForecast(Forecast):
    """`values` shaped (origin, horizon, target, level), at two or more rising `levels`.

    The quantile function is linear in the normal score between the levels and beyond them, so the
    tails are Gaussian and a Gaussian's quantiles give back that Gaussian exactly.
    """

    levels: Floats
    values: Floats

    def __post_init__(self) -> None:
        super().__post_init__()
        levels = self.levels
        if levels.ndim != 1 or len(levels) < 2 or (np.diff([0, *levels, 1]) <= 0).any():
            self._refuse("levels must be two or more rising numbers strictly between 0 and 1")
        if self.values.shape[-1:] != levels.shape:
            self._refuse(f"values need a last axis of {len(levels)}, one for each level")
        if (np.diff(self.values) < 0).any():
            self._refuse("quantiles cross. Sort them along the last axis")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[:-1]

    def mean(self) -> Floats:
        """The lowest value plus the integral of 1 - Φ over each linear piece."""
        lowest = self._at_score(np.array(-FAR))
        return lowest - self._slopes @ np.diff(_cdf_area(-self._edges))

    def quantile(self, probability: Floats | float) -> Floats:
        return self._at_score(ndtri(probability))

    def cdf(self, value: Floats | float) -> Floats:
        return ndtr(self._score_of(value))

    def crps(self, truth: Floats) -> Floats:
        """The integral of Φ² below the truth and (1 - Φ)² above it, exact on each linear piece."""
        score, edges = self._score_of(truth), self._edges
        below = np.diff(np.minimum(_squared_cdf_area(edges), _squared_cdf_area(score)[..., None]))
        above = np.diff(np.minimum(_squared_cdf_area(-edges), _squared_cdf_area(-score)[..., None]))
        outside_support = np.abs(truth - self._at_score(score))
        return np.einsum("...k,...k->...", self._slopes, below - above) + outside_support

    @property
    def _knots(self) -> Floats:
        return ndtri(self.levels)

    @property
    def _edges(self) -> Floats:
        return np.concatenate([[-FAR], self._knots[1:-1], [FAR]])

    @property
    def _slopes(self) -> Floats:
        return np.diff(self.values) / np.diff(self._knots)

    def _piece(self, index: np.ndarray) -> tuple[Floats, Floats, Floats]:
        """The first knot, first value and slope of the linear piece with that number."""
        knots, start = self._knots, pick(self.values, index)
        return knots[index], start, (pick(self.values, index + 1) - start) / np.diff(knots)[index]

    def _at_score(self, score: Floats) -> Floats:
        knot, start, slope = self._piece(np.searchsorted(self._knots[1:-1], score, side="right"))
        return start + slope * (score - knot)

    def _score_of(self, value: Floats | float) -> Floats:
        knot, start, slope = self._piece(
            (self.values[..., 1:-1] <= np.expand_dims(value, -1)).sum(-1)
        )
        past_flat_tail = np.where(value >= start, 2 * FAR, -2 * FAR)
        distance = np.divide(value - start, slope, out=past_flat_tail, where=slope > 0)
        return (knot + distance).clip(-FAR, FAR)


def _density(score: Floats) -> Floats:
    return np.exp(-score * score / 2) / np.sqrt(2 * np.pi)


def _cdf_area(score: Floats) -> Floats:
    """The integral of Φ up to `score`."""
    return score * ndtr(score) + _density(score)


def _squared_cdf_area(score: Floats) -> Floats:
    """The integral of Φ² up to `score`."""
    below = ndtr(score)
    return score * below**2 + 2 * below * _density(score) - ndtr(score * 2**0.5) / np.pi**0.5

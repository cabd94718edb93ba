"""A distribution given by some of its quantiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast

FAR = 40.0  # a normal score beyond which no probability is left in float64
BLOCK = 2048  # cells that are worked on at a time, which fit the processor's cache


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
        flat = self.values.ravel()  # far quicker than along the short last axis
        falls = flat[1:] < flat[:-1]
        falls[len(levels) - 1 :: len(levels)] = False  # from one cell to the next
        if falls.any():
            self._refuse("quantiles cross. Sort them along the last axis")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[:-1]

    def mean(self) -> Floats:
        return self._mean.copy()

    def quantile(self, probability: Floats | float) -> Floats:
        return self._at_score(ndtri(probability))

    def cdf(self, value: Floats | float) -> Floats:
        return ndtr(self._score_in(self._piece_holding(value), value))

    def crps(self, truth: Floats) -> Floats:
        """The integral of Φ² below the truth and (1 - Φ)² above it, exact on each linear piece."""
        piece = self._piece_holding(truth)
        score = self._score_in(piece, truth)
        # But for one term in the truth's own piece, it is a weighted sum of the slopes.
        weighted = _weighted_sum(self._slopes, _crps_weights(self._edges), piece)
        within = _pick(self._slopes, piece) * _standard_crps(score)
        outside_support = np.abs(truth - self._at_score_in(piece, score))
        return weighted + within + outside_support

    @property
    def _knots(self) -> Floats:
        return ndtri(self.levels)

    @property
    def _edges(self) -> Floats:
        return np.concatenate([[-FAR], self._knots[1:-1], [FAR]])

    @cached_property
    def _mean(self) -> Floats:
        """The lowest value plus the integral of 1 - Φ over each linear piece."""
        lowest = self._at_score(np.array(-FAR))
        return lowest - np.tensordot(np.diff(_cdf_area(-self._edges)), self._slopes, 1)

    @cached_property
    def _by_level(self) -> Floats:
        """The values with the level first. NumPy is several times slower along a short axis."""
        by_cell = self.values.reshape(-1, len(self.levels))
        by_level = np.empty(by_cell.shape[::-1])
        for start in range(0, len(by_cell), BLOCK):
            by_level[:, start : start + BLOCK] = by_cell[start : start + BLOCK].T
        return by_level.reshape(len(self.levels), *self.shape)

    @cached_property
    def _slopes(self) -> Floats:
        """Of each linear piece, shaped (piece, origin, horizon, target)."""
        slopes = np.diff(self._by_level, axis=0)
        slopes /= np.diff(self._knots).reshape(-1, *[1] * len(self.shape))
        return slopes

    def _piece_holding(self, value: Floats | float) -> Ints:
        reached = self._by_level[1:-1] <= np.broadcast_to(value, self.shape).copy()
        return reached.sum(0, dtype=np.min_scalar_type(len(self.levels))).astype(np.intp)

    def _at_score(self, score: Floats) -> Floats:
        return self._at_score_in(np.searchsorted(self._knots[1:-1], score, side="right"), score)

    def _at_score_in(self, piece: Ints, score: Floats) -> Floats:
        start, slope = _pick(self._by_level, piece), _pick(self._slopes, piece)
        return start + slope * (score - self._knots[piece])

    def _score_in(self, piece: Ints, value: Floats | float) -> Floats:
        rise, slope = value - _pick(self._by_level, piece), _pick(self._slopes, piece)
        past_flat_tail = np.where(rise >= 0, 2 * FAR, -2 * FAR)
        distance = np.divide(rise, slope, out=past_flat_tail, where=slope > 0)
        return (self._knots[piece] + distance).clip(-FAR, FAR)


def _pick(by_piece: Floats, piece: Ints) -> Floats:
    """One element of each cell's first axis."""
    if np.ndim(piece) == 0:
        return by_piece[piece]
    cells = by_piece[0]
    return by_piece.take(piece * cells.size + np.arange(cells.size).reshape(cells.shape))


def _weighted_sum(by_piece: Floats, weights: Floats, row: Ints) -> Floats:
    """Over each cell's first axis, with the row of `weights` that the cell names."""
    columns, rows = by_piece.reshape(len(by_piece), -1), row.ravel()
    sums = np.empty(len(rows))
    for start in range(0, len(rows), BLOCK):
        block = slice(start, start + BLOCK)
        sums[block] = _pick(weights @ columns[:, block], rows[block])
    return sums.reshape(row.shape)


def _crps_weights(edges: Floats) -> Floats:
    """What each piece's slope (a column) adds to the CRPS, by the truth's piece (a row)."""
    below, above = _squared_cdf_area(edges), _squared_cdf_area(-edges)
    count = len(edges) - 1
    whole_pieces = np.where(np.tri(count, dtype=bool), np.diff(below), -np.diff(above))
    return np.where(np.eye(count, dtype=bool), -below[:-1] - above[1:], whole_pieces)


def _standard_crps(score: Floats) -> Floats:
    """The CRPS of a standard Gaussian."""
    return score * (2 * ndtr(score) - 1) + 2 * _density(score) - 1 / np.sqrt(np.pi)


def _density(score: Floats) -> Floats:
    return np.exp(-score * score / 2) / np.sqrt(2 * np.pi)


def _cdf_area(score: Floats) -> Floats:
    """The integral of Φ up to `score`."""
    return score * ndtr(score) + _density(score)


def _squared_cdf_area(score: Floats) -> Floats:
    """The integral of Φ² up to `score`."""
    below = ndtr(score)
    return score * below**2 + 2 * below * _density(score) - ndtr(score * 2**0.5) / np.pi**0.5

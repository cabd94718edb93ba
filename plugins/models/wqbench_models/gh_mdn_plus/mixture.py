"""The distribution of a rounded reading: a mixture of Gaussians, seen through the sensor's grid."""

from collections.abc import Sequence
from math import pi, sqrt
from typing import ClassVar

import torch
from pyro.distributions import Categorical, TorchDistribution, constraints
from torch import Tensor

COARSE = 0.7  # a grid this wide, in expected errors, is scored step by step
STEPS_EACH_WAY = 5  # of such a grid, that are scored around the baseline's forecast
NARROWEST_BIN = 0.02  # gives an unrounded reading a chance above zero
LEAST_DENSITY = 1e-7  # so that one spike cannot rule the likelihood
CDF_POINTS = (-3.3, -2.2, -1.3, -0.4, 0.4, 1.3, 2.2, 3.3)  # in each component's own scales
# Beyond these, erf and erfc no longer change in single precision, and only grow slow.
ERF_LIMIT, ERFC_LIMIT = 5, 8
NEARLY_ONE = 0.999999  # keeps erfinv finite
ROOT_HALF = sqrt(0.5)


class RoundedMixture(TorchDistribution):
    """`weights`, `means` and `scales` are (component, cell), which is the quick way round.

    A reading is a draw rounded to whole steps of `grid` from the `last` one, both (cell,).
    """

    arg_constraints: ClassVar[dict] = {}
    support = constraints.real

    def __init__(
        self, weights: Tensor, means: Tensor, scales: Tensor, grid: Tensor, last: Tensor
    ) -> None:
        self.weights, self.means, self.scales = weights, means, scales
        self.grid, self.last = grid, last
        super().__init__(grid.shape, validate_args=False)

    def sample(self, sample_shape: Sequence[int] = ()) -> Tensor:
        chosen = (
            Categorical(self.weights.T).sample(tuple(sample_shape)),
            torch.arange(len(self.grid)),
        )
        draws = torch.normal(self.means[chosen], self.scales[chosen])
        return torch.where(self.grid > 0, self._nearest(draws), draws)

    def log_prob(self, value: Tensor) -> Tensor:
        """The log chance of the reading's bin."""
        half_bin = self.grid.clamp(min=NARROWEST_BIN) / 2
        distance, sharpness = (value - self.means).abs(), ROOT_HALF / self.scales
        beyond_near_edge = ((distance - half_bin) * sharpness).clamp(max=ERFC_LIMIT).erfc()
        beyond_far_edge = ((distance + half_bin) * sharpness).clamp(max=ERFC_LIMIT).erfc()
        chance = (self.weights * (beyond_near_edge - beyond_far_edge)).sum(0) / 2
        return (chance + LEAST_DENSITY * half_bin).log()

    def crps(self, truth: Tensor) -> Tensor:
        """That of the rounded reading where the grid is coarse, else that of the mixture."""
        smooth, cells = self._smooth_crps(truth), (self.grid > COARSE).nonzero()[:, 0]
        if not len(cells):
            return smooth
        parts = (self.weights, self.means, self.scales, self.grid, self.last)
        coarse = RoundedMixture(*(part.index_select(-1, cells) for part in parts))
        return smooth.index_copy(0, cells, coarse._stepwise_crps(truth[cells]))

    def quantiles(self, levels: Tensor) -> Tensor:
        """Before rounding, shaped (cell, level), from the cdf at points across every component.

        In single precision, the cdf's rounding would tip far quantiles over to the next digit.
        """
        weights = self.weights.double()
        parts = weights / weights.sum(0), self.means.double(), self.scales.double()
        return RoundedMixture(*parts, self.grid, self.last)._quantiles(levels.double()).to(levels)

    def _quantiles(self, levels: Tensor) -> Tensor:
        offsets = levels.new_tensor(CDF_POINTS)[:, None, None]
        points = (self.means + self.scales * offsets).flatten(0, 1)
        # In normal scores the cdf is nearly straight between the points.
        scores = torch.erfinv((2 * self._cdf(points) - 1).clamp(-NEARLY_ONE, NEARLY_ONE))
        points, order = points.T.contiguous().sort()
        scores = scores.T.gather(1, order)
        goals = torch.erfinv(2 * levels - 1).repeat(len(points), 1)
        after = torch.searchsorted(scores, goals).clamp(1, scores.shape[1] - 1)
        low, high = scores.gather(1, after - 1), scores.gather(1, after)
        share = ((goals - low) / (high - low).clamp(min=1e-9)).clamp(0, 1)
        return points.gather(1, after - 1).lerp(points.gather(1, after), share)

    def _nearest(self, values: Tensor | float) -> Tensor:
        return self.last + self.grid * ((values - self.last) / self.grid).round()

    def _cdf(self, points: Tensor) -> Tensor:
        """At points shaped (point, cell)."""
        z = (points[:, None] - self.means) * (ROOT_HALF / self.scales)
        return (1 + (self.weights * z.clamp(-ERF_LIMIT, ERF_LIMIT).erf()).sum(1)) / 2

    def _smooth_crps(self, truth: Tensor) -> Tensor:
        """E|X - y| - E|X - X'| / 2, in the closed form of Grimit et al. (2006)."""
        weights, means, scales = parts = self.weights, self.means, self.scales
        own = weights * (_mean_absolute(means - truth, scales) - weights * scales / sqrt(pi))
        pairs = torch.triu_indices(len(means), len(means), 1, device=means.device)
        (weight_a, mean_a, scale_a), (weight_b, mean_b, scale_b) = (
            [part.index_select(0, side) for part in parts] for side in pairs
        )
        apart = _mean_absolute(mean_a - mean_b, (scale_a * scale_a + scale_b * scale_b).sqrt())
        return own.sum(0) - (weight_a * weight_b * apart).sum(0)

    def _stepwise_crps(self, truth: Tensor) -> Tensor:
        """The ranked probability score over the steps around zero, the baseline's forecast."""
        steps = torch.arange(0.5 - STEPS_EACH_WAY, STEPS_EACH_WAY, device=truth.device)[:, None]
        edges = self._nearest(0.0) + self.grid * steps
        return self.grid * (self._cdf(edges) - (truth < edges).float()).square().sum(0)


def _mean_absolute(mean: Tensor, scale: Tensor) -> Tensor:
    """E|X| of a Gaussian."""
    z = (mean / scale * ROOT_HALF).clamp(-ERF_LIMIT, ERF_LIMIT)
    return mean * z.erf() + scale * sqrt(2 / pi) * (-z * z).exp()

"""The quantile loss as an objective for XGBoost, with a curvature so that Newton's steps apply.

XGBoost's own has none, and sets each leaf by sorting its residuals, which takes most of a fit.
"""

import numpy as np
from scipy.special import ndtri

from wqbench import Floats

SMOOTHING = 0.4
"""In standard deviations of the forecast. The loss's kink is rounded over this much either way."""
LEAST_SPREAD = 0.02
"""In mean absolute errors. It keeps quantiles that have met from staying together."""
TINY = 1e-9


class Pinball:
    """Boosting starts from `start`, the labels' quantiles. Arrays are shaped (row, level).

    The expected loss of a quantile q at level α has the slope F(q) - α and the curvature f(q),
    where F and f are the label's distribution and density. The neighbouring quantiles give f.
    """

    def __init__(self, labels: Floats, weights: Floats, levels: Floats) -> None:
        self.start = np.quantile(labels, levels)
        self._labels = (labels[:, None] - self.start).astype(np.float32)
        self._weights = weights[:, None].astype(np.float32)
        self._levels = levels.astype(np.float32)
        # A Gaussian's quantiles rise with z at the rate of its standard deviation.
        z = ndtri(levels)
        self._rise = np.asarray(np.gradient(np.eye(len(z)), z, axis=1), np.float32)
        self._start_spread = self.start.astype(np.float32) @ self._rise
        self._density = (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)).astype(np.float32)

    def __call__(self, moved: Floats, _rows: object) -> tuple[Floats, Floats]:
        """The gradient and the Hessian, where the trees so far have `moved` the quantiles."""
        excess = moved - self._labels
        least = LEAST_SPREAD * np.abs(excess[:, len(self._levels) // 2]).mean() + TINY
        spread = np.abs(self._start_spread + moved @ self._rise) + least
        below = (1 + np.clip(excess / (SMOOTHING * spread), -1, 1)) / 2
        density = self._density / spread
        # With a mean Hessian of 1, XGBoost's limits on a leaf's weight count rows.
        weights = self._weights / density.mean(axis=0)
        return weights * (below - self._levels), weights * density

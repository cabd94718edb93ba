"""The sites of the Pyro models of `gh-mdn` and `gh-mdn-bayes`.

The last three batch axes are the plates `origin`, `horizon` and `target`. Pyro may put axes of
samples or particles before them.
"""

from collections.abc import Mapping

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor

from wqbench import Floats
from wqbench_models.gh_mdn.architecture import Mixture

Readings = Floats | Tensor | None


class Sites:
    """Samples in one run of a model or guide. Pyro lets a run create each plate only once."""

    def __init__(self, horizons: int, targets: int) -> None:
        self.horizon = pyro.plate("horizon", horizons, dim=-2)
        self.target = pyro.plate("target", targets, dim=-1)

    def weights(self, layers: Mapping[str, dist.Normal]) -> dict[str, Tensor]:
        """Draw each output layer's weights, shaped (horizon, target, feature, output)."""
        with self.horizon, self.target:
            return {
                name: _clear_of_origins(pyro.sample(f"{name}_weights", weights.to_event(2)))
                for name, weights in layers.items()
            }

    def reading(self, mixture: Mixture, event_probability: Tensor, readings: Readings) -> Tensor:
        """Draw the readings, or observe those that are given. A NaN among them is left out."""
        distribution, observed = mixture.distribution(), None
        if readings is not None:
            observed = torch.as_tensor(readings)
            distribution, observed = distribution.mask(~observed.isnan()), observed.nan_to_num()
        with pyro.plate("origin", event_probability.shape[-3], dim=-3), self.horizon, self.target:
            pyro.deterministic("event_probability", event_probability, event_dim=0)
            return pyro.sample("reading", distribution, obs=observed)


def _clear_of_origins(weights: Tensor) -> Tensor:
    """`Predictive(parallel=True)` stacks given draws on the next free axis, that of the origins."""
    stacked = weights.dim() == 5 and len(weights) > 1
    return weights[:, None] if stacked else weights

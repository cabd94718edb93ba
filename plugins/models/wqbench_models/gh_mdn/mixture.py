"""The mixture density layer (section 3.4.2) and its Pyro model."""

from typing import NamedTuple, Self

import pyro
import pyro.distributions as dist
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from wqbench import Floats, MixtureForecast
from wqbench_models.neural.segments import Batch
from wqbench_models.neural.training import negative_elbo


class Mixture(NamedTuple):
    """Gaussians along the last axis."""

    logits: Tensor
    means: Tensor
    scales: Tensor

    @classmethod
    def from_outputs(cls, outputs: Tensor, min_scale: float) -> Self:
        logits, means, raw_scales = outputs.chunk(3, dim=-1)
        return cls(logits, means, (softplus(raw_scales) + 1e-6).clamp(min=min_scale))

    def distribution(self) -> dist.MixtureSameFamily:
        """Equation 1."""
        weights = dist.Categorical(logits=self.logits)
        return dist.MixtureSameFamily(weights, dist.Normal(self.means, self.scales))

    def loss(self, batch: Batch) -> Tensor:
        """The mean negative log-likelihood of the known labels."""

        def model(batch: Batch) -> None:
            observed = self.distribution().mask(batch.known).to_event()
            pyro.sample("residual", observed, obs=batch.labels)

        return negative_elbo(model)(batch) / batch.known.sum()

    def forecast(self, offset: Floats, unit: Floats) -> MixtureForecast:
        """Equation 4, in physical units."""
        return MixtureForecast(
            weights=self.logits.softmax(dim=-1).numpy(),
            means=offset[..., None] + unit[..., None] * self.means.numpy(),
            scales=unit[..., None] * self.scales.numpy(),
        )


@torch.no_grad()
def spread_components(head: nn.Linear, components: int) -> None:
    """Start the scales far apart and the wide ones rare, so that heavy tails are found early."""
    scales = torch.logspace(-0.4, 1.2, components) if components > 1 else torch.ones(1)
    logits, _, raw_scales = head.bias.view(-1, 3, components).unbind(dim=1)
    logits.copy_(-1.5 * scales.log().abs())
    raw_scales.copy_(scales.expm1().log())

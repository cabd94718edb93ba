"""The observed part of a network's Pyro model."""

import pyro
import pyro.distributions as dist
from pyro import poutine
from torch import Tensor

from wqbench_models.neural.segments import Batch


class GaussianMixture(dist.MixtureSameFamily):
    support = dist.constraints.real  # Pyro's autoguides cannot map the one that torch declares

    def log_prob(self, values: Tensor) -> Tensor:
        """Torch's own normalises the weights again, which is slow for a few components."""
        densities = self.component_distribution.log_prob(values[..., None])
        return (self.mixture_distribution.logits + densities).logsumexp(dim=-1)


def observe(distribution: dist.TorchDistribution, batch: Batch) -> None:
    """Observe the known labels under a distribution of their shape, each segment by its weight."""
    of_segments = distribution.mask(batch.known).to_event(batch.labels.ndim - 1)
    with pyro.plate("segment", len(batch.labels)), poutine.scale(scale=batch.weights):
        pyro.sample("labels", of_segments, obs=batch.labels)

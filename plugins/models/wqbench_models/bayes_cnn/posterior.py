"""A Gaussian for every weight of a network (equations 2 and 3), fitted by variational inference."""

from collections.abc import Callable
from math import log

import pyro
import torch
from pyro import poutine
from pyro.distributions import Normal, TorchDistribution
from torch import Tensor, nn
from torch.func import functional_call

from wqbench_models.neural.likelihood import observe
from wqbench_models.neural.segments import Batch, Segments
from wqbench_models.neural.training import OneCycle, negative_elbo, train

Likelihood = Callable[[Tensor], TorchDistribution]


def bayesian(*shape: int, prior_sd: float) -> Tensor:
    """Declare a layer's weights. Under a `Posterior`, a draw takes their place in every pass."""
    return nn.Buffer(torch.full(shape, prior_sd), persistent=False)


class Posterior(nn.Module):
    """Independent Gaussians over the `bayesian` weights of `network`, in units of their prior sd.

    All weights are one Pyro site, since Pyro's time goes by the site and not by the weight. The
    means begin as a draw from the prior, times `start`.
    """

    def __init__(self, network: nn.Module, start: float = 0.7) -> None:
        super().__init__()
        self.network = network
        self.shapes = {name: prior_sd.shape for name, prior_sd in network.named_buffers()}
        prior_sds = torch.cat([prior_sd.flatten() for prior_sd in network.buffers()])
        self.prior_sds, count = nn.Buffer(prior_sds, persistent=False), len(prior_sds)
        self.mean = nn.Parameter(start * torch.randn(count))
        self.log_sd = nn.Parameter(torch.full((count,), log(0.1)))

    def forward(self, draw: Tensor, inputs: Tensor) -> Tensor:
        """The network's output under one draw of its weights."""
        parts = (self.prior_sds * draw).split([shape.numel() for shape in self.shapes.values()])
        weights = {
            name: part.view(shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }
        return functional_call(self.network, weights, inputs, tie_weights=False)

    def fit(
        self,
        likelihood: Likelihood,
        batches: Segments,
        kl_weight: float,
        schedule: OneCycle,
        effort: float,
    ) -> None:
        """Minimise, per example, the expected loss plus `kl_weight` × KL(posterior ‖ prior)."""
        prior = Normal(self.mean.new_zeros(()), 1.0).expand(self.mean.shape).to_event(1)
        kl_share = kl_weight / len(batches.starts)

        def model(batch: Batch) -> None:
            with poutine.scale(scale=kl_share):
                draw = pyro.sample("weights", prior)
            with poutine.scale(scale=1 / len(batch.inputs)):
                observe(likelihood(self(draw, batch.inputs)[:, None]), batch)

        def guide(batch: Batch) -> None:
            with poutine.scale(scale=kl_share):
                pyro.sample("weights", Normal(self.mean, self.log_sd.exp()).to_event(1))

        train(self, negative_elbo(model, guide), batches, schedule, effort)

    @torch.no_grad()
    def sampler(self, count: int, seed: int) -> Callable[[Tensor], Tensor]:
        """A function from inputs to outputs shaped (example, draw, ...).

        The draws are fixed, so an example's outputs depend on no other. They come in mirrored
        pairs, which steadies their mean.
        """
        generator = torch.Generator().manual_seed(seed)
        noise = torch.randn((count + 1) // 2, len(self.mean), generator=generator)
        draws = self.mean + self.log_sd.exp() * torch.cat([noise, -noise])[:count].to(self.mean)
        return torch.no_grad()(lambda inputs: torch.stack([self(d, inputs) for d in draws], 1))

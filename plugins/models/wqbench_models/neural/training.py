"""The one training loop, for plain losses and for Pyro's ELBO."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain, repeat
from math import ceil, cos, inf, pi
from typing import Any, Protocol, TypeVar

import pyro
import torch
from pyro.infer import Trace_ELBO
from torch import Tensor, nn

from wqbench_models.neural.adam import Adam

B = TypeVar("B")
Steps = Iterator[tuple[float, Any]]  # each step's learning rate and batch


class Optimiser(Protocol):
    def step(self, loss: Tensor, rate: float, clip: float | None) -> None: ...


@dataclass(frozen=True)
class OneCycle:
    """A set number of steps. The rate climbs to `rate`, then falls to zero along a cosine.

    `warm_up` and `hold` are the shares of the steps in which it climbs, and stays at the top.
    """

    rate: float
    steps: int
    clip: float | None = 1.0
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.99)
    warm_up: float = 0.1
    hold: float = 0.0

    def rates(self, network: nn.Module, loss: Callable, batches: Iterable, effort: float) -> Steps:
        steps = ceil(self.steps * effort)
        stream = chain.from_iterable(repeat(batches, steps))
        for step, batch in zip(range(steps), stream, strict=False):
            done = (step + 0.5) / steps
            falling = max(0, done - self.warm_up - self.hold) / (1 - self.warm_up - self.hold)
            yield self.rate * min(done / self.warm_up, (1 + cos(pi * falling)) / 2), batch


@dataclass(frozen=True)
class Plateau:
    """Up to `epochs` passes, steered by the loss on `validation`, keeping the best weights.

    Training stops after a tenth of the epochs, and at least 5, without a better loss. The rate
    is halved after half as many.
    """

    rate: float
    epochs: int
    validation: Iterable
    clip: float | None = None
    weight_decay: float = 0.0
    betas: tuple[float, float] = (0.9, 0.999)

    def rates(self, network: nn.Module, loss: Callable, batches: Iterable, effort: float) -> Steps:
        patience = max(5, self.epochs // 10)
        rate, waited = self.rate, 0
        best_loss, best_weights = inf, deepcopy(network.state_dict())
        for _ in range(ceil(self.epochs * effort)):
            yield from zip(repeat(rate), batches)
            current = self._validation_loss(network, loss)
            waited = 0 if current < best_loss else waited + 1
            if waited == 0:
                best_loss, best_weights = current, deepcopy(network.state_dict())
            elif waited == patience:
                break
            elif waited % ceil(patience / 2) == 0:
                rate /= 2
        network.load_state_dict(best_weights)

    @torch.no_grad()
    def _validation_loss(self, network: nn.Module, loss: Callable) -> float:
        network.eval()
        losses = [(float(loss(batch)), len(batch[0])) for batch in self.validation]
        network.train()
        return sum(value * size for value, size in losses) / sum(size for _, size in losses)


def train(
    network: nn.Module,
    loss: Callable[[B], Tensor],
    batches: Iterable[B],
    schedule: OneCycle | Plateau,
    effort: float = 1.0,
    rate_factors: Mapping[str, float] | None = None,
    optimiser: Optimiser | None = None,
) -> int:
    """Minimise `loss`, leave the network in evaluation mode, and count the steps.

    Iterating over `batches` gives one pass through the data, and can be done again. `rate_factors`
    multiplies the learning rate of the submodules or parameters that it names, at any depth.
    Those, and the schedule's betas and weight decay, are Adam's: another `optimiser` has its own.
    """
    optimiser = optimiser or Adam(
        network, rate_factors or {}, schedule.betas, schedule.weight_decay
    )
    steps = 0
    network.train()
    with local_pyro(), _without_denormals():
        for rate, batch in schedule.rates(network, loss, batches, effort):
            optimiser.step(loss(batch), rate, schedule.clip)
            steps += 1
    network.eval()
    return steps


def negative_elbo(
    model: Callable[[B], Any], guide: Callable[[B], Any] = lambda batch: None
) -> Callable[[B], Tensor]:
    """Pyro's variational loss. Without latent variables it is the negative log-likelihood."""
    elbo = Trace_ELBO()
    return lambda batch: elbo.differentiable_loss(model, guide, batch)


def local_pyro() -> Any:
    """A context in which parameters stay in their module and Pyro skips its costly checks.

    Pyro's global parameter store would outlive a fit and leak into the next fold.
    """
    return pyro.settings.context(
        module_local_params=True,
        validate_distributions_pyro=False,
        validate_distributions_torch=False,
        validate_poutine=False,
        validate_infer=False,
    )


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Gradients that fade through time become denormal numbers, which slow some processors."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)

"""PyTorch's AdamW without its `Optimizer` class.

That class imports PyTorch's compiler, which takes longer than most fits here, and its bookkeeping
is a fifth of a small network's step.
"""

from collections import defaultdict
from collections.abc import Mapping
from math import prod

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

EPSILON = 1e-7  # as in Keras


class Adam:
    """`rate_factors` multiplies the learning rate of the submodules or parameters that it names."""

    def __init__(
        self,
        network: nn.Module,
        rate_factors: Mapping[str, float],
        betas: tuple[float, float],
        weight_decay: float,
    ) -> None:
        trained = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.parameters: list[Tensor] = list(trained.values())
        self.betas, self.weight_decay = betas, weight_decay
        self.flat = [p.detach().view(-1) for p in self.parameters]  # the same memory
        self.sizes = [len(p) for p in self.flat]
        self.means = [torch.zeros_like(p) for p in self.flat]
        self.mean_squares = [torch.zeros_like(p) for p in self.flat]
        self.counts = [p.new_zeros(()) for p in self.parameters]
        self.by_factor: dict[float, list[int]] = defaultdict(list)
        for index, name in enumerate(trained):
            factor = prod(rate_factors.get(part, 1) for part in name.split("."))
            self.by_factor[factor].append(index)

    def step(self, loss: Tensor, rate: float, clip: float | None) -> None:
        """Go down the gradient of `loss`, shortened to the norm `clip` if it is longer."""
        slopes = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        gradient = torch.cat([slope.flatten() for slope in slopes])
        if clip:
            gradient /= (gradient.norm() / clip).clamp(min=1)
        gradients = gradient.split(self.sizes)
        for factor, group in self.by_factor.items():
            adamw(
                params=[self.flat[i] for i in group],
                grads=[gradients[i] for i in group],
                exp_avgs=[self.means[i] for i in group],
                exp_avg_sqs=[self.mean_squares[i] for i in group],
                max_exp_avg_sqs=[],
                state_steps=[self.counts[i] for i in group],
                lr=rate * factor,
                beta1=self.betas[0],
                beta2=self.betas[1],
                eps=EPSILON,
                weight_decay=self.weight_decay,
                fused=True,
                amsgrad=False,
                maximize=False,
            )

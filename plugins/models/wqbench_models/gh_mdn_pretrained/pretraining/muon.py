"""The optimiser of pretraining. Over thousands of steps it learns more than AdamW alone.

`torch.optim.Muon` computes in bfloat16, which is twenty times as slow where it is not native.
"""

import torch
from torch import Tensor, nn

from wqbench_models.gh_mdn_plus.network import GatedMixture

MOMENTUM = 0.95
NEWTON_SCHULZ, ROUNDS = (3.4445, -4.775, 2.0315), 5
ADAM_STEP_SIZE = 0.2  # the usual root mean square of AdamW's step, which Muon's is given too
ADAM_RATE_FACTOR = 1.5


class Muon:
    """Muon (Jordan et al., 2024) for the hidden layers' matrices, and AdamW for the rest."""

    def __init__(self, network: GatedMixture, weight_decay: float) -> None:
        self.network, self.weight_decay = network, weight_decay
        hidden = (p for p in network.parameters() if p.ndim == 2 and p is not network.head.weight)
        self.momenta = {matrix: torch.zeros_like(matrix) for matrix in hidden}
        others = [p for p in network.parameters() if p not in self.momenta]
        self.adam = torch.optim.AdamW(
            others, betas=(0.9, 0.99), weight_decay=weight_decay, fused=True
        )

    def step(self, loss: Tensor, rate: float, clip: float | None) -> None:
        self.network.zero_grad()
        loss.backward()
        if clip:
            nn.utils.clip_grad_norm_(self.network.parameters(), clip, foreach=True)
        self.adam.param_groups[0]["lr"] = rate * ADAM_RATE_FACTOR
        self.adam.step()
        for matrix, momentum in self.momenta.items():
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, 1 - MOMENTUM)
            direction = _orthogonal(matrix.grad.lerp(momentum, MOMENTUM))
            size = rate * ADAM_STEP_SIZE * max(matrix.shape) ** 0.5
            matrix.detach().mul_(1 - rate * self.weight_decay).sub_(direction, alpha=size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """With every singular value brought near 1."""
    if len(matrix) > len(matrix.T):
        return _orthogonal(matrix.T).T
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=third, alpha=fifth), matrix, beta=first)
    return matrix

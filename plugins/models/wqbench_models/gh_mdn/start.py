"""Where a network's output layer starts, under each recipe."""

import torch
from torch import nn


class KerasStart:
    """Keep Keras's start, which `dense` gives: Glorot weights and no bias."""

    def weights(self, head: nn.Linear) -> None:
        pass

    def mixture_bias(self, head: nn.Linear, components: int) -> None:
        pass

    def gate_bias(self, head: nn.Linear, usual_logit: float) -> None:
        pass


class InformedStart(KerasStart):
    """Start with a sensible forecast that ignores the inputs, which saves many steps."""

    def weights(self, head: nn.Linear) -> None:
        nn.init.zeros_(head.weight)

    @torch.no_grad()
    def mixture_bias(self, head: nn.Linear, components: int) -> None:
        """Scales from 0.4 to 16 units, the wide ones rare, so that heavy tails are found early."""
        scales = torch.logspace(-0.4, 1.2, components) if components > 1 else torch.ones(1)
        logits, _, raw_scales = head.bias.view(-1, 3, components).unbind(dim=1)
        logits.copy_(-1.5 * scales.log().abs())
        raw_scales.copy_(scales.expm1().log())

    def gate_bias(self, head: nn.Linear, usual_logit: float) -> None:
        nn.init.constant_(head.bias, usual_logit)

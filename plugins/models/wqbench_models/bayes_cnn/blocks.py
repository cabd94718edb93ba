"""The paper's Figure 1. Between blocks, tensors are shaped (example, position, channel)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, pad, scaled_dot_product_attention

from wqbench_models.bayes_cnn.posterior import bayesian

HEADS = 2
MOST_POSITIONS = 256  # attention's cost grows with their square

Channels = Annotated[int, Field(gt=0, le=256, multiple_of=HEADS)]
Units = Annotated[int, Field(gt=0, le=1024)]
Draws = Annotated[int, Field(ge=2, le=1024)]


@dataclass
class Architecture:
    """`ablation` removes the left convolutions (A), the right ones (B), the whole multi-scale
    block (C) or the dynamic fusion block (D).
    """

    layers: Annotated[int, Field(ge=2, le=4)] = 3
    ablation: Literal["A", "B", "C", "D"] | None = None


class Dense(nn.Module):
    """A Bayesian fully connected layer. Under the prior it scales its input by about `gain`."""

    def __init__(self, inputs: int, outputs: int, gain: float = 1.0) -> None:
        super().__init__()
        self.weight = bayesian(outputs, inputs, prior_sd=gain / sqrt(inputs))
        self.bias = bayesian(outputs, prior_sd=0.5)

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight, self.bias)


class Convolution(nn.Module):
    """Equation 4, padded to keep the length. At these sizes a matrix product beats `conv1d`."""

    def __init__(self, channels: int, kernel: int) -> None:
        super().__init__()
        self.kernel = kernel
        self.filters = Dense(kernel * channels, channels, gain=0.7)

    def forward(self, inputs: Tensor) -> Tensor:
        padded, length = pad(inputs, (0, 0, self.kernel // 2, self.kernel // 2)), inputs.shape[1]
        windows = torch.cat([padded[:, i : i + length] for i in range(self.kernel)], dim=-1)
        return gelu(self.filters(windows))


class MultiScale(nn.Module):
    """Section 3.2: rising and falling kernels, each added to the pooled middle branch.

    The middle branch carries the input too, and is all that is left of a branch without kernels.
    """

    def __init__(self, channels: int, left: Sequence[int], right: Sequence[int]) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            nn.Sequential(*(Convolution(channels, kernel) for kernel in kernels))
            for kernels in (left, right)
            if kernels
        )

    def forward(self, inputs: Tensor) -> list[Tensor]:
        residual = inputs + inputs.mean(dim=1, keepdim=True)
        outputs = [residual + branch(inputs) for branch in self.branches]
        return outputs + [residual] * (2 - len(outputs))


class SelfAttention(nn.Module):
    """Equations 5 to 9, with a skip around them."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.project = Dense(channels, 3 * channels)

    def forward(self, inputs: Tensor) -> Tensor:
        queries, keys, values = (
            self.project(inputs).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        )
        heads = scaled_dot_product_attention(queries, keys, values)
        return inputs + heads.transpose(1, 2).flatten(2)


class DynamicFusion(nn.Module):
    """Section 3.3: attention within each branch, then each gates the other (equation 10)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.left, self.right = SelfAttention(channels), SelfAttention(channels)

    def forward(self, left: Tensor, right: Tensor) -> Tensor:
        left, right = self.left(left), self.right(right)
        return right.sigmoid() * left + left.sigmoid() * right


class Trunk(nn.Module):
    """Both blocks and the first fully connected layer, giving (example, hidden)."""

    def __init__(self, design: Architecture, length: int, channels: int, hidden: int) -> None:
        super().__init__()
        rising = range(1, 2 * design.layers, 2)
        left = () if design.ablation == "A" else rising
        right = () if design.ablation == "B" else rising[::-1]
        self.multi_scale = None if design.ablation == "C" else MultiScale(channels, left, right)
        self.fusion = None if design.ablation == "D" else DynamicFusion(channels)
        self.dense = Dense(length * channels, hidden)

    def forward(self, inputs: Tensor) -> Tensor:
        left, right = self.multi_scale(inputs) if self.multi_scale else (inputs, inputs)
        fused = self.fusion(left, right) if self.fusion else (left + right) / 2
        return gelu(self.dense(fused.flatten(1)))

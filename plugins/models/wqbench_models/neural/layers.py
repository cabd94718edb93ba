"""Layers that start as Keras's do and are quick on a CPU."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import torch
from torch import Tensor, nn

# The processor has the instructions, and ATEN_CPU_CAPABILITY has not switched them off.
NATIVE_BFLOAT16 = (
    torch.cpu.get_capabilities().get("avx512_bf16", False)
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
)


class Recurrent(nn.Module):
    """Stacked LSTMs, each followed by dropout, from (segment, step, feature) to the last width.

    The first `burn_in` steps give no output. With `bfloat16`, training uses that type on a
    processor that has it natively. Forecasts are always computed in float32.
    """

    def __init__(
        self, inputs: int, widths: Sequence[int], dropout: float, burn_in: int, bfloat16: bool
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_lstm(*sizes) for sizes in pairwise([inputs, *widths]))
        self.dropout, self.burn_in, self.trains_in_bfloat16 = dropout, burn_in, bfloat16

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = inputs.transpose(0, 1)
        with half_precision(self.trains_in_bfloat16 and self.training):
            for layer in self.layers:
                hidden, _ = layer(hidden)
                if layer is self.layers[-1]:
                    hidden = hidden[self.burn_in :]
                if self.training and self.dropout:
                    hidden = drop(hidden, self.dropout)
        return hidden.float().transpose(0, 1)

    def penalty(self) -> Tensor:
        """The sum of squared input weights, which Keras's kernel regulariser penalises."""
        kernels = [layer.get_parameter("weight_ih_l0") for layer in self.layers]
        return torch.stack([kernel.square().sum() for kernel in kernels]).sum()


def half_precision(wanted: bool) -> torch.autocast:
    """A context for bfloat16 matrix products on the CPU, where they are faster than float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and NATIVE_BFLOAT16)


def dense(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def last_axis_apart(values: Tensor) -> Tensor:
    """The same values, stored so that arithmetic along a short last axis can be vectorised."""
    return values.movedim(-1, 0).contiguous().movedim(0, -1)


def drop(values: Tensor, rate: float) -> Tensor:
    """Dropout with a mask cut at random from a long one, since drawing masks is slow."""
    count = values.numel()
    masks = _long_mask(max(16, count.bit_length() + 1), rate, values.dtype, values.device)
    start = int(torch.randint(len(masks) - count, ()))
    return values * masks[start : start + count].view(values.shape)


@lru_cache(maxsize=8)
def _long_mask(bits: int, rate: float, dtype: torch.dtype, device: torch.device) -> Tensor:
    kept = torch.rand(2**bits, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(device, dtype)


def _lstm(inputs: int, width: int) -> nn.LSTM:
    layer = nn.LSTM(inputs, width)
    kernel, recurrent_kernel, bias, second_bias = layer.parameters()
    nn.init.xavier_uniform_(kernel)
    nn.init.orthogonal_(recurrent_kernel)
    nn.init.zeros_(bias)
    nn.init.ones_(bias[width : 2 * width])  # the forget gate starts open
    nn.init.zeros_(second_bias).requires_grad_(False)
    return layer

"""Stretches of a series for a causal network: a burn-in, then steps that each give an output.

A window is the segment with one scored step. Longer segments share their burn-in among many
outputs, which is what makes them fast.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wqbench import Floats, Ints

STEPS_PER_CALL = 2048


class Batch(NamedTuple):
    """`inputs` is (segment, burn_in + scored, ...), and the others (segment, scored, ...).

    `labels` is 0 wherever `known` is false.
    """

    inputs: Tensor
    labels: Tensor
    known: Tensor

    def mean(self, losses: Tensor) -> Tensor:
        """The mean of losses shaped like `labels`, over the known ones."""
        return (losses * self.known).sum() / self.known.sum()


@dataclass(frozen=True)
class SegmentShape:
    """The lengths of a segment's two parts."""

    burn_in: int
    scored: int

    def steps(self, starts: Tensor) -> Tensor:
        """The positions in each segment, given its first scored one."""
        return starts[:, None] + torch.arange(-self.burn_in, self.scored, device=starts.device)

    @torch.no_grad()
    def run(
        self, network: Callable[[Tensor], Tensor], inputs: Floats, origins: Ints, device: str
    ) -> Tensor:
        """The output at each origin, as float64 on the CPU: (origin, ...).

        `network` maps (segment, burn_in + scored, ...) to (segment, scored, ...). Segments start
        at multiples of `scored` and every call has the same shape, so an origin's output does
        not depend on which others are asked for.
        """
        blocks, block_of = np.unique(origins // self.scored, return_inverse=True)
        per_call = max(1, STEPS_PER_CALL // (self.burn_in + self.scored))
        padded = np.pad(blocks, (0, -len(blocks) % per_call), mode="edge")
        rows = as_tensor(inputs, device)
        outputs = [
            network(rows[self.steps(starts).clamp(0, len(rows) - 1)]).cpu()
            for starts in torch.as_tensor(padded * self.scored, device=device).split(per_call)
        ]
        return torch.cat(outputs)[block_of, origins % self.scored].double()


class Segments:
    """Shuffled batches. Each pass cuts the series anew and scores every known label.

    `inputs` and `labels` have a row per step, and an unknown label is NaN.
    """

    def __init__(
        self, inputs: Floats, labels: Floats, shape: SegmentShape, batch_size: int, device: str
    ) -> None:
        self.shape, self.batch_size, self.device = shape, batch_size, device
        margins = (shape.burn_in + shape.scored, shape.scored)
        inputs = np.pad(inputs, [margins] + [(0, 0)] * (inputs.ndim - 1), mode="edge")
        labels = np.pad(labels, [margins] + [(0, 0)] * (labels.ndim - 1), constant_values=np.nan)
        self.inputs = as_tensor(inputs, device)
        self.labels = as_tensor(np.nan_to_num(labels), device)
        self.known = torch.as_tensor(~np.isnan(labels), device=device)
        labelled = self.known.reshape(len(labels), -1).any(dim=1).cpu()
        self.starts = labelled.unfold(0, shape.scored, 1).any(dim=1).nonzero()[:, 0]

    def __bool__(self) -> bool:
        return len(self.starts) > 0

    def __iter__(self) -> Iterator[Batch]:
        starts = self._one_pass().to(self.device)
        for first in range(0, len(starts), self.batch_size):
            steps = self.shape.steps(starts[first : first + self.batch_size])
            scored = steps[:, self.shape.burn_in :]
            yield Batch(self.inputs[steps], self.labels[scored], self.known[scored])

    def _one_pass(self) -> Tensor:
        scored = self.shape.scored
        starts = self.starts[self.starts % scored == torch.randint(scored, ())]
        # A pass of long segments is a few batches, so a small last one would add much noise.
        if scored > 1 and len(starts):
            spare = torch.randint(len(self.starts), (-len(starts) % self.batch_size,))
            starts = torch.cat([starts, self.starts[spare]])
        return starts[torch.randperm(len(starts))]


def as_tensor(values: Floats, device: str) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device)

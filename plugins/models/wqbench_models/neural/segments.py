"""Stretches of a series for a causal network: a burn-in, then steps that each give an output.

A window is the segment with one scored step. Longer segments share their burn-in among many
outputs, which is what makes them fast.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wqbench import Floats, Ints, Series
from wqbench_models.neural.inputs import memory, without_start

STEPS_PER_CALL = 16_384


class Batch(NamedTuple):
    """`inputs` is (segment, burn_in + scored, ...), and the others (segment, scored, ...).

    `labels` is 0 wherever `known` is false. Each segment has a weight, if they are drawn unevenly.
    """

    inputs: Tensor
    labels: Tensor
    known: Tensor
    weights: Tensor = torch.ones(())

    def mean(self, losses: Tensor) -> Tensor:
        """The mean of losses shaped like `labels`, over the known ones."""
        weights = self.cell_weights()
        return (losses * (weights / weights.sum())).sum()

    def cell_weights(self) -> Tensor:
        """The weight of each label, which is 0 if it is unknown."""
        return (self.known.movedim(0, -1) * self.weights).movedim(-1, 0)


@dataclass(frozen=True)
class SegmentShape:
    """The lengths of a segment's two parts."""

    burn_in: int
    scored: int

    def steps(self, starts: Tensor) -> Tensor:
        """The positions in each segment, given its first scored one."""
        return starts[:, None] + torch.arange(-self.burn_in, self.scored, device=starts.device)

    def recent(self, history: Series, origins: Ints) -> tuple[Series, Ints]:
        """The end of `history` that bears on the origins, and their positions in it.

        Cutting off the rest keeps the cost of a forecast from growing with the history.
        """
        reach = self.scored + self.burn_in + memory(history)
        first = max(0, origins.min() - reach) // self.scored * self.scored  # segments stay in place
        return without_start(history, first), origins - first

    @torch.no_grad()
    def run(
        self, network: Callable[[Tensor], Tensor], inputs: Floats, origins: Ints, device: str
    ) -> Tensor:
        """The output at each origin, as float64 on the CPU: (origin, ...).

        `network` maps (segment, burn_in + scored, ...) to (segment, scored, ...). Segments start
        at multiples of `scored`, so only the rounding of an origin's output depends on which
        others are asked for.
        """
        blocks, block_of = np.unique(origins // self.scored, return_inverse=True)
        per_call = max(1, STEPS_PER_CALL // (self.burn_in + self.scored))
        rows = as_tensor(inputs, device)
        outputs = [
            network(take(rows, self.steps(starts).clamp(0, len(rows) - 1))).cpu()
            for starts in torch.as_tensor(blocks * self.scored, device=device).split(per_call)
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
            yield self._batch(starts[first : first + self.batch_size])

    def _batch(self, starts: Tensor) -> Batch:
        steps = self.shape.steps(starts)
        scored = steps[:, self.shape.burn_in :]
        return Batch(take(self.inputs, steps), take(self.labels, scored), take(self.known, scored))

    def _one_pass(self) -> Tensor:
        scored = self.shape.scored
        starts = self.starts[self.starts % scored == torch.randint(scored, ())]
        # A pass of long segments is a few batches, so a small last one would add much noise.
        if scored > 1 and len(starts):
            spare = torch.randint(len(self.starts), (-len(starts) % self.batch_size,))
            starts = torch.cat([starts, self.starts[spare]])
        return starts[torch.randperm(len(starts))]


class EventfulSegments(Segments):
    """Half the segments are drawn evenly, and half in proportion to the size of their labels.

    This is importance sampling. The batches' weights leave the expected loss as it is, but rare
    storms, which hold much of that loss, add far less noise to it.
    """

    @cached_property
    def _odds(self) -> Tensor:
        """How much likelier than usual a segment is to be drawn, by its first scored step."""
        by_step = self.labels.abs().reshape(len(self.labels), -1).sum(dim=1).cpu().double()
        sizes = by_step.unfold(0, self.shape.scored, 1).sum(dim=1) + 1e-9  # all may be zero
        return (1 + sizes / sizes[self.starts].mean()) / 2

    @cached_property
    def _weights(self) -> Tensor:
        return (1 / self._odds).to(self.labels)

    def _batch(self, starts: Tensor) -> Batch:
        return super()._batch(starts)._replace(weights=take(self._weights, starts))

    def _one_pass(self) -> Tensor:
        """Draws at even intervals of the cumulative odds, so that a pass covers the series."""
        if not self:
            return self.starts
        count = ceil(len(self.starts) / self.shape.scored / self.batch_size) * self.batch_size
        cumulative = self._odds[self.starts].cumsum(dim=0)
        places = (torch.randperm(count) + torch.rand((), dtype=torch.float64)) / count
        return self.starts[torch.searchsorted(cumulative, places.double() * cumulative[-1])]


def take(rows: Tensor, positions: Tensor) -> Tensor:
    """`rows[positions]`, several times as fast."""
    return rows.index_select(0, positions.flatten()).unflatten(0, positions.shape)


def as_tensor(values: Floats, device: str) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=device)

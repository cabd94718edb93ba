"""The network that turns features into a gated mixture of the baseline's error.

Errors are in units of the baseline's scale. A cell is one origin, horizon and target.
"""

from typing import NamedTuple

import pyro
import torch
from torch import Tensor, nn
from torch.nn.functional import glu, silu

from wqbench_models.gh_mdn_plus.mixture import RoundedMixture
from wqbench_models.neural.layers import drop, half_precision

Batch = dict[str, Tensor]

STATION_DROPOUT = 0.65  # other variables tell the least and overfit the most
WIDE = 128  # the cells' width from which bfloat16 saves time

CALM, EVENT = 3, 2  # components
COMPONENTS = CALM + EVENT
# Before training the components differ in width, and in whether an excursion goes on or ends.
FIRST_LOG_SCALES = (-0.7, -0.25, 0.2, -0.5, 0.5)
GOES_ON, ENDS = (0, 1, 1, 0, 1), (0, 0, 0, 1, 0)
FIRST_GATE_LOGIT = -2  # an event's probability starts at 12%
FIRST_LOG_GAIN = 0.7  # and its multiplier at 3

LOG_SCALE_LIMITS, MOST_LOG_GAIN = (-8, 4), 6  # they keep exponentials and their gradients finite
# No component may collapse onto one value: it is this wide, plus this share of the sensor's grid.
LEAST_SCALE, LEAST_GRID_SHARE = 0.01, 0.15

LIKELIHOOD_WEIGHT = 0.4  # against 1 for the CRPS


class Layout(NamedTuple):
    """The layers' sizes, and how they are kept from overfitting.

    Those that run once per cell take most of the time.
    """

    width: int
    cell_width: int
    blocks: int
    shrinkage: float
    """The weight of the means' departure from the baseline, against 1 for the CRPS."""
    trunk_dropout: float = 0.0
    horizon_dropout: float = 0.0


class Output(NamedTuple):
    """Each has a value per cell. `departure` is how far the means leave the baseline."""

    error: RoundedMixture
    event_probability: Tensor
    multiplier: Tensor
    departure: Tensor


class StationLayers(nn.Module):
    """What holds at one station only: how each variable bears on each target, and cells' biases.

    They start at zero, so adding them to a trained network changes nothing.
    """

    def __init__(self, example: Batch, horizons: int, layout: Layout) -> None:
        super().__init__()
        targets, features = example["grid"].shape[-1], _features(example, "station").shape[-1]
        self.from_variables = nn.Parameter(torch.zeros(features + 2, targets * layout.width))
        self.cell_bias = nn.Parameter(torch.zeros(horizons, targets * layout.cell_width))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """What they add to the trunk's first layer and to the cells'."""
        features, orientation = _features(batch, "station"), batch["orientation"][:, None]
        if self.training:
            features = drop(features, STATION_DROPOUT)
        inputs = torch.cat([features, orientation, torch.ones_like(orientation)], dim=1)
        biases = self.cell_bias.index_select(0, batch["picks"].flatten())
        return inputs @ self.from_variables, biases


class GatedMixture(nn.Module):
    """One set of layers for any target and horizon, to which a station can add its own.

    With the gate's probability the error comes from the event components, whose shifts and
    scales are stretched by the multiplier. No event is labelled: both are learned from errors.
    """

    def __init__(self, example: Batch, layout: Layout) -> None:
        super().__init__()
        self.layout, (width, cell_width, blocks, *_) = layout, layout
        mean_anchors = example["mean_anchors_signed"].shape[-1]
        scale_anchors = example["scale_anchors"].shape[-1]
        self.station: StationLayers | None = None
        self.from_target = nn.Linear(_features(example, "target").shape[-1], width)
        self.from_orientation = nn.Parameter(0.1 * torch.randn(width))
        self.trunk = nn.Linear(width, cell_width)
        self.from_horizon = nn.Linear(
            _features(example, "horizon").shape[-1], cell_width, bias=False
        )
        self.blocks = nn.ModuleList(nn.Linear(cell_width, 2 * cell_width) for _ in range(blocks))
        self.output_sizes = {
            "calm_logits": CALM,
            "event_logits": EVENT,
            "shifts": COMPONENTS,
            "log_scales": COMPONENTS,
            "mean_leanings": COMPONENTS * mean_anchors,
            "scale_leanings": COMPONENTS * scale_anchors,
            "gate_logit": 1,
            "log_gain": 1,
        }
        self.head = nn.Linear(cell_width, sum(self.output_sizes.values()))
        with torch.no_grad():  # training starts near the baseline
            self.head.weight.mul_(0.1)
            self.head.bias.zero_()

    def add_station(self, example: Batch, horizons: int) -> None:
        self.station = StationLayers(example, horizons, self.layout)

    def model(self, batch: Batch) -> None:
        """The Pyro model: a likelihood, tempered, and factors for the CRPS and for shrinkage."""
        output = self(batch)
        labels, importance = batch["labels_signed"].flatten(), batch["importance"].flatten()
        known = importance > 0
        with pyro.plate("cells", len(labels)), pyro.poutine.scale(scale=1 / len(labels)):
            with pyro.poutine.scale(scale=LIKELIHOOD_WEIGHT):
                pyro.sample("error", output.error.mask(known), obs=labels)
            pyro.factor("crps", -importance * output.error.crps(labels))
            # Errors h steps ahead overlap, so they are worth less as evidence against the baseline.
            overlap = batch["steps_ahead"].sqrt()[..., None].expand_as(batch["grid"]).flatten()
            pyro.factor("shrinkage", -self.layout.shrinkage * overlap * output.departure)

    def forward(self, batch: Batch) -> Output:
        # The head is applied transposed, as the mixture wants (component, cell).
        outputs = torch.addmm(self.head.bias[:, None], self.head.weight, self._hidden(batch).T)
        parts = outputs.split(list(self.output_sizes.values()))
        head = dict(zip(self.output_sizes, parts, strict=True))

        probability = (head["gate_logit"] + FIRST_GATE_LOGIT).sigmoid()
        multiplier = 1 + (head["log_gain"] + FIRST_LOG_GAIN).clamp(max=MOST_LOG_GAIN).exp()
        calm, event = head["calm_logits"], head["event_logits"]
        weights = torch.cat([calm.softmax(0) * (1 - probability), event.softmax(0) * probability])
        stretch = torch.cat([torch.ones_like(calm), multiplier.expand_as(event)])

        shifts, leanings = head["shifts"], head["mean_leanings"]
        anchors = batch["mean_anchors_signed"]
        means = shifts * stretch + _leaning(leanings, anchors)
        goes_on, ends = anchors[..., -2:].unbind(-1)
        goes_on = goes_on / batch["steps_ahead"][..., None]  # an excursion fades with the horizon
        means = means.addr(outputs.new_tensor(GOES_ON), goes_on.flatten())
        means = means.addr(outputs.new_tensor(ENDS), ends.flatten())

        grid = batch["grid"].flatten()
        log_scales = head["log_scales"] + outputs.new_tensor(FIRST_LOG_SCALES)[:, None]
        log_scales = log_scales + _leaning(head["scale_leanings"], batch["scale_anchors"])
        least_scale = LEAST_SCALE + LEAST_GRID_SHARE * grid
        scales = log_scales.clamp(*LOG_SCALE_LIMITS).exp() * stretch + least_scale

        departure = (shifts * shifts).mean(0) + (leanings * leanings).mean(0)
        error = RoundedMixture(weights, means, scales, grid, batch["last_reading_signed"].flatten())
        return Output(error, probability[0], multiplier[0], departure)

    def _hidden(self, batch: Batch) -> Tensor:
        """A trunk for each origin and target, then smaller layers for each cell: (cell, unit)."""
        with half_precision(self.training and self.layout.cell_width >= WIDE):
            target = self.from_target(_features(batch, "target"))
            target = target + (batch["orientation"][:, None, None] * self.from_orientation).to(
                target
            )
            horizon = self._drop(_features(batch, "horizon"), self.layout.horizon_dropout)
            horizon = self.from_horizon(horizon)
            if self.station:
                for_target, for_horizon = self.station(batch)
                target = target + for_target.view_as(target)
                horizon = horizon + for_horizon.view_as(horizon)
            trunk = self.trunk(self._drop(silu(target), self.layout.trunk_dropout))
            hidden = silu(trunk[:, None] + horizon).flatten(0, 2)
            for block in self.blocks:
                hidden = hidden + glu(block(hidden))
        return hidden.float()

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        return drop(values, rate) if self.training and rate else values


def _leaning(amounts: Tensor, anchors: Tensor) -> Tensor:
    """Each component's weighted sum of anchors: (component, cell). An amount of 1 goes half way."""
    anchors = anchors.flatten(0, 2).T.contiguous()
    return (amounts.view(COMPONENTS, *anchors.shape) * anchors).sum(1) / 2


def _features(batch: Batch, scope: str) -> Tensor:
    return torch.cat([batch[f"{scope}_signed"], batch[f"{scope}_unsigned"]], dim=-1).float()

"""The network that turns features into a gated mixture of the baseline's error."""

from typing import NamedTuple

import pyro
import torch
from torch import Tensor, nn

from wqbench_models.gh_mdn_plus.mixture import RoundedMixture
from wqbench_models.neural.layers import drop

Batch = dict[str, Tensor]

CALM, EVENT = 3, 2  # components
COMPONENTS = CALM + EVENT
FIRST_LOG_SCALES = (-0.7, -0.25, 0.2, -0.5, 0.5)
# The components that start at the last two anchors: an excursion goes on, or it ends.
GOES_ON, ENDS = (0, 1, 1, 0, 1), (0, 0, 0, 1, 0)
HEAD = 48
LIKELIHOOD_WEIGHT = 0.4
SHRINKAGE = 0.1


class Output(NamedTuple):
    """Each has a value per cell. `departure` is how far the means leave the baseline."""

    error: RoundedMixture
    event_probability: Tensor
    multiplier: Tensor
    departure: Tensor


class GatedMixture(nn.Module):
    """One set of layers for all targets and horizons, which differ by their biases.

    With the gate's probability the error comes from the event components, whose shifts and
    scales are stretched by the multiplier. No event is labelled: both are learned from errors.
    """

    def __init__(self, example: Batch, horizons: int, width: int) -> None:
        super().__init__()
        station, own, ahead = (
            _joined(example, name).shape[-1] for name in ("station", "own", "ahead")
        )
        targets, anchors = example["anchors_signed"].shape[-2:]
        self.own = nn.Linear(own, width)
        self.station = nn.Linear(station, targets * width)
        self.upright = nn.Parameter(0.1 * torch.randn(targets * width))
        self.trunk = nn.Linear(width, HEAD)
        self.ahead = nn.Linear(ahead, HEAD, bias=False)
        self.cell = nn.Parameter(torch.zeros(horizons, targets * HEAD))
        self.mix = nn.Linear(HEAD, HEAD)
        leanings = (COMPONENTS * anchors, COMPONENTS * example["rulers"].shape[-1])
        self.sizes = [CALM, EVENT, COMPONENTS, COMPONENTS, *leanings, 1, 1]
        self.head = nn.Linear(HEAD, sum(self.sizes))
        with torch.no_grad():
            self.station.weight.zero_()
            self.head.weight.mul_(0.1)
            self.head.bias.zero_()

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
            doubt = batch["horizon"].sqrt()[..., None].expand_as(batch["grid"]).flatten()
            pyro.factor("shrinkage", -SHRINKAGE * doubt * output.departure)

    def forward(self, batch: Batch) -> Output:
        outputs = torch.addmm(self.head.bias[:, None], self.head.weight, self._hidden(batch).T)
        calm, event, shifts, log_scales, pulls, powers, gate, gain = outputs.split(self.sizes)
        probability, multiplier = (gate - 2).sigmoid(), 1 + (gain + 0.7).clamp(max=6).exp()
        weights = torch.cat([calm.softmax(0) * (1 - probability), event.softmax(0) * probability])
        stretch = torch.cat([torch.ones_like(calm), multiplier.expand_as(event)])

        goes_on, ends = batch["anchors_signed"][..., -2:].unbind(-1)
        means = shifts * stretch + _leaning(pulls, batch["anchors_signed"])
        means = means.addr(
            outputs.new_tensor(GOES_ON), (goes_on / batch["horizon"][..., None]).flatten()
        )
        means = means.addr(outputs.new_tensor(ENDS), ends.flatten())
        grid, last = batch["grid"].flatten(), batch["last_signed"].flatten()
        log_scales = log_scales + outputs.new_tensor(FIRST_LOG_SCALES)[:, None]
        log_scales = log_scales + _leaning(powers, batch["rulers"])
        scales = log_scales.clamp(-8, 4).exp() * stretch + (0.01 + 0.15 * grid)
        departure = (shifts * shifts).mean(0) + (pulls * pulls).mean(0)
        error = RoundedMixture(weights, means, scales, grid, last)
        return Output(error, probability[0], multiplier[0], departure)

    def _hidden(self, batch: Batch) -> Tensor:
        own = self.own(_joined(batch, "own"))
        station = self.station(self._drop(_joined(batch, "station"), 0.65))
        station = station.addcmul(batch["side"][:, None], self.upright)
        trunk = self.trunk(self._drop((own + station.view_as(own)).relu(), 0.3))
        ahead = self.ahead(self._drop(_joined(batch, "ahead"), 0.1))
        cell = self.cell.index_select(0, batch["picks"].flatten()).view_as(ahead)
        hidden = (trunk[:, None] + ahead + cell).relu().flatten(0, 2)
        return hidden + self.mix(hidden).relu()

    def _drop(self, values: Tensor, rate: float) -> Tensor:
        return drop(values, rate) if self.training else values


def _leaning(amounts: Tensor, towards: Tensor) -> Tensor:
    """Each component's weighted sum over the last axis of `towards`: (component, cell)."""
    towards = towards.flatten(0, 2).T.contiguous()
    return (amounts.view(COMPONENTS, *towards.shape) * towards).sum(1) / 2


def _joined(batch: Batch, name: str) -> Tensor:
    return torch.cat([batch[f"{name}_signed"], batch[name]], dim=-1)

"""GH-MDN as one network, trained on the likelihood of its final forecast (section 5.7)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.gate import Multiplier, TriggerSettings, gated, widening
from wqbench_models.gh_mdn.recipe import Units
from wqbench_models.gh_mdn.residual import MixtureStage
from wqbench_models.gh_mdn.stage import Network
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.segments import Batch


class Joined(nn.Module):
    """The gate reads the first `trigger_width` inputs, and the other two networks the rest.

    The outputs are the mixture's, shifted by the baseline, and then the gate's logit.
    """

    def __init__(self, baseline: Network, residual: Network, gate: Network, trigger_width: int):
        super().__init__()
        self.baseline, self.residual, self.gate = baseline, residual, gate
        self.trigger_width = trigger_width

    def forward(self, inputs: Tensor) -> Tensor:
        trigger, rest = inputs.tensor_split([self.trigger_width], dim=-1)
        logits, means, scales = self.residual(rest).chunk(3, dim=-1)
        return torch.cat([logits, self.baseline(rest) + means, scales, self.gate(trigger)], dim=-1)


@dataclass
class GhMdnEndToEnd(MixtureStage, TriggerSettings):
    """It trains with the residual network's learning rate and epochs, and needs no event labels."""

    baseline_units: Units = 64
    multiplier: Multiplier = 5.0

    cost = 7.0

    def view(self, training: Series, targets: tuple[str, ...]) -> View:
        trigger = self.trigger_of(training, targets[0])
        return self.view_kind(training, targets, [trigger, *self.sources(training, targets)])

    def build(self, view: View) -> nn.Module:
        trigger_width = view.source_width
        baseline = self.lstm(view.width - trigger_width, [self.baseline_units], parameters=1)
        residual = self.mixture_network(view.width - trigger_width)
        gate = self.lstm(trigger_width, [self.gate_units], parameters=1)
        if self.fast:
            nn.init.constant_(gate.head.bias, -3)  # the gate starts nearly shut
        return Joined(baseline, residual, gate, trigger_width)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        mixture = self.mixture(outputs[..., :-1])
        factor = widening(outputs[..., -1:].sigmoid(), self.multiplier)
        return mixture._replace(scales=mixture.scales * factor).loss(batch)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        outputs = self.outputs(history, origins)
        hybrid = self.mixture(outputs[..., :-1]).forecast(self.offset(history, origins), self.unit)
        return gated(hybrid, outputs[..., -1].sigmoid().numpy(), self.multiplier)

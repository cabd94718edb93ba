"""GH-MDN as one network, trained on the likelihood of its final forecast (section 5.7)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.architecture import (
    LstmNetwork,
    Mixture,
    baseline_lstm,
    gated_mixture,
    gating_network,
    mdn_layer,
    scale_multiplier,
)
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecasts import as_gated_forecast, in_physical_units
from wqbench_models.gh_mdn.gate import Multiplier, TriggerSettings
from wqbench_models.gh_mdn.residual import MixtureForecaster, negative_log_likelihood
from wqbench_models.gh_mdn.settings import Units
from wqbench_models.neural.segments import Batch

NEARLY_SHUT = -3  # the logit of about 5%, the paper's share of events


class JointNetwork(nn.Module):
    """The gate reads the first `trigger_width` inputs, and the other two networks the rest.

    The outputs are the mixture's, shifted by the baseline, and then the gate's logit.
    """

    def __init__(
        self, baseline: LstmNetwork, residual: LstmNetwork, gate: LstmNetwork, trigger_width: int
    ) -> None:
        super().__init__()
        self.baseline, self.residual, self.gate = baseline, residual, gate
        self.trigger_width = trigger_width

    def forward(self, inputs: Tensor) -> Tensor:
        trigger, rest = inputs.tensor_split([self.trigger_width], dim=-1)
        logits, means, scales = self.residual(rest).chunk(3, dim=-1)
        return torch.cat([logits, self.baseline(rest) + means, scales, self.gate(trigger)], dim=-1)


@dataclass
class GhMdnEndToEnd(MixtureForecaster, TriggerSettings):
    """It trains with the residual network's learning rate and epochs, and needs no event labels."""

    baseline_units: Units = 64
    multiplier: Multiplier = 5.0

    cost = 3.0

    def encoding(self, training: Series, targets: tuple[str, ...]) -> Encoding:
        trigger = self.trigger_of(training, targets[0])
        sources = [trigger, *self.sources(training, targets)]
        return self.chosen_recipe.encoding(training, targets, sources)

    def build(self, encoding: Encoding) -> nn.Module:
        sizes, recipe = self.sizes(encoding), self.chosen_recipe
        trigger = sizes._replace(inputs=encoding.source_width)
        rest = sizes._replace(inputs=sizes.inputs - trigger.inputs)
        return JointNetwork(
            baseline_lstm(rest, recipe, self.baseline_units),
            self.mixture_network(rest),
            gating_network(trigger, recipe, self.gate_units, NEARLY_SHUT),
            trigger.inputs,
        )

    def rate_factors(self) -> dict[str, float]:
        return super().rate_factors() | {"gate": self.chosen_recipe.joint_gate_rate_factor}

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        hybrid, event_probability = self._split(outputs)
        m_scale = scale_multiplier(event_probability, self.multiplier)
        no_offset = torch.zeros_like(m_scale)  # the labels are measured from it
        return negative_log_likelihood(gated_mixture(no_offset, hybrid, m_scale), batch)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        hybrid, event_probability = self._split(self.outputs(history, origins))
        m_scale = scale_multiplier(event_probability, self.multiplier)
        offset = torch.tensor(self.offset(history, origins))
        mixture = gated_mixture(offset, in_physical_units(hybrid, self.unit), m_scale)
        return as_gated_forecast(mixture, event_probability, self.multiplier)

    def _split(self, outputs: Tensor) -> tuple[Mixture, Tensor]:
        return mdn_layer(outputs[..., :-1], self.min_scale), outputs[..., -1].sigmoid()

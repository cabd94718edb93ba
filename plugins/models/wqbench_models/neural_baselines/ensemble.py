"""A deep ensemble (Lakshminarayanan, Pritzel and Blundell, 2017) of the baseline's LSTM."""

from dataclasses import dataclass
from math import pi
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn.functional import softplus

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.architecture import Mixture
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecasts import as_forecast, in_physical_units
from wqbench_models.neural.segments import Batch
from wqbench_models.neural_baselines.baseline_variant import BaselineVariant

MIN_SCALE = 1e-3


class Members(nn.ModuleList):
    def forward(self, inputs: Tensor) -> Tensor:
        return torch.stack([member(inputs) for member in self], dim=-1)


@dataclass
class LstmEnsemble(BaselineVariant):
    """An equal mixture of Gaussian networks, each with its own starting weights and loss."""

    members: Annotated[int, Field(gt=0, le=100)] = 5

    cost = 2.5

    def build(self, encoding: Encoding) -> nn.Module:
        return Members(self.lstm(encoding, outputs=2) for _ in range(self.members))

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        # The method takes any proper score. Under the likelihood a few storms set every scale.
        means, scales = gaussians(outputs)
        z = (batch.labels[..., None] - means) / scales
        crps = scales * (z * (z / 2**0.5).erf() + (2 / pi) ** 0.5 * (-z * z / 2).exp() - pi**-0.5)
        return batch.mean(crps.sum(dim=-1))

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        means, scales = gaussians(self.outputs(history, origins))
        mixture = Mixture(torch.zeros_like(means), means, scales)
        return as_forecast(in_physical_units(mixture, self.unit, self.offset(history, origins)))


def gaussians(outputs: Tensor) -> tuple[Tensor, Tensor]:
    means, raw_scales = outputs.unbind(dim=-2)
    return means, softplus(raw_scales) + MIN_SCALE

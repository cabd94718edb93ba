"""A deep ensemble (Lakshminarayanan, Pritzel and Blundell, 2017) of the baseline's LSTM."""

from dataclasses import dataclass

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.distributions import Normal
from torch.nn.functional import softplus

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.mixture import Mixture
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.segments import Batch
from wqbench_models.rivals.lstm import LstmRival

MIN_SCALE = 1e-3


class Members(nn.ModuleList):
    def forward(self, inputs: Tensor) -> Tensor:
        return torch.stack([member(inputs) for member in self], dim=-1)


@dataclass
class LstmEnsemble(LstmRival):
    """Each member has its own starting weights and its own likelihood. They weigh equally."""

    members: PositiveInt = 5

    cost = 10.0

    def build(self, view: View) -> nn.Module:
        return Members(self.lstm(view.width, [self.units], 2) for _ in range(self.members))

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        log_likelihood = Normal(*gaussians(outputs)).log_prob(batch.labels[..., None])
        return -batch.mean(log_likelihood.sum(dim=-1))

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        means, scales = gaussians(self.outputs(history, origins))
        mixture = Mixture(torch.zeros_like(means), means, scales)
        return mixture.forecast(self.offset(history, origins), self.unit)


def gaussians(outputs: Tensor) -> tuple[Tensor, Tensor]:
    means, raw_scales = outputs.unbind(dim=-2)
    return means, softplus(raw_scales) + MIN_SCALE

"""Quantile regression with the baseline's LSTM."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from wqbench import Ints, QuantileForecast, Series
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.neural.segments import Batch
from wqbench_models.neural_baselines.baseline_variant import BaselineVariant

LEVELS = np.array([0.005, 0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975, 0.995])
MEDIAN = len(LEVELS) // 2


@dataclass
class LstmQuantileRegression(BaselineVariant):
    """The pinball loss, averaged over the levels."""

    cost = 1.0

    def build(self, encoding: Encoding) -> nn.Module:
        return self.lstm(encoding, outputs=len(LEVELS))

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        excess = batch.labels[..., None] - quantiles(outputs)
        pinball = excess * outputs.new_tensor(LEVELS) - excess.clamp(max=0)
        return batch.mean(pinball.mean(dim=-1))

    def predict(self, history: Series, origins: Ints) -> QuantileForecast:
        change = quantiles(self.outputs(history, origins)).numpy() * self.unit[..., None]
        return QuantileForecast(LEVELS, self.offset(history, origins)[..., None] + change)


def quantiles(outputs: Tensor) -> Tensor:
    """The median and positive steps away from it, so that quantiles cannot cross."""
    down, median, up = outputs.tensor_split([MEDIAN, MEDIAN + 1], dim=-1)
    below = median - softplus(down).cumsum(dim=-1).flip(-1)
    return torch.cat([below, median, median + softplus(up).cumsum(dim=-1)], dim=-1)

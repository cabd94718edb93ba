"""`bayes-cnn` on a table: the features of a sample are the positions that kernels slide over."""

from dataclasses import dataclass

import torch
from pydantic import PositiveFloat, PositiveInt
from pyro.distributions import Categorical
from torch import Tensor, nn

from wqbench import Classifier, ClassProbabilities, Examples, Floats
from wqbench_models.bayes_cnn.base import BayesCnn
from wqbench_models.bayes_cnn.blocks import (
    MOST_POSITIONS,
    Channels,
    Dense,
    Draws,
    Trunk,
    Units,
)
from wqbench_models.bayes_cnn.posterior import Posterior, bayesian
from wqbench_models.neural.segments import Segments, SegmentShape, as_tensor
from wqbench_models.neural.training import OneCycle

ROWS_PER_CALL = 1024


class Embedding(nn.Module):
    """Gives each feature channels of its own, since a shared kernel cannot tell pH from sulfate.

    `relevance` scales a feature's prior and is learned (automatic relevance determination).
    """

    def __init__(self, features: int, channels: int) -> None:
        super().__init__()
        self.weight = bayesian(features, channels, prior_sd=1.0)
        self.bias = bayesian(features, channels, prior_sd=0.5)
        self.log_relevance = nn.Parameter(torch.zeros(features, 1))

    def forward(self, rows: Tensor) -> Tensor:
        # Near Gaussian values hardly change, and a skewed feature's far tail is drawn in.
        values = 3 * torch.asinh(rows.flatten(1) / 3)
        return values[..., None] * (self.log_relevance.exp() * self.weight) + self.bias


@dataclass
class BayesCnnClassifier(BayesCnn[Examples], Classifier):
    """Each of `draws` samples of the weights gives class probabilities (equations 11 to 13)."""

    channels: Channels = 8
    hidden: Units = 32
    kl_weight: PositiveFloat = 0.1
    steps: PositiveInt = 800
    draws: Draws = 64

    cost = 4.0

    def declines(self, examples: Examples) -> str | None:
        too_wide = examples.features.shape[1] > MOST_POSITIONS
        return f"attention over more than {MOST_POSITIONS} features is slow" if too_wide else None

    def fit(self, examples: Examples) -> None:
        self._build(examples)
        labels = examples.labels.astype(float)
        self._posterior.fit(
            lambda logits: Categorical(logits=logits),
            Segments(examples.features, labels, SegmentShape(0, 1), 128, examples.device),
            self.kl_weight,
            OneCycle(rate=0.07, steps=self.steps),
            examples.effort,
        )

    def predict(self, features: Floats) -> ClassProbabilities:
        sample = self._posterior.sampler(self.draws, self._seed)
        chunks = as_tensor(features, self._device).split(ROWS_PER_CALL)
        logits = torch.cat([sample(rows).cpu() for rows in chunks]).double()
        return ClassProbabilities.from_draws(logits.transpose(1, 2).softmax(1).numpy())

    def _build(self, examples: Examples) -> None:
        count = examples.features.shape[1]
        network = nn.Sequential(
            Embedding(count, self.channels),
            Trunk(self, count, self.channels, self.hidden),
            Dense(self.hidden, len(examples.classes), gain=1.5),
        )
        self._seed, self._device = examples.seed, examples.device
        self._posterior = Posterior(network).to(examples.device)

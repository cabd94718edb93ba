"""The neural baselines, stopped early on a share of their training rows."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from wqbench import Arrays, Classifier, ClassProbabilities, Examples, Floats, Ints
from wqbench_models.neural.layers import Recurrent, dense
from wqbench_models.neural.segments import Batch, Segments, SegmentShape, as_tensor
from wqbench_models.neural.state import load_weights, weights_of
from wqbench_models.neural.training import Plateau, train

HOLD_OUT_EVERY = 7
ROWS_PER_CALL = 1024

Units = Annotated[int, Field(gt=0, le=1024)]


@dataclass
class NetworkClassifier(Classifier):
    """Trains for up to `epochs` passes, and keeps the weights with the best held-out log loss."""

    hidden: Units = 64
    epochs: PositiveInt = 100

    @abstractmethod
    def network(self, features: int, classes: int) -> nn.Module:
        """Maps (row, feature) to logits."""

    def fit(self, examples: Examples) -> None:
        self._build(examples)
        shuffled = np.random.default_rng(examples.seed).permutation(len(examples.labels))
        by_class = shuffled[examples.labels[shuffled].argsort(kind="stable")]
        held_out = by_class[1::HOLD_OUT_EVERY]
        kept = np.setdiff1d(by_class, held_out)

        def batches(rows: Ints, size: int) -> Segments:
            labels = examples.labels[rows].astype(float)
            return Segments(
                examples.features[rows], labels, SegmentShape(0, 1), size, examples.device
            )

        def loss(batch: Batch) -> Tensor:
            return cross_entropy(self._network(batch.inputs[:, 0]), batch.labels[:, 0].long())

        schedule = Plateau(0.005, self.epochs, validation=batches(held_out, ROWS_PER_CALL))
        size = int(np.clip(len(kept) // 16, 16, 512))
        train(self._network, loss, batches(kept, size), schedule, examples.effort)

    @torch.no_grad()
    def predict(self, features: Floats) -> ClassProbabilities:
        chunks = as_tensor(features, self._device).split(ROWS_PER_CALL)
        logits = torch.cat([self._network(rows).cpu() for rows in chunks])
        return ClassProbabilities(logits.double().softmax(1).numpy())

    def state(self) -> Arrays:
        return weights_of(self._network)

    def restore(self, examples: Examples, state: Arrays) -> None:
        self._build(examples)
        load_weights(self._network, state)

    def _build(self, examples: Examples) -> None:
        network = self.network(examples.features.shape[1], len(examples.classes))
        self._network, self._device = network.to(examples.device), examples.device


@dataclass
class Ann(NetworkClassifier):
    """Two hidden layers with dropout."""

    def network(self, features: int, classes: int) -> nn.Module:
        return nn.Sequential(
            *(dense(features, self.hidden), nn.ReLU(), nn.Dropout(0.3)),
            *(dense(self.hidden, self.hidden), nn.ReLU(), nn.Dropout(0.3)),
            dense(self.hidden, classes),
        )


class FeatureSequence(nn.Module):
    """One step per feature, with weights of its own so that the LSTM knows which it is reading."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(features, width))

    def forward(self, rows: Tensor) -> Tensor:
        return rows[..., None] * self.weight


@dataclass
class Lstm(NetworkClassifier):
    """One LSTM layer, whose state after the last feature gives the class."""

    hidden: Units = 32

    cost = 2.0

    def network(self, features: int, classes: int) -> nn.Module:
        return nn.Sequential(
            FeatureSequence(features, 8),
            Recurrent(8, [self.hidden], dropout=0.3, burn_in=features - 1, bfloat16=False),
            nn.Flatten(),
            dense(self.hidden, classes),
        )

"""The pretrained forecaster."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import FilePath, NonNegativeInt, PositiveFloat

from wqbench import Ints, Past
from wqbench_models.gh_mdn_plus.batches import Batches
from wqbench_models.gh_mdn_plus.forecaster import BATCH_SIZE, GatedForecaster
from wqbench_models.gh_mdn_plus.network import Batch, GatedMixture
from wqbench_models.gh_mdn_plus.prior import SlopePrior
from wqbench_models.gh_mdn_pretrained.weights import LAYOUT, SHIPPED, Weights, require_weights
from wqbench_models.neural.state import load_weights
from wqbench_models.neural.training import OneCycle, negative_elbo, train

STEP = pd.Timedelta(hours=1)
STATION_RATE_FACTOR = 15  # the station's own layers start from nothing, so they learn faster


@dataclass
class GhMdnPretrained(GatedForecaster):
    """It adapts by one pass over the station's past, of at most `max_steps` batches.

    `weights` is a file from benchmarks/pretrain.py, to use instead of the one that is shipped.
    """

    max_steps: NonNegativeInt = 10
    rate: PositiveFloat = 0.0002
    weights: FilePath | None = None

    cost = 1.0
    reads_shapes = True
    pretrained = True
    trained_on = ("stations-dev",)

    def __post_init__(self) -> None:
        if self.weights:
            require_weights(self._file)
        # Attributes are part of the cache key, so other weights give other fits.
        self.weights_hash = hashlib.sha256(self._file.read_bytes()).hexdigest()

    def declines(self, past: Past) -> str | None:
        if past.series.step == STEP:
            return None
        return "Its weights are for hourly steps. Use gh-mdn-plus, or --step 1h on finer data."

    def prior(self) -> SlopePrior:
        return Weights.read(self._file).prior

    def new_network(self, example: Batch) -> GatedMixture:
        network = GatedMixture(example, LAYOUT)
        load_weights(network, Weights.read(self._file).network)
        return network

    def training_origins(self, steps: int) -> Ints:
        """Enough for one pass. Evenly spaced ones could all fall on a few hours of the day."""
        drawn = np.random.default_rng(0).permutation(steps)[: self.max_steps * BATCH_SIZE]
        return np.union1d(0, drawn)

    def train_network(self, batches: Batches, effort: float) -> None:
        schedule = OneCycle(self.rate, min(len(batches.rows) // batches.size, self.max_steps))
        loss, factors = negative_elbo(self.network.model), {"station": STATION_RATE_FACTOR}
        train(self.network, loss, batches, schedule, effort, factors)

    @property
    def _file(self) -> Path:
        return Path(self.weights or SHIPPED)

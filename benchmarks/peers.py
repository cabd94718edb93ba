"""neuralforecast's NHITS and LSTM as wqbench models, so that they meet the same folds and origins.

    pip install '.[peers]'
    wqbench run --models benchmarks/peers.py:Nhits,gh-mdn-plus

Each is one global model of all targets with the library's default size and training budget,
robust scaling, a context of 72 steps and a quantile loss.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from neuralforecast import NeuralForecast, models
from neuralforecast.losses.pytorch import MQLoss

from wqbench import Forecaster, Ints, Past, QuantileForecast, Series

LEVELS = [0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975]
QUIET = ("enable_progress_bar", "enable_model_summary", "enable_checkpointing", "logger")


@dataclass
class Peer(Forecaster):
    context: int = 72
    steps: int = 1000

    network: ClassVar[type]
    cost = 100

    def fit(self, past: Past) -> None:
        self.targets, self.horizons = past.targets, np.array(past.horizons)
        training = past.trainable.select(past.targets)
        self.usual = np.nanmedian(training.values, axis=0)
        network = self.network(
            h=max(past.horizons),
            input_size=self.context,
            loss=MQLoss(quantiles=LEVELS),
            scaler_type="robust",
            max_steps=round(self.steps * past.effort),
            random_seed=past.seed,
            accelerator=past.device,
            **dict.fromkeys(QUIET, False),
        )
        self.library = NeuralForecast([network], freq=1)
        self.library.fit(self._long(training, len(training)))

    def predict(self, history: Series, origins: Ints) -> QuantileForecast:
        longest, windows = max(self.horizons), origins[-1] - origins[0] + 1
        frame = self._long(history.select(self.targets), origins[-1] + 1 + longest)
        found = self.library.cross_validation(frame, n_windows=int(windows), use_fitted=True)
        found = found.sort_values(["cutoff", "ds", "unique_id"]).filter(like=self.network.__name__)
        values = found.to_numpy().reshape(windows, longest, len(self.targets), len(LEVELS))
        chosen = values[origins - origins[0]][:, self.horizons - 1]
        return QuantileForecast(np.array(LEVELS), np.sort(chosen))

    def _long(self, series: Series, length: int) -> pd.DataFrame:
        """The library's layout, padded to `length`, with gaps filled from the past and masked."""
        rows = np.arange(length).clip(max=len(series) - 1)
        keys = pd.MultiIndex.from_product([range(len(self.targets)), range(length)])
        return keys.to_frame(False, ["unique_id", "ds"]).assign(
            y=series.filled(self.usual)[rows].T.ravel(),
            available_mask=np.isfinite(series.values)[rows].T.ravel().astype(float),
        )


class Nhits(Peer):
    network = models.NHITS


class Lstm(Peer):
    network = models.LSTM

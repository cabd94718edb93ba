"""The baseline LSTM (section 3.4.1), alone and with errors of constant size (section 4.1.1)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from torch import Tensor, nn

from wqbench import Floats, Ints, MixtureForecast, Past, PointForecast, Series
from wqbench_models.gh_mdn.architecture import baseline_lstm
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.recipe import Budget
from wqbench_models.gh_mdn.settings import LearningRate, Settings, Units
from wqbench_models.neural.inputs import mean_size
from wqbench_models.neural.segments import Batch


@dataclass
class BaselineSettings(Settings):
    baseline_units: Units = 64
    baseline_lr: LearningRate | None = None
    baseline_epochs: PositiveInt | None = None


@dataclass
class PointForecaster(NetworkForecaster):
    """Networks with one output per horizon and target."""

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        distance = self.chosen_recipe.point_loss
        return batch.mean(distance(outputs[..., 0], batch.labels, reduction="none"))

    def point(self, history: Series, origins: Ints) -> Floats:
        change = self.outputs(history, origins)[..., 0].numpy() * self.unit
        return self.offset(history, origins) + change

    def predict(self, history: Series, origins: Ints) -> PointForecast:
        return PointForecast(self.point(history, origins))


@dataclass
class Lstm(PointForecaster, BaselineSettings):
    """Phase 1 of Algorithm 1: learn the trend."""

    cost = 0.7

    @property
    def budget(self) -> Budget:
        return self.chosen_recipe.baseline.overridden(self.baseline_lr, self.baseline_epochs)

    def build(self, encoding: Encoding) -> nn.Module:
        return baseline_lstm(self.sizes(encoding), self.chosen_recipe, self.baseline_units)


@dataclass
class LstmConstantVariance(BaselineSettings):
    """Equation 5: a Gaussian with the standard deviation of the LSTM's validation errors."""

    cost = 0.2

    def builds_on(self) -> list[Lstm]:
        return [self.part(Lstm)]

    def fit(self, past: Past) -> None:
        self.baseline: Lstm = past.upstream[0]
        errors = self.baseline.errors(past, self.baseline.point)
        self.scale = self.baseline.unit / 10
        # A gap may empty the validation span. Then the errors before it stand in.
        for span in (errors, errors[past.validation_start - 1 :]):
            mean = np.nansum(span, axis=0) / np.maximum(np.isfinite(span).sum(axis=0), 1)
            deviation = np.sqrt(mean_size((span - mean) ** 2))
            self.scale = np.where(deviation > 0, deviation, self.scale)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        return MixtureForecast.normal(self.baseline.point(history, origins), self.scale)

"""The baseline LSTM (section 3.4.1), alone and with errors of constant size (section 4.1.1)."""

from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import huber_loss, mse_loss

from wqbench import Floats, Ints, MixtureForecast, Past, PointForecast, Series
from wqbench_models.gh_mdn.recipe import Budget, Rate, Settings, Units
from wqbench_models.gh_mdn.stage import Stage
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.inputs import mean_size
from wqbench_models.neural.segments import Batch

BUDGETS = {"paper": Budget(0.001, 40), "fast": Budget(0.03, 22)}


@dataclass
class BaselineSettings(Settings):
    baseline_units: Units = 64
    baseline_lr: Rate | None = None
    baseline_epochs: PositiveInt | None = None


@dataclass
class PointStage(Stage):
    """Networks with one output per horizon and target."""

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        distance = huber_loss if self.fast else mse_loss
        return batch.mean(distance(outputs[..., 0], batch.labels, reduction="none"))

    def point(self, history: Series, origins: Ints) -> Floats:
        change = self.outputs(history, origins)[..., 0].numpy() * self.unit
        return self.offset(history, origins) + change

    def predict(self, history: Series, origins: Ints) -> PointForecast:
        return PointForecast(self.point(history, origins))


@dataclass
class Lstm(PointStage, BaselineSettings):
    """One LSTM layer, dropout and a linear output."""

    cost = 1.5

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.recipe].unless(self.baseline_lr, self.baseline_epochs)

    def build(self, view: View) -> nn.Module:
        return self.lstm(view.width, [self.baseline_units], parameters=1)


@dataclass
class LstmConstantVariance(BaselineSettings):
    """Equation 5: a Gaussian with the standard deviation of the LSTM's validation errors."""

    cost = 0.2

    def builds_on(self) -> list[Lstm]:
        return [self.stage(Lstm)]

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

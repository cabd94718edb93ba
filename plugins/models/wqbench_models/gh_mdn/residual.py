"""The mixture density network of a baseline's errors (sections 3.4.2 and 3.4.5)."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.baseline import BaselineSettings, Lstm
from wqbench_models.gh_mdn.mixture import Mixture, spread_components
from wqbench_models.gh_mdn.recipe import Budget, Rate, Settings, Units
from wqbench_models.gh_mdn.stage import Network, Stage
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.segments import Batch

BUDGETS = {"paper": Budget(0.001, 100), "fast": Budget(0.015, 18)}


@dataclass
class ResidualSettings(Settings):
    components: Annotated[int, Field(gt=0, le=100)] = 5
    residual_units_1: Units = 128
    residual_units_2: Units = 64
    residual_lr: Rate | None = None
    residual_epochs: PositiveInt | None = None
    min_scale: PositiveFloat = 1e-3


@dataclass
class MixtureStage(Stage, ResidualSettings):
    """Two LSTM layers and a mixture, with the Pyro model of `Mixture`."""

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.recipe].unless(self.residual_lr, self.residual_epochs)

    def build(self, view: View) -> nn.Module:
        return self.mixture_network(view.width, len(view.targets))

    def mixture_network(self, inputs: int, targets: int = 1) -> Network:
        widths = [self.residual_units_1, self.residual_units_2]
        network = self.lstm(inputs, widths, 3 * self.components, targets)
        if self.fast:
            spread_components(network.head, self.components)
        return network

    def mixture(self, outputs: Tensor) -> Mixture:
        return Mixture.from_outputs(outputs, self.min_scale)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return self.mixture(outputs).loss(batch)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        mixture = self.mixture(self.outputs(history, origins))
        return mixture.forecast(self.offset(history, origins), self.unit)


@dataclass
class HybridMdn(MixtureStage, BaselineSettings):
    """The paper's Hybrid-MDN-NoGate."""

    cost = 4.5

    def builds_on(self) -> list[Lstm]:
        return [self.stage(Lstm)]

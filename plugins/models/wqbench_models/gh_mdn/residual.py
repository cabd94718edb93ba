"""The mixture density network of a baseline's errors (sections 3.4.2 and 3.4.5)."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from wqbench import Ints, MixtureForecast, Series
from wqbench_models.gh_mdn.architecture import LstmNetwork, Mixture, Sizes, mdn_layer, residual_mdn
from wqbench_models.gh_mdn.baseline import BaselineSettings, Lstm
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.forecasts import as_forecast, in_physical_units
from wqbench_models.gh_mdn.recipe import Budget
from wqbench_models.gh_mdn.settings import LearningRate, Settings, Units
from wqbench_models.neural.likelihood import observe
from wqbench_models.neural.segments import Batch
from wqbench_models.neural.training import negative_elbo


def negative_log_likelihood(mixture: Mixture, batch: Batch) -> Tensor:
    """The mean over the known labels."""
    total = negative_elbo(partial(observe, mixture.distribution()))(batch)
    return total / batch.cell_weights().sum()


@dataclass
class ResidualSettings(Settings):
    components: Annotated[int, Field(gt=0, le=100)] = 5
    residual_units_1: Units = 128
    residual_units_2: Units = 64
    residual_lr: LearningRate | None = None
    residual_epochs: PositiveInt | None = None
    min_scale: PositiveFloat = 1e-3


@dataclass
class MixtureForecaster(NetworkForecaster, ResidualSettings):
    """Networks that output a Gaussian mixture."""

    @property
    def budget(self) -> Budget:
        return self.chosen_recipe.residual.overridden(self.residual_lr, self.residual_epochs)

    def build(self, encoding: Encoding) -> nn.Module:
        return self.mixture_network(self.sizes(encoding))

    def mixture_network(self, sizes: Sizes) -> LstmNetwork:
        units = self.residual_units_1, self.residual_units_2
        return residual_mdn(sizes, self.chosen_recipe, *units, self.components)

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return negative_log_likelihood(mdn_layer(outputs, self.min_scale), batch)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        """Equation 4."""
        mixture = mdn_layer(self.outputs(history, origins), self.min_scale)
        return as_forecast(in_physical_units(mixture, self.unit, self.offset(history, origins)))


@dataclass
class HybridMdn(MixtureForecaster, BaselineSettings):
    """Phase 2 of Algorithm 1: learn the baseline's errors. This is Hybrid-MDN-NoGate."""

    cost = 2.0

    def builds_on(self) -> list[Lstm]:
        return [self.part(Lstm)]

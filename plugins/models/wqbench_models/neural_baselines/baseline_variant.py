"""The baseline LSTM with other outputs, which `lstm-qr` and `lstm-ensemble` are made of."""

from dataclasses import dataclass

from pydantic import PositiveInt

from wqbench_models.gh_mdn.architecture import LstmNetwork
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.recipe import Budget
from wqbench_models.gh_mdn.settings import LearningRate, Units


@dataclass
class BaselineVariant(NetworkForecaster):
    units: Units = 64
    lr: LearningRate | None = None
    epochs: PositiveInt | None = None

    @property
    def budget(self) -> Budget:
        return self.chosen_recipe.baseline.overridden(self.lr, self.epochs)

    def lstm(self, encoding: Encoding, outputs: int) -> LstmNetwork:
        return LstmNetwork(self.sizes(encoding), self.chosen_recipe, [self.units], outputs)

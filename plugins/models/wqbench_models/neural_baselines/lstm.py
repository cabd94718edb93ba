"""What the rivals made of the baseline's layers have in common."""

from dataclasses import dataclass

from pydantic import PositiveInt

from wqbench_models.gh_mdn.baseline import BUDGETS
from wqbench_models.gh_mdn.recipe import Budget, Rate, Units
from wqbench_models.gh_mdn.stage import Stage


@dataclass
class LstmRival(Stage):
    units: Units = 64
    lr: Rate | None = None
    epochs: PositiveInt | None = None

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.recipe].unless(self.lr, self.epochs)

"""The event gate (section 3.4.3)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from wqbench import Bools, Floats, InputError, Ints, Past, PointForecast, Series, suggest
from wqbench_models.gh_mdn.architecture import gating_network
from wqbench_models.gh_mdn.baseline import BaselineSettings, Lstm
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.recipe import Budget
from wqbench_models.gh_mdn.settings import LearningRate, Settings, Units
from wqbench_models.neural.segments import Batch

Multiplier = Annotated[float, Field(ge=1, le=1000)]


@dataclass
class TriggerSettings(Settings):
    """`trigger` defaults to conductivity or, where there is none, to each target itself."""

    trigger: str | None = None
    gate_units: Units = 32

    def declines(self, past: Past) -> str | None:
        self.trigger_of(past.series, past.targets[0])  # a wrong name fails before any training
        return super().declines(past)

    def trigger_of(self, series: Series, target: str) -> str:
        if self.trigger is None:
            return "conductivity" if "conductivity" in series.names else target
        known = {name.casefold(): name for name in series.names}
        found = self.trigger if self.trigger in series.names else known.get(self.trigger.casefold())
        if found is None:
            raise InputError(
                f"The trigger '{self.trigger}' is no target or input with readings in each "
                f"training span. {suggest(self.trigger, series.names)}"
            )
        return found


@dataclass
class GateSettings(TriggerSettings, BaselineSettings):
    percentile: Annotated[float, Field(gt=0, lt=100)] = 95.0
    gate_lr: LearningRate | None = None
    gate_epochs: PositiveInt | None = None


@dataclass
class Gate(NetworkForecaster, GateSettings):
    """Phase 3 of Algorithm 1: learn from the trigger when the baseline's error will be large."""

    cost = 0.3

    @property
    def budget(self) -> Budget:
        return self.chosen_recipe.gate.overridden(self.gate_lr, self.gate_epochs)

    def builds_on(self) -> list[Lstm]:
        return [self.part(Lstm)]

    def encoding(self, training: Series, targets: tuple[str, ...]) -> Encoding:
        trigger = self.trigger_of(training, targets[0])
        return self.chosen_recipe.encoding(training, targets, [trigger], timed=False)

    def labels(self, errors: Floats, in_training: Bools) -> Floats:
        """Lines 9 and 10: an event is an absolute error above `percentile` of those in training."""
        sizes = np.where(in_training, np.abs(errors), np.nan).reshape(len(errors), -1)
        threshold = pd.DataFrame(sizes).quantile(self.percentile / 100).to_numpy()
        events = np.abs(errors) > threshold.reshape(errors.shape[1:])
        return np.where(np.isnan(errors), np.nan, events)

    def build(self, encoding: Encoding) -> nn.Module:
        usual_logit = np.log(100 / self.percentile - 1)
        return gating_network(
            self.sizes(encoding), self.chosen_recipe, self.gate_units, usual_logit
        )

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        logits = outputs[..., 0]
        return batch.mean(binary_cross_entropy_with_logits(logits, batch.labels, reduction="none"))

    def predict(self, history: Series, origins: Ints) -> PointForecast:
        """The probability of an event, in place of a reading."""
        return PointForecast(self.outputs(history, origins)[..., 0].sigmoid().numpy())

"""The event gate (section 3.4.3) and the model that it completes (section 3.4.4)."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from wqbench import (
    Bools,
    Floats,
    InputError,
    Ints,
    MixtureForecast,
    Past,
    PointForecast,
    Series,
    suggest,
)
from wqbench_models.gh_mdn.baseline import BaselineSettings, Lstm
from wqbench_models.gh_mdn.recipe import Budget, Rate, Settings, Units
from wqbench_models.gh_mdn.residual import HybridMdn, ResidualSettings
from wqbench_models.gh_mdn.stage import Stage
from wqbench_models.gh_mdn.views import View
from wqbench_models.neural.segments import Batch

BUDGETS = {"paper": Budget(0.001, 30), "fast": Budget(0.02, 8)}
Multiplier = Annotated[float, Field(ge=1, le=1000)]
Values = TypeVar("Values", Floats, Tensor)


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
    gate_lr: Rate | None = None
    gate_epochs: PositiveInt | None = None


@dataclass
class Gate(Stage, GateSettings):
    """The chance, from the trigger alone, that the baseline's error is among its largest."""

    cost = 0.6

    @property
    def budget(self) -> Budget:
        return BUDGETS[self.recipe].unless(self.gate_lr, self.gate_epochs)

    def builds_on(self) -> list[Lstm]:
        return [self.stage(Lstm)]

    def view(self, training: Series, targets: tuple[str, ...]) -> View:
        trigger = self.trigger_of(training, targets[0])
        return self.view_kind(training, targets, [trigger], timed=False)

    def labels(self, errors: Floats, in_training: Bools) -> Floats:
        sizes = np.where(in_training, np.abs(errors), np.nan).reshape(len(errors), -1)
        threshold = pd.DataFrame(sizes).quantile(self.percentile / 100).to_numpy()
        events = np.abs(errors) > threshold.reshape(errors.shape[1:])
        return np.where(np.isnan(errors), np.nan, events)

    def build(self, view: View) -> nn.Module:
        network = self.lstm(view.width, [self.gate_units], parameters=1)
        if self.fast:
            nn.init.constant_(network.head.bias, np.log(100 / self.percentile - 1))
        return network

    def loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        logits = outputs[..., 0]
        return batch.mean(binary_cross_entropy_with_logits(logits, batch.labels, reduction="none"))

    def predict(self, history: Series, origins: Ints) -> PointForecast:
        """The probability of an event, in place of a reading."""
        return PointForecast(self.outputs(history, origins)[..., 0].sigmoid().numpy())


@dataclass
class GhMdn(GateSettings, ResidualSettings):
    """The hybrid and the gate. It trains nothing itself, so sweeping `multiplier` is free."""

    multiplier: Multiplier = 5.0

    cost = 0.2

    def builds_on(self) -> list[Stage]:
        return [self.stage(HybridMdn), self.stage(Gate)]

    def fit(self, past: Past) -> None:
        self.hybrid: HybridMdn = past.upstream[0]
        self.gate: Gate = past.upstream[1]

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        hybrid = self.hybrid.predict(history, origins)
        return gated(hybrid, self.gate.predict(history, origins).values, self.multiplier)


def widening(event_probability: Values, multiplier: float) -> Values:
    """Equation 2."""
    return 1 + event_probability * (multiplier - 1)


def gated(hybrid: MixtureForecast, event_probability: Floats, multiplier: float) -> MixtureForecast:
    """Equation 3."""
    factor = widening(event_probability, multiplier)
    return MixtureForecast(
        hybrid.weights,
        hybrid.means,
        hybrid.scales * factor[..., None],
        diagnostics={"event_probability": event_probability, "multiplier": factor},
    )

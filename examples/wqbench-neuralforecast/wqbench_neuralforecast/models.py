"""One network for all targets, trained by neuralforecast with a quantile loss."""

import inspect
import logging
import math
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
import torch
from neuralforecast import models
from neuralforecast.losses.pytorch import DistributionLoss, MQLoss
from pydantic import Field
from pytorch_lightning import LightningModule, Trainer

from wqbench import (
    Arrays,
    Floats,
    Forecast,
    Forecaster,
    InputError,
    Ints,
    Past,
    PointForecast,
    QuantileForecast,
    Series,
    suggest,
)
from wqbench_neuralforecast.layout import CLOCK, Layout

LEVELS = [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99]
CONTEXT_IN_HORIZONS = 3  # the middle of the 1 to 5 that the library's AutoNHITS searches
PATIENCE = 3  # validation checks without a gain
ORIGINS_PER_BATCH = 256
# HINT is left out: it reconciles hierarchies, and is no network.
NETWORKS = {name: getattr(models, name) for name in models.__all__ if name != "HINT"}
POINT_ONLY = {"DeepNPTS"}
# TimesNet picks its periods from a whole batch, which would let later origins inform earlier ones.
ONE_ORIGIN_AT_A_TIME = {"TimesNet"}
# These are plain stacks of matrix products, which bfloat16 speeds up severalfold.
TRAINS_IN_BFLOAT16 = {"NHITS", "NBEATS", "NBEATSx", "MLP"}
NATIVE_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)

# Lightning otherwise announces its seed and devices at every call.
logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
logging.getLogger("lightning_fabric").setLevel(logging.ERROR)


@dataclass
class Network(Forecaster):
    """`model` names a class of `neuralforecast.models`, and `settings` go to its constructor."""

    model: str = "NHITS"
    context: Annotated[int, Field(ge=2)] | None = None
    inputs: bool = True
    settings: dict[str, Any] = field(default_factory=dict)

    cost = 500.0

    def __post_init__(self) -> None:
        if self.model not in NETWORKS:
            advice = suggest(self.model, NETWORKS)
            raise InputError(f"neuralforecast has no model '{self.model}'. {advice}")
        known = [*self._defaults(), *inspect.signature(Trainer).parameters]
        for key in self.settings:
            if key not in known:
                raise InputError(f"{self.model} has no setting '{key}'. {suggest(key, known)}")

    def fit(self, past: Past) -> None:
        self._prepare(past)
        steps = self._budget("max_steps", past)
        held_out = past.series.select(past.targets).values[past.validation_start :]
        if len(held_out) >= max(past.horizons) and not np.isnan(held_out).all():
            self._train(past, past.series, steps, held_out=len(held_out))
            if not past.train_on_validation:
                return
            checks = [(loss, step) for step, loss in self.network.valid_trajectories if step > 0]
            _, steps = min(checks)
        self._train(past, past.trainable, steps)

    def state(self) -> Arrays:
        return {name: value.cpu().numpy() for name, value in self.network.state_dict().items()}

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        self.network = self._build(past, self._budget("max_steps", past))
        self.network.load_state_dict({name: torch.tensor(value) for name, value in state.items()})

    def predict(self, history: Series, origins: Ints) -> Forecast:
        size = 1 if self.model in ONE_ORIGIN_AT_A_TIME else ORIGINS_PER_BATCH
        batches = np.split(origins, range(size, len(origins), size))
        values = np.concatenate([self._forecast(history, batch) for batch in batches])
        if self.model in POINT_ONLY:
            return PointForecast(values[..., 0])
        # A distribution's mean comes before its quantiles.
        return QuantileForecast(np.array(LEVELS), np.sort(values[..., -len(LEVELS) :]))

    def _train(self, past: Past, series: Series, steps: int, held_out: int = 0) -> None:
        self.network = self._build(past, steps, stop_early=held_out > 0)
        options = self.network.trainer_kwargs
        half = NATIVE_BFLOAT16 and past.device == "cpu" and self.model in TRAINS_IN_BFLOAT16
        options.setdefault("precision", "bf16-mixed" if half else "32-true")
        self.network.fit(self.layout.whole(series), val_size=held_out)
        options["precision"] = self.settings.get("precision", "32-true")  # for the forecasts

    def _forecast(self, history: Series, origins: Ints) -> Floats:
        """The network's outputs, shaped (origin, horizon, target, output)."""
        context, ahead = self.network.input_size, self.network.h
        self.network.set_test_size(len(origins) * (context + ahead) - context)
        flat = self.network.predict(
            self.layout.windows(history, origins, context, ahead),
            step_size=context + ahead,
            quantiles=LEVELS,
        )
        values = flat.reshape(len(self.layout.targets), len(origins), ahead, -1)
        return self.layout.in_units(values.transpose(1, 2, 0, 3)[:, self.horizons - 1])

    def _prepare(self, past: Past) -> None:
        self.layout, self.horizons = Layout(past), np.array(past.horizons)

    def _defaults(self) -> dict[str, Any]:
        parameters = inspect.signature(NETWORKS[self.model]).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def _budget(self, setting: str, past: Past) -> int:
        return math.ceil((self._defaults() | self.settings)[setting] * past.effort)

    def _build(self, past: Past, steps: int, stop_early: bool = False) -> LightningModule:
        ahead, device = max(past.horizons), torch.device(past.device)
        context = self.context or CONTEXT_IN_HORIZONS * max(ahead, past.series.cycle)
        advised = {
            "input_size": context,
            "start_padding_enabled": past.validation_start <= context,
            "scaler_type": "robust",
            "early_stop_patience_steps": PATIENCE,
            "random_seed": past.seed,
            "accelerator": device.type,
            "devices": 1 if device.index is None else [device.index],
            "logger": False,
            "enable_progress_bar": False,
            "enable_model_summary": False,
        }
        arguments = advised | self._losses() | self._exogenous() | self.settings
        arguments["max_steps"] = steps
        arguments["val_check_steps"] = min(steps, self._budget("val_check_steps", past))
        if not stop_early:
            arguments["early_stop_patience_steps"] = -1
        return NETWORKS[self.model](h=ahead, **arguments)

    def _losses(self) -> dict[str, Any]:
        if self.model in POINT_ONLY:
            return {}
        if isinstance(self._defaults()["loss"], DistributionLoss):
            student = DistributionLoss("StudentT", quantiles=LEVELS)
            return {"loss": student, "valid_loss": MQLoss(quantiles=LEVELS)}
        return {"loss": MQLoss(quantiles=LEVELS)}

    def _exogenous(self) -> dict[str, Any]:
        """Each kind of input that the network takes."""
        network = NETWORKS[self.model]
        arguments: dict[str, Any] = {}
        if network.MULTIVARIATE:
            arguments["n_series"] = len(self.layout.targets)
        # A recursive network would need every input's future values.
        recursive = self.settings.get("recurrent", network.RECURRENT)
        if network.EXOGENOUS_HIST and self.inputs and not recursive:
            arguments["hist_exog_list"] = self.layout.variables
        if network.EXOGENOUS_FUTR:
            arguments["futr_exog_list"] = CLOCK + (self.layout.future_inputs if self.inputs else [])
        if network.EXOGENOUS_STAT:
            arguments["stat_exog_list"] = self.layout.identities
        return arguments


@dataclass
class Nhits(Network):
    """NHITS (Challu et al., 2023) at the library's default size."""

    model: str = field(default="NHITS", init=False)

"""A job: one model, one fold and one seed, fitted, audited and asked to predict."""

import copy
import time
from dataclasses import dataclass, replace
from typing import Any

from wqbench.core.errors import ContractError, describe
from wqbench.core.forecasts.base import Prediction
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.forecasts.point import PointForecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.forecasts.samples import SampleForecast
from wqbench.core.model import Model
from wqbench.core.training import derive_seed
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store, Stored
from wqbench.execution.workers.backends import Work
from wqbench.fingerprint.sources import Versions, runs_as_keyed
from wqbench.tasks.base import Trial

FAMILY = (PointForecast, MixtureForecast, QuantileForecast, SampleForecast, ClassProbabilities)
KINDS: dict[str, type[Prediction]] = {kind.__name__: kind for kind in FAMILY}
EDITED = "code_edited"
"""Marks the record of a result whose code changed after its key was made. It is not cached."""


@dataclass(frozen=True, eq=False)
class Job(Work[Stored]):
    name: str
    stage: Stage
    trial: Trial
    seed: int
    device: str
    key: str

    def __call__(self) -> Stored:
        runs_as_keyed(self.versions)  # sees the modules now, before anyone can edit them
        training = replace(self.trial.training, seed=self.seed, device=self.device)
        fitter = Fitter(training, Store())
        model = fitter.fit(self.stage)
        seed = derive_seed(self.seed, type(model).__name__, "predict")

        untouched = copy_fitted(model)
        start = time.perf_counter()
        prediction = self.trial.predict(model, seed)
        record = {
            "kind": type(prediction).__name__,
            "fit_seconds": sum(fitter.seconds.values()),
            "predict_seconds": time.perf_counter() - start,
        }
        if type(prediction) not in FAMILY:
            raise ContractError(f"predict must return one of {', '.join(KINDS)}, not a subclass.")
        self.trial.audit(untouched, seed)
        return marked(Stored(record, prediction.to_arrays()), self.versions)


def copy_fitted(model: Model[Any]) -> Model[Any]:
    try:
        return copy.deepcopy(model)
    except Exception as error:
        raise ContractError(
            f"The audit cannot copy the fitted model ({describe(error)}). Keep locks, files and "
            "tensors that carry gradients out of its attributes, or define `__deepcopy__`."
        ) from error


def marked(result: Stored, versions: Versions) -> Stored:
    if runs_as_keyed(versions):
        return result
    return Stored(result.record | {EDITED: True}, result.arrays)


def prediction_in(stored: Stored) -> Prediction:
    return KINDS[stored.record["kind"]].from_arrays(stored.arrays)

"""A job: one model, one fold and one seed, fitted, audited and asked to predict."""

import copy
import time
from dataclasses import dataclass, replace

from wqbench.core.forecasts.base import Prediction
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.forecasts.point import PointForecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.forecasts.samples import SampleForecast
from wqbench.core.training import derive_seed
from wqbench.errors import ContractError
from wqbench.jobs.stages import Fitter, Stage
from wqbench.jobs.store import Store, Stored
from wqbench.tasks.base import Trial

FAMILY = (PointForecast, MixtureForecast, QuantileForecast, SampleForecast, ClassProbabilities)
KINDS: dict[str, type[Prediction]] = {kind.__name__: kind for kind in FAMILY}


@dataclass(frozen=True, eq=False)
class Job:
    """Self-contained, so that it can be sent to another process or machine."""

    name: str
    stage: Stage
    trial: Trial
    seed: int
    device: str
    key: str

    def __call__(self) -> Stored:
        training = replace(self.trial.training, seed=self.seed, device=self.device)
        fitter = Fitter(training, Store())
        model = fitter.fit(self.stage)
        seed = derive_seed(self.seed, type(model).__name__, "predict")

        untouched = copy.deepcopy(model)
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
        return Stored(record, prediction.to_arrays())


def prediction_in(stored: Stored) -> Prediction:
    return KINDS[stored.record["kind"]].from_arrays(stored.arrays)

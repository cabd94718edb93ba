"""A job: one model, one fold and one seed, fitted, audited and asked to predict."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from wqbench.core.errors import ContractError
from wqbench.core.forecasts.base import Prediction
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.forecasts.point import PointForecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.forecasts.samples import SampleForecast
from wqbench.core.training import derive_seed
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store, Stored
from wqbench.execution.workers.backends import Work
from wqbench.fingerprint.keys import digest
from wqbench.fingerprint.reads import UNSEEN, Reads, merged
from wqbench.fingerprint.sources import Versions, runs_as_keyed
from wqbench.tasks.base import Trial

FAMILY = (PointForecast, MixtureForecast, QuantileForecast, SampleForecast, ClassProbabilities)
KINDS: dict[str, type[Prediction]] = {kind.__name__: kind for kind in FAMILY}


class Made(NamedTuple):
    """A job's prediction, with its entry in `run.json` and what the model read."""

    prediction: Prediction
    record: dict[str, Any]
    reads: Reads

    def stored(self) -> Stored:
        return Stored(self.record, self.prediction.to_arrays(), self.reads)


@dataclass(frozen=True, eq=False)
class Job(Work[Stored]):
    name: str
    stage: Stage
    trial: Trial
    seed: int
    device: str
    question_key: str
    fresh: str = ""
    audited: bool = False
    """Whether this very prediction has passed the audit before."""

    @cached_property
    def key(self) -> str:
        return digest(self.stage.key, self.question_key, self.seed, self.device)

    @property
    def quick_to_repeat(self) -> bool:
        """Whether the cached fits give the prediction again. Of outside models nothing is known."""
        return not self.owner and self.stage.quick_to_restore

    @property
    def on_gpu(self) -> bool:
        return self.device != "cpu"

    def __call__(self) -> Stored:
        return self.make().stored()

    def make(self) -> Made:
        runs_as_keyed(self.versions)  # sees the modules now, before anyone can edit them
        training = replace(self.trial.training, seed=self.seed, device=self.device)
        if self.stage.owner:
            # A stored result spares a later run this question, so it depends on the answer's reads.
            with self.stage.watched():
                self.stage.declines(self.trial.training)
        fitter = Fitter(training, Store(fresh=self.fresh))
        # A stand-in holds the test span and hides its model's caches, so outside code gets none.
        trusted = self.stage.model.only_combines and not self.stage.owner
        model = fitter.fit(self.stage, partial(self._member, fitter) if trusted else None)
        seed = derive_seed(self.seed, type(model).__name__, "predict")

        predict = self.trial.predict if self.audited else self.trial.audited_prediction
        with self.stage.watched() as reads:
            prediction, seconds = predict(model, seed)
        record = {
            "kind": type(prediction).__name__,
            "fit_seconds": sum(fitter.seconds.values()),
            "predict_seconds": seconds,
        }
        if type(prediction) not in FAMILY:
            raise ContractError(f"predict must return one of {', '.join(KINDS)}, not a subclass.")
        reads = merged(fitter.reads[self.stage.key], reads, edits_since(self.versions))
        return Made(prediction, record, reads)

    def _member(self, fitter: Fitter, stage: Stage) -> Any:
        """A combination's fitted member. If its own job is in the store, it passed the audit."""
        model, own_job = fitter.fit(stage), replace(self, stage=stage)
        passed = fitter.store.get("forecasts", own_job.key, with_arrays=False)
        return self.trial.audited_member(model) if passed else model


def edits_since(versions: Versions) -> Reads:
    """A result of code that was edited after its key was made is shown, but never reused."""
    return {} if runs_as_keyed(versions) else UNSEEN


def prediction_in(stored: Stored) -> Prediction:
    return KINDS[stored.record["kind"]].from_arrays(stored.arrays)

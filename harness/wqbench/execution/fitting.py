"""Fitting a model and the models it builds on, each only once."""

import copy
import importlib
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Model
from wqbench.core.training import Training, derive_seed
from wqbench.execution.store import Store, Stored
from wqbench.execution.workers.time_limit import time_limit
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.fingerprint.sources import Versions, runs_as_keyed
from wqbench.plugins.entries import choose
from wqbench.plugins.registry import Registry
from wqbench.tasks.seeding import seed_everything

MAX_DEPTH = 20


@dataclass(frozen=True)
class Stage:
    """An unfitted model with all that it builds on. `key` hashes their code and parameters."""

    model: Model[Any]
    upstream: tuple["Stage", ...]
    key: str
    versions: Versions

    @classmethod
    def plan(cls, model: Model[Any], registry: Registry, task: str, depth: int = 0) -> "Stage":
        if depth > MAX_DEPTH:
            raise ContractError(f"{type(model).__name__} builds on itself. Check `builds_on`.")
        upstream = []
        for entry in (e for wanted in model.builds_on() for e in choose(wanted, registry, task)):
            if entry.model is None:
                raise ContractError(f"It builds on {entry.name}, which is broken: {entry.problem}")
            upstream.append(cls.plan(entry.model, registry, task, depth + 1))
        key, versions = fingerprint(model, [stage.key for stage in upstream])
        for stage in upstream:
            versions |= stage.versions
        return cls(model, tuple(upstream), key, versions)

    @property
    def depth(self) -> int:
        return max((stage.depth + 1 for stage in self.upstream), default=0)

    def models(self) -> Iterator[Model[Any]]:
        yield self.model
        for stage in self.upstream:
            yield from stage.models()

    def declines(self, training: Training) -> str | None:
        return next(filter(None, (model.declines(training) for model in self.models())), None)


class Fitter:
    """Fits stages to one fold. `seconds` holds each stage's training time, reused or not."""

    def __init__(self, training: Training, store: Store) -> None:
        self.training, self.store = training, store
        self.training_key = digest(training)
        self.seconds: dict[str, float] = {}

    def fit(self, stage: Stage) -> Model[Any]:
        if "library torch" in stage.versions:
            with time_limit.paused():  # imported only within `fit`, it would escape the seeding
                importlib.import_module("torch")
        model = copy.deepcopy(stage.model)
        seed = derive_seed(self.training.seed, type(model).__name__)
        upstream = tuple(self.fit(earlier) for earlier in stage.upstream)
        # A copy, so that a model which writes to its arrays cannot spoil the next one's.
        training = replace(copy.deepcopy(self.training), seed=seed, upstream=upstream)
        key = digest(stage.key, self.training_key)
        if type(model).state is Model.state:
            self._train(model, training, key)
            return model
        with self.store.claim(key):
            if not (stored := self.store.get("fits", key)):
                self._train(model, training, key)
                self._keep(model, stage, key)
                return model
        seed_everything(seed)
        model.restore(training, stored.arrays)
        self.seconds[key] = stored.record["seconds"]
        return model

    def _train(self, model: Model[Any], training: Training, key: str) -> None:
        seed_everything(training.seed)
        start = time.perf_counter()
        model.fit(training)
        self.seconds[key] = time.perf_counter() - start

    def _keep(self, model: Model[Any], stage: Stage, key: str) -> None:
        if (state := model.state()) is None or not runs_as_keyed(stage.versions):
            return
        try:
            with suppress(InputError):  # a full disk is no fault of the model
                self.store.put("fits", key, Stored({"seconds": self.seconds[key]}, state))
        except (AttributeError, TypeError, ValueError) as error:
            raise ContractError(
                f"`state` must return a dict of names and arrays of numbers ({error})."
            ) from error

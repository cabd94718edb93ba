"""Fitting a model and the models it builds on, each only once."""

import copy
import time
from dataclasses import dataclass, replace
from typing import Any

from wqbench.core.model import Model
from wqbench.core.training import Training, derive_seed
from wqbench.errors import ContractError
from wqbench.jobs.keys import digest
from wqbench.jobs.store import Store, Stored
from wqbench.numerics import seed_everything
from wqbench.plugins.entries import choose
from wqbench.plugins.parameters import settings_of
from wqbench.plugins.registry import Registry

MAX_DEPTH = 20


@dataclass(frozen=True)
class Stage:
    """An unfitted model with all that it builds on. `key` hashes their code and parameters."""

    model: Model[Any]
    upstream: tuple["Stage", ...]
    key: str

    @classmethod
    def plan(cls, model: Model[Any], registry: Registry, task: str, depth: int = 0) -> "Stage":
        if depth > MAX_DEPTH:
            raise ContractError(f"{type(model).__name__} builds on itself. Check `builds_on`.")
        upstream = []
        for wanted in model.builds_on():
            for entry in choose(wanted, registry, task):
                if entry.model is None:
                    raise ContractError(
                        f"It builds on {entry.name}, which is broken: {entry.problem}"
                    )
                upstream.append(cls.plan(entry.model, registry, task, depth + 1))
        key = digest(type(model), settings_of(model), [stage.key for stage in upstream])
        return cls(model, tuple(upstream), key)

    @property
    def depth(self) -> int:
        return max((stage.depth + 1 for stage in self.upstream), default=0)

    def declines(self, training: Training) -> str | None:
        reasons = [self.model.declines(training), *(s.declines(training) for s in self.upstream)]
        return next(filter(None, reasons), None)


class Fitter:
    """Fits stages to one fold. `seconds` holds each stage's training time, reused or not."""

    def __init__(self, training: Training, store: Store) -> None:
        self.training, self.store = training, store
        self.training_key = digest(training)
        self.seconds: dict[str, float] = {}

    def fit(self, stage: Stage) -> Model[Any]:
        model = copy.deepcopy(stage.model)
        seed = derive_seed(self.training.seed, type(model).__name__)
        upstream = tuple(self.fit(earlier) for earlier in stage.upstream)
        # A copy, so that a model which writes to its arrays cannot spoil the next one's.
        training = replace(copy.deepcopy(self.training), seed=seed, upstream=upstream)
        key = digest(stage.key, self.training_key)
        with self.store.claim(key):
            seed_everything(seed)
            if stored := self.store.get("fits", key):
                model.restore(training, stored.arrays)
                self.seconds[key] = stored.record["seconds"]
                return model
            start = time.perf_counter()
            model.fit(training)
            self.seconds[key] = time.perf_counter() - start
            if (state := model.state()) is not None:
                self.store.put("fits", key, Stored({"seconds": self.seconds[key]}, state))
        return model

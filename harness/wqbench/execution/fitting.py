"""Fitting a model and the models it builds on, each only once."""

import copy
import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Model
from wqbench.core.training import Training, derive_seed
from wqbench.execution.store import Store, Stored
from wqbench.execution.workers.time_limit import time_limit
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.fingerprint.reads import Reads, merged
from wqbench.fingerprint.sources import Versions, runs_as_keyed
from wqbench.fingerprint.watch import watching
from wqbench.plugins.entries import choose
from wqbench.plugins.registry import Registry, owner_of
from wqbench.tasks.seeding import seed_everything

MAX_DEPTH = 20
QUICK_FIT = 1.0  # in the seconds of `Model.cost`


@dataclass(frozen=True)
class Stage:
    """An unfitted model with all that it builds on. `key` hashes their code and parameters."""

    model: Model[Any]
    upstream: tuple["Stage", ...]
    key: str
    versions: Versions
    named_files: frozenset[str]

    @classmethod
    def plan(cls, model: Model[Any], registry: Registry, task: str, depth: int = 0) -> "Stage":
        if depth > MAX_DEPTH:
            raise ContractError(f"{type(model).__name__} builds on itself. Check `builds_on`.")
        upstream = []
        for entry in (e for wanted in model.builds_on() for e in choose(wanted, registry, task)):
            if entry.model is None:
                raise ContractError(f"It builds on {entry.name}, which is broken: {entry.problem}")
            if entry.candidates:
                raise ContractError(f"It builds on {entry.name}, but only a row can be tuned.")
            upstream.append(cls.plan(entry.model, registry, task, depth + 1))
        key, versions, named_files = fingerprint(model, [stage.key for stage in upstream])
        for stage in upstream:
            versions |= stage.versions
        return cls(model, tuple(upstream), key, versions, named_files)

    @property
    def depth(self) -> int:
        return max((stage.depth + 1 for stage in self.upstream), default=0)

    @property
    def owner(self) -> str:
        return owner_of(self.models())

    @property
    def pretrained(self) -> bool:
        return any(model.pretrained or model.trained_on for model in self.models())

    @property
    def trained_on(self) -> frozenset[str]:
        return frozenset(name for model in self.models() for name in model.trained_on)

    @property
    def quick_to_restore(self) -> bool:
        return all(_keeps_state(model) or model.cost <= QUICK_FIT for model in self.models())

    def watched(self) -> AbstractContextManager[Reads]:
        return watching(self.owner, list(self.models()), self.named_files)

    def models(self) -> Iterator[Model[Any]]:
        yield self.model
        for stage in self.upstream:
            yield from stage.models()

    def may_decline(self) -> bool:
        answers = (getattr(model.declines, "__func__", None) for model in self.models())
        return any(answer is not Model.declines for answer in answers)

    def declines(self, training: Training) -> str | None:
        needed = self.upstream if self.model.needs_every_stage else ()
        reasons = (stage.declines(training) for stage in needed)
        return self.model.declines(training) or next(filter(None, reasons), None)


def _keeps_state(model: Model[Any]) -> bool:
    return type(model).state is not Model.state


class Fitter:
    """Fits stages to one fold.

    `seconds` holds each stage's training time, and `reads` what it read, whether reused or not.
    """

    def __init__(self, training: Training, store: Store) -> None:
        self.training, self.store = training, store
        self.training_key = digest(training)
        self.seconds: dict[str, float] = {}
        self.reads: dict[str, Reads] = {}

    def fit(self, stage: Stage, member: Callable[[Stage], Any] | None = None) -> Model[Any]:
        """`member` stands in for this method, for the stages that `stage` builds on directly."""
        if "library torch" in stage.versions:
            with time_limit.paused():  # imported only within `fit`, it would escape the seeding
                importlib.import_module("torch")
        model = copy.deepcopy(stage.model)
        seed = derive_seed(self.training.seed, type(model).__name__)
        upstream = tuple(
            (member or self.fit)(earlier)
            if model.needs_every_stage or not earlier.declines(self.training)
            else None
            for earlier in stage.upstream
        )
        # A copy, so that a model which writes to its arrays cannot spoil the next one's.
        training = replace(copy.deepcopy(self.training), seed=seed, upstream=upstream)
        key = digest(stage.key, self.training_key)
        if not _keeps_state(model):
            self._train(model, stage, training)
            return model
        with self.store.claim(key):
            if not (stored := self.store.get("fits", key)):
                self._train(model, stage, training)
                self._keep(model, stage, key)
                return model
        seed_everything(seed)
        with stage.watched() as reads:
            model.restore(training, stored.arrays)
        self.seconds[stage.key] = stored.record["seconds"]
        self.reads[stage.key] = merged(stored.reads, reads, *self._upstream_reads(stage))
        return model

    def _train(self, model: Model[Any], stage: Stage, training: Training) -> None:
        seed_everything(training.seed)
        with stage.watched() as reads:
            start = time.perf_counter()
            model.fit(training)
            self.seconds[stage.key] = time.perf_counter() - start
        self.reads[stage.key] = merged(reads, *self._upstream_reads(stage))

    def _upstream_reads(self, stage: Stage) -> list[Reads]:
        return [self.reads.get(earlier.key, {}) for earlier in stage.upstream]

    def _keep(self, model: Model[Any], stage: Stage, key: str) -> None:
        if (state := model.state()) is None or not runs_as_keyed(stage.versions):
            return
        entry = Stored({"seconds": self.seconds[stage.key]}, state, self.reads[stage.key])
        try:
            with suppress(InputError):  # a full disk is no fault of the model
                self.store.put("fits", key, entry)
        except (AttributeError, TypeError, ValueError) as error:
            raise ContractError(
                f"`state` must return a dict of names and arrays of numbers ({error})."
            ) from error

"""Everything that a run will do, settled before any work starts."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Model
from wqbench.core.training import Training
from wqbench.execution.devices import device_for, resolve_device
from wqbench.execution.fitting import Stage
from wqbench.execution.job import Job
from wqbench.execution.store import Store
from wqbench.execution.tuning import Candidate, TunedJob, standing_for
from wqbench.execution.workers.backends import Backend, InProcess, Work, WorkFailed
from wqbench.fingerprint.keys import Fingerprint, fingerprint
from wqbench.plugins.entries import Entry, ModelChoice, choose
from wqbench.plugins.faults import located, require_model_traits
from wqbench.plugins.registry import Registry
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Task, Trial

ORACLE = "oracle"


@dataclass(frozen=True)
class Row:
    """One line of the leaderboard. Any `status` but `ranked` or `reference` comes with a `note`.

    `overlap` says that the model was pretrained on the very data that it is scored on.
    """

    name: str
    status: str = "ranked"
    note: str = ""
    pretrained: bool = False
    trained_on: frozenset[str] = frozenset()
    overlap: bool = False
    jobs: list[Job] = field(default_factory=list)

    @property
    def healthy(self) -> bool:
        return self.status in ("ranked", "reference")


def choose_entries(models: Sequence[ModelChoice], task: Task, registry: Registry) -> list[Entry]:
    """The task's reference and the user's models, but for the oracle."""
    if not models:
        raise InputError("No model is named. Give --models all, or see `wqbench list models`.")
    others = [item for item in models if not (isinstance(item, str) and item.lower() == ORACLE)]
    entries = choose([task.reference, *others], registry, task.name)
    if any(entry.name == ORACLE for entry in entries):
        raise InputError(f"The name '{ORACLE}' is kept for a dataset's own forecast. Rename yours.")
    return entries


def oracle_entries(models: Sequence[ModelChoice], oracle: Model[Any] | None) -> list[Entry]:
    """The dataset's oracle, if it is named or the models are `all`."""
    names = {item.lower() for item in models if isinstance(item, str)}
    if ORACLE in names and oracle is None:
        raise InputError("Only a generated dataset, such as synthetic, has an oracle.")
    return [Entry(ORACLE, oracle)] if oracle and names & {"all", ORACLE} else []


@dataclass(frozen=True, eq=False)
class Declines(Work[str | Exception | None]):
    """Why the model does not suit one of the folds, or the error with which it answered."""

    stages: list[Stage]
    trainings: list[Training]

    def __call__(self) -> str | Exception | None:
        try:
            with self.stages[0].watched():  # a later job may use what it remembers from here
                answers = (stage.declines(t) for stage in self.stages for t in self.trainings)
                reason = next(filter(None, answers), None)
        except InputError as error:
            return error
        except (Exception, SystemExit) as error:
            return ContractError(located(error))
        return reason and str(reason)


class Planner:
    """Turns entries into rows with one job for each fold and seed."""

    def __init__(
        self,
        task: str,
        trials: Iterable[Trial],
        protocol: Protocol,
        registry: Registry,
        device: str,
        backend: Backend,
        store: Store,
    ) -> None:
        self.task, self.registry = task, registry
        self.device = device if device == "auto" else resolve_device(device)
        self.backend, self.store = backend, store
        self.most_trials = protocol.tuning_trials
        self.seeds = range(protocol.seed, protocol.seed + protocol.seeds)
        self.trainings: list[Training] = []
        self.slots: list[tuple[Trial, int, Fingerprint]] = []
        for trial in trials:
            self.trainings.append(trial.training)
            asked = fingerprint(Job, type(trial), self.trainings[-1], trial.question)
            self.slots += [(trial, seed, asked) for seed in self.seeds]

    def row(self, entry: Entry) -> Row:
        if entry.model is None:
            return Row(entry.name, "broken", entry.problem or "")
        if len(entry.candidates) > self.most_trials:
            raise InputError(
                f"{entry.name} has {len(entry.candidates)} sets of values to try, and the protocol "
                f"allows every model {self.most_trials}. Give fewer."
            )
        try:
            require_model_traits(entry.model)
            candidates = tuple(Candidate(values, self._stage(m)) for values, m in entry.candidates)
            stages = [candidate.stage for candidate in candidates] or [self._stage(entry.model)]
            jobs = self._jobs(entry.name, stages[0], candidates)
        except (Exception, SystemExit) as error:
            return _broken(entry, error)
        try:
            answer = self._declines(stages, jobs)
        except WorkFailed as failure:
            return Row(entry.name, failure.status, f"Asked if it declines: {failure.reason}")
        if isinstance(answer, Exception):
            return _broken(entry, answer)
        if answer:
            return Row(entry.name, "declined", answer)
        status = "reference" if entry.name == ORACLE else "ranked"
        pretrained = any(stage.pretrained for stage in stages)
        trained_on = frozenset(name for stage in stages for name in stage.trained_on)
        return Row(entry.name, status, pretrained=pretrained, trained_on=trained_on, jobs=jobs)

    def _stage(self, model: Model[Any]) -> Stage:
        return Stage.plan(model, self.registry, self.task)

    def _jobs(self, name: str, stage: Stage, candidates: tuple[Candidate, ...]) -> list[Job]:
        make: Callable[..., Job] = Job
        if candidates:
            make, stage = partial(TunedJob, candidates=candidates), standing_for(candidates)
        device = device_for(self.device, stage.models(), stage.versions)
        return [
            make(
                name=name,
                stage=stage,
                trial=trial,
                seed=seed,
                device=device,
                question_key=asked.key,
                fresh=self.store.fresh,
                versions=stage.versions | asked.versions,
                owner=stage.owner,
            )
            for trial, seed, asked in self.slots
        ]

    def _declines(self, stages: list[Stage], jobs: list[Job]) -> str | Exception | None:
        """An outside model is asked in a worker, unless its class or its stored results answer."""
        asking = Declines(
            stages,
            self.trainings,
            versions=jobs[0].versions,
            owner=jobs[0].owner,
            patience=self.registry.patience,
        )
        if not asking.owner or isinstance(self.backend, InProcess):
            return asking()
        if not any(stage.may_decline() for stage in stages):
            return None
        if all(self.store.get("forecasts", job.key, with_arrays=False) for job in jobs):
            return None
        return self.backend.call(asking)


def _broken(entry: Entry, error: BaseException) -> Row:
    if isinstance(error, InputError) and entry.name.endswith("]"):
        raise error  # the user's parameters are at fault, not the model
    return Row(entry.name, "broken", located(error))

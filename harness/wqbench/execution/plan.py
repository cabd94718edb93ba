"""Everything that a run will do, settled before any work starts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from wqbench.core.errors import ContractError, InputError
from wqbench.core.model import Model
from wqbench.core.training import Training
from wqbench.execution.devices import resolve_device
from wqbench.execution.fitting import Stage
from wqbench.execution.job import Job
from wqbench.execution.store import Store
from wqbench.execution.workers.backends import Backend, InProcess, Work, WorkFailed
from wqbench.fingerprint.keys import Fingerprint, digest, fingerprint
from wqbench.plugins.entries import Entry, ModelChoice, choose
from wqbench.plugins.faults import located, require_model_traits
from wqbench.plugins.registry import Registry
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Task, Trial

ORACLE = "oracle"


@dataclass(frozen=True)
class Row:
    """One line of the leaderboard. Any `status` but `ranked` or `reference` comes with a `note`."""

    name: str
    status: str = "ranked"
    note: str = ""
    pretrained: bool = False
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

    stage: Stage
    trainings: list[Training]

    def __call__(self) -> str | Exception | None:
        try:
            with self.stage.watched():  # a later job may use what it remembers from here
                reason = next(filter(None, map(self.stage.declines, self.trainings)), None)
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
        self.task, self.registry, self.device = task, registry, resolve_device(device)
        self.backend, self.store = backend, store
        self.seeds = range(protocol.seed, protocol.seed + protocol.seeds)
        self.trainings: list[Training] = []
        self.slots: list[tuple[Trial, int, Fingerprint]] = []
        for trial in trials:
            self.trainings.append(trial.training)
            asked = fingerprint(Job, type(trial), self.trainings[-1], trial.question, self.device)
            self.slots += [(trial, seed, asked) for seed in self.seeds]

    def row(self, entry: Entry) -> Row:
        if entry.model is None:
            return Row(entry.name, "broken", entry.problem or "")
        try:
            require_model_traits(entry.model)
            stage = Stage.plan(entry.model, self.registry, self.task)
            jobs = self._jobs(entry.name, stage)
            reason = self._declines(stage, jobs)
        except WorkFailed as failure:
            return Row(entry.name, failure.status, f"Asked if it declines: {failure.reason}")
        except (Exception, SystemExit) as error:
            if isinstance(error, InputError) and entry.name.endswith("]"):
                raise  # the user's parameters are at fault, not the model
            return Row(entry.name, "broken", located(error))
        if reason:
            return Row(entry.name, "declined", str(reason))
        status = "reference" if entry.name == ORACLE else "ranked"
        return Row(entry.name, status, pretrained=stage.pretrained, jobs=jobs)

    def _jobs(self, name: str, stage: Stage) -> list[Job]:
        return [
            Job(
                name=name,
                stage=stage,
                trial=trial,
                seed=seed,
                device=self.device,
                key=digest(stage.key, asked.key, seed),
                fresh=self.store.fresh,
                versions=stage.versions | asked.versions,
                owner=stage.owner,
            )
            for trial, seed, asked in self.slots
        ]

    def _declines(self, stage: Stage, jobs: list[Job]) -> str | None:
        """An outside model is asked in a worker, unless its stored results show the answer."""
        asking = Declines(stage, self.trainings, versions=stage.versions, owner=stage.owner)
        if not stage.owner or isinstance(self.backend, InProcess):
            reason = asking()
        elif all(self.store.get("forecasts", job.key, with_arrays=False) for job in jobs):
            reason = None
        else:
            reason = self.backend.call(asking)
        if isinstance(reason, Exception):
            raise reason
        return reason

"""One model on one trial."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from wqbench.core.errors import ContractError, InputError
from wqbench.execution.job import Job
from wqbench.execution.plan import Planner
from wqbench.execution.store import Store, Stored, fresh_token
from wqbench.execution.workers.backends import Backend, InProcess, WorkFailed
from wqbench.execution.workers.choosing import open_backend
from wqbench.plugins.entries import Entry, ModelChoice, choose
from wqbench.plugins.registry import Registry, owner_of
from wqbench.protocols.options import ExecutionOptions
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Trial


@dataclass(frozen=True)
class Workplace:
    """What the models of one command share. A worker starts only when a job needs it."""

    registry: Registry
    options: ExecutionOptions
    store: Store
    workers: Backend

    @property
    def backend(self) -> Backend:
        """For trusted code, which would only wait for a worker that nobody asked for."""
        options = self.options
        asked_for = options.jobs is not None or options.timeout or options.scheduler
        return self.workers if asked_for else InProcess()


@contextmanager
def open_workplace(registry: Registry, options: ExecutionOptions) -> Iterator[Workplace]:
    one_worker = options.jobs is None and not options.scheduler
    with open_backend(options.model_copy(update={"jobs": 1}) if one_worker else options) as workers:
        yield Workplace(registry, options, Store(fresh=fresh_token(options.fresh)), workers)


class ChosenModel:
    """Its fit is cached like any other. Its prediction is not, as nobody asks for it twice."""

    def __init__(self, model: ModelChoice, task: str, place: Workplace) -> None:
        entries = choose(model, place.registry, task)
        if len(entries) != 1:
            raise InputError("Name exactly one model. `wqbench run` compares several.")
        self.entry: Entry = entries[0]
        self.task, self.place = task, place
        # An object from the caller's own program is as trusted as a built-in.
        is_outside = isinstance(model, str) and bool(owner_of([self.entry.model]))
        self.backend = place.workers if is_outside else place.backend

    def job(self, trial: Trial, protocol: Protocol) -> Job:
        place = self.place
        device = place.options.device
        planner = Planner(
            self.task, [trial], protocol, place.registry, device, self.backend, place.store
        )
        row = planner.row(self.entry)
        if not row.healthy:
            raise InputError(f"{row.name} cannot be used ({row.status}). {row.note}")
        return row.jobs[0]

    def run(self, job: Job) -> Stored:
        try:
            [stored] = self.backend.each(self.backend.call, [job])
        except WorkFailed as failure:
            raise ContractError(f"{job.name} failed. {failure.reason}") from failure
        return stored

"""One model on one trial."""

from wqbench.core.errors import ContractError, InputError
from wqbench.execution.job import Job
from wqbench.execution.plan import Planner
from wqbench.execution.store import Store, Stored, fresh_token
from wqbench.execution.workers.backends import Backend, WorkFailed
from wqbench.execution.workers.choosing import open_backend
from wqbench.plugins.entries import Entry, ModelChoice, choose
from wqbench.plugins.registry import Registry, owner_of
from wqbench.protocols.options import Options
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Trial


class ChosenModel:
    """Its fit is cached like any other. Its prediction is not, as nobody asks for it twice."""

    def __init__(self, model: ModelChoice, task: str, registry: Registry) -> None:
        entries = choose(model, registry, task)
        if len(entries) != 1:
            raise InputError("Name exactly one model. `wqbench run` compares several.")
        self.entry: Entry = entries[0]
        self.task, self.registry = task, registry
        # A built-in, or an object from the caller's own program, would only wait for a worker.
        self._needs_worker = isinstance(model, str) and bool(owner_of([self.entry.model]))

    def job(self, trial: Trial, protocol: Protocol, options: Options) -> Job:
        store = Store(fresh=fresh_token(options.fresh))
        with self._backend(options) as backend:
            planner = Planner(
                self.task, [trial], protocol, self.registry, options.device, backend, store
            )
            row = planner.row(self.entry)
        if not row.healthy:
            raise InputError(f"{row.name} cannot be used ({row.status}). {row.note}")
        return row.jobs[0]

    def run(self, job: Job, options: Options) -> Stored:
        try:
            with self._backend(options) as backend:
                [stored] = backend.each(backend.call, [job])
        except WorkFailed as failure:
            raise ContractError(f"{job.name} failed. {failure.reason}") from failure
        return stored

    def _backend(self, options: Options) -> Backend:
        if options.jobs is None and not (options.timeout or options.scheduler):
            options = options.model_copy(update={"jobs": 1 if self._needs_worker else 0})
        return open_backend(options)

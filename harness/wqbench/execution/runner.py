"""Doing a plan's jobs, each only where the store lacks its result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wqbench.execution.job import EDITED, Job
from wqbench.execution.plan import Row
from wqbench.execution.progress import Progress
from wqbench.execution.store import Store, Stored
from wqbench.execution.workers.backends import Backend, WorkFailed


class Failure(NamedTuple):
    """A piece of work that failed. `note` is what the model's row says of it."""

    model: str
    label: str
    cause: WorkFailed
    note: str


class JobOutcome(NamedTuple):
    """`record` is the job's entry in `run.json`."""

    record: dict[str, Any]
    failure: Failure | None = None


def after_failures(rows: Sequence[Row], failures: Iterable[Failure]) -> list[Row]:
    """The rows, each with the status and the note of its first failure, if it had one."""
    first: dict[str, Failure] = {}
    for failure in failures:
        first.setdefault(failure.model, failure)
    return [
        replace(row, status=first[row.name].cause.status, note=first[row.name].note)
        if row.name in first
        else row
        for row in rows
    ]


@dataclass(frozen=True)
class Runner:
    backend: Backend
    progress: Progress
    store: Store = field(default_factory=Store)
    _uncached: dict[str, Stored] = field(default_factory=dict)

    def run(self, rows: Sequence[Row]) -> list[JobOutcome]:
        """Do every job. The outcomes are in the order of model, fold and seed."""
        jobs = sorted((job for row in rows for job in row.jobs), key=_urgency)
        self.progress.phase("Fitting", len(jobs))
        return sorted(
            self.backend.each(self._run_job, jobs),
            key=lambda outcome: [outcome.record[key] for key in ("model", "fold", "seed")],
        )

    def prediction(self, job: Job) -> Stored:
        """The job's result, from the store if it is there. Failures are never stored."""
        if stored := self._uncached.get(job.key) or self.store.get("forecasts", job.key):
            return stored
        stored = self.backend.call(job)
        if EDITED in stored.record:
            self._uncached[job.key] = stored
        else:
            self.store.put("forecasts", job.key, stored)
        return stored

    def _run_job(self, job: Job) -> JobOutcome:
        label = f"{job.name} fold {job.trial.fold} seed {job.seed}"
        record = {"model": job.name, "fold": job.trial.fold, "seed": job.seed, "key": job.key}
        failure = None
        try:
            if cached := self.store.record("forecasts", job.key):
                record |= {"status": "cached"} | cached
            else:
                self.progress.started(label)
                record |= {"status": "done"} | self.prediction(job).record
        except WorkFailed as cause:
            record |= {"status": cause.status, "reason": cause.reason}
            failure = Failure(job.name, label, cause, f"Fold {job.trial.fold}: {cause.reason}")
        self.progress.finished(label, str(record["status"]), str(record.get("reason", "")))
        return JobOutcome(record, failure)


def _urgency(job: Job) -> tuple[Any, ...]:
    """What others build on comes first, and then the longest, so that no core idles at the end.

    Jobs of one owner stay together, because a change of owner costs a new worker.
    """
    return job.owner, job.stage.depth, -job.stage.model.cost, -job.trial.fold

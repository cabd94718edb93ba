"""Doing a plan's jobs, each only where the store lacks its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from wqbench.execution.job import Job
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
    """`record` is the job's entry in `run.json`, and `stamp` that of its stored prediction."""

    job: Job
    record: dict[str, Any]
    stamp: str = ""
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
    store: Store

    def run(self, rows: Sequence[Row], do: Callable[[Job], Stored]) -> list[JobOutcome]:
        """`do` every job. The outcomes are in the order of model, fold and seed."""
        jobs = sorted((job for row in rows for job in row.jobs), key=_urgency)
        self.progress.phase("Fitting", len(jobs))
        outcomes = self.backend.each(lambda job: self._run_job(job, do), jobs)
        return sorted(
            outcomes, key=lambda done: (done.job.name, done.job.trial.fold, done.job.seed)
        )

    def prediction(self, outcome: JobOutcome) -> Stored:
        """The job's result. It is made again if the store kept only its record, or has lost it."""
        job = outcome.job
        stored = self.store.get_stamped("forecasts", job.key, outcome.stamp)
        if stored is None:
            return self._keep(job, self.backend.call(job))
        if stored.arrays:
            return stored
        return self.backend.call(replace(job, audited=True))._replace(stamp=stored.stamp)

    def _keep(self, job: Job, stored: Stored) -> Stored:
        return stored._replace(stamp=self.store.put("forecasts", job.key, stored))

    def _run_job(self, job: Job, do: Callable[[Job], Stored]) -> JobOutcome:
        """Failures are never stored."""
        label, status = f"{job.name} fold {job.trial.fold} seed {job.seed}", "cached"
        record = {"model": job.name, "fold": job.trial.fold, "seed": job.seed, "key": job.key}
        try:
            if not (stored := self.store.get("forecasts", job.key, with_arrays=False)):
                self.progress.started(label)
                stored, status = self._keep(job, do(job)), "done"
        except WorkFailed as cause:
            self.progress.finished(label, cause.status, cause.reason)
            record |= {"status": cause.status, "reason": cause.reason}
            note = f"Fold {job.trial.fold}: {cause.reason}"
            return JobOutcome(job, record, failure=Failure(job.name, label, cause, note))
        self.progress.finished(label, status, "")
        return JobOutcome(job, record | {"status": status} | stored.record, stored.stamp)


def _urgency(job: Job) -> tuple[Any, ...]:
    """What others build on comes first, and then the longest, so that no core idles at the end.

    Jobs of one owner stay together, because a change of owner costs a new worker.
    """
    return job.owner, job.stage.depth, -job.stage.model.cost, -job.trial.fold

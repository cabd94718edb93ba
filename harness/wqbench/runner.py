"""Doing a plan's work: first every job, then the scoring, each only where the store lacks it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any

from wqbench.core.metric import Metric
from wqbench.errors import InputError
from wqbench.jobs.backends import Backend, InProcess, Work, WorkFailed
from wqbench.jobs.job import EDITED, Job, marked
from wqbench.jobs.keys import digest, fingerprint
from wqbench.jobs.pool import Pool
from wqbench.jobs.resources import default_slots
from wqbench.jobs.store import Store, Stored
from wqbench.options import ExecutionOptions
from wqbench.plan import Row
from wqbench.plugins.registry import owner_of
from wqbench.scoring import Scorecard, score
from wqbench.tasks.base import Task


class Progress:
    """Hears how a run goes. Subclass it to show progress. Calls come from several threads."""

    def phase(self, name: str, total: int) -> None:
        """`total` pieces of work are about to be done."""

    def started(self, label: str) -> None:
        """A piece of work that was not in the store has begun."""

    def finished(self, label: str, status: str, reason: str) -> None:
        """`status` is `done`, `cached`, or the kind of failure."""


def open_backend(options: ExecutionOptions) -> Backend:
    if options.jobs == 0:
        if options.timeout or options.scheduler:
            other = "--timeout" if options.timeout else "--scheduler"
            raise InputError(
                f"{other} needs worker processes, and --jobs 0 has none. Leave one of them out."
            )
        return InProcess()
    if not options.scheduler:
        return Pool(options.jobs or default_slots(), options.timeout)
    if not find_spec("distributed"):
        raise InputError(
            "--scheduler needs Dask. In wqbench's source folder, run: pip install '.[cluster]'"
        )
    from wqbench.jobs.cluster import Cluster

    return Cluster(options.scheduler, options.jobs, options.timeout)


@dataclass(frozen=True, eq=False)
class Scoring(Work[Stored]):
    """One group of metrics on one model's predictions of every fold."""

    task: Task
    metrics: dict[str, Metric]
    export: bool
    predictions: Sequence[Stored] = ()

    def __call__(self) -> Stored:
        return marked(score(self.task, self.predictions, self.metrics, self.export), self.versions)


@dataclass
class Sheet:
    """A scoring that one row needs for one seed, and the card that it gives."""

    row: Row
    seed: int
    jobs: list[Job]
    scoring: Scoring
    key: str
    card: Scorecard = field(default_factory=Scorecard)


@dataclass
class Runner:
    """Marks the rows that fail, and gathers each job's record and each failure's log."""

    backend: Backend
    progress: Progress
    store: Store = field(default_factory=Store)
    records: list[dict[str, Any]] = field(default_factory=list)
    logs: dict[str, str] = field(default_factory=dict)
    metric_problems: dict[str, str] = field(default_factory=dict)
    _uncached: dict[str, Stored] = field(default_factory=dict)

    def run_jobs(self, rows: Sequence[Row]) -> None:
        jobs = sorted((job for row in rows for job in row.jobs), key=_urgency)
        self.progress.phase("Fitting", len(jobs))
        self.records = list(self.backend.each(self._run_job, jobs))
        self.records.sort(key=lambda record: (record["model"], record["fold"], record["seed"]))
        for row in rows:
            failed = (r for r in self.records if r["model"] == row.name and "reason" in r)
            if first := next(failed, None):
                row.status, row.note = first["status"], f"Fold {first['fold']}: {first['reason']}"

    def _run_job(self, job: Job) -> dict[str, Any]:
        label = f"{job.name} fold {job.trial.fold} seed {job.seed}"
        record = {"model": job.name, "fold": job.trial.fold, "seed": job.seed, "key": job.key}
        try:
            if cached := self.store.record("forecasts", job.key):
                record |= {"status": "cached"} | cached
            else:
                self.progress.started(label)
                record |= {"status": "done"} | self.prediction(job).record
        except WorkFailed as failure:
            record |= {"status": failure.status, "reason": failure.reason}
            self._log(job.name, label, failure)
        self.progress.finished(label, str(record["status"]), str(record.get("reason", "")))
        return record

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

    def run_scoring(
        self, task: Task, rows: Sequence[Row], groups: list[dict[str, Metric]], export: bool
    ) -> dict[str, list[tuple[int, Scorecard]]]:
        """Each healthy row's scorecards, with their seeds."""
        sheets = [sheet for group in groups for sheet in _sheets(task, rows, group, export)]
        self.progress.phase("Scoring", len(sheets))
        list(self.backend.each(self._fill, sheets))
        cards: dict[str, list[tuple[int, Scorecard]]] = {}
        for sheet in sheets:
            self.metric_problems |= sheet.card.problems
            if sheet.row.healthy:
                cards.setdefault(sheet.row.name, []).append((sheet.seed, sheet.card))
        return cards

    def _fill(self, sheet: Sheet) -> None:
        row, scoring = sheet.row, sheet.scoring
        what = next(iter(scoring.metrics)) if scoring.owner else "scores"
        label, status, reason = f"{row.name} {what} seed {sheet.seed}", "cached", ""
        try:
            if not (stored := self.store.get("scores", sheet.key)):
                self.progress.started(label)
                stored, status = self._score(sheet), "done"
            sheet.card = Scorecard.restored(stored)
        except WorkFailed as failure:
            status, reason = failure.status, failure.reason
            self._log(row.name, label, failure)
            if scoring.task.tested_metrics[0] in scoring.metrics:
                row.status, row.note = status, reason
            else:
                sheet.card.problems = dict.fromkeys(scoring.metrics, reason)
        self.progress.finished(label, status, reason)

    def _score(self, sheet: Sheet) -> Stored:
        predictions = [self.prediction(job) for job in sheet.jobs]
        stored = self.backend.call(replace(sheet.scoring, predictions=predictions))
        edited = any(EDITED in result.record for result in (stored, *predictions))
        if not (edited or stored.record["problems"]):
            self.store.put("scores", sheet.key, stored)
        return stored

    def _log(self, name: str, label: str, failure: WorkFailed) -> None:
        # A label becomes a file name, which may lose brackets, letter case and its middle.
        tag = "" if re.fullmatch(r"[a-z0-9]{1,20}(-[a-z0-9]{1,20}){0,2}", name) else digest(name)
        self.logs[f"{label} {tag[:6]}".strip()] = f"{label}: {failure.reason}\n\n{failure.log}"


def _urgency(job: Job) -> tuple[Any, ...]:
    """What others build on comes first, and then the longest, so that no core idles at the end.

    Jobs of one owner stay together, because a change of owner costs a new worker.
    """
    return job.owner, job.stage.depth, -job.stage.model.cost, -job.trial.fold


def _sheets(
    task: Task, rows: Sequence[Row], metrics: dict[str, Metric], export: bool
) -> Iterator[Sheet]:
    key, versions = fingerprint(score, task, metrics, export)
    owner = owner_of(metrics.values())
    scoring = Scoring(task, metrics, export, versions=versions, owner=owner, timed=bool(owner))
    for row in rows:
        for seed in sorted({job.seed for job in row.jobs if row.healthy}):
            jobs = [job for job in row.jobs if job.seed == seed]
            yield Sheet(row, seed, jobs, scoring, digest(key, [job.key for job in jobs]))

"""Doing a plan's work: first every job, then the scoring, each only where the store lacks it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from wqbench.core.metric import Metric
from wqbench.jobs.backends import Backend, InProcess, WorkFailed
from wqbench.jobs.job import Job
from wqbench.jobs.keys import digest
from wqbench.jobs.pool import Pool, default_slots
from wqbench.jobs.store import Store, Stored
from wqbench.options import ExecutionOptions
from wqbench.plan import Row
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
        return InProcess()
    return Pool(options.jobs or default_slots(), options.timeout)


@dataclass(frozen=True)
class Scoring:
    """One group of metrics on one model's predictions under one seed."""

    row: Row
    seed: int
    metrics: dict[str, Metric]
    key: str

    @property
    def jobs(self) -> list[Job]:
        return [job for job in self.row.jobs if job.seed == self.seed]


@dataclass
class Runner:
    """Marks the rows that fail, and gathers each job's record and each failure's log."""

    backend: Backend
    progress: Progress
    store: Store = field(default_factory=Store)
    records: list[dict[str, Any]] = field(default_factory=list)
    logs: dict[str, str] = field(default_factory=dict)
    metric_problems: dict[str, str] = field(default_factory=dict)

    def run_jobs(self, rows: Sequence[Row]) -> None:
        # What others build on comes first, and then the longest, so that no core idles at the end.
        jobs = [job for row in rows for job in row.jobs]
        jobs.sort(key=lambda job: (job.stage.depth, -job.stage.model.cost, -job.trial.fold))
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
            stored = self.store.get("forecasts", job.key)
            record["status"] = "cached" if stored else "done"
            if stored is None:
                self.progress.started(label)
                stored = self.prediction(job)
            record |= stored.record
        except WorkFailed as failure:
            record |= {"status": failure.status, "reason": failure.reason}
            self.logs[label] = f"{failure.reason}\n\n{failure.log}"
        self.progress.finished(label, str(record["status"]), str(record.get("reason", "")))
        return record

    def prediction(self, job: Job) -> Stored:
        """The job's result, from the store if it is there. Failures are never stored."""
        if not (stored := self.store.get("forecasts", job.key)):
            stored = self.backend.call(job)
            self.store.put("forecasts", job.key, stored)
        return stored

    def run_scoring(
        self, task: Task, rows: Sequence[Row], groups: list[dict[str, Metric]], export: bool
    ) -> dict[str, list[tuple[int, Scorecard]]]:
        """Each healthy row's scorecards, with their seeds."""
        basis = [
            digest(score, type(task), vars(task), _identify(group), export) for group in groups
        ]
        work = [
            Scoring(row, seed, group, digest(key, [j.key for j in row.jobs if j.seed == seed]))
            for row in rows
            if row.healthy
            for seed in sorted({job.seed for job in row.jobs})
            for group, key in zip(groups, basis, strict=True)
        ]
        self.progress.phase("Scoring", len(work))
        done = dict(self.backend.each(partial(self._score, task, export), enumerate(work)))
        cards: dict[str, list[tuple[int, Scorecard]]] = {}
        for position, scoring in enumerate(work):
            if scoring.row.healthy:
                cards.setdefault(scoring.row.name, []).append((scoring.seed, done[position]))
        return cards

    def _score(self, task: Task, export: bool, item: tuple[int, Scoring]) -> tuple[int, Scorecard]:
        position, scoring = item
        label, status, reason = f"{scoring.row.name} scores seed {scoring.seed}", "cached", ""
        try:
            if not (stored := self.store.get("scores", scoring.key)):
                self.progress.started(label)
                predictions = [self.prediction(job) for job in scoring.jobs]
                stored = self.backend.call(
                    partial(score, task, predictions, scoring.metrics, export)
                )
                status = "done"
                if not stored.record["problems"]:
                    self.store.put("scores", scoring.key, stored)
            card = Scorecard.restored(stored)
        except WorkFailed as failure:
            status, reason = failure.status, failure.reason
            self.logs[label] = f"{reason}\n\n{failure.log}"
            if task.tested_metrics[0] in scoring.metrics:
                scoring.row.status, scoring.row.note, card = status, reason, Scorecard()
            else:
                card = Scorecard(problems=dict.fromkeys(scoring.metrics, reason))
        self.metric_problems |= card.problems
        self.progress.finished(label, status, reason)
        return position, card


def _identify(metrics: dict[str, Metric]) -> list[object]:
    return [(name, type(metric), vars(metric)) for name, metric in metrics.items()]

"""Scoring each model's forecasts on the workers, only where the store lacks the scores."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from wqbench.core.forecasts.base import Prediction
from wqbench.core.metric import Metric
from wqbench.evaluation.scorecard import Scorecard
from wqbench.evaluation.scoring import FoldScores, pooled, score_fold
from wqbench.execution.job import Job, edits_since, prediction_in
from wqbench.execution.runner import Failure, JobOutcome, Runner
from wqbench.execution.store import Stored
from wqbench.execution.workers.backends import InProcess, Work, WorkFailed
from wqbench.execution.workers.time_limit import time_limit
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.fingerprint.sources import runs_as_keyed
from wqbench.fingerprint.watch import watching
from wqbench.plugins.registry import owner_of
from wqbench.tasks.base import Task, Trial

LARGEST_KEPT = 1_000_000
"""Bytes of a prediction that is stored even though it is quick to repeat."""


@dataclass(frozen=True, eq=False)
class ScoringJob(Work[Stored]):
    """One group of metrics on one model's predictions of every fold, for one seed."""

    task: Task
    metrics: dict[str, Metric]
    export: bool
    key: str
    named_files: frozenset[str]
    folds: Sequence[Stored | FoldScores] = ()
    """Each fold's prediction, or its scores if it has them already."""

    @classmethod
    def of(cls, task: Task, metrics: dict[str, Metric], export: bool) -> "ScoringJob":
        key, versions, named_files = fingerprint(pooled, task, metrics, export)
        owner = owner_of(metrics.values())
        return cls(
            task,
            metrics,
            export,
            key,
            named_files,
            versions=versions,
            owner=owner,
            timed=bool(owner),
        )

    def __call__(self) -> Stored:
        with watching(self.owner, self.metrics, self.named_files) as reads:
            scores = [
                self.of_fold(trial, prediction_in(fold)) if isinstance(fold, Stored) else fold
                for trial, fold in zip(self.task.trials, self.folds, strict=True)
            ]
            stored = pooled(self.task, scores, self.metrics).stored()
        return stored._replace(reads=reads | edits_since(self.versions))

    def of_fold(self, trial: Trial, prediction: Prediction) -> FoldScores:
        return score_fold(self.task, trial, prediction, self.metrics, self.export)


@dataclass(frozen=True, eq=False)
class ScoredJob(Work[tuple[Stored, FoldScores | None]]):
    """A job whose prediction is scored where it is made, so that a large one need not be moved."""

    job: Job
    scoring: ScoringJob

    def __call__(self) -> tuple[Stored, FoldScores | None]:
        made, scores = self.job.make(), None
        # A failure here is not the job's. It is met again, and reported, when the model is scored.
        with time_limit.paused(), suppress(Exception):
            if runs_as_keyed(self.scoring.versions):
                scores = self.scoring.of_fold(self.job.trial, made.prediction)
        stored = made.stored()
        is_large = sum(values.nbytes for values in stored.arrays.values()) > LARGEST_KEPT
        if is_large and self.job.quick_to_repeat:
            stored = stored._replace(arrays={})
        return stored, scores


class ScoringOutcome(NamedTuple):
    """`card` is None if the metric that ranks has failed, and with it the model."""

    model: str
    seed: int
    card: Scorecard | None
    failure: Failure | None = None


class Scorer:
    """Scores the models of one task, by each group of metrics."""

    def __init__(
        self, runner: Runner, task: Task, groups: list[dict[str, Metric]], export: bool
    ) -> None:
        self.runner = runner
        self.scorings = [ScoringJob.of(task, group, export) for group in groups]
        self._built_in = next((scoring for scoring in self.scorings if not scoring.owner), None)
        self._scored_folds: dict[Job, FoldScores] = {}

    def do(self, job: Job) -> Stored:
        """Do a job, and score its fold at once where that is safe.

        An outside model may spoil its worker. A GPU is waited for, and need not repeat a result.
        """
        scoring = self._built_in
        if job.owner or job.on_gpu or not scoring:
            return self.runner.backend.call(job)
        work = ScoredJob(job, scoring, versions=job.versions | scoring.versions, owner="")
        stored, scores = self.runner.backend.call(work)
        if scores:
            self._scored_folds[job] = scores
        return stored

    def score(self, outcomes: Sequence[JobOutcome]) -> list[ScoringOutcome]:
        """An outcome for each group of metrics, seed, and model whose jobs all worked."""
        failed = {done.job.name for done in outcomes if done.failure}
        folds: dict[tuple[str, int], list[JobOutcome]] = defaultdict(list)
        for done in outcomes:
            if done.job.name not in failed:
                folds[done.job.name, done.job.seed].append(done)
        pending = list(product(self.scorings, folds.values()))
        self.runner.progress.phase("Scoring", len(pending))
        return self.runner.backend.each(lambda work: self._outcome(*work), pending)

    def _outcome(self, scoring: ScoringJob, folds: list[JobOutcome]) -> ScoringOutcome:
        progress, model, seed = self.runner.progress, folds[0].job.name, folds[0].job.seed
        what = next(iter(scoring.metrics)) if scoring.owner else "scores"
        label, status = f"{model} {what} seed {seed}", "cached"
        key = digest(scoring.key, [fold.stamp for fold in folds])
        try:
            if not (stored := self.runner.store.get("scores", key)):
                progress.started(label)
                stored, status = self._make(scoring, folds), "done"
        except WorkFailed as cause:
            progress.finished(label, cause.status, cause.reason)
            ranks = scoring.task.tested_metrics[0] in scoring.metrics
            problems = dict.fromkeys(scoring.metrics, cause.reason)
            card = None if ranks else Scorecard(problems=problems)
            return ScoringOutcome(model, seed, card, Failure(model, label, cause, cause.reason))
        progress.finished(label, status, "")
        return ScoringOutcome(model, seed, Scorecard.restored(stored))

    def _make(self, scoring: ScoringJob, outcomes: list[JobOutcome]) -> Stored:
        ready = self._scored_folds if scoring is self._built_in else {}
        folds: list[Stored | FoldScores] = [
            ready.pop(done.job) if done.job in ready else self.runner.prediction(done)
            for done in outcomes
        ]
        # Pooling alone takes less time than sending the folds' scores to a worker.
        only_pooling = all(isinstance(fold, FoldScores) for fold in folds)
        backend = InProcess() if only_pooling else self.runner.backend
        stored = backend.call(replace(scoring, folds=folds))
        if not stored.record["problems"]:
            stamps = [  # a prediction that was lost and made again has a new one
                fold.stamp if isinstance(fold, Stored) else done.stamp
                for fold, done in zip(folds, outcomes, strict=True)
            ]
            self.runner.store.put("scores", digest(scoring.key, stamps), stored)
        return stored

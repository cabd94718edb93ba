"""Scoring each model's forecasts on the workers, only where the store lacks the scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from wqbench.core.metric import Metric
from wqbench.evaluation.scoring import Scorecard, score
from wqbench.execution.job import EDITED, Job, marked
from wqbench.execution.plan import Row
from wqbench.execution.runner import Failure, Runner
from wqbench.execution.store import Stored
from wqbench.execution.workers.backends import Work, WorkFailed
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.plugins.faults import located, require_metric_traits
from wqbench.plugins.registry import BUILT_IN, Registry, owner_of
from wqbench.tasks.base import Task


@dataclass(frozen=True, eq=False)
class ScoringJob(Work[Stored]):
    """One group of metrics on one model's predictions of every fold, for one seed."""

    task: Task
    metrics: dict[str, Metric]
    export: bool
    key: str
    predictions: Sequence[Stored] = ()

    def __call__(self) -> Stored:
        return marked(score(self.task, self.predictions, self.metrics, self.export), self.versions)


class ScoringOutcome(NamedTuple):
    """`card` is None if the metric that ranks has failed, and with it the model."""

    model: str
    seed: int
    card: Scorecard | None
    failure: Failure | None = None


def choose_metrics(
    task: Task, registry: Registry
) -> tuple[list[dict[str, Metric]], dict[str, str]]:
    """The metrics in groups, one per package so that each fails alone, and the broken ones."""
    groups: dict[str, dict[str, Metric]] = defaultdict(dict)
    broken = {}
    for plugin in registry.of("metric", task.name):
        try:
            metric = plugin.load()()
            require_metric_traits(metric)
            groups[plugin.package][plugin.spec.name] = metric
        except (Exception, SystemExit) as error:
            broken[plugin.label] = located(error)
    groups[BUILT_IN] |= task.extra_metrics()
    return [group for group in groups.values() if group], broken


def score_rows(
    runner: Runner, task: Task, rows: Sequence[Row], groups: list[dict[str, Metric]], export: bool
) -> list[ScoringOutcome]:
    """An outcome for each group of metrics, healthy row and seed, in that order."""
    pending = [found for group in groups for found in _scoring_jobs(task, rows, group, export)]
    runner.progress.phase("Scoring", len(pending))
    return runner.backend.each(lambda work: _outcome(runner, *work), pending)


def _scoring_jobs(
    task: Task, rows: Sequence[Row], metrics: dict[str, Metric], export: bool
) -> Iterator[tuple[ScoringJob, list[Job]]]:
    """Each with the jobs whose predictions it needs."""
    key, versions = fingerprint(score, task, metrics, export)
    owner = owner_of(metrics.values())
    make = partial(ScoringJob, task, metrics, export, versions=versions, owner=owner)
    for row in rows:
        for seed in sorted({job.seed for job in row.jobs if row.healthy}):
            jobs = [job for job in row.jobs if job.seed == seed]
            yield make(digest(key, [job.key for job in jobs]), timed=bool(owner)), jobs


def _outcome(runner: Runner, scoring: ScoringJob, jobs: list[Job]) -> ScoringOutcome:
    model, seed = jobs[0].name, jobs[0].seed
    what = next(iter(scoring.metrics)) if scoring.owner else "scores"
    label, status = f"{model} {what} seed {seed}", "cached"
    try:
        if not (stored := runner.store.get("scores", scoring.key)):
            runner.progress.started(label)
            stored, status = _score(runner, scoring, jobs), "done"
    except WorkFailed as cause:
        runner.progress.finished(label, cause.status, cause.reason)
        ranks = scoring.task.tested_metrics[0] in scoring.metrics
        card = None if ranks else Scorecard(problems=dict.fromkeys(scoring.metrics, cause.reason))
        return ScoringOutcome(model, seed, card, Failure(model, label, cause, cause.reason))
    runner.progress.finished(label, status, "")
    return ScoringOutcome(model, seed, Scorecard.restored(stored))


def _score(runner: Runner, scoring: ScoringJob, jobs: list[Job]) -> Stored:
    predictions = [runner.prediction(job) for job in jobs]
    stored = runner.backend.call(replace(scoring, predictions=predictions))
    edited = any(EDITED in result.record for result in (stored, *predictions))
    if not (edited or stored.record["problems"]):
        runner.store.put("scores", scoring.key, stored)
    return stored

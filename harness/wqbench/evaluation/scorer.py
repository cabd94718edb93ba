"""Scoring each model's forecasts on the workers, only where the store lacks the scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from wqbench.core.metric import Metric
from wqbench.evaluation.scoring import Scorecard, score
from wqbench.execution.job import edits_since
from wqbench.execution.runner import Failure, JobOutcome, Runner
from wqbench.execution.store import Stored
from wqbench.execution.workers.backends import Work, WorkFailed
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.fingerprint.watch import watching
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
    named_files: frozenset[str]
    predictions: Sequence[Stored] = ()

    @classmethod
    def of(cls, task: Task, metrics: dict[str, Metric], export: bool) -> "ScoringJob":
        key, versions, named_files = fingerprint(score, task, metrics, export)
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
            stored = score(self.task, self.predictions, self.metrics, self.export)
        return stored._replace(reads=reads | edits_since(self.versions))


class ScoringOutcome(NamedTuple):
    """`card` is None if the metric that ranks has failed, and with it the model."""

    model: str
    seed: int
    card: Scorecard | None
    failure: Failure | None = None


class Metrics(NamedTuple):
    """The metrics by package, so that each package fails alone, and why the others are broken."""

    by_package: dict[str, dict[str, Metric]]
    broken: dict[str, str]

    def groups(self, task: Task) -> list[dict[str, Metric]]:
        """With those that the task's options call for."""
        built_in = self.by_package.get(BUILT_IN, {}) | task.extra_metrics()
        return [group for group in (self.by_package | {BUILT_IN: built_in}).values() if group]


def choose_metrics(task: str, registry: Registry) -> Metrics:
    metrics = Metrics({}, {})
    for plugin in registry.rehearsed(registry.of("metric", task)):
        try:
            metric = plugin.load()()
            require_metric_traits(metric)
            metrics.by_package.setdefault(plugin.package, {})[plugin.spec.name] = metric
        except (Exception, SystemExit) as error:
            metrics.broken[plugin.label] = located(error)
    return metrics


def score_models(
    runner: Runner,
    task: Task,
    outcomes: Sequence[JobOutcome],
    groups: list[dict[str, Metric]],
    export: bool,
) -> list[ScoringOutcome]:
    """An outcome for each group of metrics, seed, and model whose jobs all worked."""
    failed = {done.job.name for done in outcomes if done.failure}
    folds: dict[tuple[str, int], list[JobOutcome]] = defaultdict(list)
    for done in outcomes:
        if done.job.name not in failed:
            folds[done.job.name, done.job.seed].append(done)
    pending = list(
        product([ScoringJob.of(task, group, export) for group in groups], folds.values())
    )
    runner.progress.phase("Scoring", len(pending))
    return runner.backend.each(lambda work: _outcome(runner, *work), pending)


def _outcome(runner: Runner, scoring: ScoringJob, folds: list[JobOutcome]) -> ScoringOutcome:
    model, seed = folds[0].job.name, folds[0].job.seed
    what = next(iter(scoring.metrics)) if scoring.owner else "scores"
    label, status = f"{model} {what} seed {seed}", "cached"
    key = digest(scoring.key, [fold.stamp for fold in folds])
    try:
        if not (stored := runner.store.get("scores", key)):
            runner.progress.started(label)
            predictions = [runner.prediction(fold) for fold in folds]
            stored, status = runner.backend.call(replace(scoring, predictions=predictions)), "done"
            if not stored.record["problems"]:
                runner.store.put(
                    "scores", digest(scoring.key, [p.stamp for p in predictions]), stored
                )
    except WorkFailed as cause:
        runner.progress.finished(label, cause.status, cause.reason)
        ranks = scoring.task.tested_metrics[0] in scoring.metrics
        card = None if ranks else Scorecard(problems=dict.fromkeys(scoring.metrics, cause.reason))
        return ScoringOutcome(model, seed, card, Failure(model, label, cause, cause.reason))
    runner.progress.finished(label, status, "")
    return ScoringOutcome(model, seed, Scorecard.restored(stored))

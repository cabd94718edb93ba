"""The phases of a run on one dataset: load, plan, fit, score, compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from wqbench.api.loaded import Loaded
from wqbench.core.errors import InputError
from wqbench.core.metric import Metric
from wqbench.data.collection import Member
from wqbench.data.overlap import overlaps
from wqbench.evaluation.metric_groups import Metrics, choose_metrics
from wqbench.evaluation.scorer import Scorer
from wqbench.evaluation.standings import standings
from wqbench.execution.plan import Planner, Row, choose_entries, oracle_entries
from wqbench.execution.progress import Progress
from wqbench.execution.runner import Runner, after_failures
from wqbench.execution.store import Store
from wqbench.execution.tuning import choices_made
from wqbench.execution.workers.backends import Backend
from wqbench.fingerprint.keys import digest
from wqbench.plugins.entries import Entry, ModelChoice
from wqbench.plugins.registry import Registry
from wqbench.plugins.summaries import summaries
from wqbench.results.against import counterpart, with_stored
from wqbench.results.provenance import package_versions
from wqbench.results.results import RunResults
from wqbench.results.run_folder import FORMAT_VERSION, logs_of
from wqbench.results.stored import StoredScores
from wqbench.tasks.base import Task


@dataclass(frozen=True)
class Plan:
    loaded: Loaded
    rows: list[Row]
    metrics: list[dict[str, Metric]]
    broken_metrics: dict[str, str]


@dataclass(frozen=True)
class Benchmark:
    """What all the datasets of a run share. With `several`, not each need have every target."""

    models: Sequence[ModelChoice]
    protocol: str | Path
    command: str
    registry: Registry
    backend: Backend
    store: Store
    against: StoredScores | None = None
    several: bool = False
    after_jobs: Callable[[], None] = lambda: None
    """Called once a dataset's jobs are done, which leaves all cores idle but one."""
    _plugins: dict[str, tuple[list[Entry], Metrics]] = field(default_factory=dict)

    def load(self, member: Member) -> Loaded:
        return Loaded.of(member, self.protocol, self.several)

    def require_comparable(self, loaded: Loaded) -> None:
        if self.against:
            task = loaded.task
            counterpart(self.against, loaded.about, task.name, task.protocol.model_dump())

    def plan(self, loaded: Loaded) -> Plan:
        task, member = loaded.task, loaded.member
        entries, metrics = self._models_and_metrics(task)
        oracle = oracle_entries(self.models, member.open().dataset.oracle())
        device = member.options.device
        planner = Planner(
            task.name, task.trials, task.protocol, self.registry, device, self.backend, self.store
        )
        rows = [planner.row(entry) for entry in (*entries, *oracle)]
        rows = [replace(r, overlap=overlaps(r.trained_on, member, self.registry)) for r in rows]
        loaded.stopwatch.lap("plan")
        return Plan(loaded, rows, metrics.groups(task), metrics.broken)

    def run(self, plan: Plan, progress: Progress) -> RunResults:
        loaded, runner = plan.loaded, Runner(self.backend, progress, self.store)
        task, stopwatch = loaded.task, loaded.stopwatch
        scorer = Scorer(runner, task, plan.metrics, loaded.member.options.export)
        outcomes = runner.run(plan.rows, scorer.do)
        stopwatch.lap("jobs")
        self.after_jobs()
        scored = scorer.score(outcomes)
        stopwatch.lap("score")
        jobs = [outcome.record for outcome in outcomes]
        failures = [outcome.failure for outcome in outcomes if outcome.failure]
        tables = standings(task, after_failures(plan.rows, failures), scored, jobs)
        stopwatch.lap("compare")

        failed_metrics = {k: why for s in scored if s.card for k, why in s.card.problems.items()}
        record = self._record(plan, jobs, tables.scores["value"].tolist(), failed_metrics)
        tables.scores.insert(0, "dataset", loaded.member.name)
        results = RunResults(
            record | {"notes": tables.notes + choices_made(jobs)},
            tables.leaderboard,
            tables.scores,
            tables.comparisons,
            tables.details,
            logs_of([*failures, *(scoring.failure for scoring in scored if scoring.failure)]),
        )
        if self.against:
            results = with_stored(results, self.against, task.test_over_train)
        entries, _ = self._models_and_metrics(task)
        lines = summaries(results.leaderboard["model"], entries, self.registry, task.name)
        return replace(results, record=results.record | {"summaries": lines})

    def _models_and_metrics(self, task: Task) -> tuple[list[Entry], Metrics]:
        """Made once for all datasets, since outside plugins take seconds to try."""
        if self._plugins and task.name not in self._plugins:
            raise InputError("Series and tables cannot be ranked together. Run them apart.")
        if not self._plugins:
            entries = choose_entries(self.models, task, self.registry)
            if self.against and self.against.of_entries:
                pinned = set(self.against.models["model"])
                entries = [entry for entry in entries if entry.name not in pinned]
            self._plugins[task.name] = entries, choose_metrics(task.name, self.registry)
        return self._plugins[task.name]

    def _record(
        self, plan: Plan, jobs: list[dict[str, Any]], values: list[float], failed: dict[str, str]
    ) -> dict[str, Any]:
        loaded, task = plan.loaded, plan.loaded.task
        devices = {job.device for row in plan.rows for job in row.jobs}
        rules, keys = task.protocol.model_dump(), [job["key"] for job in jobs]
        return {
            "format_version": FORMAT_VERSION,
            "id": digest(self.command, rules, keys, repr(values), loaded.about["hash"]),
            "command": self.command,
            "task": task.name,
            "reference": task.reference,
            "ranked_by": task.tested_metrics[0],
            "protocol": rules,
            "protocol_changes": loaded.protocol_changes,
            "folds": [trial.fold for trial in task.trials],
            "dataset": loaded.about,
            "metrics": {name: m.better for group in plan.metrics for name, m in group.items()},
            "broken_metrics": plan.broken_metrics | failed,
            "versions": package_versions(self.registry),
            "device": " and ".join(sorted(devices or {"cpu"})),
            "seconds": loaded.stopwatch.seconds,
            "jobs": jobs,
        }

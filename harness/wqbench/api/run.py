"""The main job: plugins, dataset, protocol, jobs, scores, comparisons, leaderboard."""

import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wqbench.api.results import Results
from wqbench.data.loading import DatasetChoice, open_dataset
from wqbench.evaluation.scorer import choose_metrics, score_models
from wqbench.evaluation.standings import standings
from wqbench.execution.plan import Planner, choose_entries
from wqbench.execution.progress import Progress
from wqbench.execution.runner import Runner, after_failures
from wqbench.execution.store import Store, fresh_token
from wqbench.execution.workers.choosing import open_backend
from wqbench.fingerprint.keys import digest
from wqbench.fingerprint.watch import files_read
from wqbench.plugins.entries import ModelChoice, flatten
from wqbench.plugins.registry import discover
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.results.own_files import require_outside
from wqbench.results.provenance import command_line, data_hash, describe_data, package_versions
from wqbench.results.run_folder import FORMAT_VERSION, logs_of, require_room_for_run
from wqbench.tasks.making import make_task, protocol_changes


class Stopwatch:
    def __init__(self) -> None:
        self.last = time.perf_counter()
        self.seconds: dict[str, float] = {}

    def lap(self, stage: str) -> None:
        start, self.last = self.last, time.perf_counter()
        self.seconds[stage] = round(self.last - start, 2)


def run(
    models: ModelChoice | Iterable[ModelChoice] = "all",
    dataset: DatasetChoice = "synthetic",
    *,
    protocol: str | Path = "standard",
    out: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Benchmark models on a dataset. `options` are those of `wqbench run`, with underscores.

    The run's folder is written only if `out` is given. Raises `InputError` for bad input.
    """
    stopwatch = Stopwatch()
    chosen, models = Options.checked(options, "Options"), flatten(models)
    registry = discover(patience_for(chosen.jobs, chosen.timeout))
    if out:
        require_outside(Path(out), dataset)
        require_room_for_run(Path(out))
    source = open_dataset(dataset, chosen, registry)
    with files_read() as inputs:
        data = source.load()
    if out:
        require_room_for_run(Path(out), inputs)
    stopwatch.lap("load")
    task = make_task(data, protocol, chosen)
    entries = choose_entries(models, task, source.dataset.oracle(), registry)
    metrics, broken_metrics = choose_metrics(task, registry)
    store = Store(fresh=fresh_token(chosen.fresh))

    with open_backend(chosen) as backend:
        planner = Planner(
            task.name, task.trials, task.protocol, registry, chosen.device, backend, store
        )
        rows = [planner.row(entry) for entry in entries]
        stopwatch.lap("plan")
        runner = Runner(backend, progress or Progress(), store)
        outcomes = runner.run(rows)
        failures = [job.failure for job in outcomes if job.failure]
        rows = after_failures(rows, failures)
        stopwatch.lap("jobs")
        scored = score_models(runner, task, outcomes, metrics, chosen.export)
    stopwatch.lap("score")
    jobs = [job.record for job in outcomes]
    tables = standings(task, rows, scored, jobs)
    stopwatch.lap("compare")

    command, rules = command_line(models, dataset, protocol, chosen), task.protocol.model_dump()
    keys, values = [job["key"] for job in jobs], tables.scores["value"].to_numpy(float)
    failed_metrics = {k: why for s in scored if s.card for k, why in s.card.problems.items()}
    record = {
        "format_version": FORMAT_VERSION,
        "id": digest(command, rules, keys, values, data_hash(data)),
        "command": command,
        "task": task.name,
        "reference": task.reference,
        "ranked_by": task.tested_metrics[0],
        "protocol": rules,
        "protocol_changes": protocol_changes(data, load_protocol(protocol), chosen),
        "folds": [trial.fold for trial in task.trials],
        "dataset": describe_data(source, data) | task.facts(),
        "notes": tables.notes,
        "metrics": {name: m.better for group in metrics for name, m in group.items()},
        "broken_metrics": broken_metrics | failed_metrics,
        "versions": package_versions(registry),
        "device": planner.device,
        "seconds": stopwatch.seconds,
        "jobs": jobs,
    }
    tables.scores.insert(0, "dataset", source.name)
    logs = logs_of([*failures, *(scoring.failure for scoring in scored if scoring.failure)])
    results = Results(
        record, tables.leaderboard, tables.scores, tables.comparisons, tables.details, logs, inputs
    )
    if out:
        results.save(out)
    return results

"""The main job: plugins, dataset, protocol, jobs, scores, comparisons, leaderboard."""

import hashlib
import json
import platform
import shlex
import time
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.files import require_writable
from wqbench.jobs.keys import digest
from wqbench.jobs.sources import library_version
from wqbench.loading import DatasetChoice, Source, open_dataset
from wqbench.options import Options, ProtocolOptions, in_memory, source_name
from wqbench.plan import Planner, choose_entries, choose_metrics
from wqbench.plugins.entries import ModelChoice, flatten
from wqbench.plugins.registry import Registry, discover
from wqbench.protocols.schema import Protocol, load_protocol
from wqbench.results import FORMAT_VERSION, Results
from wqbench.runner import Progress, Runner, open_backend
from wqbench.standings import standings
from wqbench.tasks.base import Task
from wqbench.tasks.classification.task import CrossValidation
from wqbench.tasks.forecasting.folds import spelt_horizons
from wqbench.tasks.forecasting.task import Backtest

LIBRARIES = ("numpy", "scipy", "pandas", "sklearn", "torch", "pyro", "xgboost", "arch")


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
    clock = Stopwatch()
    chosen, registry, models = Options.checked(options, "Options"), discover(), flatten(models)
    if out:
        require_writable(Path(out))
    source = open_dataset(dataset, chosen, registry)
    data = source.load()
    clock.lap("load")
    task = make_task(data, protocol, chosen)
    entries = choose_entries(models, task, source.dataset.oracle(), registry)
    planner = Planner(task.name, task.trials, task.protocol, registry, chosen.device)
    rows = [planner.row(entry) for entry in entries]
    metrics, broken_metrics = choose_metrics(task, registry)
    clock.lap("plan")

    with open_backend(chosen) as backend:
        runner = Runner(backend, progress or Progress())
        runner.run_jobs(rows)
        clock.lap("jobs")
        cards = runner.run_scoring(task, rows, metrics, chosen.export)
    clock.lap("score")
    tables = standings(task, rows, cards, runner.records)
    clock.lap("compare")

    command, rules = _command(models, dataset, protocol, chosen), task.protocol.model_dump()
    keys, values = [job["key"] for job in runner.records], tables.scores["value"].to_numpy(float)
    record = {
        "format_version": FORMAT_VERSION,
        "id": digest(command, rules, keys, values, _data_hash(data)),
        "command": command,
        "task": task.name,
        "reference": task.reference,
        "ranked_by": task.tested_metrics[0],
        "protocol": rules,
        "protocol_changes": _changes(data, load_protocol(protocol), chosen),
        "folds": [trial.fold for trial in task.trials],
        "dataset": _describe_data(source, data) | task.facts(),
        "notes": tables.notes,
        "metrics": {name: m.better for group in metrics for name, m in group.items()},
        "broken_metrics": broken_metrics | runner.metric_problems,
        "versions": _versions(registry),
        "device": planner.device,
        "seconds": clock.seconds,
        "jobs": runner.records,
    }
    tables.scores.insert(0, "dataset", source.name)
    results = Results(
        record, tables.leaderboard, tables.scores, tables.comparisons, tables.details, runner.logs
    )
    if out:
        results.save(out)
    return results


def make_task(data: Series | Table, protocol: str | Path, options: Options) -> Task:
    rules = load_protocol(protocol)
    changes = _changes(data, rules, options)
    if isinstance(data, Series):
        return Backtest(data, rules.changed(Backtest.name, changes), options)
    return CrossValidation(data, rules.changed(CrossValidation.name, changes), options)


def _command(
    models: Sequence[ModelChoice], dataset: DatasetChoice, protocol: str | Path, options: Options
) -> str:
    names = ",".join(map(source_name, models))
    words = ["--models", names, "--dataset", source_name(dataset), "--protocol", str(protocol)]
    command = " ".join(["wqbench run", shlex.join(words), *options.flags()])
    if objects := [source_name(x) for x in (*models, dataset, options.data) if in_memory(x)]:
        return f"{command}  # Run from Python. Put names or paths for {', '.join(objects)}."
    return command


def _changes(data: Series | Table, rules: Protocol, options: Options) -> dict[str, Any]:
    """The options that differ from the protocol."""
    given = options.given(ProtocolOptions)
    task = CrossValidation.name
    if isinstance(data, Series):
        task = Backtest.name
        if options.horizons == spelt_horizons(rules.forecasting, data.step):
            del given["horizons"]
    return {key: new for key, new in given.items() if rules.changed(task, {key: new}) != rules}


def _data_hash(data: Series | Table) -> str:
    """Unlike a cache key, it must stay the same from one release to the next."""
    if isinstance(data, Series):
        values, labels = (
            data.values,
            [data.names, data.start.isoformat(), data.step.total_seconds()],
        )
    else:
        values, labels = np.column_stack([data.features, data.labels]), [data.columns, data.classes]
    # Single precision hides the last digits, in which machines' arithmetic differs.
    content = np.nan_to_num(values, nan=np.inf).astype("<f4").tobytes()
    return hashlib.sha256(json.dumps(labels).encode() + content).hexdigest()[:32]


def _describe_data(source: Source, data: Series | Table) -> dict[str, Any]:
    summary = data.summary
    return {
        "name": source.name,
        "hash": _data_hash(data),
        "credit": source.dataset.credit,
        "rows_read": summary.rows if summary else None,
        "columns": [vars(column) for column in summary.columns] if summary else [],
        "notes": list(summary.notes) if summary else [],
    }


def _versions(registry: Registry) -> dict[str, str]:
    packages = dict.fromkeys(plugin.package for plugin in registry.plugins)
    libraries = (library_version(name).partition(" ")[::2] for name in LIBRARIES)
    versions = {package: metadata.version(package) for package in packages}
    return {"python": platform.python_version(), **versions, **dict(libraries)}

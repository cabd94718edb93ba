"""The main job: benchmark models on one dataset or on several."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from wqbench.api.benchmark import Benchmark
from wqbench.api.results import Results
from wqbench.api.stations import run_stations
from wqbench.data.collection import DatasetsChoice, Member, choices_in, collect
from wqbench.execution.cache_limit import using_cache
from wqbench.execution.progress import Progress
from wqbench.execution.store import Store, fresh_token
from wqbench.execution.workers.choosing import open_backend
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import ModelChoice, flatten
from wqbench.plugins.rehearsal import patience_for
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.reports.vega import prepare_library
from wqbench.results.against import datasets_of, require_same_suite
from wqbench.results.own_files import require_outside
from wqbench.results.provenance import command_line
from wqbench.results.results import RunResults
from wqbench.results.run_writing import require_room_for_run
from wqbench.results.stored import StoredScores, read_stored
from wqbench.results.windows import with_window_scores


def run(
    models: ModelChoice | Iterable[ModelChoice] = "all",
    dataset: DatasetsChoice | None = None,
    *,
    protocol: str | Path | None = None,
    against: str | Path | StoredScores | None = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Results:
    """Benchmark models. `options` are those of `wqbench run`, with underscores.

    The dataset defaults to that of the board `against`, or else to `synthetic`, and the protocol
    to a suite's own, or else to `standard`. The run's folder is written only if `out` is given.
    Raises `InputError` for bad input.
    """
    chosen, models = Options.checked(options, "Options"), flatten(models)
    registry = discover(patience_for(chosen.jobs, chosen.timeout))
    stored: StoredScores | None
    if isinstance(against, StoredScores):
        stored, against = against, None
    else:
        stored = read_stored(Path(against).expanduser()) if against else None
    if dataset is None:
        dataset = datasets_of(stored, registry) if stored else "synthetic"
    collection = collect(dataset, chosen, registry)
    protocol = protocol or collection.protocol or "standard"
    load_protocol(protocol)  # a mistake in it is no fault of any one dataset
    if stored:
        require_same_suite(stored, collection.name, collection.version)
    if out:
        for source in (*choices_in(dataset), against):
            require_outside(Path(out), source)
        require_room_for_run(Path(out))

    command = command_line(models, choices_in(dataset), protocol, chosen, against)
    store, progress = Store(fresh=fresh_token(chosen.fresh)), progress or Progress()
    with using_cache(), open_backend(chosen) as backend:
        benchmark = Benchmark(
            models, protocol, command, registry, backend, store, stored, collection.several
        )
        if out and not collection.several:  # no thread may open files while a model is watched
            benchmark = replace(benchmark, after_jobs=prepare_library)
        if collection.several:
            found, inputs = run_stations(benchmark, collection, progress)
        else:
            found, inputs = _run_one(benchmark, collection.members[0], progress, out)
    results = Results(**vars(with_window_scores(found)), inputs=inputs)
    if out:
        results.save(out)
    return results


def _run_one(
    benchmark: Benchmark, member: Member, progress: Progress, out: str | Path | None
) -> tuple[RunResults, list[Path]]:
    loaded = benchmark.load(member)
    benchmark.require_comparable(loaded)
    if out:
        require_room_for_run(Path(out), loaded.inputs)
    return benchmark.run(benchmark.plan(loaded), progress), loaded.inputs

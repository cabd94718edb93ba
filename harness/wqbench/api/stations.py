"""A run on several datasets: a few at a time on one pool of workers, and then one board."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wqbench.api.benchmark import Benchmark
from wqbench.core.errors import InputError
from wqbench.data.collection import Collection, Member
from wqbench.execution.progress import Progress, SharedProgress
from wqbench.results.combining import Missing, combine
from wqbench.results.results import RunResults
from wqbench.results.run_folder import StoredStations, write_run

SLOTS_PER_STATION = 8
"""One station's jobs keep about this many workers busy."""


def run_stations(
    benchmark: Benchmark, collection: Collection, progress: Progress
) -> tuple[RunResults, list[Path]]:
    """Returns the results, and the files that the data was read from."""
    members = collection.members
    if benchmark.against:
        _require_all_comparable(benchmark, members)
    spare, planning = tempfile.TemporaryDirectory(prefix="wqbench-"), threading.Lock()
    folders = {member.name: Path(spare.name, str(k)) for k, member in enumerate(members)}
    shared, inputs = SharedProgress(progress, len(members)), list[Path]()

    def run_one(member: Member) -> RunResults | Missing:
        # Readers and plugins' imports need not be safe to run side by side.
        with planning:
            try:
                loaded = benchmark.load(member)
            except InputError as error:
                shared.failed(member.name, str(error))
                return Missing(member.name, str(error))
            inputs.extend(loaded.inputs)
            plan = benchmark.plan(loaded)
        results = benchmark.run(plan, shared.of(member.name))
        write_run(results, folders[member.name])
        return _without_figures(results)

    # One more than the workers need, so that they have jobs while the next station is loaded.
    at_once = 2 + benchmark.backend.slots // SLOTS_PER_STATION
    outcomes = benchmark.backend.each(run_one, members, at_once)
    runs = [outcome for outcome in outcomes if isinstance(outcome, RunResults)]
    missing = [outcome for outcome in outcomes if isinstance(outcome, Missing)]
    if not runs:
        raise InputError(f"No dataset could be run. {missing[0].name}: {missing[0].problem}")
    names = [run.record["dataset"]["name"] for run in runs]
    stations = StoredStations({name: folders[name] for name in names}, keeps_alive=spare)
    results = combine(collection.name, runs, missing, collection.version)
    return replace(results, stations=stations), inputs


def _require_all_comparable(benchmark: Benchmark, members: list[Member]) -> None:
    """Refuse before any training, not after that of the stations which match."""
    for member in members:
        loaded = None
        with suppress(InputError):  # it will fail alone
            loaded = benchmark.load(member)
        if loaded:
            benchmark.require_comparable(loaded)


def _without_figures(results: RunResults) -> RunResults:
    kept = {name: rows for name, rows in results.details.items() if name == "scores_by_seed"}
    return replace(results, details=kept, comparisons=results.comparisons.head(0), logs={})

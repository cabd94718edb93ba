"""A run on several datasets: a few at a time on one pool of workers, and then one board."""

import tempfile
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wqbench.api.benchmark import Benchmark
from wqbench.core.errors import InputError, suggest
from wqbench.core.series import Series
from wqbench.data.adjusting import find_variable
from wqbench.data.collection import Collection, Member
from wqbench.execution.plan import oracle_entries
from wqbench.execution.progress import Progress, SharedProgress
from wqbench.results.against import stations_left_out
from wqbench.results.combining import Missing, combine
from wqbench.results.results import RunResults
from wqbench.results.run_folder import StoredStations
from wqbench.results.run_writing import write_run

SLOTS_PER_STATION = 8
"""One station's jobs keep about this many workers busy."""


def run_stations(
    benchmark: Benchmark, collection: Collection, progress: Progress
) -> tuple[RunResults, list[Path]]:
    """Returns the results, and the files that the data was read from."""
    members = collection.members
    _require_oracles(benchmark, members)
    _require_variables(members)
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
    if benchmark.against:
        results.record["notes"] += stations_left_out(benchmark.against, results)
    return replace(results, stations=stations), inputs


def _require_oracles(benchmark: Benchmark, members: list[Member]) -> None:
    """If `oracle` is asked for, refuse before any training, not on reaching a real station."""
    for member in members:
        if not isinstance(member.source, InputError):
            try:
                oracle_entries(benchmark.models, member.source.dataset.oracle())
            except InputError as error:
                raise InputError(f"{member.name} has no oracle. {error}") from None


def _require_variables(members: list[Member]) -> None:
    """A station may lack a variable that an option names, but one that all lack is a mistake."""
    found: set[str] = set()
    lacking: dict[str, list[str]] = {}  # each with the variables that there are instead
    for member in members:
        options = member.options
        named = [name for name, _ in (*options.above, *options.below, *options.known)]
        wanted = [name for name in (*(options.targets or []), *named) if name not in found]
        if not wanted or (series := _series_of(member)) is None:
            continue
        for name in wanted:
            try:
                find_variable(series, name)
                found.add(name)
            except InputError:
                lacking.setdefault(name, []).extend(series.names)
    for name, others in lacking.items():
        if name not in found:
            advice = suggest(name, dict.fromkeys(others))
            raise InputError(f"No dataset that could be read has the variable '{name}'. {advice}")


def _series_of(member: Member) -> Series | None:
    with suppress(InputError):  # it will fail alone
        if isinstance(data := member.open().load(), Series):
            return data
    return None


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

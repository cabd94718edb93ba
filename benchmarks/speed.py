"""Time the finished product, each part from an empty cache.

    python benchmarks/speed.py [PART ...] [--beside CHECKOUT] [--avx2] [--statsforecast PYTHON]

Without a name every part runs. Figures are printed and kept in results/speed.json. Compare
figures within a part, not across machines. To time commit 31dfb81 in the same run:

    git worktree add ../released 31dfb81
    python benchmarks/speed.py main_job horizons --beside ../released
"""

import argparse
import json
import os
import platform
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from speed_bench import Bench, Figures, ratios

from wqbench_datasets.river.dataset import SyntheticRiver

HERE = Path(__file__).parent
RESULTS = HERE / "results" / "speed.json"
LINEAR = """
import wqbench
from sklearn.linear_model import Ridge

class Linear(wqbench.SklearnForecaster):
    def __init__(self, alpha: float = 1.0):
        self.alpha = alpha

    def estimator(self, past):
        return Ridge(self.alpha)
"""
LENGTH = SyntheticRiver().length
NAIVE = "persistence,seasonal-naive,climatology"


def startup(bench: Bench) -> Figures:
    """The quickest of five. `import` goes as far as having `wqbench.run` at hand."""
    starts = {word: partial(bench.measure, word) for word in ("--help", "list")}
    starts["import"] = partial(bench.call, "run")
    return {name: min(start()["seconds"] for _ in range(5)) for name, start in starts.items()}


def main_job(bench: Bench) -> Figures:
    return {
        "empty_cache": bench.run("--dataset", bench.river),
        "stages": bench.record()["seconds"],
        "models": bench.costs(),
        "crps": bench.crps(),
        "cache_megabytes": bench.cache_megabytes(),
        "full_cache": bench.run("--dataset", bench.river),
    }


def horizons(bench: Bench) -> Figures:
    """The three naive baselines at all 24 horizons, with their scores and report."""
    figures = bench.run("--dataset", bench.river, "--models", NAIVE, "--horizons", "1-24")
    stages = bench.record()["seconds"]
    return figures | {"stages": stages, "cache_megabytes": bench.cache_megabytes()}


def statsforecast(bench: Bench, python: str) -> Figures:
    """Only the forecasts of the run that `horizons` has just made."""
    readings, origins = bench.folder / "readings.csv", bench.record()["dataset"]["origins"]
    SyntheticRiver(bench.length).load().to_frame().to_csv(readings)
    return bench.timed(python, str(HERE / "speed_statsforecast.py"), str(readings), str(origins))


def suite(bench: Bench) -> Figures:
    """Every model on the twenty stations, and the cache that it leaves."""
    return bench.run("--dataset", "stations") | {"cache_megabytes": bench.cache_megabytes()}


def export(bench: Bench) -> Figures:
    """Every forecast of the naive baselines as CSV, and then that folder's pages made again."""
    figures = bench.run_both_ways(dataset=bench.river, models=NAIVE, export=True)
    out = str(bench.out)
    report = bench.measure("report", out)
    saving = bench.call(f"Results.load({out!r}).save({out!r})")
    return figures | {"report": {"command": report, "call": saving}}


def daily(bench: Bench) -> Figures:
    """Twenty years of daily readings."""
    file = bench.folder / "daily.csv"
    SyntheticRiver(10 * bench.length).load().to_frame().resample("D").mean().round(2).to_csv(file)
    return bench.run_both_ways(dataset=str(file), models=f"{NAIVE},ar-garch")


def targets(bench: Bench) -> Figures:
    """Fifty targets: ten rivers side by side."""
    rivers = [SyntheticRiver(bench.length, seed).load().to_frame() for seed in range(1, 11)]
    file, names = bench.folder / "wide.csv", [f"sensor_{k}" for k in range(50)]
    pd.concat(rivers, axis=1).set_axis(names, axis=1).to_csv(file)
    return bench.run_both_ways(dataset=str(file), models=NAIVE, targets=",".join(names))


def tune(bench: Bench) -> Figures:
    """A linear model with three candidates."""
    model = f"{_linear_model(bench)}[alpha=tune(0.1,1,10)]"
    return bench.run_both_ways(dataset=bench.river, models=model)


def check(bench: Bench) -> Figures:
    model = _linear_model(bench)
    return {"command": bench.measure("check", model), "call": bench.call(f"check({model!r})")}


def _linear_model(bench: Bench) -> str:
    file = bench.folder / "linear.py"
    file.write_text(LINEAR)
    return f"{file}:Linear"


def against(bench: Bench) -> Figures:
    """A new linear model beside the published board of the twenty stations."""
    board = HERE.parent / "leaderboards" / "stations"
    return bench.run("--models", _linear_model(bench), "--against", str(board))


def quick(bench: Bench) -> Figures:
    """Every model, as a preview."""
    return bench.run_both_ways(dataset=bench.river, protocol="quick")


def potability(bench: Bench) -> Figures:
    return bench.run("--dataset", "potability")


def forecast(bench: Bench) -> Figures:
    """A file that has grown by an hour since its fit. Commit 31dfb81 needs the fixed date for that.

    `imports` is what the default model's libraries take to load, which no call can beat.
    """
    fixed = f"--fit-until={SyntheticRiver(bench.length).load().times[-1000].isoformat()}"
    figures = {
        name: bench.measure("forecast", *_logger_files(bench, 1, hours_short), fixed, _table(bench))
        for name, hours_short in {"first": 1, "cached_fit": 0}.items()
    }
    imports = bench.timed(sys.executable, "-c", "import pandas, pyro, torch")
    return figures | {
        "imports": imports,
        "cached_over_imports": ratios(figures["cached_fit"], imports),
    }


def schedule(bench: Bench) -> Figures:
    """Twenty stations, and then one, each time an hour later. With `--json` no chart is drawn."""
    calls = {
        "twenty_first": (20, "--json"),
        "twenty": (20, _table(bench)),
        "twenty_json": (20, "--json"),
        "one": (1, _table(bench)),
        "one_json": (1, "--json"),
    }
    figures = {
        name: bench.measure("forecast", *_logger_files(bench, count, len(calls) - hour), output)
        for hour, (name, (count, output)) in enumerate(calls.items())
    }
    return figures | {"twenty_over_one": ratios(figures["twenty"], figures["one"])}


def _logger_files(bench: Bench, count: int, hours_short: int) -> list[str]:
    """Write that many rivers without their last hours. Returns the options that name them."""
    files = [bench.folder / f"station-{seed}.csv" for seed in range(count)]
    for seed, file in enumerate(files):
        readings = SyntheticRiver(bench.length, seed).load().to_frame()
        readings.head(bench.length - hours_short).to_csv(file)
    return [f"--dataset={file}" for file in files]


def _table(bench: Bench) -> str:
    return f"--out={bench.out / 'forecast.csv'}"


def length(bench: Bench) -> Figures:
    """The middle fold of the river, and of one ten times as long.

    Each model has a run of its own, for the sake of its memory. That of `persistence` shows the
    harness itself, and the others find its results in the cache.

    A naive model's one job takes less time than a new worker does to get its memory from a virtual
    machine's host. So `warm_seconds` is the quickest of five jobs in one worker.
    """

    def figures_at(steps: int) -> Figures:
        words, figures = ["--dataset", f"synthetic[length={steps}]", "--only-fold", "2"], {}
        for model in (*NAIVE.split(","), "ar-garch", "xgboost", "gh-mdn", "gh-mdn-plus"):
            figures[model] = bench.run("--models", model, *words)
            figures[model] |= {"model_seconds": bench.costs()[model]}
            figures[model] |= {"stages": bench.record()["seconds"]}
        bench.run("--models", NAIVE, *words, "--seeds", "5", "--jobs", "1", "--fresh")
        return figures | {"warm_seconds": bench.least_costs()}

    return _with_growth(figures_at(bench.length), figures_at(10 * bench.length))


def stations(bench: Bench) -> Figures:
    """The middle fold of two rivers, and of twenty, each a quarter of the usual length."""

    def figures_of(count: int) -> Figures:
        bench.empty_cache()
        rivers = [f"--dataset=synthetic[length={bench.length // 4},seed={k}]" for k in range(count)]
        figures = bench.run("--models", f"{NAIVE},ar-garch,xgboost", "--only-fold", "2", *rivers)
        return figures | {"model_seconds": bench.total_costs()}

    return _with_growth(figures_of(2), figures_of(20))


def _with_growth(small: Figures, tenfold: Figures) -> Figures:
    return {"small": small, "tenfold": tenfold, "growth": ratios(tenfold, small)}


PARTS: dict[str, Callable[[Bench], Figures]] = {
    part.__name__: part
    for part in (
        *(startup, main_job, horizons, quick, suite, against, potability, forecast),
        *(schedule, export, daily, targets, tune, check, length, stations),
    )
}
NOT_IN_FIRST_RELEASE = {"suite", "against", "schedule", "tune", "check", "stations"}
"""Commit 31dfb81 lacks what these parts use, so `--beside` leaves them out."""


def measure(name: str, folder: Path, arguments: argparse.Namespace) -> Figures:
    """`ratios` are this checkout's figures over the other's, so that less than 1 is better.

    A shared machine has slow spells. So with repeats the checkouts take turns, and the quickest
    turn of each counts.
    """
    checkouts = {"this": HERE.parent}
    if arguments.beside and name not in NOT_IN_FIRST_RELEASE:
        checkouts["beside"] = arguments.beside
    turns: dict[str, list[Figures]] = {side: [] for side in checkouts}
    for turn in range(arguments.repeats):
        for side, checkout in checkouts.items():
            bench = Bench(folder / f"{side}-{turn}", checkout, arguments.length, arguments.avx2)
            start = time.perf_counter()
            figures = PARTS[name](bench)
            turns[side].append(figures | {"whole_turn": round(time.perf_counter() - start, 1)})

    def quickest(side: str) -> Figures:
        times = [figures.pop("whole_turn") for figures in turns[side]]
        return turns[side][times.index(min(times))] | {"turns": times}

    figures = quickest("this")
    if "beside" in turns:
        theirs = quickest("beside")
        figures |= {"beside": theirs, "ratios": ratios(figures, theirs)}
    if arguments.statsforecast and name == "horizons":
        theirs = statsforecast(bench, arguments.statsforecast)
        figures |= {"statsforecast": theirs, "statsforecast_ratios": ratios(figures, theirs)}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    option = parser.add_argument
    option("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    option("--beside", type=Path, metavar="CHECKOUT", help="time that checkout too")
    option("--repeats", type=int, default=1, help="of each part, of which the quickest counts")
    option("--avx2", action="store_true", help="as on a processor without AVX-512 and bfloat16")
    option("--statsforecast", metavar="PYTHON", help="a Python that has it, for `horizons`")
    option("--length", type=int, default=LENGTH, help="of the river, for a trial that is not kept")
    option("--keep", type=Path, help="a new folder in which to keep caches and runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    for name in arguments.parts or PARTS:
        title = f"{name}_avx2" if arguments.avx2 else name
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(name, (arguments.keep or Path(scratch)) / title, arguments)
        print(title, json.dumps(figures, indent=1))
        if arguments.length == LENGTH:
            known = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
            known["machine"] = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
            RESULTS.write_text(json.dumps(known | {title: figures}, indent=1) + "\n")


if __name__ == "__main__":
    main()

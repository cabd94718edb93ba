"""Time the finished product through its command line, each part from an empty cache.

    python benchmarks/speed.py [PART ...]

Without a name every part runs. Figures are printed and kept in results/speed.json. Compare
figures within a part, not across machines.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

import wqbench

HERE = Path(__file__).parent
RESULTS = HERE / "results" / "speed.json"
LINEAR = """
import wqbench
from sklearn.linear_model import Ridge

class Linear(wqbench.SklearnForecaster):
    def estimator(self, past):
        return Ridge()
"""
Figures = dict[str, Any]


class Bench:
    """A scratch folder with its own cache."""

    def __init__(self, folder: Path) -> None:
        self.cache, self.out = folder / "cache", folder / "out"
        self.cache.mkdir(parents=True)
        downloads = wqbench.cache_dir() / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        (self.cache / "downloads").symlink_to(downloads)

    def measure(self, *words: str) -> Figures:
        """Seconds on the clock, and the peak memory of the command and its workers together."""
        environment = os.environ | {"WQBENCH_CACHE_DIR": str(self.cache)}
        command = [sys.executable, "-m", "wqbench", *words]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                if process.wait(0.25):
                    sys.exit(f"Failed: wqbench {' '.join(words)}")
                return {"seconds": round(time.perf_counter() - start, 2), "megabytes": peak >> 20}

    def run(self, *words: str) -> Figures:
        return self.measure("run", *words, "--out", str(self.out))

    def results(self) -> wqbench.Results:
        return wqbench.Results.load(self.out)

    def costs(self) -> dict[str, float]:
        """Each model's seconds per fold."""
        board = self.results().leaderboard.set_index("model")
        return (board["fit_seconds"] + board["predict_seconds"]).round(3).to_dict()


def startup(bench: Bench) -> Figures:
    return {
        word: min(bench.measure(word)["seconds"] for _ in range(5)) for word in ("--help", "list")
    }


def main_job(bench: Bench) -> Figures:
    first = bench.run()
    stages, models = bench.results().record["seconds"], bench.costs()
    return {"empty_cache": first, "stages": stages, "models": models, "full_cache": bench.run()}


def suite(bench: Bench) -> Figures:
    """Every model on the twenty stations, and the cache that it leaves."""
    figures = bench.run("--dataset", "stations")
    stored = sum(path.stat().st_size for path in bench.cache.glob("*/*.npz"))
    return figures | {"cache_megabytes": stored >> 20}


def against(bench: Bench) -> Figures:
    """A new linear model beside the published board of the twenty stations."""
    model = bench.out.with_name("linear.py")
    model.write_text(LINEAR)
    board = HERE.parent / "leaderboards" / "stations"
    return bench.run("--models", f"{model}:Linear", "--against", str(board))


def quick(bench: Bench) -> Figures:
    return bench.run("--protocol", "quick")


def potability(bench: Bench) -> Figures:
    return bench.run("--dataset", "potability")


def recipes(bench: Bench) -> Figures:
    """One fit of each recipe. training_speed.py compares them more closely."""
    one_fit = ["--targets", "turbidity", "--horizons", "1", "--only-fold", "2", "--jobs", "1"]
    bench.run("--models", "gh-mdn,gh-mdn[recipe=paper]", "--dataset", "synthetic-paper", *one_fit)
    return bench.costs()


def forecast(bench: Bench) -> Figures:
    words = ["forecast", "--dataset", "synthetic", "--out", str(bench.out / "forecast.csv")]
    return {"first": bench.measure(*words), "cached_fit": bench.measure(*words)}


def scaling(bench: Bench) -> Figures:
    """The middle fold of a series of 17,496 steps, and of one ten times as long."""
    models = "seasonal-naive,climatology,ar-garch,xgboost,gh-mdn,gh-mdn-plus"
    figures = {}
    for length in (17_496, 174_960):
        dataset = f"synthetic[length={length}]"
        total = bench.run("--models", models, "--dataset", dataset, "--only-fold", "2")
        stages, report = bench.results().record["seconds"], bench.measure("report", str(bench.out))
        figures[str(length)] = total | {"stages": stages, "models": bench.costs(), "report": report}
    return figures


PARTS: dict[str, Callable[[Bench], Figures]] = {
    part.__name__: part
    for part in (startup, main_job, suite, against, quick, potability, recipes, forecast, scaling)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep caches and runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    for name in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            figures = PARTS[name](Bench((arguments.keep or Path(scratch)) / name))
        print(name, json.dumps(figures, indent=1))
        known = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        machine = f"{os.cpu_count()} cores, {platform.machine()}, {platform.system()}"
        RESULTS.write_text(json.dumps(known | {"machine": machine, name: figures}, indent=1) + "\n")


if __name__ == "__main__":
    main()

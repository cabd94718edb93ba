"""What speed.py measures with: a checkout of wqbench, run in a scratch folder of its own."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pandas as pd
import psutil

import wqbench

SOURCES = ("harness", "plugins/models", "plugins/datasets", "plugins/metrics")
BFLOAT16_SWITCH = "plugins/models/wqbench_models/neural/layers.py"
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
POLL_SECONDS = 0.25
Figures = dict[str, Any]


class Bench:
    """It runs a copy of the checkout, so that two checkouts are treated alike."""

    def __init__(self, folder: Path, checkout: Path, length: int, avx2: bool) -> None:
        self.folder, self.cache, self.out = folder, folder / "cache", folder / "out"
        self.length, self.river = length, f"synthetic[length={length}]"
        code = folder / "code"
        for source in SOURCES:
            shutil.copytree(checkout / source, code / source)
        if avx2:
            _switch_off_bfloat16(code / BFLOAT16_SWITCH)
        compileall.compile_dir(code, quiet=1)
        self.environment = os.environ | (AVX2 if avx2 else {})
        self.environment["PYTHONPATH"] = os.pathsep.join(str(code / source) for source in SOURCES)
        self.environment["WQBENCH_CACHE_DIR"] = str(self.cache)
        self.empty_cache()

    def empty_cache(self) -> None:
        """Downloads are shared with the user's own cache."""
        shutil.rmtree(self.cache, ignore_errors=True)
        self.cache.mkdir()
        downloads = wqbench.cache_dir() / "downloads"
        downloads.mkdir(parents=True, exist_ok=True)
        (self.cache / "downloads").symlink_to(downloads)

    def timed(self, *command: str) -> Figures:
        """Seconds on the clock and on the cores, and the peak memory of all its processes."""
        start, used_before, peak = time.perf_counter(), _core_seconds(), 0
        process = psutil.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)
        status = None
        while status is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(POLL_SECONDS)
        if status:
            sys.exit(f"Failed: {' '.join(command)}")
        return {
            "seconds": round(time.perf_counter() - start, 2),
            "core_seconds": round(_core_seconds() - used_before, 2),
            "megabytes": peak >> 20,
        }

    def measure(self, *words: str) -> Figures:
        return self.timed(sys.executable, "-m", "wqbench", *words)

    def call(self, expression: str) -> Figures:
        """A call of the Python API, from an empty cache."""
        self.empty_cache()
        return self.timed(sys.executable, "-c", f"import wqbench; wqbench.{expression}")

    def run(self, *words: str) -> Figures:
        return self.measure("run", *words, "--out", str(self.out))

    def run_both_ways(self, **options: str | bool) -> Figures:
        """As a command, and then as a call that writes no folder. Each has an empty cache."""
        flags = [
            f"--{key}" if value is True else f"--{key}={value}" for key, value in options.items()
        ]
        command = self.run(*flags) | {"stages": self.record()["seconds"]}
        return {"command": command, "call": self.call(f"run(**{options!r})")}

    def record(self) -> dict[str, Any]:
        return json.loads((self.out / "run.json").read_bytes())

    def costs(self) -> dict[str, float]:
        """Each model's seconds per fold."""
        return self._job_seconds().mean().round(4).to_dict()

    def least_costs(self) -> dict[str, float]:
        return self._job_seconds().min().round(4).to_dict()

    def total_costs(self) -> dict[str, float]:
        return self._job_seconds().sum().round(4).to_dict()

    def _job_seconds(self) -> Any:
        jobs = pd.DataFrame(self.record()["jobs"])
        return (jobs["fit_seconds"] + jobs["predict_seconds"]).groupby(jobs["model"])

    def crps(self) -> dict[str, float]:
        """Each model's geometric mean over targets and horizons. Only its ratios mean anything."""
        scores = pd.read_csv(self.out / "scores.csv", dtype={"fold": str})
        pooled = scores.query("metric == 'crps' and fold == 'all'")
        return pooled.groupby("model")["value"].agg(geometric_mean).round(6).to_dict()

    def cache_megabytes(self) -> int:
        return sum(path.stat().st_size for path in self.cache.glob("*/*.npz")) >> 20


def ratios(figures: Figures, others: Figures) -> Figures:
    """Each figure over its namesake in `others`."""
    found: Figures = {}
    for name, figure in figures.items():
        if (other := others.get(name)) and not isinstance(figure, list):
            is_group = isinstance(figure, dict)
            found[name] = ratios(figure, other) if is_group else round(figure / other, 3)
    return found


def _core_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _switch_off_bfloat16(module: Path) -> None:
    """Commit 31dfb81 asks the processor itself, whatever the environment says."""
    source = module.read_text("utf-8")
    if "\nNATIVE_BFLOAT16 = " not in source:
        sys.exit(f"--avx2 finds no NATIVE_BFLOAT16 in {BFLOAT16_SWITCH}.")
    module.write_text(source + "\nNATIVE_BFLOAT16 = False\n", "utf-8")

"""Time the station reader against a plain pandas.read_csv on ten years of one-minute data.

python benchmarks/reading_speed.py > benchmarks/results/reading_speed.md

Each reading runs in a fresh process. Times are the best of two, in CPU seconds over all threads,
without imports.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wqbench_datasets.stations.file import StationFile

LEVELS = {"turbidity": 20, "ph": 7.5, "temperature": 15, "conductivity": 400, "do_mgl": 9}
DECIMALS = {"turbidity": 1, "ph": 3, "temperature": 2, "conductivity": 0, "do_mgl": 2}
# Each style's times, and the faults in one cell of a thousand each.
STYLES = {
    "clean": ("%Y-%m-%d %H:%M:%S", ()),
    "with NA": ("%Y-%m-%d %H:%M:%S", ("NA",)),
    "in UTC": ("%Y-%m-%dT%H:%M:%SZ", ()),
    "untidy": ("%d/%m/%Y %H:%M", ("", "-9999", "Eqp")),
}


def write(path: Path, rows: int, style: str) -> None:
    stamps, faults = STYLES[style]
    rng = np.random.default_rng(0)
    times = pa.array(np.datetime64("2015-01-01", "s") + 60 * np.arange(rows))
    columns = {"time": pc.strftime(times, stamps)}
    for name, level in LEVELS.items():
        cells = pa.array(rng.normal(level, level / 10, rows).round(DECIMALS[name])).cast(
            pa.string()
        )
        for fault in faults:
            cells = pc.if_else(rng.random(rows) < 0.001, fault, cells)
        columns[name] = cells
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def with_pandas(path: Path, style: str) -> None:
    extras = {"dayfirst": True, "na_values": ["Eqp"]} if style == "untidy" else {}
    pd.read_csv(path, parse_dates=["time"], **extras)


def with_wqbench(path: Path, style: str) -> None:
    StationFile(path).load()


def measure(job: Callable[..., None], *arguments: Any) -> tuple[float, float]:
    """CPU seconds, and the process's peak memory in GB."""
    start = time.process_time()
    job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_259_600)
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    rows, repeats = given.rows, given.repeats
    print("| File | Rows | MB | pandas.read_csv, s | wqbench, s | Ratio | wqbench's peak, GB |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        for style in STYLES:
            path = Path(folder, f"{style}.csv")
            fresh.apply(write, (path, rows, style))
            jobs = (with_pandas, with_wqbench) * repeats
            trials = [fresh.apply(measure, (job, path, style)) for job in jobs]
            (plain, _), (ours, peak) = min(trials[::2]), min(trials[1::2])
            print(
                f"| {style} | {rows:,} | {path.stat().st_size / 1e6:.0f} | {plain:.1f} "
                f"| {ours:.1f} | {ours / plain:.2f} | {peak:.2f} |"
            )


if __name__ == "__main__":
    main()

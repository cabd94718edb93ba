"""Compare the catalogue's stations with hourly copies that were made without wqbench's reader.

    python benchmarks/station_agreement.py FOLDER [FOLDER ...] > benchmarks/results/stations.md

A copy is named after its station, as ID.csv or ID.csv.gz. It has the times in its first column, and
a column for each variable. The exit status is 1 if a variable falls short.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench import Series
from wqbench_datasets.catalogue.datasets import dataset_class
from wqbench_datasets.catalogue.entries import read_catalogue

OUR_NAMES = {"discharge": "flow", "level": "stage"}
# wqbench keeps these as given. The copies' discharge is in m³/s, level in m, and radiation in
# µmol/m²/s where the file has a total for 900 seconds.
TO_THEIR_UNITS = {
    ("discharge", "ft³/s"): 0.3048**3,
    ("level", "cm"): 0.01,
    ("radiation", "mmol/m²"): 1000 / 900,
}
ROUNDING = {"atol": 1e-4, "rtol": 2e-6}  # the copies have four decimals, and factors of six digits
LEAST_AGREEMENT = 0.99
# Hours that only one side has, for each that both have. A copy may drop whole rows for one gap.
MOST_LOST, MOST_GAINED = 0.01, 0.1


class Agreement(NamedTuple):
    """Counts of hours."""

    variable: str
    both: int
    differ: int
    only_ours: int
    only_theirs: int

    @property
    def share(self) -> float:
        return 1 - self.differ / self.both if self.both else 0

    @property
    def suffices(self) -> bool:
        return (
            self.share >= LEAST_AGREEMENT
            and self.only_theirs <= MOST_LOST * self.both
            and self.only_ours <= MOST_GAINED * self.both
        )


def side_by_side(series: Series, path: Path) -> Iterator[tuple[str, pd.Series, pd.Series]]:
    """Each variable of the copy: our hours and its own, in its unit."""
    copy = pd.read_csv(path, index_col=0, parse_dates=True)
    frame = series.to_frame()
    units = {variable.name: variable.unit for variable in series.variables}
    for column in copy:
        name = OUR_NAMES.get(column, column)
        ours = frame[name] * TO_THEIR_UNITS.get((column, units[name]), 1)
        yield name, *ours.align(copy[column])


def compare(series: Series, path: Path) -> list[Agreement]:
    found = []
    for name, ours, theirs in side_by_side(series, path):
        both = ours.notna() & theirs.notna()
        differ = both & ~np.isclose(ours, theirs, **ROUNDING)
        hours = both, differ, ours.notna() & ~both, theirs.notna() & ~both
        found.append(Agreement(name, *(int(kind.sum()) for kind in hours)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path, help="of hourly copies")
    folders = parser.parse_args().folders
    print("| Station | Variable | Hours in both | Differ | Agree | Only here | Only in the copy |")
    print("|---|---|--:|--:|--:|--:|--:|")
    found = []
    for entry in read_catalogue():
        copies = [path for folder in folders for path in folder.glob(f"{entry.id}.csv*")]
        if not copies:
            print(f"{entry.id} has no copy, and is left out.", file=sys.stderr)
            continue
        for row in compare(dataset_class(entry)().load(), copies[0]):
            found.append(row)
            print(
                f"| `{entry.id}` | {row.variable} | {row.both:,} | {row.differ:,} | "
                f"{row.share:.2%} | {row.only_ours:,} | {row.only_theirs:,} |"
            )
    if not found:
        sys.exit("Found no hourly copy. Name the folder that holds them.")
    short = sum(not row.suffices for row in found)
    print(
        f"\nOf {len(found)} variables, {short} fall short. The lowest agreement is "
        f"{min(row.share for row in found):.2%}. Of {sum(row.both for row in found):,} hourly "
        f"values in both, {sum(row.differ for row in found):,} differ."
    )
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()

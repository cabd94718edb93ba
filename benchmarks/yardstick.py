"""Compare runs of the `standard` protocol with a table of reference scores.

    python benchmarks/yardstick.py reference.csv runs/st-louis runs/apalachicola

The table has the columns dataset, target, horizon, n and lightgbm, which is the CRPS to compare
with. Each model's CRPS is divided by it, for every target and horizon. In place of a file, `oracle`
compares with that row of the runs themselves.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

CELL = ["dataset", "target", "horizon"]


def pooled_crps(folder: Path) -> pd.DataFrame:
    scores = pd.read_csv(folder / "scores.csv", dtype={"fold": str})
    return scores[(scores["metric"] == "crps") & (scores["fold"] == "all")]


def summarise(cells: pd.DataFrame) -> pd.Series:
    ratios = cells["value"] / cells["value_reference"]
    worst = cells.loc[ratios.idxmax()]
    return pd.Series(
        {
            "cells": len(cells),
            "geometric mean": np.exp(np.log(ratios).mean()),
            "at horizon 1": np.exp(np.log(ratios[cells["horizon"] == 1]).mean()),
            "worst": ratios.max(),
            "worst at": f"{worst['target']}, {worst['horizon']}",
            "n agrees": (cells["n"] == cells["n_reference"]).all(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("reference", type=Path, help="CSV file of reference scores, or oracle")
    parser.add_argument("runs", type=Path, nargs="+", help="folders that hold a scores.csv")
    arguments = parser.parse_args()

    scores = pd.concat(map(pooled_crps, arguments.runs))
    if str(arguments.reference) == "oracle":
        reference = scores[scores["model"] == "oracle"]
    else:
        reference = pd.read_csv(arguments.reference).rename(columns={"lightgbm": "value"})
    cells = scores.merge(reference[[*CELL, "n", "value"]], on=CELL, suffixes=("", "_reference"))
    if unmatched := sorted(set(scores["dataset"]) - set(cells["dataset"])):
        parser.error(f"{arguments.reference} has no scores for {', '.join(unmatched)}")
    table = cells.groupby(["dataset", "model"]).apply(summarise)
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()

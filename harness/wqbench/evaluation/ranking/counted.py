"""From stored scores to those that count towards the ranks."""

from collections.abc import Sequence

import pandas as pd

from wqbench.tasks.forecasting.evidence import LeftOut

KEYS = ["model", "target", "horizon"]


def counted_scores(scores: pd.DataFrame, metric: str, left_out: Sequence[LeftOut]) -> pd.DataFrame:
    """`value` and `n` for each model, target and horizon, of a metric that is a mean over cases.

    These are the pooled rows of `scores.csv`, except where only some folds count.
    """
    rows = scores[scores["metric"] == metric]
    used = rows["fold"] == "all"
    for part in left_out:
        cells = (rows["target"] == part["target"]) & rows["horizon"].isin(part["horizons"])
        other_folds = ~rows["fold"].isin(["all", *map(str, part["folds"])])
        used = used.mask(cells, other_folds & bool(part["folds"]))
    rows = rows[used]
    shares = rows["n"] / rows.groupby(KEYS, sort=False)["n"].transform("sum")
    weighted = rows.assign(value=rows["value"] * shares)
    return weighted.groupby(KEYS, sort=False)[["value", "n"]].sum().reset_index()

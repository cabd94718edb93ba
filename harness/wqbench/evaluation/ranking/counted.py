"""From stored scores to those that count towards the ranks."""

from collections.abc import Sequence

import pandas as pd

from wqbench.tasks.forecasting.evidence import LeftOut

CELL = ["target", "horizon"]
KEYS = ["model", *CELL]
NO_LOSS = 1e-9  # a mean loss below this is none, and a ratio to it is undefined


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


def cell_ratios(
    scores: pd.DataFrame, metric: str, reference: str, left_out: Sequence[LeftOut]
) -> pd.DataFrame:
    """Each model's loss over the reference's: a row per target and horizon, a column per model."""
    rows = counted_scores(scores, metric, left_out)
    losses = _losses(rows, metric).pivot_table("value", CELL, "model", sort=False)
    losses = losses[losses[reference] > NO_LOSS]
    return losses.div(losses[reference], axis=0)


def fold_ratios(
    scores: pd.DataFrame, metric: str, reference: str, left_out: Sequence[LeftOut]
) -> pd.DataFrame:
    """The mean of `cell_ratios`, split into a row per fold that averages to it."""
    rows = scores[(scores["metric"] == metric) & (scores["fold"] != "all")]
    for part in left_out:
        cells = (rows["target"] == part["target"]) & rows["horizon"].isin(part["horizons"])
        rows = rows[~(cells & (rows["fold"].isin(map(str, part["folds"])) | (not part["folds"])))]
    rows = _losses(rows, metric)
    totals = rows.assign(total=rows["value"] * rows["n"])
    totals = totals.pivot_table("total", [*CELL, "fold"], "model", sort=False)
    whole = totals[reference].groupby(CELL).transform("sum")
    counted = whole > NO_LOSS * rows["n"].max()
    shares = totals[counted].div(whole[counted], axis=0).groupby("fold").sum()
    return shares / shares[reference].mean()


def _losses(rows: pd.DataFrame, metric: str) -> pd.DataFrame:
    return rows.assign(value=1 - rows["value"]) if metric == "accuracy" else rows

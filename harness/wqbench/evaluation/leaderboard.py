"""The leaderboard's table, from a ranking of any kind."""

from collections.abc import Sequence

import pandas as pd

from wqbench.evaluation.ranking.base import Ranking, against_leader
from wqbench.evaluation.ranking.counted import counted_scores
from wqbench.tasks.forecasting.evidence import LeftOut

ABOUT_A_MODEL = ["model", "status", "note", "pretrained"]
SECONDS = ["fit_seconds", "predict_seconds"]
HEADLINE_METRICS = {
    "forecasting": ["picp", "picp_calibrated"],
    "classification": ["log_loss", "accuracy", "roc_auc", "f1", "unsafe_called_safe"],
}


def headline_means(task: str, scores: pd.DataFrame, left_out: Sequence[LeftOut]) -> pd.DataFrame:
    """The metrics that stand beside the skill, by model."""
    means = {
        metric: counted_scores(scores, metric, left_out).groupby("model")["value"].mean()
        for metric in HEADLINE_METRICS[task]
    }
    return pd.DataFrame(means, dtype=float)


def leaderboard(
    models: pd.DataFrame, ranking: Ranking, reference: str, headlines: pd.DataFrame
) -> pd.DataFrame:
    """`models` has the columns `ABOUT_A_MODEL` and `SECONDS`. `headlines` is indexed by model."""
    skill = ranking.skill.astype(float).clip(upper=1)  # no loss is below zero
    board = models[ABOUT_A_MODEL].join(skill, on="model")
    board.loc[(board["status"] == "ranked") & board["skill"].isna(), "status"] = "unranked"
    board["place"] = board["status"].map({"ranked": 0, "reference": 1}).fillna(2)
    board = board.sort_values(["place", "skill", "model"], ascending=[True, False, True])
    board = board.drop(columns="place").reset_index(drop=True)

    ranked = board["status"] == "ranked"
    board.insert(0, "rank", board["skill"][ranked].rank(ascending=False, method="min"))
    board = board.join(against_leader(ranking, board["model"].iloc[0], reference), on="model")
    board["best"] = board["best"].eq(True)
    board = board.join(headlines, on="model").join(models.set_index("model")[SECONDS], on="model")
    board["gap_high"] = board.pop("gap_high")  # last, so that no older column changes its place
    board["overlap"] = board["model"].isin(models["model"][has_overlap(models)])
    return board.astype({"rank": "Int64"})


def has_overlap(rows: pd.DataFrame) -> pd.Series:
    """Which models were pretrained on the scored data. Earlier releases lack the column."""
    return rows.reindex(columns=["overlap"])["overlap"].eq(True)

"""From scorecards to the tables of a run: scores, comparisons and the leaderboard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wqbench.evaluation.ranking import classification, forecasting
from wqbench.evaluation.ranking.base import Losses, Ranking, against_leader
from wqbench.evaluation.ranking.counted import counted_scores
from wqbench.evaluation.scorer import ScoringOutcome
from wqbench.evaluation.scoring import SCORE_COLUMNS, Scorecard
from wqbench.execution.plan import Row
from wqbench.execution.runner import after_failures
from wqbench.tasks.base import Task

Cards = Mapping[str, Sequence[tuple[int, Scorecard]]]
HEADLINE_METRICS = {
    "forecasting": ["picp", "picp_calibrated"],
    "classification": ["log_loss", "accuracy", "roc_auc", "f1", "unsafe_called_safe"],
}
RANKINGS: dict[str, Callable[..., Ranking]] = {
    "forecasting": forecasting.rank,
    "classification": classification.rank,
}


@dataclass(frozen=True)
class Standings:
    leaderboard: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame]
    notes: list[str]


def standings(
    task: Task,
    rows: Sequence[Row],
    scored: Sequence[ScoringOutcome],
    jobs: Sequence[dict[str, Any]],
) -> Standings:
    rows = after_failures(rows, (s.failure for s in scored if s.failure and s.card is None))
    cards = _cards(rows, scored)
    losses = {name: _losses(cards[name]) for name in sorted(cards)}
    if task.reference in losses:
        unranked = [row.name for row in rows if row.status == "reference"]
        ranking = RANKINGS[task.name](task, losses, unranked)
    else:
        why = f"Nothing is ranked, because {task.reference} failed."
        ranking = replace(Ranking.empty(), notes=[why])
    scores = _scores(losses)
    return Standings(
        _leaderboard(task, rows, ranking, scores, jobs),
        scores,
        ranking.comparisons.reset_index(drop=True),
        task.data_details() | _details(cards) | ranking.details,
        task.notes + ranking.notes,
    )


def _cards(rows: Sequence[Row], scored: Sequence[ScoringOutcome]) -> Cards:
    """Each healthy row's scorecards, with their seeds."""
    return {
        row.name: [(s.seed, s.card) for s in scored if s.model == row.name and s.card]
        for row in rows
        if row.healthy
    }


def _losses(cards: Sequence[tuple[int, Scorecard]]) -> Losses:
    tested = [card.losses for _, card in cards if card.losses]
    per_case = {metric: np.mean([seed[metric] for seed in tested], axis=0) for metric in tested[0]}
    rows = [(*row, seed) for seed, card in cards for row in card.rows]
    return Losses(per_case, pd.DataFrame(rows, columns=[*SCORE_COLUMNS, "seed"]))


def _scores(losses: Mapping[str, Losses]) -> pd.DataFrame:
    """Every score, averaged over seeds."""
    if not losses:
        return pd.DataFrame(columns=["model", *SCORE_COLUMNS])
    every = pd.concat([loss.scores.assign(model=name) for name, loss in losses.items()])
    groups = every.groupby(["model", "target", "horizon", "fold", "metric"], sort=False)
    return groups.agg(value=("value", "mean"), n=("n", "first")).reset_index()


def _details(cards: Cards) -> dict[str, pd.DataFrame]:
    """Figures show each model's first seed. Exported predictions hold every seed."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for name in sorted(cards):
        for seed, card in cards[name]:
            for kind, table in card.details.items():
                if kind == "predictions" or seed == cards[name][0][0]:
                    labels = pd.DataFrame({"model": name, "seed": seed}, index=table.index)
                    parts.setdefault(kind, []).append(labels.join(table))
    return {kind: pd.concat(tables, ignore_index=True) for kind, tables in parts.items()}


def _leaderboard(
    task: Task,
    rows: Sequence[Row],
    ranking: Ranking,
    scores: pd.DataFrame,
    jobs: Sequence[dict[str, Any]],
) -> pd.DataFrame:
    listed = [(row.name, row.status, row.note, row.pretrained) for row in rows]
    board = pd.DataFrame(listed, columns=["model", "status", "note", "pretrained"])
    board = board.join(ranking.skill.astype(float), on="model")
    board.loc[(board["status"] == "ranked") & board["skill"].isna(), "status"] = "unranked"
    board["place"] = board["status"].map({"ranked": 0, "reference": 1}).fillna(2)
    board = board.sort_values(["place", "skill", "model"], ascending=[True, False, True])
    board = board.drop(columns="place").reset_index(drop=True)

    ranked = board["status"] == "ranked"
    board.insert(0, "rank", board["skill"][ranked].rank(ascending=False, method="min"))
    board = board.join(against_leader(ranking, board["model"].iloc[0], task.reference), on="model")
    board["best"] = board["best"].eq(True)

    for metric in HEADLINE_METRICS[task.name]:
        means = counted_scores(scores, metric, ranking.left_out).groupby("model")["value"].mean()
        board[metric] = board["model"].map(means).astype(float)
    times = pd.DataFrame(jobs, columns=["model", "fit_seconds", "predict_seconds"])
    board = board.join(times.groupby("model").mean(), on="model")
    board["gap_high"] = board.pop("gap_high")  # last, so that no older column changes its place
    return board.astype({"rank": "Int64"})

"""From scorecards to the tables of a run: scores, comparisons and the leaderboard."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wqbench.evaluation.leaderboard import ABOUT_A_MODEL, SECONDS, headline_means, leaderboard
from wqbench.evaluation.ranking import classification, forecasting
from wqbench.evaluation.ranking.base import Losses, Ranking
from wqbench.evaluation.scorecard import SCORE_COLUMNS, Scorecard
from wqbench.evaluation.scorer import ScoringOutcome
from wqbench.execution.plan import Row
from wqbench.execution.runner import after_failures
from wqbench.tasks.base import Task

Cards = Mapping[str, Sequence[tuple[int, Scorecard]]]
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
    by_seed = _scores_by_seed(losses)
    scores = _averaged_over_seeds(by_seed)
    means = headline_means(task.name, scores, ranking.left_out)
    seeds = {"scores_by_seed": by_seed} if task.protocol.seeds > 1 else {}
    return Standings(
        leaderboard(_models(rows, jobs), ranking, task.reference, means),
        scores,
        ranking.comparisons.reset_index(drop=True),
        task.data_details() | _details(cards) | ranking.details | seeds,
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
    per_case = {
        metric: np.mean([seed[metric] for seed in tested], axis=0, dtype=float)
        for metric in tested[0]
    }
    rows = [(*row, seed) for seed, card in cards for row in card.rows]
    return Losses(per_case, pd.DataFrame(rows, columns=[*SCORE_COLUMNS, "seed"]))


def _scores_by_seed(losses: Mapping[str, Losses]) -> pd.DataFrame:
    columns = ["model", "seed", *SCORE_COLUMNS]
    tables = [loss.scores.assign(model=name)[columns] for name, loss in losses.items()]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)


def _averaged_over_seeds(by_seed: pd.DataFrame) -> pd.DataFrame:
    groups = by_seed.groupby(["model", "target", "horizon", "fold", "metric"], sort=False)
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


def _models(rows: Sequence[Row], jobs: Sequence[dict[str, Any]]) -> pd.DataFrame:
    listed = [(row.name, row.status, row.note, row.pretrained, row.overlap) for row in rows]
    times = pd.DataFrame(jobs, columns=["model", *SECONDS]).groupby("model").mean()
    return pd.DataFrame(listed, columns=[*ABOUT_A_MODEL, "overlap"]).join(times, on="model")

"""Skill across stations, and tests over their groups. It needs only stored scores.

A ratio is a model's loss over the reference model's. Tables of ratios have a column for each model,
and a row for each station under the index levels `group` and `dataset`.
"""

from collections.abc import Sequence
from math import comb

import numpy as np
import pandas as pd

from wqbench.evaluation.ranking.base import (
    Compare,
    Ranking,
    pairs_table,
    skill_table,
)
from wqbench.evaluation.significance.outcome import Difference
from wqbench.evaluation.significance.sign_flip import MOST_ENUMERATED, fewest_differences, sign_flip
from wqbench.tasks.base import Cell

TEST = "sign-flip"
RATIO_LIMITS = (0.01, 100)
"""As in fev-bench, so that no one station can outweigh all the others."""


def group_logs(ratios: pd.DataFrame) -> pd.DataFrame:
    """The mean log ratio in each group. Its stations share storms, so a group counts once."""
    return np.log(ratios.clip(*RATIO_LIMITS)).groupby("group", sort=False).mean()


def skill_across(ratios: pd.DataFrame) -> pd.Series:
    """1 minus the geometric mean, first within each group and then over the groups."""
    return 0.0 - np.expm1(group_logs(ratios).mean())


def win_rates(ratios: pd.DataFrame) -> pd.Series:
    """The share of rivals that a model beats at a station, averaged as skill is. A tie is half."""
    beaten = (ratios.rank(axis=1, ascending=False) - 1) / (len(ratios.columns) - 1)
    return beaten.groupby("group", sort=False).mean().mean()


def rank(ratios: pd.DataFrame, reference: str, unranked: Sequence[str], alpha: float) -> Ranking:
    """Every model must have a ratio at every station. Differences are of mean log ratios."""
    logs = group_logs(ratios)
    ranked = sorted(set(logs.columns) - set(unranked))
    compare = _comparing(logs, alpha)
    pairs = pairs_table(ranked, TEST, compare, alpha)
    log_gains = skill_table(logs.columns, reference, compare, pairs, alpha)
    skill = (0.0 - np.expm1(-log_gains)).assign(win_rate=win_rates(ratios[ranked]))
    notes = []
    if len(ranked) > 1 and len(logs) < fewest_differences(alpha):
        notes.append(
            f"Nothing is tested across stations. {why_undecidable(len(ranked), len(logs), alpha)} "
            "Each station's own page has its tests."
        )
    return Ranking(skill, pairs, notes=notes, logarithmic=True)


def groups_needed(models: int, alpha: float) -> int:
    """For any pair to differ significantly. Holm's adjustment asks more, the more pairs exist."""
    return fewest_differences(alpha / max(1, comb(models, 2)))


def too_many_models(models: int, alpha: float) -> bool:
    """Whether the test's flips are too few for any p-value to survive the adjustment."""
    return groups_needed(models, alpha) > MOST_ENUMERATED


def why_undecidable(models: int, groups: int, alpha: float) -> str:
    """Why no pair of these models could differ significantly, or nothing if one could."""
    among = f"Among {models} models, no pair can differ significantly"
    if too_many_models(models, alpha):
        return (
            f"{among}: {2**MOST_ENUMERATED:,} flips give no p-value small enough for so many "
            "pairs. Run fewer models."
        )
    if groups < (needed := groups_needed(models, alpha)):
        return f"{among} with under {needed} groups of stations, and this board has {groups}."
    return ""


def against_one(ratios: pd.DataFrame, model: str, cell: Cell, alpha: float) -> pd.DataFrame:
    """Test each other model against this one, in one cell."""
    others = sorted(set(ratios.columns) - {model})
    compare = _comparing(group_logs(ratios), alpha)
    return pairs_table(others, TEST, compare, alpha, cell, versus=model)


def _comparing(logs: pd.DataFrame, alpha: float) -> Compare:
    def compare(first: str, second: str) -> Difference:
        return sign_flip((logs[first] - logs[second]).to_numpy(), alpha)

    return compare

"""What a ranking is made from, and what it gives."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, holm, holm_threshold
from wqbench.tasks.base import Cell
from wqbench.tasks.forecasting.evidence import LeftOut

MARGIN = 0.02
"""A loss that exceeds the leader's by less than this share of it is too close to matter.

Another seed of the same network moves its loss by up to about this much.
"""
OVERALL = Cell("all", "all")
SKILL_COLUMNS = ["skill", "skill_low", "skill_high"]
COMPARISON_COLUMNS = ["model_a", "model_b", "test", "difference", "ci_low", "ci_high", "p_value"]
COMPARISON_COLUMNS += ["p_adjusted", "target", "horizon", "ci_low_adjusted", "ci_high_adjusted"]

Compare = Callable[[str, str], Difference]
"""A test of two models, given by name."""


class Losses(NamedTuple):
    """One model's losses, averaged over seeds, and its score rows for each seed."""

    per_case: dict[str, Floats]
    scores: pd.DataFrame


@dataclass(frozen=True)
class Ranking:
    """`skill` has a row per model. `comparisons` starts with the overall test behind the ranks.

    `reference_loss` is the reference model's loss in the unit of that test's differences, unless
    those are `logarithmic`.
    """

    skill: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    reference_loss: float = 1.0
    left_out: Sequence[LeftOut] = ()
    logarithmic: bool = False

    @classmethod
    def empty(cls) -> "Ranking":
        return cls(pd.DataFrame(columns=SKILL_COLUMNS), pd.DataFrame(columns=COMPARISON_COLUMNS))


def pairs_table(
    models: Sequence[str],
    test: str,
    compare: Compare,
    alpha: float,
    cell: Cell = OVERALL,
    versus: str | None = None,
) -> pd.DataFrame:
    """Rows of `comparisons.csv`, adjusted over all pairs because the data choose the leader.

    With `versus`, the pairs are each model with that one.
    """
    pairs = combinations(models, 2) if versus is None else product(models, [versus])
    results = {pair: compare(*pair) for pair in pairs}
    adjusted = holm(result.p_value for result in results.values())
    strict = holm_threshold(adjusted, alpha)
    rows = []
    for (pair, (difference, p_value, interval)), p in zip(results.items(), adjusted, strict=True):
        ends, wider_ends = interval(alpha), interval(strict)
        rows.append((*pair, test, difference, *ends, p_value, p, *cell, *wider_ends))
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def skill_table(
    models: Iterable[str],
    reference: str,
    compare: Compare,
    pairs: pd.DataFrame,
    alpha: float,
    reference_loss: float = 1.0,
) -> pd.DataFrame:
    """Each model's gain over the reference, with the interval that agrees with `pairs`' tests."""
    strict = holm_threshold(pairs["p_adjusted"], alpha)
    gains = {name: compare(reference, name) for name in models}
    rows = [(gain.difference, *gain.interval(strict)) for gain in gains.values()]
    return pd.DataFrame(rows, list(gains), SKILL_COLUMNS) / reference_loss


def both_ways(tests: pd.DataFrame) -> pd.DataFrame:
    """Each comparison of a with b, and the same one of b with a, with the unadjusted interval."""
    tests = tests.drop(columns=["ci_low_adjusted", "ci_high_adjusted"], errors="ignore")
    flipped = tests.assign(
        model_a=tests["model_b"],
        model_b=tests["model_a"],
        difference=-tests["difference"],
        ci_low=-tests["ci_high"],
        ci_high=-tests["ci_low"],
    )
    return pd.concat([tests, flipped], ignore_index=True)


def ranking_tests(comparisons: pd.DataFrame) -> pd.DataFrame:
    """The overall tests behind the ranks, both ways round."""
    overall = (comparisons["horizon"] == OVERALL.horizon) & (comparisons["test"] != "wilcoxon")
    return both_ways(comparisons[overall])


def against_leader(ranking: Ranking, leader: str, reference: str) -> pd.DataFrame:
    """The leaderboard's columns `p_leader`, `p_reference`, `gap_high` and `best`, by model.

    `gap_high` is the most by which a model's loss may exceed the leader's, as a share of that
    loss. `best` marks the leader and those shown to be within `MARGIN`; without a test, nobody.
    """
    tests = ranking_tests(ranking.comparisons).set_index("model_a")
    with_leader, with_reference = (tests[tests["model_b"] == name] for name in (leader, reference))
    table = pd.DataFrame(index=ranking.skill.index)
    table["p_leader"] = with_leader["p_adjusted"].astype(float)
    table["p_reference"] = with_reference["p_adjusted"].astype(float)
    leader_loss = (1 - ranking.skill["skill"].get(leader, np.nan)) * ranking.reference_loss
    excess = with_leader["ci_high"].astype(float).reindex(table.index)
    table["gap_high"] = np.expm1(excess) if ranking.logarithmic else excess / leader_loss
    tested_leader = (table.index == leader) & table["p_leader"].notna().any()
    table["best"] = tested_leader | (table["gap_high"] <= MARGIN)
    return table

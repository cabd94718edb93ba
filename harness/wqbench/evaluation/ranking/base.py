"""What a ranking is made from, and what it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.evaluation.significance.outcome import Difference, holm
from wqbench.tasks.base import Cell

OVERALL = Cell("all", "all")
SKILL_COLUMNS = ["skill", "skill_low", "skill_high"]
PAIR_COLUMNS = ["model_a", "model_b", "test", *Difference._fields, "p_adjusted"]
COMPARISON_COLUMNS = [*PAIR_COLUMNS, "target", "horizon"]


class Losses(NamedTuple):
    """One model's losses, averaged over seeds, and its score rows for each seed."""

    per_case: dict[str, Floats]
    scores: pd.DataFrame


@dataclass(frozen=True)
class Ranking:
    """`skill` has a row per model. `comparisons` starts with the overall test behind the ranks."""

    skill: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def pairs_table(
    models: Sequence[str], test: str, results: Iterable[Difference], cell: Cell = OVERALL
) -> pd.DataFrame:
    """Rows of `comparisons.csv`, adjusted over all pairs because the data choose the leader."""
    results = list(results)
    adjusted = holm([result.p_value for result in results])
    rows = zip(combinations(models, 2), results, adjusted, strict=True)
    table = [(*pair, test, *result, p, *cell) for pair, result, p in rows]
    return pd.DataFrame(table, columns=COMPARISON_COLUMNS)

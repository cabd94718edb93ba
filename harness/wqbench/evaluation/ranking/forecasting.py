"""Skill against persistence, and tests of that same quantity."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats
from wqbench.evaluation.ranking.base import SKILL_COLUMNS, Losses, Ranking, pairs_table
from wqbench.evaluation.significance.paired import wilcoxon
from wqbench.evaluation.significance.serial import diebold_mariano, skill_interval
from wqbench.tasks.base import Cell
from wqbench.tasks.forecasting.task import Backtest

TEST = "diebold-mariano"
NO_LOSS = 1e-9  # a mean loss below this means a stuck sensor, against which skill is undefined


def rank(task: Backtest, losses: Mapping[str, Losses], unranked: Sequence[str]) -> Ranking:
    alpha = task.protocol.significance
    ranked = sorted(set(losses) - set(unranked))
    crps, tails = (
        {name: loss.per_case[metric] for name, loss in losses.items()}
        for metric in task.tested_metrics
    )
    skill, tests = overall(crps, task.reference, ranked, alpha)
    tables = [tests, *by_cell(crps, ranked, task.cells, alpha)]
    if task.protocol.forecasting.wilcoxon:
        tables.append(paper_test(losses, ranked, alpha))
    # Where no event happened, a tail score only says who was surest of that: no ratio holds.
    eventful = task.cells_with_events()
    tails = {name: loss[:, eventful] for name, loss in tails.items()}
    event_skill, event_tests = overall(tails, task.reference, ranked, alpha)

    reference = crps[task.reference]
    stuck = ~informative(reference) & ~np.isnan(reference).all(0)
    targets = dict.fromkeys(cell.target for cell, s in zip(task.cells, stuck, strict=True) if s)
    return Ranking(
        skill.assign(event_skill=event_skill["skill"]),
        pd.concat([table for table in tables if len(table)] or [tests]),
        {"event_comparisons": event_tests},
        [f"{name} is left out of the skill: persistence is never wrong." for name in targets],
    )


def informative(reference: Floats) -> Bools:
    """Which cells of (origin, cell) losses the reference model does not score zero on."""
    return np.nansum(reference, axis=0) > NO_LOSS * (~np.isnan(reference)).sum(0)


def overall(
    losses: Mapping[str, Floats], reference: str, ranked: Sequence[str], alpha: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model's skill with its interval, and the tests of the ranked pairs in units of skill."""
    cells = informative(losses[reference])
    origins = ~np.isnan(losses[reference][:, cells]).all(1)
    if not cells.any():
        return pd.DataFrame(columns=SKILL_COLUMNS), pairs_table([], TEST, [])
    kept = {name: np.nan_to_num(loss[origins][:, cells]) for name, loss in losses.items()}
    base = kept[reference]
    skill = {
        name: (1 - np.mean(loss.sum(0) / base.sum(0)), *skill_interval(loss, base, alpha))
        for name, loss in kept.items()
    }
    per_origin = np.stack([(kept[name] / base.mean(0)).mean(1) for name in ranked])
    return (
        pd.DataFrame(skill.values(), list(skill), SKILL_COLUMNS),
        pairs_table(ranked, TEST, diebold_mariano(per_origin, alpha)),
    )


def by_cell(
    losses: Mapping[str, Floats], ranked: Sequence[str], cells: Sequence[Cell], alpha: float
) -> list[pd.DataFrame]:
    """The tests for each target and horizon, in physical units."""
    tables = []
    for column, cell in enumerate(cells):
        stacked = np.stack([losses[name][:, column] for name in ranked])
        scored = np.ascontiguousarray(stacked[:, ~np.isnan(stacked).any(0)])
        if scored.size:
            tables.append(pairs_table(ranked, TEST, diebold_mariano(scored, alpha), cell))
    return tables


def paper_test(losses: Mapping[str, Losses], ranked: Sequence[str], alpha: float) -> pd.DataFrame:
    """Table 4 of Ehmimed et al.: min-max CRPS, paired over targets, folds and seeds."""

    def paired(scores: pd.DataFrame) -> pd.Series:
        rows = scores[(scores["metric"] == "crps_minmax") & (scores["fold"] != "all")]
        return rows.set_index(["target", "horizon", "fold", "seed"])["value"]

    values = pd.DataFrame({name: paired(losses[name].scores) for name in ranked}).dropna()
    models = ranked if len(values) else []
    differences = ((values[a] - values[b]).to_numpy() for a, b in combinations(models, 2))
    return pairs_table(models, "wilcoxon", (wilcoxon(found, alpha) for found in differences))

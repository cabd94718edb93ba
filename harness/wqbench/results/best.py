"""Which model a backtest found best. The report and `forecast --model best` both ask here.

Only ranked models are candidates, so never the oracle, nor a model that failed the audit. A target
that the ranks leave out has no best model.
"""

import pandas as pd

from wqbench.evaluation.ranking.counted import CELL, cell_ratios
from wqbench.results.results import RunResults


def candidates(results: RunResults) -> list[str]:
    """The ranked models, best first, so that a tie goes to the one that is better overall."""
    board = results.leaderboard
    return board["model"][board["status"] == "ranked"].tolist()


def relative_losses(results: RunResults) -> pd.DataFrame:
    """One dataset's CRPS over the reference's: rows by target and horizon, columns by candidate."""
    record, models = results.record, candidates(results)
    if not models:
        return pd.DataFrame(index=pd.MultiIndex.from_tuples([], names=CELL), dtype=float)
    left_out = record["dataset"].get("left_out", [])
    ratios = cell_ratios(results.scores, record["ranked_by"], record["reference"], left_out)
    return ratios.reindex(columns=models)


def best_by_target(results: RunResults) -> dict[str, str]:
    """The model with the highest skill for each target, on average over its horizons.

    For a run of several datasets that is across them. `results.stations` has each one's own.
    """
    if not (models := candidates(results)):
        return {}
    if results.across_stations:
        rows = results.details["by_variable"]
        skill = rows.pivot_table("skill", "target", "model", sort=False)[models]
    else:
        skill = 1 - relative_losses(results).groupby("target", sort=False).mean()
    return {str(target): str(model) for target, model in skill.idxmax(axis=1).items()}

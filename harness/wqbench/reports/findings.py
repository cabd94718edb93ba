"""What a run showed about its leader, from the stored tables. `prose` puts it into words."""

from typing import NamedTuple

import pandas as pd

from wqbench.evaluation.ranking.base import MARGIN, OVERALL, both_ways
from wqbench.evaluation.significance.outcome import holm
from wqbench.reports.tables import counted
from wqbench.results.results import RunResults

FAR_BEHIND = 0.2
"""A loss above the leader's by more than this share is not called close, whatever the test."""
FEWEST_STORM_READINGS = 20
FAILED_COVERAGE = 2 / 3
"""Intervals plainly fail where they hold less than this share of what they promise."""


class Rivals(NamedTuple):
    """The ranked models that the leader has not beaten by a margin that matters.

    Those in `level` trail by less than the margin, and those in `undecided` may or may not. Those
    in `erratic` are far behind, but lose in so few spells that the test cannot be sure.
    """

    level: list[str]
    undecided: list[str]
    erratic: list[str]


def by_earlier_rule(results: RunResults) -> bool:
    """Whether the run is from wqbench 0.1, whose stars, intervals and tests meant less."""
    return "gap_high" not in results.leaderboard


def is_tested(results: RunResults) -> bool:
    return bool(results.leaderboard["p_leader"].notna().any())


def rivals(results: RunResults) -> Rivals:
    ranked = results.leaderboard.query("status == 'ranked'")
    others, leader_loss = ranked.iloc[1:], 1 - ranked["skill"].iloc[0]
    excess = 1 - others["skill"] - leader_loss
    beaten = others["p_leader"] < results.record["protocol"]["significance"]
    shown_close = others["best"] & (not by_earlier_rule(results))
    level = shown_close | (beaten & (excess < MARGIN * leader_loss))
    unclear, far = ~(level | beaten), excess > FAR_BEHIND * leader_loss
    return Rivals(*(others["model"][c].tolist() for c in (level, unclear & ~far, unclear & far)))


def defeats(results: RunResults) -> pd.DataFrame:
    """Where a `model` beats the leader, adjusted over the cells, with the largest `gain` first.

    A defeat is `certain` if it also survives adjustment over the pairs of its cell, as in
    `comparisons.csv`, and over all the leader's tests, any of which could have been picked.
    """
    leader, alpha = _leader(results), results.record["protocol"]["significance"]
    tests = results.comparisons
    involved = (tests["model_a"] == leader) | (tests["model_b"] == leader)
    tests = both_ways(tests[involved & (tests["horizon"] != OVERALL.horizon)])
    tests = tests[tests["model_b"] == leader].rename(columns={"model_a": "model"})
    tests["certain"] = (tests["p_adjusted"] < alpha) & (holm(tests["p_value"]) < alpha)
    over_cells = tests.groupby("model")["p_value"].transform(holm)
    lost = tests[(over_cells < alpha) & (tests["difference"] < 0)]
    own = _of_leader(results, "crps").set_index(["target", "horizon"])["value"]
    losses = [own[cell] for cell in zip(lost["target"], lost["horizon"], strict=True)]
    lost = lost.assign(gain=-lost["difference"] / losses)
    return lost.sort_values("gain", ascending=False, kind="stable")


def storm_failures(results: RunResults) -> pd.DataFrame:
    """Where the leader's intervals plainly fail in storms, by their coverage `value`."""
    rows = _of_leader(results, "picp_storm")
    failed = rows["value"] < FAILED_COVERAGE * results.record["protocol"]["level"]
    return rows[failed & (rows["n"] >= FEWEST_STORM_READINGS)].sort_values("value", kind="stable")


def _leader(results: RunResults) -> str:
    return results.leaderboard["model"].iloc[0]


def _of_leader(results: RunResults, metric: str) -> pd.DataFrame:
    rows = counted(results, metric)
    return rows[rows["model"] == _leader(results)]

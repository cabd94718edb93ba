"""What a run showed about its leader, from the stored tables. `prose` puts it into words."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.durations import parse_duration, spell_duration
from wqbench.evaluation.ranking import across
from wqbench.evaluation.ranking.base import MARGIN, OVERALL, both_ways
from wqbench.evaluation.ranking.counted import counted_scores
from wqbench.evaluation.significance.outcome import false_discovery_rates, holm
from wqbench.plugins.summaries import family
from wqbench.reports.tables import counted, counting
from wqbench.results.results import RunResults

FAR_BEHIND = 0.2
"""A loss above the leader's by more than this share is not called close, whatever the test."""
FEWEST_STORM_READINGS = 20
FAILED_COVERAGE = 2 / 3
"""Intervals plainly fail where they hold less than this share of what they promise."""


class Rivals(NamedTuple):
    """The ranked models that the leader has not beaten by a margin that matters.

    Those in `level` trail by less than the margin, and those in `undecided` may or may not. Those
    in `erratic` are far behind, but lose in so few spells that the test cannot be sure. Those
    in `untested` have stored scores that allow no test.
    """

    level: list[str]
    undecided: list[str]
    erratic: list[str]
    untested: list[str]


def by_earlier_rule(results: RunResults) -> bool:
    """Whether the run is from wqbench 0.1, whose stars, intervals and tests meant less."""
    return "gap_high" not in results.leaderboard


def is_tested(results: RunResults) -> bool:
    return bool(results.leaderboard["p_leader"].notna().any())


def why_undecidable(results: RunResults) -> str:
    """Why no pair on a board across stations could differ significantly, if that is so."""
    models, groups = results.leaderboard["rank"].count(), counting(results)["group"].nunique()
    return across.why_undecidable(models, groups, results.record["protocol"]["significance"])


def has_too_many_models(results: RunResults) -> bool:
    models = results.leaderboard["rank"].count()
    return across.too_many_models(models, results.record["protocol"]["significance"])


def leaders_sweep(results: RunResults) -> list[str]:
    """The ranked rows of the leader's model, which differ in their parameters."""
    ranked = results.leaderboard.query("status == 'ranked'")["model"]
    return [row for row in ranked if family(row) == family(_leader(results))]


def rivals(results: RunResults) -> Rivals:
    ranked = results.leaderboard.query("status == 'ranked'")
    others, leader_loss = ranked.iloc[1:], 1 - ranked["skill"].iloc[0]
    excess = 1 - others["skill"] - leader_loss
    beaten = others["p_leader"] < results.record["protocol"]["significance"]
    shown_close = others["best"] & (not by_earlier_rule(results))
    level = shown_close | (beaten & (excess < MARGIN * leader_loss))
    untested = others["p_leader"].isna()
    unclear, far = ~(level | beaten | untested), excess > FAR_BEHIND * leader_loss
    kinds = level, unclear & ~far, unclear & far, untested
    return Rivals(*(others["model"][kind].tolist() for kind in kinds))


def defeats(results: RunResults) -> pd.DataFrame:
    """Where a `model` beats the leader, allowing for its cells, the largest `gain` first.

    A defeat is `certain` if it also survives adjustment over the pairs of its cell, as in
    `comparisons.csv`, and over all the leader's tests, any of which could have been picked.
    """
    leader, alpha = _leader(results), results.record["protocol"]["significance"]
    tests = results.comparisons
    involved = (tests["model_a"] == leader) | (tests["model_b"] == leader)
    tests = both_ways(tests[involved & (tests["horizon"] != OVERALL.horizon)])
    tests = tests[tests["model_b"] == leader].rename(columns={"model_a": "model"})
    tests["certain"] = (tests["p_adjusted"] < alpha) & (holm(tests["p_value"]) < alpha)
    over_cells = tests.groupby("model")["p_value"].transform(false_discovery_rates)
    lost = tests[(over_cells < alpha) & (tests["difference"] < 0)]
    if results.across_stations:  # differences are of log ratios
        gain = -np.expm1(lost["difference"].astype(float))
    else:
        own = _of_leader(results, "crps").set_index(["target", "horizon"])["value"]
        losses = [own[cell] for cell in zip(lost["target"], lost["horizon"], strict=True)]
        gain = -lost["difference"] / losses
    return lost.assign(gain=gain).sort_values("gain", ascending=False, kind="stable")


def failed_coverage(results: RunResults) -> float:
    return float(FAILED_COVERAGE * results.record["protocol"]["level"])


def storm_failures(results: RunResults) -> pd.DataFrame:
    """Where the leader's intervals plainly fail in storms, by their coverage `value`."""
    rows = _storms_across(results) if results.across_stations else _of_leader(results, "picp_storm")
    failed = rows["value"] < failed_coverage(results)
    return rows[failed & (rows["n"] >= FEWEST_STORM_READINGS)].sort_values("value", kind="stable")


def _storms_across(results: RunResults) -> pd.DataFrame:
    """The mean over groups, of the stations that had enough storm readings."""
    scores = results.scores
    scores = scores[(scores["metric"] == "picp_storm") & (scores["model"] == _leader(results))]
    parts = []
    for data in results.station_records:
        own, step = scores[scores["dataset"] == data["name"]], parse_duration(data["step"])
        rows = counted_scores(own, "picp_storm", data.get("left_out", []))
        ahead = [spell_duration(step * horizon) for horizon in rows["horizon"]]
        parts.append(rows.assign(horizon=ahead, group=data["group"]))
    rows = pd.concat(parts).query(f"n >= {FEWEST_STORM_READINGS}")
    cell, means = ["model", "target", "horizon"], {"value": "mean", "n": "sum"}
    return rows.groupby([*cell, "group"]).agg(means).groupby(cell).agg(means).reset_index()


def _leader(results: RunResults) -> str:
    return results.leaderboard["model"].iloc[0]


def _of_leader(results: RunResults, metric: str) -> pd.DataFrame:
    rows = counted(results, metric)
    return rows[rows["model"] == _leader(results)]

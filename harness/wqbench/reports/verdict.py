"""The verdict at the head of a leaderboard: what `findings` shows, in plain words."""

import pandas as pd

from wqbench.evaluation.ranking.base import MARGIN
from wqbench.reports import findings
from wqbench.reports.prose import count, place, some_of
from wqbench.reports.tables import METRIC_NAMES, level, percent, stored_models
from wqbench.results.results import RunResults


def verdict(results: RunResults) -> str:
    """Who won, if anyone did, and where that does not hold, in plain words."""
    return f"{partial(results)} {_outcome(results)}".strip()


def partial(results: RunResults) -> str:
    """Says so if stations are missing."""
    if not results.missing_stations:
        return ""
    total = count(len(results.record["datasets"]), "station")
    return f"This board is partial: {len(results.missing_stations)} of {total} could not be run."


def _outcome(results: RunResults) -> str:
    board, reference = results.leaderboard, results.record["reference"]
    ranked = (board["status"] == "ranked").sum()
    if ranked < 2:
        alone = f"Only {reference} is ranked, so there is nothing to compare."
        return alone if ranked else "No model could be ranked. The notes say why."
    if doubt := _why_no_winner(results):
        sentences = [doubt, _gain(results)]
    else:
        rivals = findings.rivals(results)
        sentences = [_standing(results, rivals), _gain(results), _doubt(rivals), _untested(rivals)]
    sentences.append(_picked(results))
    if results.record["task"] == "forecasting":
        sentences += [_defeats(results), _storms(results)]
    return " ".join(filter(None, sentences))


def _why_no_winner(results: RunResults) -> str:
    """The verdict where no test could have found a winner, and otherwise nothing."""
    leads = f"{results.leaderboard['model'].iloc[0]} leads on average, but that may be chance"
    if results.across_stations and findings.why_undecidable(results):
        cause = "many models" if findings.has_too_many_models(results) else "few stations"
        return f"Too {cause} to tell: {leads}."
    if findings.is_tested(results):
        return ""
    if stored_models(results):
        return f"Not tested: {leads}, and these stored scores allow no test."
    return f"Too short to tell: {leads}."


def _standing(results: RunResults, rivals: findings.Rivals) -> str:
    board = results.leaderboard
    leader = board["model"].iloc[0]
    slight = f"lead over {some_of(rivals.level)} is too small to matter (under {level(MARGIN)})"
    if rivals.undecided:
        unclear = (
            f"{leader} leads on average, but {some_of(rivals.undecided)} cannot be told from it"
        )
        return f"Too close to call: {unclear}." + (f" Its {slight}." if rivals.level else "")
    if rivals.level:
        return f"Too close to call: {leader} leads on average, but its {slight}."
    if rivals.erratic or rivals.untested:
        return f"{leader} leads on average."
    others = "model" if board["status"].isin(["ranked", "reference"]).all() else "ranked model"
    return f"{leader} is the best on average: it beats every other {others} significantly."


def _doubt(rivals: findings.Rivals) -> str:
    if not rivals.erratic:
        return ""
    return f"Its lead over {some_of(rivals.erratic)} is large, but too uneven to be significant."


def _untested(rivals: findings.Rivals) -> str:
    if not rivals.untested:
        return ""
    return f"Its lead over {some_of(rivals.untested)} cannot be tested from the stored scores."


def _picked(results: RunResults) -> str:
    if len(sweep := findings.leaders_sweep(results)) < 2:
        return ""
    return (
        f"It was picked on the test data from {len(sweep)} settings of one model, so its skill is "
        "too flattering: tune(...) chooses without the test data."
    )


def _defeats(results: RunResults) -> str:
    lost = findings.defeats(results)
    certain = lost[lost["certain"]]
    if len(certain):
        return f"Another model is significantly better, {_by_how_much_and_where(results, certain)}."
    if len(lost):
        where = _by_how_much_and_where(results, lost)
        return f"Another model may be better, {where}, but with so many models it may be chance."
    return ""


def _by_how_much_and_where(results: RunResults, lost: pd.DataFrame) -> str:
    places = [
        f"{place(results, target, rows['horizon'])} "
        f"({some_of(list(rows['model'].unique()), most=2)})"
        for target, rows in lost.groupby("target", sort=False)
    ]
    return f"by up to {percent(lost['gain'].max())}, for {some_of(places, rest='other targets')}"


def _storms(results: RunResults) -> str:
    failed = findings.storm_failures(results)
    if failed.empty:
        return ""
    by_target = failed.groupby("target", sort=False)
    places = [place(results, target, rows["horizon"]) for target, rows in by_target]
    held = dict.fromkeys(percent(share) for share in failed["value"].iloc[[0, -1]])
    return (
        f"In storms, the {level(results.record['protocol']['level'])} intervals of "
        f"{failed['model'].iloc[0]} hold only {' to '.join(held)} of the readings for "
        f"{some_of(places, rest='other targets')}."
    )


def _gain(results: RunResults) -> str:
    """The leader against the reference."""
    record, leader = results.record, results.leaderboard.iloc[0]
    reference, significance = record["reference"], record["protocol"]["significance"]
    if leader["model"] == reference:
        return f"No ranked model improves on {reference} on average."
    metric = METRIC_NAMES[record["ranked_by"]]
    gain = f"Its {metric} is {leader['skill']:.1%} lower than that of {reference}"
    if leader["p_reference"] >= significance:
        gain += ", which may be chance"
    if leader["skill_low"] < leader["skill_high"]:
        ends = f"{leader['skill_low']:.1%} to {leader['skill_high']:.1%}"
        gain += f" ({level(1 - significance)} interval {ends})"
    return f"{gain}."

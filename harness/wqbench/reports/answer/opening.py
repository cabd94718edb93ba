"""The answer that a page starts with: which model to use, and how far to trust it."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from wqbench.execution.plan import ORACLE
from wqbench.reports.answer.choices import choices
from wqbench.reports.answer.samples import for_samples
from wqbench.reports.answer.summary import remarks, who_is_best
from wqbench.reports.answer.targets import TargetAnswer, for_target
from wqbench.reports.prose import count, listed, some_of
from wqbench.reports.verdict import partial
from wqbench.results.best import best_by_target, candidates
from wqbench.results.results import RunResults


class Answer(NamedTuple):
    """`models` are those that it recommends, whose names a page explains."""

    headline: str
    sentences: Sequence[str] = ()
    targets: Sequence[TargetAnswer] = ()
    models: Sequence[str] = ()


def answer(results: RunResults) -> Answer:
    if not candidates(results):
        found = Answer("There is no answer, because no model could be ranked. The notes say why.")
    elif results.record["task"] == "classification":
        leader = results.leaderboard["model"].iloc[0]
        recommended = [] if leader == results.record["reference"] else [leader]
        found = Answer(*for_samples(results), models=recommended)
    else:
        found = _for_forecasts(results)
    sentences = [
        *found.sentences,
        _other_stations(results) if found.models else "",
        _flattered(results, found.models),
        _passed_over(results),
    ]
    headline = f"{partial(results)} {found.headline}".strip()
    return found._replace(headline=headline, sentences=list(filter(None, sentences)))


def _for_forecasts(results: RunResults) -> Answer:
    chosen, overall = choices(results), best_by_target(results)
    targets = [
        for_target(results, list(own), overall[target])
        for target, own in groupby(chosen, attrgetter("target"))
    ]
    models = dict.fromkeys([*(choice.model for choice in chosen), *overall.values()])
    return Answer(who_is_best(results, chosen), remarks(results, chosen), targets, list(models))


def _other_stations(results: RunResults) -> str:
    if not results.across_stations:
        return ""
    rows, leader = results.details["stations"], results.leaderboard["model"].iloc[0]
    first = rows[rows["rank"].eq(1).fillna(False)]
    return (
        f"Over everything, {leader} leads at {(first['model'] == leader).sum()} of "
        f"{count(first['dataset'].nunique(), 'station')}. Stations differ, so for any one of them "
        "go by its own report."
    )


def _flattered(results: RunResults, models: Sequence[str]) -> str:
    board = results.leaderboard
    pretrained = board["model"][board["pretrained"] & board["model"].isin(models)].tolist()
    if not pretrained:
        return ""
    return f"Pretraining on outside data may flatter {listed(pretrained)}: see the notes."


def _passed_over(results: RunResults) -> str:
    board = results.leaderboard
    rows = board[(board["status"] != "ranked") & (board["model"] != ORACLE)]
    if rows.empty or not candidates(results):
        return ""
    names = [f"{row.model} ({row.status})" for row in rows.itertuples()]
    return f"Not considered: {some_of(names)}. The notes under the leaderboard say why."

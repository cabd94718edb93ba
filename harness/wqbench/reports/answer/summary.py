"""The sentences that sum up the choices of a backtest."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter

import numpy as np

from wqbench.reports import prose, tables
from wqbench.reports.answer.choices import Choice, fails_in_storms, is_unforeseen
from wqbench.reports.answer.targets import SAME, more_or_less
from wqbench.reports.prose import MOST_NAMED, some_of
from wqbench.reports.tables import percent
from wqbench.results.best import candidates
from wqbench.results.results import RunResults


def remarks(results: RunResults, chosen: Sequence[Choice]) -> list[str]:
    """What follows the headline. Those that do not apply are empty."""
    return [
        _gain(results, chosen),
        *_doubts(results, chosen),
        *_storms(results, chosen),
        _one_for_all(results, chosen),
        _unanswered(results, chosen),
    ]


def who_is_best(results: RunResults, chosen: Sequence[Choice]) -> str:
    (most, wins), *others = Counter(choice.model for choice in chosen).most_common()
    if len(candidates(results)) == 1:
        return f"Only {most}, which repeats the last reading, could be ranked."
    if not others and most == results.record["reference"]:
        return "No model beats repeating the last reading."
    across = "Across the stations, " * results.across_stations
    if not others:
        everywhere = "every target and horizon" if wins > 1 else _where(results, chosen)
        return f"{across}{most} did best for {everywhere}."
    shares = [f"{most} did best in {wins} of the {len(chosen)} cases below"]
    shares += [f"{model} {_wins(results, chosen, model)}" for model, _ in others]
    return f"{across}{some_of(shares, rest='other models in the rest')}."


def _wins(results: RunResults, chosen: Sequence[Choice], model: str) -> str:
    own = [choice for choice in chosen if choice.model == model]
    return f"for {_where(results, own)}" if len(own) == 1 else f"in {len(own)}"


def _gain(results: RunResults, chosen: Sequence[Choice]) -> str:
    changes = sorted(filter(np.isfinite, (c.error_change for c in chosen)), reverse=True)
    if not changes or all(choice.model == results.record["reference"] for choice in chosen):
        return ""
    least, most = more_or_less(changes[0]), more_or_less(changes[-1])
    span = most if least == most else f"from {least} to {most}"
    if least != most and SAME in (least, most):
        span = f"up to {most if least == SAME else least}"
    return f"Against repeating the last reading, the best model's typical error is {span}."


def _doubts(results: RunResults, chosen: Sequence[Choice]) -> list[str]:
    reference = results.record["reference"]
    if len(candidates(results)) == 1:
        return []

    def say(sentence: str, applies: Callable[[Choice], bool]) -> str:
        own = list(filter(applies, chosen))
        everywhere = len(own) == len(chosen) > 1
        return sentence.format("any case" if everywhere else _where(results, own)) if own else ""

    found = [
        say("No test could be made for {}, so a lead may be chance.", lambda c: not c.tested),
        say(
            "No model is shown to beat the last reading for {}.",
            lambda c: c.tested and reference in (*c.close, *c.unproven),
        ),
    ]
    if any(choice.model != reference for choice in chosen):
        found.append(say("Nothing beats the last reading for {}.", lambda c: c.model == reference))
    if close := sum(bool(choice.close) for choice in chosen):
        share = f"In {close} of the {len(chosen)} cases the" if close < len(chosen) else "The"
        always = " in every case" * (close == len(chosen) > 1)
        found.append(f"{share} choice is too close to call{always}: another model may do as well.")
    return found


def _one_for_all(results: RunResults, chosen: Sequence[Choice]) -> str:
    leader = candidates(results)[0]
    if all(choice.model == leader for choice in chosen):
        return ""
    worst = max(chosen, key=lambda choice: choice.behind[leader])
    return (
        f"If one model must serve for everything, {leader} is the best on average. It scores up to "
        f"{percent(worst.behind[leader])} worse than the best, for {_where(results, [worst])}."
    )


def _storms(results: RunResults, chosen: Sequence[Choice]) -> list[str]:
    level, found = tables.level(results.record["protocol"]["level"]), []
    if unforeseen := [choice for choice in chosen if is_unforeseen(results, choice)]:
        most = max(max(choice.in_storms.values()) for choice in unforeseen)
        found.append(
            f"No model foresees storms for {_where(results, unforeseen)}. In storms, no model's "
            f"{level} range held more than {percent(most)} of those readings, so a calm forecast "
            "is no all-clear."
        )
    if failing := [c for c in chosen if fails_in_storms(results, c) and c not in unforeseen]:
        found.append(
            f"In storms, do not rely on the best model's range for {_where(results, failing)}."
        )
    if not any(choice.in_storms for choice in chosen):
        found.append("The tested readings hold too few storms to tell how the models do in one.")
    return found


def _unanswered(results: RunResults, chosen: Sequence[Choice]) -> str:
    if results.across_stations:
        return ""
    answered = {(choice.target, choice.horizon) for choice in chosen}
    places = [
        f"{prose.place(results, part['target'], part['horizons'])} ({part['reason']})"
        for part in results.record["dataset"].get("left_out", [])
        if answered.isdisjoint((part["target"], horizon) for horizon in part["horizons"])
    ]
    return f"There is no answer for {some_of(places, rest='other targets')}." if places else ""


def _where(results: RunResults, chosen: Sequence[Choice]) -> str:
    """As `turbidity and ph at 6 and 24 h; temperature at 24 h`."""
    alike: dict[tuple, list[str]] = {}
    for target, own in groupby(chosen, attrgetter("target")):
        alike.setdefault(tuple(choice.horizon for choice in own), []).append(target)
    places = [
        prose.place(results, some_of(targets, rest="other targets"), horizons)
        for horizons, targets in alike.items()
    ]
    return "; ".join(places[:MOST_NAMED]) + "; and others below" * (len(places) > MOST_NAMED)

"""The answer that a page starts with: which model to use, and how far to trust it."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.execution.plan import ORACLE
from wqbench.reports import findings, prose, tables
from wqbench.reports.choices import Choice, choices
from wqbench.reports.prose import MOST_NAMED, count, listed, some_of
from wqbench.reports.tables import MISSING, numeral, percent
from wqbench.reports.verdict import partial
from wqbench.results.best import best_by_target, candidates
from wqbench.results.results import RunResults

TOO_MANY_MISSES = 3
"""A range is called too narrow where readings fall outside it this many times too often."""
SAME_ERROR = 0.005
"""A difference that rounds to 0%."""


class TargetAnswer(NamedTuple):
    """`table` has a row for each horizon, and `remark` sums it up."""

    heading: str
    remark: str
    table: pd.DataFrame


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
        found = _for_samples(results)
    else:
        found = _for_forecasts(results, choices(results))
    sentences = [*found.sentences, _flattered(results, found.models), _passed_over(results)]
    headline = f"{partial(results)} {found.headline}".strip()
    return found._replace(headline=headline, sentences=list(filter(None, sentences)))


def _for_forecasts(results: RunResults, chosen: Sequence[Choice]) -> Answer:
    overall = best_by_target(results)
    targets = [
        _for_target(results, list(own), overall[target])
        for target, own in groupby(chosen, attrgetter("target"))
    ]
    sentences = [
        _gain(results, chosen),
        *_doubts(results, chosen),
        *_storms(results, chosen),
        _one_for_all(results, chosen),
        _other_stations(results),
        _unanswered(results, chosen),
    ]
    models = [choice.model for choice in chosen] + list(overall.values())
    headline = _who_is_best(results, chosen)
    return Answer(headline, sentences, targets, list(dict.fromkeys(models)))


def _who_is_best(results: RunResults, chosen: Sequence[Choice]) -> str:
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
    changes = sorted(filter(np.isfinite, map(_change, chosen)), reverse=True)
    if not changes or all(choice.model == results.record["reference"] for choice in chosen):
        return ""
    ends = dict.fromkeys(map(_more_or_less, (changes[0], changes[-1])))
    return (
        "Against repeating the last reading, the best model's typical error is "
        f"{'from ' * (len(ends) > 1)}{' to '.join(ends)}."
    )


def _doubts(results: RunResults, chosen: Sequence[Choice]) -> list[str]:
    reference = results.record["reference"]
    if len(candidates(results)) == 1:
        return []

    def say(sentence: str, applies: Callable[[Choice], bool]) -> str:
        own = list(filter(applies, chosen))
        everywhere = len(own) == len(chosen) > 1
        return sentence.format("all cases" if everywhere else _where(results, own)) if own else ""

    found = [
        say(_untested(results) + " for {}, so a lead may be chance.", lambda c: not c.tested),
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


def _untested(results: RunResults) -> str:
    return "Too few stations for a test" if results.across_stations else "Not tested"


def _storms(results: RunResults, chosen: Sequence[Choice]) -> list[str]:
    level, found = tables.level(results.record["protocol"]["level"]), []
    if unforeseen := [choice for choice in chosen if _is_unforeseen(results, choice)]:
        most = max(max(choice.in_storms.values()) for choice in unforeseen)
        found.append(
            f"No model foresees storms for {_where(results, unforeseen)}. In storms, no model's "
            f"{level} range held more than {percent(most)} of those readings, so a calm forecast "
            "is no all-clear."
        )
    if failing := [c for c in chosen if _fails_in_storms(results, c) and c not in unforeseen]:
        found.append(
            f"In storms, do not rely on the best model's range for {_where(results, failing)}."
        )
    if not any(choice.in_storms for choice in chosen):
        found.append("The tested readings hold too few storms to tell how the models do in one.")
    return found


def _is_unforeseen(results: RunResults, choice: Choice) -> bool:
    return max(choice.in_storms.values(), default=1) < findings.failed_coverage(results)


def _fails_in_storms(results: RunResults, choice: Choice) -> bool:
    return choice.in_storms.get(choice.model, 1) < findings.failed_coverage(results)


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


def _for_target(results: RunResults, chosen: Sequence[Choice], overall: str) -> TargetAnswer:
    target = chosen[0].target
    unit = _unit(results, target)
    rows = [_row(results, choice, unit) for choice in chosen]
    if all(choice.model == overall for choice in chosen):
        remark = f"The best model{' at every horizon' * (len(chosen) > 1)} is {overall}."
    else:
        remark = f"The best model depends on the horizon. If one must serve for all: {overall}."
    heading = tables.with_unit(target, unit or "")
    return TargetAnswer(
        heading, _meaning(results, target) + remark, pd.DataFrame(rows, dtype=object)
    )


def _datasets(results: RunResults) -> list[dict]:
    return results.station_records or [results.record["dataset"]]


def _unit(results: RunResults, target: str) -> str | None:
    """None where stations measure the target in different units."""
    variables = (variable for data in _datasets(results) for variable in data["variables"])
    units = {variable["unit"] for variable in variables if variable["name"] == target}
    return units.pop() if len(units) == 1 else None


def _meaning(results: RunResults, target: str) -> str:
    for extreme in (each for data in _datasets(results) for each in data.get("extremes", [])):
        if extreme["name"] == target:
            end = "highest" if extreme["side"] == "above" else "lowest"
            return (
                f"The {end} reading of {extreme['source']} in the next {extreme['within']}. Its "
                f"last reading is the {end} of the {extreme['within']} before. "
            )
    return ""


def _row(results: RunResults, choice: Choice, unit: str | None) -> dict[str, str]:
    def amount(value: float) -> str:
        if unit is None or pd.isna(value):
            return "units differ" if unit is None else MISSING
        return numeral(f"{tables.rounded(value)} {unit}".strip(), value)

    def share(value: float, otherwise: str) -> str:
        return otherwise if pd.isna(value) else numeral(percent(value), value)

    comparison = MISSING
    if np.isfinite(change := _change(choice)):
        beside = "" if unit is None else f" than its {amount(choice.reference_error)}"
        comparison = numeral(_more_or_less(change) + beside * (abs(change) >= SAME_ERROR), change)
    no_storms = "no range" if pd.isna(choice.held) else "too few storms"
    row = {
        "Ahead": tables.lead_time(results, choice.horizon),
        "Best model": choice.model,
        "Typical error": amount(choice.error),
        "Against the last reading": comparison,
        "Range held": share(choice.held, "no range"),
        "In storms": share(choice.in_storms.get(choice.model, np.nan), no_storms),
    }
    if results.across_stations:
        row["Stations"] = str(choice.stations)
    remarks = [_how_sure(results, choice), _range_remark(results, choice)]
    return row | {"Verdict": " ".join(filter(None, remarks))}


def _change(choice: Choice) -> float:
    """The typical error's change from that of the last reading, as a share of it."""
    return choice.error / choice.reference_error - 1 if choice.reference_error > 0 else np.nan


def _more_or_less(change: float) -> str:
    if abs(change) < SAME_ERROR:
        return "the same"
    return f"{abs(change):.0%} {'lower' if change < 0 else 'higher'}"


def _how_sure(results: RunResults, choice: Choice) -> str:
    reference = results.record["reference"]
    if len(candidates(results)) == 1:
        return "No other model was ranked."
    found = []
    if choice.model == reference:
        found.append("Nothing beats the last reading.")
    elif not choice.tested:
        found.append(f"{_untested(results)}, so its lead may be chance.")
    elif reference in (*choice.close, *choice.unproven):
        found.append("Not shown to beat the last reading.")
    if choice.close:
        found.append(f"Too close to call with {some_of(choice.close, most=2)}.")
    if choice.unproven and not found:
        found.append(f"Its lead over {some_of(choice.unproven, most=2)} is not confirmed.")
    return " ".join(found) or "Clearly the best."


def _range_remark(results: RunResults, choice: Choice) -> str:
    found = []
    if 1 - choice.held > TOO_MANY_MISSES * (1 - results.record["protocol"]["level"]):
        found.append("Its range is too narrow.")
    if _is_unforeseen(results, choice):
        found.append("No model foresees storms.")
    elif _fails_in_storms(results, choice):
        model, held = max(choice.in_storms.items(), key=lambda item: item[1])
        found.append(f"Its range fails in storms, where that of {model} held {percent(held)}.")
    return " ".join(found)


def _for_samples(results: RunResults) -> Answer:
    board, reference = results.leaderboard.set_index("model"), results.record["reference"]
    leader, alpha = board.index[0], results.record["protocol"]["significance"]
    best, usual = board.loc[leader], "always naming the commonest class"
    if leader == reference:
        right = f"That is right for {percent(best['accuracy'])} of the samples."
        alone = f"Only {reference} could be ranked, which means {usual}."
        return Answer(f"No model beats {usual}." if board["rank"].count() > 1 else alone, [right])
    rivals = findings.rivals(results)
    if not findings.is_tested(results):
        standing = ", but no test could be made, so that may be chance"
    elif close := rivals.level + rivals.undecided:
        standing = f", but it is too close to call with {some_of(close)}"
    elif unproven := rivals.erratic + rivals.untested:
        standing = f", though its lead over {some_of(unproven)} is not confirmed"
    else:
        standing = ", and clearly so"
    sentences = [
        f"It names the right class for {percent(best['accuracy'])} of samples that it has not "
        f"seen, against {percent(board['accuracy'][reference])} for {usual}."
    ]
    if best["p_reference"] >= alpha:
        sentences.append("It is not shown to be better than that.")
    if pd.notna(missed := best.get("unsafe_called_safe")):
        sentences.append(f"Of the samples that are not safe, it calls {percent(missed)} safe.")
    sentences.append(_other_stations(results))
    return Answer(f"{leader} did best{standing}.", sentences, models=[leader])

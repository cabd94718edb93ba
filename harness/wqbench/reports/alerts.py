"""How well the models warn within a window, as a table and in plain words, for any medium."""

from typing import Any, NamedTuple

import pandas as pd

from wqbench.reports.prose import count, some_of
from wqbench.reports.tables import MISSING, percent, shown, sorting_on, whole
from wqbench.results.results import RunResults
from wqbench.results.windows import QUESTION, questions, window_scores

FEW_SPELLS = 10
FEW_FORECASTS = 30
"""A share of fewer forecasts than this is not quoted in a sentence."""
RELIABILITY = {0: "Said <10%", 20: "Said 20%", 50: "Said 50%", 80: "Said 80%", 100: "Said >90%"}
TERMS = {
    "Spell": (
        "A stretch of readings past the threshold. It ends once a whole day has gone by without "
        "one. A warning is a chance of 50% or more."
    ),
    "Caught, Missed": "The spells that were warned of before they began, and those that were not.",
    "False alarms": (
        "Runs of warnings with no reading past the threshold, from a day before the window to a "
        "day after it."
    ),
    "Brier": (
        "The average of the squared difference between a chance and the outcome, 1 or 0. Lower is "
        "better. Differences between models are not tested."
    ),
    "Brier skill": (
        "How much lower it is than that of always giving the chance that held on average at the "
        "station. 0% is no better, 100% perfect."
    ),
    "Said 20%, and so on": (
        "How often it happened when the chance was within ten points of that, with the number of "
        "such forecasts in brackets. The two should be close."
    ),
}
"""What a page should explain beside the tables."""


class AlertAnswer(NamedTuple):
    """One alert in one window. `table` has a row for each model, and none if nothing was scored.

    `model` is the one with the lowest Brier score.
    """

    heading: str
    sentences: list[str]
    table: pd.DataFrame
    model: str | None = None

    @property
    def remark(self) -> str:
        return " ".join(self.sentences)


def alert_answers(results: RunResults) -> list[AlertAnswer]:
    """Empty for a run without `--within`. A run of several stations pools them."""
    units = {tuple(asked[key] for key in QUESTION): asked["unit"] for asked in questions(results)}
    scored = dict(iter(window_scores(results).groupby(QUESTION)))
    return [
        _answer(results, alert_heading(question, unit), scored.get(question))
        for question, unit in units.items()
    ]


def alert_heading(question: tuple[Any, ...], unit: str) -> str:
    variable, side, threshold, within = question
    amount = f"{threshold:.10g} {unit}".strip()
    return f"{variable} {side} {amount} within {within}"


def _answer(results: RunResults, heading: str, rows: pd.DataFrame | None) -> AlertAnswer:
    if rows is None:
        why = "Nothing could be scored: no window has readings enough, or no model ran."
        return AlertAnswer(heading, [why], pd.DataFrame())
    best, reference = rows.iloc[0], results.record["reference"]
    where = f" at {count(int(best['stations']), 'station')}" if results.across_stations else ""
    if 0 < best["frequency"] < 1:
        usual = f"This happened in {percent(best['frequency'])} of the windows tested{where}."
        sentences = [usual, _standing(rows, reference), _spells(best), _reliability(best)]
        sentences.append(_no_skill(best))
    else:
        share = "every one" if best["frequency"] else "none"
        sentences = [
            f"This happened in {share} of the windows tested{where}, so this run cannot tell how "
            "well a model warns of it."
        ]
    sentences.append(_absent(results, rows))
    return AlertAnswer(
        heading, list(filter(None, sentences)), _table(rows, reference), best["model"]
    )


def _standing(rows: pd.DataFrame, reference: str) -> str:
    best = rows.iloc[0]
    if len(rows) == 1:
        return f"Only {best['model']} was scored."
    if best["model"] == reference:
        return f"{reference}, which assumes no change, gave the best chances."
    if pd.isna(gain := best["brier_vs_reference"]):
        return f"{best['model']} gave the best chances."
    return (
        f"{best['model']} gave the best chances. Their error, the Brier score, is {gain:.0%} lower "
        f"than that of {reference}, which assumes no change."
    )


def _no_skill(best: pd.Series) -> str:
    useless = best["brier_skill"] < 0
    return "Always giving the average chance would have beaten every model." if useless else ""


def _spells(best: pd.Series) -> str:
    spells, alarms = round(best["hits"] + best["misses"]), round(best["false_alarms"])
    false = f"gave {count(alarms, 'false alarm')}" if alarms else "gave no false alarm"
    if not spells:
        return f"No new spell began that it could have warned of, and it {false}."
    caught = round(best["hits"])
    found = f"It warned of {caught:,} of {count(spells, 'spell')} in advance, and {false}."
    if spells < FEW_SPELLS:
        return f"{found} That is too few spells to judge by."
    if 2 * caught < spells:
        return f"{found} Most came with a chance under 50%, so a low chance is no all-clear."
    return found


def _reliability(best: pd.Series) -> str:
    parts = [
        f"near {stated}% came true {best[f'came_true_{stated}']:.0%} of the time"
        for stated in (20, 50, 80)
        if best[f"said_{stated}"] >= FEW_FORECASTS
    ]
    return f"Its chances {some_of(parts)}." if parts else ""


def _absent(results: RunResults, rows: pd.DataFrame) -> str:
    board = results.leaderboard
    absent = board["model"][(board["status"] == "ranked") & ~board["model"].isin(rows["model"])]
    return f"There are no such scores of {some_of(absent.tolist())}." if len(absent) else ""


def _table(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    columns = {
        "Model": rows["model"],
        "Caught": shown(rows["hits"], whole),
        "Missed": shown(rows["misses"], whole),
        "False alarms": shown(rows["false_alarms"], whole),
        "Brier": shown(rows["brier"], "{:.4f}".format),
        "Brier skill": shown(rows["brier_skill"], percent),
        f"Gain on {reference}": shown(rows["brier_vs_reference"], percent),
    }
    for stated, heading in RELIABILITY.items():
        said, came_true = rows[f"said_{stated}"], rows[f"came_true_{stated}"]
        cells = shown(came_true, "{:.0%}".format) + " (" + shown(said, whole) + ")"
        columns[heading] = sorting_on(came_true, cells).where(said > 0, MISSING)
    return pd.DataFrame(columns).reset_index(drop=True)

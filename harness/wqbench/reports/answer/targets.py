"""The answer for one target: a table with a row for each horizon."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.reports import tables
from wqbench.reports.answer.choices import Choice, fails_in_storms, is_unforeseen
from wqbench.reports.prose import some_of
from wqbench.reports.tables import MISSING, numeral, percent
from wqbench.results.best import candidates
from wqbench.results.results import RunResults

TOO_MANY_MISSES = 3
"""A range is called too narrow where readings fall outside it this many times too often."""
SAME_ERROR, SAME = 0.005, "the same"
"""A difference that rounds to 0%, and what it is called."""


class TargetAnswer(NamedTuple):
    """`table` has a row for each horizon, and `remark` sums it up."""

    heading: str
    remark: str
    table: pd.DataFrame


def for_target(results: RunResults, chosen: Sequence[Choice], overall: str) -> TargetAnswer:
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
    if np.isfinite(change := choice.error_change):
        beside = "" if unit is None else f" than its {amount(choice.reference_error)}"
        comparison = numeral(more_or_less(change) + beside * (abs(change) >= SAME_ERROR), change)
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


def more_or_less(change: float) -> str:
    if abs(change) < SAME_ERROR:
        return SAME
    return f"{abs(change):.0%} {'lower' if change < 0 else 'higher'}"


def _how_sure(results: RunResults, choice: Choice) -> str:
    reference = results.record["reference"]
    if len(candidates(results)) == 1:
        return "No other model was ranked."
    found, close = [], choice.close
    if choice.model == reference:
        found.append("Nothing beats the last reading.")
    elif not choice.tested:
        why = "Too few stations for a test" if results.across_stations else "Not tested"
        found.append(f"{why}, so its lead may be chance.")
    elif reference in (*choice.close, *choice.unproven):
        found.append("Not shown to beat the last reading.")
        close = [model for model in close if model != reference]
    if close:
        found.append(f"Too close to call with {some_of(close, most=2)}.")
    if choice.unproven and not found:
        found.append(f"Its lead over {some_of(choice.unproven, most=2)} is not confirmed.")
    return " ".join(found) or "Clearly the best."


def _range_remark(results: RunResults, choice: Choice) -> str:
    found = []
    if 1 - choice.held > TOO_MANY_MISSES * (1 - results.record["protocol"]["level"]):
        found.append("Its range is too narrow.")
    if is_unforeseen(results, choice):
        found.append("No model foresees storms.")
    elif fails_in_storms(results, choice):
        model, held = max(choice.in_storms.items(), key=lambda item: item[1])
        found.append(f"Its range fails in storms, where that of {model} held {percent(held)}.")
    return " ".join(found)

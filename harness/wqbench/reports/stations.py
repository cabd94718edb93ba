"""The tables and sentences that only a board across stations has."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from wqbench.evaluation.ranking.across import RATIO_LIMITS
from wqbench.reports import findings, prose
from wqbench.reports.tables import MISSING, Section, in_seconds, numeral, percent, shown
from wqbench.results.combining import BREAKDOWNS, UNKNOWN_WATER
from wqbench.results.results import RunResults

HEADINGS = {
    "by_variable": "Skill by variable",
    "by_horizon": "Skill by horizon",
    "by_water": "Skill by kind of water",
}


def sections(results: RunResults) -> Iterator[Section]:
    """Each model's skill in parts of the board, and at each station."""
    for name, heading in HEADINGS.items():
        if name in results.details and set(results.details[name].iloc[:, 0]) != {UNKNOWN_WATER}:
            yield heading, "", _breakdown(results, name)
    rows = results.details["stations"]
    text = shown(rows["skill"], percent).where(rows["skill"].notna(), rows["status"])
    yield "Skill by station", "", _by_model(results, rows, "On " + rows["dataset"], text)


def _breakdown(results: RunResults, name: str) -> pd.DataFrame:
    rows, key = results.details[name], BREAKDOWNS[name]
    if key == "ahead":
        rows = rows.sort_values(key, key=lambda ahead: ahead.map(in_seconds), kind="stable")
    headings = rows[key] + " (" + rows["stations"].astype(str) + ")"
    return _by_model(results, rows, headings, shown(rows["skill"], percent))


def _by_model(
    results: RunResults, rows: pd.DataFrame, headings: pd.Series, text: pd.Series
) -> pd.DataFrame:
    """A row for each model, in the leaderboard's order, and a column for each heading."""
    cells = pd.DataFrame({"Model": rows["model"], "heading": headings, "text": text})
    table = cells.pivot(index="Model", columns="heading", values="text")[headings.unique()]
    order = [model for model in results.leaderboard["model"] if model in table.index]
    return table.loc[order].fillna(MISSING).reset_index()


def listing(results: RunResults) -> pd.DataFrame:
    """The stations that were run, with their names in the first column."""
    leaders = results.details["stations"].query("rank == 1").groupby("dataset")["model"].first()
    rows = [
        {"Station": data["name"], "Group": data["group"]}
        | {"Water": "" if data["water"] == UNKNOWN_WATER else data["water"]}
        | _extent(data, results.record["task"])
        | {"Leader": leaders.get(data["name"], MISSING), "Credit": data["credit"] or ""}
        for data in results.station_records
    ]
    table = pd.DataFrame(rows, dtype=object)
    return table.loc[:, (table != "").any()]


def _extent(data: dict[str, Any], task: str) -> dict[str, str]:
    if task == "classification":
        return {"Samples": f"{data['rows']:,}", "Targets": data["label"]}
    span = " to ".join(time[:10] for time in prose.span_used(data))
    step = numeral(data["step"], in_seconds(data["step"]))
    return {"Span": span, "Step": step, "Targets": ", ".join(data["targets"])}


def data_summary(results: RunResults) -> list[str]:
    suite, datasets = results.record["dataset"], results.station_records
    groups = prose.count(len({data["group"] for data in datasets}), "group")
    version = "" if suite["version"] is None else f" of version {suite['version']} of the suite"
    return [
        f"{prose.count(len(datasets), 'station')}{version}, in {groups}.",
        f"The hash of their names, groups and data is {suite['hash']}.",
    ]


def method(results: RunResults) -> str:
    """How to read the ranking table and the tables that follow it."""
    forecasting = results.record["task"] == "forecasting"
    low, high = RATIO_LIMITS
    sentences = [
        f"At each station, a model's ratio is its {prose.relative_loss(results)}. Skill is 1 minus "
        "the geometric mean of those ratios, first within each group and then over the groups: "
        "stations of one group are not independent, so a group counts once. Ratios are held "
        f"between {low:g} and {high:g}, so that no station outweighs the rest. Win rate is the "
        "share of rivals that a model beats at a station, averaged over groups, a tie counting "
        "half. A model that lacks a station is not ranked."
    ]
    if findings.is_tested(results):
        sentences.append(
            "The test asks whether a lead this large would be rare if a coin decided which of two "
            "models wins in each group."
        )
    sentences.append(prose.how_to_read(results))
    if forecasting:
        sentences.append("In the tables of skill, a number in brackets counts the stations.")
    return " ".join(sentences)

"""The scores of `--within`, gathered from a run's `scores.csv` and pooled over its stations."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from wqbench.results.results import RunResults
from wqbench.tasks.forecasting.alert_scores import COUNTS, STATED
from wqbench.tasks.forecasting.evidence import LeftOut

QUESTION = ["variable", "side", "threshold", "within"]
"""The columns that say what a chance was of."""


def measured_targets(data: dict[str, Any]) -> list[str]:
    """A dataset's targets, without those that `--within` made."""
    made = {extreme["name"] for extreme in data.get("extremes", [])}
    return [target for target in data.get("targets", []) if target not in made]


def on_shared_windows(run: RunResults, stored: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """The run's record and the stored scores, with no window ranked that only one of them has."""
    record, data = run.record, run.record["dataset"]
    stored = stored[stored["target"].isin(run.scores["target"])]
    reason = "the stored models were not run with that window"
    lacking = [
        LeftOut(target=extreme["name"], horizons=[extreme["steps"]], folds=[], reason=reason)
        for extreme in data.get("extremes", [])
        if not stored["target"].eq(extreme["name"]).any()
    ]
    if not lacking:
        return record, stored
    notes = [f"{part['target']} is left out of the ranks: {reason}." for part in lacking]
    data = data | {"left_out": [*data["left_out"], *lacking]}
    return record | {"dataset": data, "notes": [*record["notes"], *notes]}, stored


def questions(results: RunResults) -> Iterator[dict[str, Any]]:
    """Each alert in each of its windows at each dataset, with the `target` that answers it."""
    for data in results.station_records or [results.record["dataset"]]:
        units = {variable["name"]: variable["unit"] for variable in data.get("variables", [])}
        for alert in data.get("alerts", []):
            for extreme in data.get("extremes", []):
                if (extreme["source"], extreme["side"]) == (alert["target"], alert["side"]):
                    asked = alert["target"], alert["side"], alert["limit"], extreme["within"]
                    yield dict(zip(QUESTION, asked, strict=True)) | {
                        "dataset": data["name"],
                        "target": extreme["name"],
                        "alert": alert["name"],
                        "unit": units[alert["target"]],
                    }


def window_scores(results: RunResults) -> pd.DataFrame:
    """A row for each `QUESTION` and model, from the lowest Brier score up.

    Every forecast counts alike. A model that lacks a station has no row: the rest may be easier.
    """
    asked = pd.DataFrame(list(questions(results))).drop_duplicates()
    if asked.empty:
        return pd.DataFrame(columns=[*QUESTION, "model"])
    oracles = results.leaderboard["model"][results.leaderboard["status"] == "reference"]
    scores = results.scores[results.scores["fold"] == "all"]
    rows = asked.merge(scores[~scores["model"].isin(oracles)], on=["dataset", "target"])
    pooled = []
    for question, own in rows.groupby(QUESTION, sort=False):
        models = _pooled(own, f"_{own['alert'].iloc[0]}", results.record["reference"])
        pooled += [dict(zip(QUESTION, question, strict=True)) | model for model in models]
    return pd.DataFrame(pooled, columns=None if pooled else [*QUESTION, "model"])


def with_window_scores(results: RunResults) -> RunResults:
    """The results with that table among their details, if it has any rows."""
    table = window_scores(results)
    return replace(results, details=results.details | {"alerts": table}) if len(table) else results


def _pooled(rows: pd.DataFrame, suffix: str, reference: str) -> list[dict[str, Any]]:
    rows = rows[rows["metric"].str.endswith(suffix)]
    rows = rows.assign(measure=rows["metric"].str.removesuffix(suffix))
    stations = rows["dataset"].nunique()
    models = [
        {"model": model, "stations": stations} | _of_model(own)
        for model, own in rows.groupby("model", sort=False)
        if own["dataset"].nunique() == stations
    ]
    to_beat = next((model["brier"] for model in models if model["model"] == reference), 0)
    for model in models:
        model["brier_vs_reference"] = 1 - model["brier"] / to_beat if to_beat else float("nan")
    return sorted(models, key=lambda model: model["brier"])


def _of_model(rows: pd.DataFrame) -> dict[str, float]:
    totals = (rows["value"] * rows["n"]).groupby(rows["measure"]).sum()
    sums = rows.groupby("measure")[["value", "n"]].sum()
    means = totals / sums["n"]
    # The Brier score of always giving each station's own frequency.
    usual = rows[rows["measure"] == "frequency"]
    by_frequency = (usual["value"] * (1 - usual["value"]) * usual["n"]).sum()
    found = {
        "forecasts": sums["n"]["brier"],
        "frequency": means["frequency"],
        "brier": means["brier"],
        "brier_skill": 1 - totals["brier"] / by_frequency if by_frequency else float("nan"),
        **{count: sums["value"][count] for count in COUNTS},
    }
    for stated in STATED:
        found[f"said_{stated}"] = sums["n"].get(f"came_true_{stated}", 0)
        found[f"came_true_{stated}"] = means.get(f"came_true_{stated}", float("nan"))
    return found

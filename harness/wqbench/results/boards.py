"""The tables and the summary of a published board."""

import json
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.core.errors import InputError, describe
from wqbench.evaluation.leaderboard import ABOUT_A_MODEL, SECONDS
from wqbench.results.csv_text import csv_text
from wqbench.results.provenance import protocol_rules
from wqbench.results.results import RunResults
from wqbench.results.windows import measured_targets

FILES = ("scores.csv", "folds.csv", "models.csv", "summary.json")
SUITE_METRICS = ("crps", "twcrps", "mae", "picp", "picp_calibrated", "picp_storm")
"""What a forecasting board of many stations keeps, so that it stays small enough to commit."""


def board_texts(results: RunResults, verdict: str) -> dict[str, str]:
    """The content of each of `FILES`."""
    record, data, scores = results.record, results.record["dataset"], results.scores
    name_of_all = {} if results.across_stations else {"dataset": data["name"]}
    scores = scores.assign(value=scores["value"].map("{:.6g}".format).astype(float), **name_of_all)
    pooled = scores[scores["fold"] == "all"]
    if results.across_stations and record["task"] == "forecasting":
        pooled = pooled[pooled["metric"].isin(SUITE_METRICS)]
    ranked = results.leaderboard[results.leaderboard["status"] == "ranked"]
    outcome = {
        "dataset": data["name"],
        "task": record["task"],
        "protocol": protocol_rules(record["protocol"], record["task"]),
        "data_hash": data["hash"],
        "targets": data.get("targets", []),
        "verdict": verdict,
        "skill": ranked.set_index("model")["skill"].to_dict(),
    }
    tables = {
        "scores.csv": pooled,
        "folds.csv": scores[(scores["fold"] != "all") & (scores["metric"] == record["ranked_by"])],
        "models.csv": model_rows(results).round(6),
    }
    summary = {"made": date.today().isoformat(), "outcome": outcome}
    summary |= {"version": data.get("version"), "datasets": dataset_facts(results)}
    summary |= {"tables": {name: table.shape for name, table in tables.items()}}
    texts = {name: csv_text(table) for name, table in tables.items()}
    return texts | {"summary.json": json.dumps(summary, indent=1, ensure_ascii=False) + "\n"}


def read_summary(folder: Path) -> dict[str, Any]:
    path = folder / "summary.json"
    try:
        summary = json.loads(path.read_bytes())
        needed = ("dataset", "task", "protocol", "data_hash", "targets", "verdict", "skill")
        return summary | {"made": summary["made"]} | {k: summary["outcome"][k] for k in needed}
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged ({describe(error)}). Remake its board.") from error


def dataset_facts(results: RunResults) -> dict[str, dict[str, Any] | None]:
    return {
        data["name"]: (
            None
            if data.get("problem")
            else {"hash": data["hash"], "targets": measured_targets(data)}
        )
        for data in results.record.get("datasets", [results.record["dataset"]])
    }


def model_rows(results: RunResults) -> pd.DataFrame:
    if results.across_stations:
        rows = results.details["stations"].astype({"note": object}).fillna({"note": ""})
    else:
        rows = results.leaderboard.assign(dataset=results.record["dataset"]["name"])
    return rows.filter(["dataset", *ABOUT_A_MODEL, "skill", "event_skill", *SECONDS, "overlap"])

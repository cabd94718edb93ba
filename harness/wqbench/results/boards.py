"""A published board's files, and the scores that it or a run's folder stores."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.errors import InputError, describe
from wqbench.evaluation.leaderboard import ABOUT_A_MODEL, SECONDS
from wqbench.results.csv_text import csv_text
from wqbench.results.provenance import protocol_rules
from wqbench.results.results import RunResults
from wqbench.results.run_folder import read_run, read_table
from wqbench.results.windows import measured_targets

FILES = ("scores.csv", "folds.csv", "models.csv", "summary.json")
SUITE_METRICS = ("crps", "twcrps", "mae", "picp", "picp_calibrated", "picp_storm")
"""What a forecasting board of many stations keeps, so that it stays small enough to commit."""


@dataclass(frozen=True)
class StoredScores:
    """What `--against` needs. `models` has a row for each dataset and model.

    `datasets` gives each one's `hash` and `targets` by name, or None for one that failed.
    Scores `of_entries` take the place of an installed model of that name, and each fails alone.
    """

    folder: Path
    name: str
    version: int | None
    task: str
    rules: dict[str, Any]
    datasets: dict[str, dict[str, Any] | None]
    models: pd.DataFrame
    scores: pd.DataFrame
    of_entries: bool = False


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
        "models.csv": _models(results).round(6),
    }
    summary = {"made": date.today().isoformat(), "outcome": outcome}
    summary |= {"version": data.get("version"), "datasets": _datasets(results)}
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


def read_stored(folder: Path) -> StoredScores:
    """From a run's folder or a published board."""
    if (folder / "run.json").is_file():
        run = read_run(folder)
        record, data = run.record, run.record["dataset"]
        rules = protocol_rules(record["protocol"], record["task"])
        about = data["name"], data.get("version"), record["task"], rules
        return StoredScores(folder, *about, _datasets(run), _models(run), run.scores)
    if not (folder / "summary.json").is_file():
        raise InputError(
            f"{folder} is neither a run's folder nor a board. Give --against one of those, such "
            "as leaderboards/stations."
        )
    summary = read_summary(folder)
    try:
        return _read_board(folder, summary)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is damaged ({describe(error)}). Remake it.") from error


def _read_board(folder: Path, summary: dict[str, Any]) -> StoredScores:
    def table(file: str) -> pd.DataFrame:
        return read_table(folder / file, summary.get("tables", {}).get(file))

    name, scores = summary["dataset"], table("scores.csv")
    if "datasets" in summary:
        datasets = {
            station: data and {"hash": data["hash"], "targets": data["targets"]}
            for station, data in summary["datasets"].items()
        }
        models = table("models.csv")
        scores = pd.concat([scores, table("folds.csv")[scores.columns]], ignore_index=True)
    else:  # format 1 keeps only the pooled scores, and the skill of each ranked model
        datasets = {name: {"hash": summary["data_hash"], "targets": summary["targets"]}}
        models = pd.DataFrame({"dataset": name, "model": list(summary["skill"])})
        models = models.assign(status="ranked", note="", pretrained=False)
        models[SECONDS] = np.nan
    scores = scores.astype({"value": float, "n": int})
    models = models.astype(dict.fromkeys(SECONDS, float))
    _require_whole(models, scores)
    about = name, summary.get("version"), summary["task"], dict(summary["protocol"])
    return StoredScores(folder, *about, datasets, models.fillna({"note": ""}), scores)


def _require_whole(models: pd.DataFrame, scores: pd.DataFrame) -> None:
    """Otherwise a model would drop out of the ranks without a word."""
    rows = models[["dataset", *ABOUT_A_MODEL, *SECONDS]].query("status == 'ranked'")
    if scores["value"].isna().any():
        raise ValueError("a score is blank")
    labels = scores[["dataset", "model", "target", "horizon", "fold", "metric"]]
    scored = set(zip(labels["dataset"], labels["model"], strict=True))
    for dataset, model in zip(rows["dataset"], rows["model"], strict=True):
        if (dataset, model) not in scored:
            raise ValueError(f"it has no scores of {model} at {dataset}")


def _datasets(results: RunResults) -> dict[str, dict[str, Any] | None]:
    return {
        data["name"]: (
            None
            if data.get("problem")
            else {"hash": data["hash"], "targets": measured_targets(data)}
        )
        for data in results.record.get("datasets", [results.record["dataset"]])
    }


def _models(results: RunResults) -> pd.DataFrame:
    if results.across_stations:
        rows = results.details["stations"].fillna({"note": ""})
    else:
        rows = results.leaderboard.assign(dataset=results.record["dataset"]["name"])
    return rows.filter(["dataset", *ABOUT_A_MODEL, "skill", "event_skill", *SECONDS, "overlap"])

"""The scores that a published board or a run's folder stores, for `--against`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.errors import InputError, describe
from wqbench.evaluation.leaderboard import ABOUT_A_MODEL, SECONDS
from wqbench.results.boards import dataset_facts, model_rows, read_summary
from wqbench.results.provenance import protocol_rules
from wqbench.results.run_folder import read_run, read_table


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


def read_stored(folder: Path) -> StoredScores:
    """From a run's folder or a published board."""
    if (folder / "run.json").is_file():
        return _of_run(folder)
    if not (folder / "summary.json").is_file():
        raise InputError(
            f"{folder} is neither a run's folder nor a board. Give --against one of those, such "
            "as leaderboards/stations."
        )
    summary = read_summary(folder)
    try:
        return _of_board(folder, summary)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} is damaged ({describe(error)}). Remake it.") from error


def _of_run(folder: Path) -> StoredScores:
    run = read_run(folder, with_export=False)
    record = run.record
    return StoredScores(
        folder=folder,
        name=record["dataset"]["name"],
        version=record["dataset"].get("version"),
        task=record["task"],
        rules=protocol_rules(record["protocol"], record["task"]),
        datasets=dataset_facts(run),
        models=model_rows(run),
        scores=run.scores,
    )


def _of_board(folder: Path, summary: dict[str, Any]) -> StoredScores:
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
    numbers = models.columns.intersection(["skill", "event_skill", *SECONDS])
    models = models.astype(dict.fromkeys(numbers, float))
    _require_whole(models, scores)
    return StoredScores(
        folder=folder,
        name=name,
        version=summary.get("version"),
        task=summary["task"],
        rules=dict(summary["protocol"]),
        datasets=datasets,
        models=models.fillna({"note": ""}),
        scores=scores,
    )


def _require_whole(models: pd.DataFrame, scores: pd.DataFrame) -> None:
    """Otherwise a model would drop out of the ranks without a word."""
    rows = models.loc[models["status"] == "ranked", ["dataset", *ABOUT_A_MODEL, *SECONDS]]
    if scores["value"].isna().any():
        raise ValueError("a score is blank")
    labels = scores[["dataset", "model", "target", "horizon", "fold", "metric"]]
    if labels.drop(columns="horizon").isna().any(axis=None):
        raise ValueError("a score's label is blank")
    if not labels["fold"].str.fullmatch(r"all|\d+").all():
        raise ValueError("a fold is neither a whole number nor 'all'")
    scored = set(zip(labels["dataset"], labels["model"], strict=True))
    for dataset, model in zip(rows["dataset"], rows["model"], strict=True):
        if (dataset, model) not in scored:
            raise ValueError(f"it has no scores of {model} at {dataset}")

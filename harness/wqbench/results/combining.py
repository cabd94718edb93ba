"""One board across stations, from each station's own leaderboard and scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from wqbench.core.durations import parse_duration, spell_duration
from wqbench.evaluation.leaderboard import HEADLINE_METRICS, SECONDS, has_overlap, leaderboard
from wqbench.evaluation.ranking import across
from wqbench.evaluation.ranking.base import Ranking
from wqbench.evaluation.ranking.counted import cell_ratios
from wqbench.execution.tuning import choices_made
from wqbench.fingerprint.keys import digest
from wqbench.results.provenance import hash_of_datasets
from wqbench.results.results import HEALTHY, RunResults
from wqbench.tasks.base import Cell

STATION = ["group", "water", "dataset"]
BREAKDOWNS = {"by_variable": "target", "by_horizon": "ahead", "by_water": "water"}
UNKNOWN_WATER = "not stated"


class Missing(NamedTuple):
    """A dataset that could not be run."""

    name: str
    problem: str


def combine(
    name: str,
    runs: Sequence[RunResults],
    missing: Sequence[Missing] = (),
    version: int | None = None,
) -> RunResults:
    """`runs` are of one task, each on its own dataset. Their `details` need not be whole."""
    first = runs[0].record
    reference, alpha = first["reference"], first["protocol"]["significance"]
    datasets = _datasets(runs)
    stations = list(zip(runs, datasets, strict=True))
    usable = [(run, data) for run, data in stations if _has_skill(run)]
    every = _stacked([(run.leaderboard, data) for run, data in stations])
    rows = every[every["dataset"].isin([data["name"] for _, data in usable])] if usable else every

    models = _models(rows, every["model"].unique())
    complete = models["model"][models["status"].isin(["ranked", "reference"])].tolist()
    unranked = models["model"][models["status"] == "reference"].tolist()
    ratios = 1 - rows.pivot(index=STATION, columns="model", values="skill")[complete]
    ranking = across.rank(ratios, reference, unranked, alpha) if complete else Ranking.empty()
    board = leaderboard(models, ranking, reference, _headlines(rows, complete, first["task"]))
    board["stations"] = board["model"].map(models.set_index("model")["stations"])

    details = {"stations": every}
    comparisons = [ranking.comparisons]
    if complete and first["task"] == "forecasting":
        cells = _stacked([(_cells(run, complete), data) for run, data in usable])
        details |= {table: _breakdown(cells, key, complete) for table, key in BREAKDOWNS.items()}
        ranked = [model for model in complete if model not in unranked]
        comparisons += _tests_by_cell(cells, ranked, board["model"].iloc[0], alpha)
    seeded = [(run, data) for run, data in stations if "scores_by_seed" in run.details]
    if seeded:
        by_seed = [(run.details["scores_by_seed"], data) for run, data in seeded]
        details["scores_by_seed"] = _stacked(by_seed)

    notes = [
        f"{data['name']} does not count: nothing could be ranked there."
        for run, data in stations
        if not _has_skill(run)
    ]
    record = _record(name, version, runs, datasets, missing)
    record["notes"] = notes + ranking.notes + choices_made(record["jobs"])
    scores = pd.concat([run.scores for run in runs], ignore_index=True)
    tests = pd.concat([t for t in comparisons if len(t)] or comparisons[:1], ignore_index=True)
    return RunResults(record, board, scores, tests, details)


def split(results: RunResults) -> tuple[list[RunResults], list[Missing]]:
    """What `combine` needs to make this board again: each station's leaderboard and scores."""
    shared = {key: value for key, value in results.record.items() if key != "datasets"}
    runs = []
    for data in results.station_records:
        board, scores = (
            table[table["dataset"] == data["name"]]
            for table in (results.details["stations"].fillna({"note": ""}), results.scores)
        )
        record = shared | {"dataset": data, "jobs": [], "seconds": {}}
        runs.append(RunResults(record, board, scores, results.comparisons.head(0)))
    lost = [data for data in results.record["datasets"] if data["problem"]]
    return runs, [Missing(data["name"], data["problem"]) for data in lost]


def _datasets(runs: Sequence[RunResults]) -> list[dict[str, Any]]:
    """A dataset without a group is one by itself, unless it holds the same data as another."""
    group_of_data: dict[str, str] = {}
    datasets = []
    for run in runs:
        data = run.record["dataset"]
        group = group_of_data.setdefault(data["hash"], data.get("group") or data["name"])
        water = data.get("water") or UNKNOWN_WATER
        datasets.append(data | {"group": group, "water": water, "problem": None})
    return datasets


def _has_skill(run: RunResults) -> bool:
    return bool(run.leaderboard["skill"].notna().any())


def _stacked(tables: Sequence[tuple[pd.DataFrame, dict[str, Any]]]) -> pd.DataFrame:
    """From each dataset's table and facts, one table that begins with each row's station."""
    labelled = [
        table.assign(dataset=data["name"], group=data["group"], water=data["water"])
        for table, data in tables
    ]
    stacked = pd.concat(labelled, ignore_index=True)
    return stacked[list(dict.fromkeys(["dataset", *STATION, *stacked.columns]))]


def _models(rows: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """A model that lacks a station is not ranked, since the others may be easier."""
    total, models = rows["dataset"].nunique(), []
    for name in names:
        own = rows[rows["model"] == name]
        lacking = own[own["skill"].isna()].sort_values("status", key=lambda s: s.isin(HEALTHY))
        scored = len(own) - len(lacking)
        status, note = "unranked", f"It was scored at {scored} of {total} stations."
        if scored == total:
            status, note = own["status"].iloc[0], ""
        elif len(lacking):
            worst = lacking.iloc[0]
            why = worst["note"] or "it has no skill there."
            status, note = worst["status"], f"{note} At {worst['dataset']}: {why}"
        about = {"model": name, "status": status, "note": note, "stations": scored}
        marks = {"pretrained": own["pretrained"].any(), "overlap": has_overlap(own).any()}
        models.append(about | marks | dict(own[SECONDS].mean()))
    return pd.DataFrame(models)


def _headlines(rows: pd.DataFrame, complete: Sequence[str], task: str) -> pd.DataFrame:
    """Means within each group and then over the groups."""
    values = rows[rows["model"].isin(complete)].groupby(["model", "group"])[HEADLINE_METRICS[task]]
    return values.mean().groupby("model").mean()


def _cells(run: RunResults, models: Sequence[str]) -> pd.DataFrame:
    """The models' ratios by target, and by the time `ahead`, since stations' steps may differ."""
    record, data = run.record, run.record["dataset"]
    left_out = data.get("left_out", [])
    ratios = cell_ratios(run.scores, record["ranked_by"], record["reference"], left_out)
    cells = ratios[list(models)].stack().rename("ratio").reset_index()
    step = parse_duration(data["step"])
    return cells.assign(ahead=[spell_duration(step * horizon) for horizon in cells["horizon"]])


def _breakdown(cells: pd.DataFrame, key: str, models: Sequence[str]) -> pd.DataFrame:
    """The skill across stations for each value of one column of `cells`."""
    rows = []
    for value, part in cells.groupby(key, sort=False):
        ratios = part.pivot_table("ratio", ["group", "dataset"], "model")
        skill = across.skill_across(ratios)
        rows += [(value, len(ratios), model, skill[model]) for model in models]
    return pd.DataFrame(rows, columns=[key, "stations", "model", "skill"])


def _tests_by_cell(
    cells: pd.DataFrame, ranked: Sequence[str], leader: str, alpha: float
) -> list[pd.DataFrame]:
    tables = []
    for (target, ahead), part in cells.groupby(["target", "ahead"], sort=False):
        ratios = part.pivot_table("ratio", ["group", "dataset"], "model")[list(ranked)]
        tables.append(across.against_one(ratios, leader, Cell(target, ahead), alpha))
    return tables


def _record(
    name: str,
    version: int | None,
    runs: Sequence[RunResults],
    datasets: list[dict[str, Any]],
    missing: Sequence[Missing],
) -> dict[str, Any]:
    records = [run.record for run in runs]
    about = {"name": name, "version": version, "hash": hash_of_datasets(datasets)}
    about |= {"caution": datasets[0].get("caution")}
    if stored := [record["against"] for record in records if "against" in record]:
        models = dict.fromkeys(model for against in stored for model in against["models"])
        records[0] = records[0] | {"against": stored[0] | {"models": list(models)}}
    return records[0] | {
        "id": digest([record["id"] for record in records], list(missing)),
        "folds": sorted({fold for record in records for fold in record["folds"]}),
        "dataset": about,
        "datasets": [*datasets, *(lost._asdict() for lost in missing)],
        "metrics": {k: v for record in records for k, v in record["metrics"].items()},
        "broken_metrics": {k: v for record in records for k, v in record["broken_metrics"].items()},
        "seconds": pd.DataFrame([record["seconds"] for record in records]).sum().round(2).to_dict(),
        "jobs": [{"dataset": r["dataset"]["name"]} | job for r in records for job in r["jobs"]],
    }

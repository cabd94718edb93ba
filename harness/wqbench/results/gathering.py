"""Boards from the folders of several runs, where those belong together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from math import isclose

import pandas as pd

from wqbench.core.errors import InputError
from wqbench.results.combining import Missing, combine, split
from wqbench.results.provenance import protocol_rules, rule_difference
from wqbench.results.results import RunResults

SAME_SKILL = 1e-4
"""Skills this close are the same result: a board rounds the scores that `--against` takes."""


def gather(folders: Mapping[str, RunResults], mix: bool) -> tuple[list[RunResults], list[str]]:
    """A board for each task, and how the runs differ, which is refused unless `mix`.

    Runs on the same data are joined into one dataset, unless they are mixed.
    """
    boards, problems = [], []
    for task in dict.fromkeys(results.record["task"] for results in folders.values()):
        parts = {
            folder: split(results) if results.across_stations else ([results], [])
            for folder, results in folders.items()
            if results.record["task"] == task
        }
        runs = {folder: found for folder, (found, _) in parts.items()}
        differences = list(_differences(runs))
        if differences and not mix:
            raise InputError(
                f"{differences[0]} Leave one out, or add --mix to combine them with a caution."
            )
        every = [run for found in runs.values() for run in found]
        names = {run.record["dataset"]["name"] for run in every}
        missing: dict[str, Missing] = {
            lost.name: lost for _, gone in parts.values() for lost in gone if lost.name not in names
        }
        datasets = _kept_apart(runs) if differences else _joined(every)
        board = combine(task.capitalize(), datasets, list(missing.values()))
        board.record.pop("against", None)  # here every model comes from stored scores
        boards.append(board)
        problems += differences
    return boards, problems


def _differences(runs: Mapping[str, Sequence[RunResults]]) -> Iterator[str]:
    """For each pair of folders, the first reason why they do not belong on one board."""
    for one, other in combinations(runs, 2):
        conflicts = (_conflict(a, b) for a, b in product(runs[one], runs[other]))
        if conflict := next(filter(None, conflicts), None):
            yield f"{one} and {other} {conflict}."


def _conflict(a: RunResults, b: RunResults) -> str | None:
    rules = (protocol_rules(run.record["protocol"], run.record["task"]) for run in (a, b))
    if difference := rule_difference(*rules):
        return f"follow different protocols ({difference})"
    one, other = a.record["dataset"], b.record["dataset"]
    if one["hash"] != other["hash"]:
        same_name = one["name"] == other["name"]
        return f"hold different data under one name, {one['name']}" if same_name else None
    if one.get("targets") != other.get("targets"):
        return "forecast different targets of the same data"
    first, second = (run.leaderboard.set_index("model")["skill"].dropna() for run in (a, b))
    for model in sorted(first.index.intersection(second.index)):
        if not isclose(first[model], second[model], abs_tol=SAME_SKILL):
            return f"give {model} different scores on the same data"
    return None


def _joined(runs: Sequence[RunResults]) -> list[RunResults]:
    joined: dict[tuple[str, ...], RunResults] = {}
    for run in runs:
        data = run.record["dataset"]
        key = data["hash"], *data.get("targets", [])
        joined[key] = _with_models_of(joined[key], run) if key in joined else run
    return list(joined.values())


def _with_models_of(run: RunResults, other: RunResults) -> RunResults:
    """`run`, with the models that it lacks or could not score."""
    board = pd.concat([run.leaderboard, other.leaderboard], ignore_index=True)
    board = board.sort_values("skill", ascending=False, kind="stable").drop_duplicates("model")
    ranked = board["skill"].where(board["status"] == "ranked")
    board["rank"] = ranked.rank(ascending=False, method="min").astype("Int64")
    own = run.leaderboard["model"][run.leaderboard["skill"].notna()]
    added = other.scores[~other.scores["model"].isin(own)]
    scores = pd.concat([run.scores[run.scores["model"].isin(own)], added], ignore_index=True)
    return _named(replace(run, leaderboard=board, scores=scores), run.record["dataset"]["name"])


def _kept_apart(runs: Mapping[str, Sequence[RunResults]]) -> list[RunResults]:
    return [
        _named(run, folder if len(found) == 1 else f"{folder}: {run.record['dataset']['name']}")
        for folder, found in runs.items()
        for run in found
    ]


def _named(run: RunResults, name: str) -> RunResults:
    record = run.record | {"dataset": run.record["dataset"] | {"name": name}}
    return replace(run, record=record, scores=run.scores.assign(dataset=name))

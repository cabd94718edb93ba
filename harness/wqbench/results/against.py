"""`--against`: stored models beside those of a run, where the two are comparable."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd

from wqbench.core.errors import InputError
from wqbench.data.loading import is_registered
from wqbench.evaluation.leaderboard import ABOUT_A_MODEL, SECONDS, headline_means, leaderboard
from wqbench.evaluation.ranking import by_folds
from wqbench.evaluation.ranking.base import OVERALL
from wqbench.evaluation.ranking.counted import CELL, cell_ratios, fold_ratios
from wqbench.evaluation.scoring import DIVERGED
from wqbench.fingerprint.keys import digest
from wqbench.plugins.registry import Registry
from wqbench.results.provenance import protocol_rules, rule_difference
from wqbench.results.results import RunResults
from wqbench.results.stored import StoredScores
from wqbench.results.windows import measured_targets, on_shared_windows

NOT_WHOLE = "Its stored scores are not of the board's forecasts. Delete them to run it again."


def datasets_of(stored: StoredScores, registry: Registry) -> list[str]:
    """What to run if the user names no dataset: the suite, or else each dataset by its name."""
    names = list(stored.datasets) if stored.version is None else [stored.name]
    for name in names:
        if not is_registered(name, registry):
            raise InputError(
                f"{stored.folder} does not say where to find '{name}'. Give --dataset as in the "
                "command at the end of its leaderboard.md."
            )
    return names


def stations_left_out(stored: StoredScores, results: RunResults) -> list[str]:
    """Notes on the stations that only one of the two has."""
    hashes = {data["hash"] for data in results.station_records}
    known = [data["hash"] for data in stored.datasets.values() if data]
    notes = []
    if (used := sum(each in hashes for each in known)) < len(known):
        notes.append(
            f"This run has {used} of the {len(known)} stations of {stored.folder}, so its skills "
            "and ranks are not that board's."
        )
    if lost := [data["name"] for data in results.station_records if data["hash"] not in known]:
        notes.append(
            f"{stored.folder} is partial: it has no scores at {', '.join(lost)}. To rank its "
            "models, run only the other stations."
        )
    return notes


def require_same_suite(stored: StoredScores, name: str, version: int | None) -> None:
    if name == stored.name and None not in (version, stored.version) and version != stored.version:
        raise InputError(
            f"{stored.folder} is of version {stored.version} of the suite '{name}', and this is "
            f"version {version}. Use a board of this version."
        )


def counterpart(
    stored: StoredScores, data: dict[str, Any], task: str, protocol: dict[str, Any]
) -> str | None:
    """The stored name of the same data, or None if it failed there. Refuses any difference."""
    folder, name = stored.folder, data["name"]
    if task != stored.task:
        raise InputError(f"{folder} is about {stored.task}, and '{name}' about {task}.")
    if difference := rule_difference(stored.rules, protocol_rules(protocol, task)):
        raise InputError(
            f"{folder} and this run follow different protocols ({difference}). Give the protocol "
            "and options of the command at the end of its leaderboard.md."
        )
    alike = [k for k, known in stored.datasets.items() if known and known["hash"] == data["hash"]]
    if not alike and name in stored.datasets and stored.datasets[name] is None:
        return None
    if not alike:
        is_named = name in stored.datasets
        held = "different data under the name" if is_named else "no data like that of"
        raise InputError(
            f"{folder} holds {held} '{name}': no data hash there is {data['hash']}. Give the "
            "same dataset, with the same reading options and --known."
        )
    match = name if name in alike else alike[0]
    targets = (stored.datasets[match] or {})["targets"]
    if targets != measured_targets(data):
        raise InputError(
            f"{folder} forecasts other targets of '{name}'. Give --targets {','.join(targets)}."
        )
    return match


def with_stored(run: RunResults, stored: StoredScores, test_over_train: float) -> RunResults:
    """The run on one dataset, ranked again with the stored models that it lacks."""
    record, data = run.record, run.record["dataset"]
    name = counterpart(stored, data, record["task"], record["protocol"])
    added = stored.models[stored.models["dataset"] == name]
    added = added[~added["model"].isin(run.leaderboard["model"])]
    if added.empty or run.leaderboard["skill"].isna().all():
        return run
    theirs = stored.scores[stored.scores["dataset"] == name]
    theirs = theirs[theirs["model"].isin(added["model"])].assign(dataset=data["name"])
    if stored.of_entries:
        added, theirs = _vetted(run, added, theirs)
    against = {"folder": str(stored.folder), "models": added["model"].tolist()}
    if theirs.empty:  # with nothing to rank, the run keeps its own, finer tests
        unranked = added[[*ABOUT_A_MODEL, *SECONDS]].assign(best=False, overlap=False)
        board = pd.concat([run.leaderboard, unranked], ignore_index=True)
        return replace(run, record=record | {"against": against}, leaderboard=board)
    record, theirs = on_shared_windows(run, theirs)
    data = record["dataset"]
    scores = pd.concat([run.scores, theirs], ignore_index=True)
    models = pd.concat([run.leaderboard, added], ignore_index=True)

    reference, left_out = record["reference"], data.get("left_out", [])
    counted = scores, record["ranked_by"], reference, left_out
    ratios = cell_ratios(*counted)
    if len(lacking := ratios.columns[ratios.isna().any()]):
        raise InputError(
            f"{stored.folder} lacks scores of {lacking[0]} that the ranking needs. Make it again."
        )
    # Where the run's own record is too short for a test, so are its folds.
    testable = run.leaderboard["p_leader"].notna().any() or run.leaderboard["rank"].count() < 2
    ranking = by_folds.rank(
        ratios.mean(),
        fold_ratios(*counted) if testable else pd.DataFrame(),
        reference,
        models["model"][models["status"] == "reference"].tolist(),
        test_over_train,
        record["protocol"]["significance"],
    )
    skill = ranking.skill.join(models.set_index("model").filter(["event_skill"]))
    means = headline_means(record["task"], scores, left_out)
    board = leaderboard(models, replace(ranking, skill=skill), reference, means)

    own_cells = run.comparisons[run.comparisons["horizon"] != OVERALL.horizon]
    comparisons = pd.concat([ranking.comparisons, own_cells], ignore_index=True)
    record = record | {
        "id": digest(record["id"], theirs["value"].to_numpy(float)),
        "against": against,
        "notes": [*record["notes"], _what_is_tested(ranking.comparisons, added)],
    }
    return replace(run, record=record, leaderboard=board, scores=scores, comparisons=comparisons)


def _vetted(
    run: RunResults, models: pd.DataFrame, scores: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An entry fails unless it is scored on the reference's very cases. Its own metrics go."""
    record, cases = run.record, [*CELL, "fold", "n"]

    def ranking_rows(table: pd.DataFrame, model: str) -> pd.DataFrame:
        return table[(table["model"] == model) & (table["metric"] == record["ranked_by"])]

    def cases_in(rows: pd.DataFrame) -> Counter[tuple[Any, ...]]:
        return Counter(rows[cases].itertuples(index=False, name=None))

    def is_whole(model: str) -> bool:
        rows = ranking_rows(scores, model)
        return cases_in(rows) == wanted and bool(rows["value"].between(0, DIVERGED).all())

    wanted, models = cases_in(ranking_rows(run.scores, record["reference"])), models.copy()
    damaged = (models["status"] == "ranked") & ~models["model"].map(is_whole)
    models.loc[damaged, ["status", "note"]] = "failed", NOT_WHOLE
    ranked = models["model"][models["status"] == "ranked"]
    return models, scores[scores["model"].isin(ranked) & scores["metric"].isin(record["metrics"])]


def _what_is_tested(tests: pd.DataFrame, added: pd.DataFrame) -> str:
    involved = tests["model_a"].isin(added["model"]) | tests["model_b"].isin(added["model"])
    if tests["p_value"][involved].notna().any():
        return (
            "Stored scores hold no single forecasts, so pairs are tested on their folds' scores. "
            "That finds fewer differences than a run of all the models would."
        )
    return (
        "The stored models are ranked but not tested: that needs the scores of two or more folds "
        "of a long enough record, or a run of several stations."
    )

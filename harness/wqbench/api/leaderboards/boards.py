"""One board: the built-in models' run, ranked with the stored scores of outside entries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wqbench.api.leaderboards.config import Board, OutsideEntry
from wqbench.api.leaderboards.entries import Contestant
from wqbench.api.leaderboards.question import Question
from wqbench.api.results import Results
from wqbench.api.run import run
from wqbench.execution.progress import Progress
from wqbench.results.stored import StoredScores


def contestants(
    name: str, board: Board, entries: Mapping[str, OutsideEntry], out: Path
) -> list[Contestant]:
    """The entries of the board of this name, whose folder is in `out`."""
    own = {key: entry for key, entry in entries.items() if name in entry.boards}
    if not own:
        return []
    question, folder = Question.of(board), out / name / "entries"
    return [Contestant(key, entry, question, folder / key) for key, entry in own.items()]


def run_board(
    name: str, board: Board, outsiders: Sequence[Contestant], progress: Progress
) -> Results:
    """It runs no entry's code."""
    options = board.model_dump(exclude_unset=True)
    if not outsiders:
        return run(progress=progress, **options)
    results = run(progress=progress, against=_stored_scores(name, outsiders), **options)
    record = {key: value for key, value in results.record.items() if key != "against"}
    # The built-in models' command stays, since it gives the options that `--against` needs.
    alone = f"# The built-in models alone: {record['command']}"
    record["command"] = f"wqbench leaderboards --only {name}\n{alone}"
    record["notes"] = [*record["notes"], *(outsider.credit() for outsider in outsiders)]
    return replace(results, record=record)


def _stored_scores(name: str, outsiders: Sequence[Contestant]) -> StoredScores:
    question = outsiders[0].question
    models, scores = zip(*(outsider.rows() for outsider in outsiders), strict=True)
    return StoredScores(
        folder=outsiders[0].folder.parent,
        name=name,
        version=None,
        task=question.task,
        rules=question.rules,
        datasets=question.datasets,
        models=pd.concat(models, ignore_index=True),
        scores=pd.concat(scores, ignore_index=True),
        of_entries=True,
    )

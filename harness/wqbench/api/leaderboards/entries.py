"""Running an outside entry for one board, and keeping its scores until something changes."""

import json
import tempfile
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from wqbench.api.leaderboards.config import NOTHING, OutsideEntry
from wqbench.api.leaderboards.environment import EntryFailed, Environment
from wqbench.api.leaderboards.question import Question
from wqbench.core.errors import InputError
from wqbench.evaluation.leaderboard import SECONDS
from wqbench.evaluation.scorecard import SCORE_COLUMNS
from wqbench.reports.publishing import without_folders, without_this_machine
from wqbench.results.boards import FILES, board_texts
from wqbench.results.own_files import require_replaceable, write_own
from wqbench.results.results import HEALTHY, RunResults
from wqbench.results.run_folder import read_run
from wqbench.results.stored import read_stored

RECORD = "entry.json"
STORED = (*FILES, RECORD)
NO_SCORES = pd.DataFrame(columns=["dataset", "model", *SCORE_COLUMNS]).astype(
    {"value": float, "n": int}
)


@dataclass(frozen=True)
class Contestant:
    """An entry on one board. `folder` holds its scores, and its record says what they answer."""

    name: str
    entry: OutsideEntry
    question: Question
    folder: Path

    @property
    def record(self) -> dict[str, Any] | None:
        """None unless it is of this very entry and question."""
        try:
            record = json.loads((self.folder / RECORD).read_bytes())
            current = record["key"] == self.question.key(self.entry)
            return {key: str(record[key]) for key in ("made", "problem")} if current else None
        except (OSError, ValueError, KeyError, TypeError):
            return None

    @property
    def failed_before(self) -> bool:
        return bool(self.record and self.record["problem"])

    @property
    def pending(self) -> bool:
        """One that failed is tried again, as the cause may have been a download."""
        return self.record is None or self.failed_before or self._damage() is not None

    def run(self, listed_in: Path) -> None:
        """Store its scores. If it fails, store the reason, and raise `EntryFailed`."""
        try:
            require_replaceable(self.folder / name for name in STORED)
        except InputError as error:
            raise EntryFailed(str(error)) from None
        try:
            results = self._results(listed_in)
        except EntryFailed as failure:
            for name in FILES:
                (self.folder / name).unlink(missing_ok=True)
            self._store({}, problem=without_folders(str(failure)))
            raise
        self._store(board_texts(without_this_machine(results), verdict=""))

    def rows(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Its rows of `StoredScores.models` and `.scores`: failed ones, if it has no scores."""
        record = self.record or {"problem": "It has not been run since it or the board changed."}
        if problem := record["problem"] or self._damage():
            status = "failed" if self.record else "unranked"
            about: dict[str, Any] = {"model": self.name, "status": status, "note": problem}
            about |= {"pretrained": self.entry.pretrained} | dict.fromkeys(SECONDS, float("nan"))
            models = pd.DataFrame({"dataset": list(self.question.datasets)} | about)
            return models, NO_SCORES
        return self._stored_rows()

    def credit(self) -> str:
        entry, record = self.entry, self.record
        scored = f", scored on {record['made']}" if record and not record["problem"] else ""
        return (
            f"{self.name} is an outside entry ({entry.link}): {entry.model} at commit "
            f"{entry.commit[:10]}{scored}. Pretrained on: {entry.pretrained_on.rstrip('.')}."
        )

    def _results(self, listed_in: Path) -> RunResults:
        with tempfile.TemporaryDirectory(prefix="wqbench-") as temporary:
            environment, out = Environment(Path(temporary)), Path(temporary, "run")
            environment.install(self.entry, listed_in)
            environment.wqbench("It fails `wqbench check`", ["check", "--", self.entry.model])
            arguments = [*self.question.arguments(self.entry.model), f"--out={out}"]
            try:
                environment.wqbench("Its run failed", arguments)
            except EntryFailed as failure:
                raise EntryFailed(_own_reason(out) or str(failure), failure.log) from None
            return self._under_its_name(read_run(out))

    def _under_its_name(self, results: RunResults) -> RunResults:
        """The run holds the entry's model, under the name that its package gives it."""
        board = results.leaderboard
        own = board[board["model"] != self.question.reference]
        if len(own) != 1:
            raise EntryFailed(f"'{self.entry.model}' must be one model other than the reference.")
        if own["pretrained"].item() and not self.entry.pretrained:
            raise EntryFailed(f"Its model is pretrained, yet its `pretrained_on` is {NOTHING}.")

        def renamed(table: pd.DataFrame) -> pd.DataFrame:
            return table[table["model"] == own["model"].item()].assign(model=self.name)

        stations = {k: renamed(rows) for k, rows in results.details.items() if k == "stations"}
        return replace(
            results, leaderboard=renamed(board), scores=renamed(results.scores), details=stations
        )

    def _store(self, texts: dict[str, str], problem: str = "") -> None:
        record = {"entry": self.name, "key": self.question.key(self.entry)}
        record |= {"made": date.today().isoformat(), "problem": problem}
        texts = texts | {RECORD: json.dumps(record, indent=1) + "\n"}
        write_own({self.folder / name: text for name, text in texts.items()})

    def _stored_rows(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The entry's own code could have written these files, so it gets no other model's rows."""
        stored = read_stored(self.folder)
        if stored.datasets != self.question.datasets:
            raise InputError("Its scores are not of this board's data.")
        models = stored.models[stored.models["model"] == self.name]
        if sorted(models["dataset"]) != sorted(stored.datasets):
            raise InputError("Its scores do not cover each dataset once.")
        if not set(models["status"]) <= {"ranked", "declined", "unranked"}:
            raise InputError("Its scores are not those of a finished run.")
        pretrained = models["pretrained"].eq(True) | self.entry.pretrained
        scores = stored.scores[stored.scores["model"] == self.name]
        return models.assign(pretrained=pretrained), scores

    def _damage(self) -> str | None:
        try:
            self._stored_rows()
        except InputError as error:
            return str(error)
        return None


def forget_others(folder: Path, names: Collection[str]) -> None:
    """Delete the stored scores of the entries in `folder` that have none of these names."""
    for record in list(folder.glob(f"*/{RECORD}")):
        if (stale := record.parent).name not in names:
            for name in STORED:
                (stale / name).unlink(missing_ok=True)
            with suppress(OSError):  # it holds somebody's other files
                stale.rmdir()


def _own_reason(run_folder: Path) -> str | None:
    """What failed, if the run got as far as writing a leaderboard."""
    try:
        results = read_run(run_folder)
    except InputError:
        return None
    board, metrics = results.leaderboard, results.record["broken_metrics"]
    reasons = [
        *board["note"][~board["status"].isin(HEALTHY)],
        *(f"The metric {name} failed. {why}" for name, why in metrics.items()),
        *(f"It could not load {name}." for name in results.missing_stations),
    ]
    return next(iter(reasons), None)

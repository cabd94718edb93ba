"""What a board asks of every model, which decides whether an entry's stored scores still hold."""

import hashlib
import json
import shlex
from dataclasses import dataclass
from typing import Any, Self

from wqbench.api.leaderboards.config import Board, OutsideEntry
from wqbench.api.loaded import Loaded
from wqbench.data.collection import choices_in, collect
from wqbench.plugins.discovery import discover
from wqbench.protocols.options import ExecutionOptions
from wqbench.results.provenance import command_line, protocol_rules


@dataclass(frozen=True)
class Question:
    """`datasets` gives each one's `hash` and `targets` by name."""

    board: Board
    protocol: str
    task: str
    reference: str
    rules: dict[str, Any]
    datasets: dict[str, Any]

    @classmethod
    def of(cls, board: Board) -> Self:
        """It reads the data, and trains nothing."""
        collection = collect(board.dataset, board, discover())
        protocol = board.protocol or collection.protocol or "standard"
        datasets = {}
        for member in collection.members:
            loaded = Loaded.of(member, protocol, collection.several)
            about, task = loaded.about, loaded.task
            datasets[member.name] = {"hash": about["hash"], "targets": about.get("targets", [])}
        rules = protocol_rules(task.protocol.model_dump(), task.name)
        return cls(board, protocol, task.name, task.reference, rules, datasets)

    def key(self, entry: OutsideEntry) -> str:
        """It leaves out the entry's link and wording, which can change without a new run."""
        code = entry.commit, entry.folder, entry.model
        parts = code, self.rules, self.datasets, list(self.board.flags())
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]

    def arguments(self, model: str) -> list[str]:
        """Those of `wqbench` that put this question to one model."""
        board = self.board
        command = command_line([model], choices_in(board.dataset), self.protocol, board, None)
        settings = board.given(ExecutionOptions)
        switches = ["--fresh"] * settings.pop("fresh")
        return [*shlex.split(command)[1:], *switches, *(f"--{k}={v}" for k, v in settings.items())]

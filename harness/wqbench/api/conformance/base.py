"""What a check is, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple


class NotApplicable(Exception):
    """The check has nothing to say about this plugin, for the reason given."""


class Symptom(Exception):
    """What went wrong, to be followed by the check's advice."""


@dataclass(frozen=True)
class Candidate:
    """`make` constructs the plugin anew. Its checks share the temporary `folder`."""

    make: Callable[[], Any]
    task: str | None
    folder: Path


class Check(NamedTuple):
    """`run` raises `ContractError` with what to change. Any other error gets `advice` instead."""

    name: str
    run: Callable[[Candidate], object]
    advice: str

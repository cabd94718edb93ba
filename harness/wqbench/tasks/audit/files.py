"""What a model remembers on disk: files that it writes in one prediction and reads in the next."""

import filecmp
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from wqbench.fingerprint.watch import WRITING


@dataclass
class FileUse:
    """`recalled` are the files that were read without having been written first."""

    written: set[Path] = field(default_factory=set)
    recalled: set[Path] = field(default_factory=set)


_watching: ContextVar[FileUse | None] = ContextVar("watching", default=None)


@contextmanager
def watch_files() -> Iterator[FileUse]:
    _listen()
    token = _watching.set(use := FileUse())
    try:
        yield use
    finally:
        _watching.reset(token)


@cache
def _listen() -> None:
    sys.addaudithook(_note)  # Python cannot remove a hook, so one serves every watch


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename") or (use := _watching.get()) is None:
        return
    name = arguments[0] if event == "open" else arguments[1]
    if isinstance(name, int):
        return
    path = Path(os.fsdecode(name)).absolute()
    if event == "os.rename" or arguments[2] & WRITING:
        use.written.add(path)
    elif path not in use.written:
        use.recalled.add(path)


class DiskMemos:
    """Keeps replays from reading the files that the scored prediction wrote."""

    def __init__(self, written: set[Path]) -> None:
        self._written = written
        self._aside: dict[Path, Path] = {}

    def set_aside(self, recalled: set[Path]) -> bool:
        """Rename those of the files that a replay has read. False if there are none."""
        before = len(self._aside)
        for path in (recalled & self._written) - self._aside.keys():
            aside = path.with_name(f"{path.name}.audit-{os.getpid()}")
            with suppress(OSError):  # another worker may have it open, or have moved it
                if path.is_file():
                    self._aside[path] = path.replace(aside)
        return len(self._aside) > before

    def release_unchanged(self) -> None:
        """Stop hiding what a replay without later data wrote alike, such as downloaded weights."""
        for path, aside in list(self._aside.items()):
            with suppress(OSError):
                if filecmp.cmp(path, aside, shallow=False):
                    self._aside.pop(path).replace(path)
                    self._written.remove(path)

    def forget_replays(self) -> None:
        """Remove what replays have written in place of the files that are aside."""
        for path in self._aside:
            with suppress(OSError):
                path.unlink()

    def moved(self) -> list[Path]:
        """The present names of the files that are aside."""
        return list(self._aside.values())

    def put_back(self) -> None:
        for path, aside in self._aside.items():
            with suppress(OSError):
                aside.replace(path)

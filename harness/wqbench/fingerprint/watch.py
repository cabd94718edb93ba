"""Noticing what a plugin reads while it runs, which no key made beforehand can know.

Python's audit hook reports opened files, imports among them, and new processes and connections.
It is silent on `os.environ` and `os.stat`, so those two are wrapped while a plugin runs.
"""

import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from wqbench.fingerprint.journal import Journal, journal_of, neighbours_of
from wqbench.fingerprint.keys import cached_functions
from wqbench.fingerprint.reads import UNSEEN, Reads, state_of
from wqbench.fingerprint.sources import is_outside
from wqbench.fingerprint.whose import (
    Caller,
    belongs_to_library,
    belongs_to_system_or_harness,
    caller_of,
)

FILE_EVENTS = {"open", "sqlite3.connect", "ctypes.dlopen", "os.mkdir", "os.rename"}
LISTING_EVENTS = {"os.listdir", "os.scandir"}
OPAQUE_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect"}
DOWNLOAD = "urllib.Request"
EVENTS = {*FILE_EVENTS, *LISTING_EVENTS, *OPAQUE_EVENTS, DOWNLOAD}
WRITING = os.O_TRUNC | os.O_EXCL | os.O_WRONLY

_real_stat = os.stat
_RealEnviron = type(os.environ)


@contextmanager
def watching(owner: str, plugin: object = None, named_files: Iterable[str] = ()) -> Iterator[Reads]:
    """Yield a dictionary that holds, afterwards, what the outside `plugin` has read.

    `named_files` count too, if they exist and stay as they are: compiled code reads unseen.
    """
    reads: Reads = {}
    if not owner:
        yield reads
        return
    journal, neighbours = journal_of(owner), neighbours_of(owner)
    for each in (journal, *neighbours):
        each.forget_if_outdated()
    inputs = (path for path in named_files if _is_file(path) and not journal.has_made(Path(path)))
    named = {f"file {path}": state_of(f"file {path}") for path in inputs}

    with journal.using(cached_functions(plugin)), _noting_imports(journal), _listening(journal):
        yield reads

    journal.outputs |= {item for item, state in named.items() if state != state_of(item)}
    for neighbour in neighbours:
        reads |= neighbour.unchanged_reads()
    reads |= {item: state for item, state in named.items() if item not in journal.outputs}
    reads |= journal.reads


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Yield a list that holds, afterwards, each file that was opened or looked at."""
    paths: list[Path] = []
    with _listening(journal := Journal()):
        yield paths
    items = (item.partition(" ") for item in journal.reads)
    paths += [Path(name).absolute() for kind, _, name in items if kind == "file" and _is_file(name)]


class _Listener:
    """Turns Python's events into reads."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.reads: Reads = {}
        self.noting = threading.local()

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if getattr(self.noting, "active", False):  # taking a file's state opens it too
            return
        self.noting.active = True
        try:
            self._note(event, arguments, caller_of(frame))
        finally:
            self.noting.active = False

    def _note(self, event: str, arguments: tuple[Any, ...], caller: Caller) -> None:
        # Files and downloads count whoever asks, since pandas or torch may do so for the plugin.
        if event in FILE_EVENTS:
            self._note_file(event, arguments, caller)
        elif event == DOWNLOAD:
            self.reads |= UNSEEN
        elif not caller.is_plugin:
            return
        elif event in OPAQUE_EVENTS:
            self.reads |= UNSEEN
        elif event == "set variable":
            self.journal.made.add(f"variable {arguments[0]}")
        elif event in ("variable", "variables"):
            self._read(f"{event} {arguments[0]}")
        elif not caller.importing and (path := _path(arguments[0] or ".")):
            self._read_path("folder" if event in LISTING_EVENTS else "file", path)

    def _note_file(self, event: str, arguments: tuple[Any, ...], caller: Caller) -> None:
        if not (path := _path(arguments[0])):
            return
        if event == "os.mkdir":
            if not path.exists():
                self._make(path)
        elif event == "os.rename":
            if self.journal.has_made(path) and (destination := _path(arguments[1])):
                self._make(destination)
        elif event == "open" and arguments[2] & WRITING:
            if not path.is_dir():  # `tempfile` gives the folder's name for the file that it makes
                self._make(path)
        elif caller.is_plugin or not (caller.importing or belongs_to_library(path)):
            with suppress(ValueError):  # an import opens the compiled copy of its source
                path = Path(source_from_cache(str(path)))
            self._read_path("file", path)

    def _make(self, path: Path) -> None:
        self.journal.made.add(f"file {path.absolute()}")

    def _read_path(self, kind: str, path: Path) -> None:
        if not (self.journal.has_made(path) or belongs_to_system_or_harness(path)):
            self._read(f"{kind} {path}")

    def _read(self, item: str) -> None:
        if item not in self.reads and item not in self.journal.made:
            self.reads[item] = state_of(item)


_listeners: list[_Listener] = []
_switching = threading.Lock()  # stations are loaded in threads


@contextmanager
def _listening(journal: Journal) -> Iterator[None]:
    _add_audit_hook()
    with _switching:
        _listeners.append(listener := _Listener(journal))
        os.environ.__class__, os.stat = _WatchedEnviron, _watched_stat
    try:
        yield
    finally:
        with _switching:
            _listeners.remove(listener)
            if not _listeners:
                os.environ.__class__, os.stat = _RealEnviron, _real_stat
        journal.reads |= listener.reads


@contextmanager
def _noting_imports(journal: Journal) -> Iterator[None]:
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in set(sys.modules) - before:
            # Compiled modules cannot be imported twice, nor can those that a library makes up.
            file = getattr(sys.modules[name], "__file__", None) if is_outside(name) else None
            if str(file).endswith(".py") and not belongs_to_library(Path(str(file))):
                journal.modules.add(name)


def _tell(event: str, arguments: tuple[Any, ...]) -> None:
    if _listeners:
        frame = sys._getframe(2)
        for listener in _listeners.copy():
            listener.hear(event, arguments, frame)


@cache
def _add_audit_hook() -> None:
    """Once, because a hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in EVENTS:
            _tell(event, arguments)

    sys.addaudithook(hook)


def _watched_stat(path: Any, **options: Any) -> os.stat_result:
    _tell("os.stat", (path,))
    return _real_stat(path, **options)


class _WatchedEnviron(_RealEnviron):  # type: ignore[misc, valid-type]
    """`super()` would fail if another thread ended the watch in the middle of a call."""

    def __getitem__(self, name: str) -> str:
        _tell("variable", (name,))
        return _RealEnviron.__getitem__(self, name)

    def __setitem__(self, name: str, value: str) -> None:
        _tell("set variable", (name,))
        _RealEnviron.__setitem__(self, name, value)

    def __iter__(self) -> Iterator[str]:
        _tell("variables", ("",))
        return _RealEnviron.__iter__(self)


def _path(name: object) -> Path | None:
    """None for a file descriptor, or for what is no name at all."""
    return Path(os.fsdecode(name)) if isinstance(name, str | bytes | os.PathLike) else None


def _is_file(path: str) -> bool:
    with suppress(OSError, ValueError):  # no usable name after all
        return Path(path).is_file()
    return False

"""Noticing what a plugin reads while it runs, which no key made beforehand can know.

Python's audit hook reports opened files, imports among them, and new processes and connections.
It is silent on `os.environ` and `os.stat`, so those two are wrapped while a plugin runs.
"""

import os
import sys
import sysconfig
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from wqbench.fingerprint.reads import UNSEEN, Reads, state_of
from wqbench.fingerprint.sources import is_library

OPAQUE_EVENTS = {"subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "socket.connect"}
LISTING_EVENTS = {"os.listdir", "os.scandir"}
FILE_EVENTS = {"open", "sqlite3.connect", "ctypes.dlopen"}
EVENTS = {"os.mkdir", *OPAQUE_EVENTS, *LISTING_EVENTS, *FILE_EVENTS}
REPLACING = os.O_TRUNC | os.O_EXCL | os.O_WRONLY
GO_BETWEENS = {*sys.stdlib_module_names, "requests", "urllib3", "httpx", "httpcore"}
"""What these do, they do for their caller."""
SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/usr/lib", "/usr/share", sysconfig.get_path("stdlib"))
HARNESS = Path(__file__).parents[1]

_real_stat = os.stat
_RealEnviron = type(os.environ)


@dataclass
class _History:
    """What one plugin has read and made in this process. It may remember that in later jobs."""

    reads: Reads = field(default_factory=dict)
    made: set[str] = field(default_factory=set)
    outputs: set[str] = field(default_factory=set)
    """Files that it names and that changed while it ran, as a log does."""


class _Watch:
    def __init__(self, history: _History) -> None:
        self.history = history
        self.reads: Reads = {}
        self.noting = threading.local()

    def hear(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        if getattr(self.noting, "active", False):  # taking a file's state opens it too
            return
        self.noting.active = True
        try:
            self._note(event, arguments, frame)
        finally:
            self.noting.active = False

    def has_made(self, path: Path) -> bool:
        whole = path.absolute()
        return any(f"file {part}" in self.history.made for part in (whole, *whole.parents))

    def _note(self, event: str, arguments: tuple[Any, ...], frame: FrameType) -> None:
        caller, importing = _caller(frame)
        by_plugin = caller != "wqbench" and not is_library(caller)
        if event in FILE_EVENTS or event == "os.mkdir":
            if isinstance(arguments[0], str | bytes | os.PathLike):
                self._note_path(event, arguments, by_plugin, importing)
        elif not by_plugin:
            return
        elif event in OPAQUE_EVENTS:
            self.reads |= UNSEEN
        elif event == "set variable":
            self.history.made.add(f"variable {arguments[0]}")
        elif event in ("variable", "variables"):
            self._read(f"{event} {arguments[0]}")
        elif not importing and not isinstance(arguments[0], int):
            kind = "folder" if event in LISTING_EVENTS else "file"
            self._read_path(kind, Path(os.fsdecode(arguments[0] or ".")))

    def _note_path(
        self, event: str, arguments: tuple[Any, ...], by_plugin: bool, importing: bool
    ) -> None:
        """Files count whoever opens them, since pandas or torch may do so for the plugin."""
        path = Path(os.fsdecode(arguments[0]))
        if event == "os.mkdir":
            if not path.exists():
                self.history.made.add(f"file {path.absolute()}")
        elif event == "open" and arguments[2] & REPLACING:
            self.history.made.add(f"file {path.absolute()}")
        elif by_plugin or not (importing or _is_installed(path)):
            with suppress(ValueError):  # an import opens the compiled copy of its source
                path = Path(source_from_cache(str(path)))
            self._read_path("file", path)

    def _read_path(self, kind: str, path: Path) -> None:
        whole = path.absolute()
        of_system = any(map(whole.is_relative_to, SYSTEM_FOLDERS)) and not _site_package(whole)
        if not (self.has_made(path) or of_system or whole.is_relative_to(HARNESS)):
            self._read(f"{kind} {path}")

    def _read(self, item: str) -> None:
        if item not in self.reads and item not in self.history.made:
            self.reads[item] = state_of(item)


_histories: dict[str, _History] = defaultdict(_History)
_watches: list[_Watch] = []


@contextmanager
def watching(owner: str, named_files: Iterable[str] = ()) -> Iterator[Reads]:
    """Yield a dictionary that holds, afterwards, what the outside plugin `owner` has read.

    `named_files` count too, if they exist and stay as they are: compiled code reads unseen.
    """
    reads: Reads = {}
    if not owner:
        yield reads
        return
    watch = _Watch(_histories[owner])
    inputs = (path for path in named_files if _is_file(path) and not watch.has_made(Path(path)))
    named = {f"file {path}": state_of(f"file {path}") for path in inputs}
    _add_audit_hook()
    _watches.append(watch)
    os.environ.__class__, os.stat = _WatchedEnviron, _watched_stat
    try:
        yield reads
    finally:
        _watches.remove(watch)
        if not _watches:
            os.environ.__class__, os.stat = _RealEnviron, _real_stat
        watch.history.reads |= watch.reads
    watch.history.outputs |= {item for item, state in named.items() if state != state_of(item)}
    reads |= {item: state for item, state in named.items() if item not in watch.history.outputs}
    reads |= watch.history.reads


@contextmanager
def files_read() -> Iterator[list[Path]]:
    """Yield a list that holds, afterwards, each file that was opened or looked at."""
    paths: list[Path] = []
    owner = uuid.uuid4().hex
    try:
        with watching(owner) as reads:
            yield paths
    finally:
        del _histories[owner]
    items = (item.partition(" ") for item in reads)
    paths += [Path(name).absolute() for kind, _, name in items if kind == "file" and _is_file(name)]


def _tell(event: str, arguments: tuple[Any, ...]) -> None:
    if _watches:
        frame = sys._getframe(2)
        for watch in _watches:
            watch.hear(event, arguments, frame)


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
    def __getitem__(self, name: str) -> str:
        _tell("variable", (name,))
        return super().__getitem__(name)

    def __setitem__(self, name: str, value: str) -> None:
        _tell("set variable", (name,))
        super().__setitem__(name, value)

    def __iter__(self) -> Iterator[str]:
        _tell("variables", ("",))
        return super().__iter__()


def _caller(frame: FrameType | None) -> tuple[str, bool]:
    """The package on whose behalf a frame runs, and whether it is importing or being imported."""
    importing = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if package not in GO_BETWEENS and module != __name__:
            return package, importing or (
                frame.f_code.co_name == "<module>" and is_library(package)
            )
        importing |= module.startswith(("importlib._bootstrap", "importlib.metadata"))
        frame = frame.f_back
    return "wqbench", importing


def _site_package(path: Path) -> str:
    """The installed package that holds the path, if one does."""
    for folder, name in zip(path.parts, path.parts[1:], strict=False):
        if folder in ("site-packages", "dist-packages"):
            return name
    return ""


def _is_installed(path: Path) -> bool:
    """Whether the file belongs to a library, which counts by its version."""
    package = _site_package(path.absolute())
    return bool(package) and (not package.isidentifier() or is_library(package))


def _is_file(path: str) -> bool:
    with suppress(OSError, ValueError):  # no usable name after all
        return Path(path).is_file()
    return False

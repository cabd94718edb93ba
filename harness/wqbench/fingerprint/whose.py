"""Whose code is running, and whose a file is: the plugin's, a library's or the system's."""

import sys
import sysconfig
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from wqbench.fingerprint.sources import is_library

GO_BETWEENS = {*sys.stdlib_module_names, "requests", "urllib3", "httpx", "httpcore"}
"""What these do, they do for their caller."""
WATCHER = "wqbench.fingerprint.watch"
SYSTEM_FOLDERS = ("/proc", "/sys", "/dev", "/usr/lib", "/usr/share", sysconfig.get_path("stdlib"))
HARNESS = Path(__file__).parents[1]


class Caller(NamedTuple):
    """`importing` holds within Python's import machinery, and while a library is imported."""

    is_plugin: bool
    importing: bool


def caller_of(frame: FrameType | None) -> Caller:
    """On whose behalf a frame runs."""
    importing = False
    while frame:
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if package not in GO_BETWEENS and module != WATCHER:
            if is_library(package):
                return Caller(False, importing or frame.f_code.co_name == "<module>")
            return Caller(package != "wqbench", importing)
        importing |= module.startswith(("importlib._bootstrap", "importlib.metadata"))
        frame = frame.f_back
    return Caller(False, importing)


def belongs_to_library(path: Path) -> bool:
    """A library counts by its version, and not by its files."""
    package = _site_package(path.absolute())
    return bool(package) and (not package.isidentifier() or is_library(package))


def belongs_to_system_or_harness(path: Path) -> bool:
    whole = path.absolute()
    of_system = any(map(whole.is_relative_to, SYSTEM_FOLDERS)) and not _site_package(whole)
    return of_system or whole.is_relative_to(HARNESS)


def _site_package(path: Path) -> str:
    """The installed package that holds the path, if one does."""
    for folder, name in zip(path.parts, path.parts[1:], strict=False):
        if folder in ("site-packages", "dist-packages"):
            return name
    return ""

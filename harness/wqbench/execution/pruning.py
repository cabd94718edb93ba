"""Measuring and pruning the cache. Both are safe while runs use it."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

RESULTS = ("fits", "forecasts", "scores")
# The cache may be a folder that holds other things too, so only names of ours are removed.
ENTRY = re.compile(r"[0-9a-f]{32}\.npz")
LEFTOVER = re.compile(r"[0-9a-f]{32}|\.[0-9a-f]{32}\.npz\.[0-9a-f]{8}\.partial")
DAY = 86_400


class CacheFile(NamedTuple):
    last_use: float
    bytes: int
    path: Path


class Total(NamedTuple):
    files: int
    bytes: int


def usage(root: Path) -> dict[str, Total]:
    return {shelf: _total(_files(root, [shelf])) for shelf in (*RESULTS, "downloads")}


def prune(
    root: Path, days: float | None, gigabytes: float | None, spared_since: float = inf
) -> Total:
    """Keep the results that were used within `days`, as far as the latest fit into `gigabytes`.

    One that is too large does not take the older ones with it. Those used at or after the time
    `spared_since` stay in any case.
    """
    now, room = time.time(), inf if gigabytes is None else gigabytes * 1e9
    files = sorted(_files(root, [*RESULTS, "locks"]), reverse=True)
    # A lock or a half-written entry may belong to a run that is still going.
    doomed = [f for f in files if LEFTOVER.fullmatch(f.path.name) and now - f.last_use > DAY]
    for file in (file for file in files if ENTRY.fullmatch(file.path.name)):
        too_old = days is not None and now - file.last_use > days * DAY
        if file.last_use < spared_since and (too_old or file.bytes > room):
            doomed.append(file)
        else:
            room -= file.bytes
    for file in doomed:
        file.path.unlink(missing_ok=True)
    return _total(doomed)


def _files(root: Path, shelves: Iterable[str]) -> Iterator[CacheFile]:
    for path in (path for shelf in shelves for path in (root / shelf).rglob("*")):
        with suppress(FileNotFoundError):  # another process renamed or removed it
            if path.is_file():
                status = path.stat()
                yield CacheFile(status.st_mtime, status.st_size, path)


def _total(files: Iterable[CacheFile]) -> Total:
    sizes = [file.bytes for file in files]
    return Total(len(sizes), sum(sizes))

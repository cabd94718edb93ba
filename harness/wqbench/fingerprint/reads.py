"""The files and environment variables that a result depends on, and whether they have changed."""

import hashlib
import os
from pathlib import Path

Reads = dict[str, str]
"""Maps `file PATH`, `folder PATH` or `variable NAME` to a digest of what it held when read."""

UNSEEN: Reads = {"unseen": "unknown"}
"""Stands for what cannot be checked, such as a server's answer. It never holds."""
LARGEST_HASHED = 2**25
"""Bytes. A larger file counts by its size and time, so that checking it stays instant."""


def still_hold(reads: Reads) -> bool:
    return all(state_of(item) == state for item, state in reads.items())


def merged(*all_reads: Reads) -> Reads:
    """All of them. Something that was read in two states cannot hold."""
    found: Reads = {}
    for reads in all_reads:
        for item, state in reads.items():
            if found.setdefault(item, state) != state:
                found |= UNSEEN
    return found


def state_of(item: str) -> str:
    """A digest, so that no secret is stored."""
    kind, _, name = item.partition(" ")
    try:
        return hashlib.sha256(_content(kind, name)).hexdigest()[:32]
    except (OSError, KeyError, ValueError):
        return "absent"


def _content(kind: str, name: str) -> bytes:
    if kind == "variable":
        return os.fsencode(os.environ[name])
    if kind == "variables":
        return os.fsencode(repr(sorted(os.environ)))
    if kind == "folder":
        return os.fsencode(repr(sorted(path.name for path in Path(name).iterdir())))
    if kind != "file":
        raise KeyError(kind)
    path = Path(name)
    status = path.stat()
    if not path.is_file():
        return b"no ordinary file"
    if status.st_size > LARGEST_HASHED:
        return f"{status.st_size} {status.st_mtime_ns}".encode()
    return path.read_bytes()

"""The cache: arrays with a JSON record, one file per entry, and never a pickle."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from filelock import FileLock

from wqbench.core.arrays import Arrays
from wqbench.files import cannot_write, replacing
from wqbench.locations import cache_dir

Shelf = Literal["fits", "forecasts", "scores"]
RECORD = "record.json"


class Stored(NamedTuple):
    record: dict[str, Any]
    arrays: Arrays


@dataclass(frozen=True)
class Store:
    """Any number of runs may share one. A damaged entry counts as absent."""

    root: Path = field(default_factory=cache_dir)

    def path(self, shelf: Shelf, key: str) -> Path:
        return self.root / shelf / f"{key}.npz"

    def get(self, shelf: Shelf, key: str) -> Stored | None:
        path = self.path(shelf, key)
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = dict(archive)
            record = json.loads(arrays.pop(RECORD).tobytes())
        except Exception:  # damage shows as any of a dozen errors, the checksum's among them
            return None
        with suppress(OSError):
            os.utime(path)  # pruning goes by last use
        return Stored(record, arrays)

    def put(self, shelf: Shelf, key: str, entry: Stored) -> None:
        record = np.frombuffer(json.dumps(entry.record).encode(), np.uint8)
        with replacing(self.path(shelf, key)) as file:
            np.savez(file, allow_pickle=False, **entry.arrays, **{RECORD: record})

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Hold while making a fit, so that others wait for it. A killed holder lets go."""
        lock = FileLock(self.root / "locks" / key)
        try:
            lock.acquire()
        except OSError as error:
            raise cannot_write(self.root, error) from error
        try:
            yield
        finally:
            lock.release()

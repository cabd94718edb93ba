"""The cache: arrays with a JSON record, one file per entry, and never a pickle."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from zipfile import BadZipFile, ZipFile

import numpy as np
from filelock import FileLock

from wqbench.core.arrays import Arrays
from wqbench.core.files import replacing
from wqbench.core.locations import cache_dir
from wqbench.execution.workers.time_limit import PATIENCE, time_limit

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
        return self._read(self.path(shelf, key), with_arrays=True)

    def record(self, shelf: Shelf, key: str) -> dict[str, Any] | None:
        """An entry's record alone. Damage within its arrays shows only to `get`."""
        stored = self._read(self.path(shelf, key), with_arrays=False)
        return stored.record if stored else None

    def put(self, shelf: Shelf, key: str, entry: Stored) -> None:
        with replacing(self.path(shelf, key)) as file, ZipFile(file, "w") as archive:
            archive.writestr(RECORD, json.dumps([entry.record, list(entry.arrays)]))
            for name, values in entry.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)

    @contextmanager
    def claim(self, key: str) -> Iterator[None]:
        """Hold while making a fit, so that others wait for it. A killed holder lets go."""
        with ExitStack() as stack:
            # Without the lock the fit is only made twice, so no trouble with it is fatal.
            with time_limit.paused(), suppress(OSError, NotImplementedError):
                stack.enter_context(FileLock(self.root / "locks" / key, timeout=0.9 * PATIENCE))
            yield

    def _read(self, path: Path, with_arrays: bool) -> Stored | None:
        try:
            with ZipFile(path) as archive:
                record, names = json.loads(archive.read(RECORD))
                arrays = {name: _array(archive, name) for name in names if with_arrays}
        except Exception:  # damage shows as any of a dozen errors, the checksum's among them
            return None
        with suppress(OSError):
            os.utime(path)  # pruning goes by last use
        return Stored(record, arrays)


def _array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        values = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is tested only at the end
            raise BadZipFile(name)
    return values

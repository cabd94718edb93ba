"""The cache: arrays with a JSON record, one file per entry, and never a pickle."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from filelock import FileLock

from wqbench.core.arrays import Arrays
from wqbench.core.files import replacing
from wqbench.core.locations import cache_dir
from wqbench.execution.workers.time_limit import PATIENCE, time_limit
from wqbench.fingerprint.reads import Reads, still_hold

Shelf = Literal["fits", "forecasts", "scores"]
RECORD = "record.json"


class Stored(NamedTuple):
    """`reads` are what the plugin read to make it. `stamp` tells it from any other making."""

    record: dict[str, Any]
    arrays: Arrays
    reads: Reads = {}  # noqa: RUF012 (never changed)
    stamp: str = ""


@dataclass(frozen=True)
class Store:
    """Any number of runs may share one. An entry that is damaged or out of date counts as absent.

    With `fresh`, which names one run, so does every entry that another run made.
    """

    root: Path = field(default_factory=cache_dir)
    fresh: str = ""

    def path(self, shelf: Shelf, key: str) -> Path:
        return self.root / shelf / f"{key}.npz"

    def get(self, shelf: Shelf, key: str, with_arrays: bool = True) -> Stored | None:
        """The entry, if it may be reused. Damage within its arrays shows only `with_arrays`."""
        entry = self._read(self.path(shelf, key), with_arrays)
        usable = entry and entry.stamp.startswith(self.fresh) and still_hold(entry.reads)
        return entry if usable else None

    def get_stamped(self, shelf: Shelf, key: str, stamp: str) -> Stored | None:
        """The very entry that had this stamp, unless another run has replaced it."""
        entry = self._read(self.path(shelf, key), with_arrays=True)
        return entry if entry and entry.stamp == stamp else None

    def put(self, shelf: Shelf, key: str, entry: Stored) -> str:
        """Returns the entry's stamp."""
        stamp = self.fresh + uuid.uuid4().hex
        header = json.dumps([entry.record, list(entry.arrays), entry.reads, stamp])
        packing = ZIP_DEFLATED if shelf == "fits" and _holds_bytes(entry.arrays) else ZIP_STORED
        with (
            replacing(self.path(shelf, key)) as file,
            ZipFile(file, "w", packing, compresslevel=1) as archive,
        ):
            archive.writestr(RECORD, header)
            for name, values in entry.arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.asarray(values), allow_pickle=False)
        return stamp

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
                record, names, reads, stamp = json.loads(archive.read(RECORD))
                arrays = {name: _array(archive, name) for name in names if with_arrays}
        except Exception:  # damage shows as any of a dozen errors, the checksum's among them
            return None
        with suppress(OSError):
            os.utime(path)  # pruning goes by last use
        return Stored(record, arrays, reads, stamp)


def fresh_token(fresh: bool) -> str:
    """What `Store.fresh` is for a run with or without --fresh."""
    return uuid.uuid4().hex if fresh else ""


def _holds_bytes(arrays: Arrays) -> bool:
    """A library's own saved model, such as xgboost's, packs to a third. Weights hardly shrink."""
    return any(np.asarray(values).dtype == np.uint8 for values in arrays.values())


def _array(archive: ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as member:
        values = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is tested only at the end
            raise BadZipFile(name)
    return values

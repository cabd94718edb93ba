"""Each station's hourly series, kept so that a suite's originals are parsed only once."""

import hashlib
import inspect
import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wqbench import ColumnSummary, Series, Summary, Variable, cache_dir
from wqbench_datasets.catalogue.entries import Entry
from wqbench_datasets.reading.files import DAMAGE

# All that turns the originals into a series: this plugin, the harness's grid, and their libraries.
CODE_FOLDERS = (Path(__file__).parents[1], Path(inspect.getfile(Series)).parent)
LIBRARIES = ("numpy", "pandas", "pyarrow", "rdata")


def cached(entry: Entry, read: Callable[[], Series]) -> Series:
    """The stored series, unless it is damaged or its entry, hashes or reader have changed."""
    path = cache_dir() / "downloads" / "hourly" / f"{entry.id}.npz"
    key = hashlib.sha256(repr([entry, _reader_version()]).encode()).hexdigest()
    with suppress(*DAMAGE, KeyError), path.open("rb") as file, np.load(file) as stored:
        if stored["key"] == key:
            return _decode(stored["values"], str(stored["facts"]))
    series = read()
    facts = _encode(series)
    with suppress(OSError):  # a cache that cannot be written only costs time
        _store(path, key=key, values=series.values, facts=facts)
    return _decode(series.values, facts)  # the same in every detail as the next load


@cache
def _reader_version() -> list[str]:
    files = [file for folder in CODE_FOLDERS for file in sorted(folder.rglob("*.py"))]
    hashes = [hashlib.sha256(file.read_bytes()).hexdigest() for file in files]
    return [*hashes, *map(version, LIBRARIES)]


def _store(path: Path, **arrays: Any) -> None:
    """By renaming, since other processes may be loading the same station."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.npz")
    try:
        np.savez(partial, **arrays)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _encode(series: Series) -> str:
    """All but the values, as JSON."""
    assert series.summary
    facts = {
        "variables": [asdict(variable) for variable in series.variables],
        "start": series.start,
        "step": series.step,
        "summary": asdict(series.summary),
    }
    return json.dumps(facts, default=lambda time: time.isoformat())


def _decode(values: np.ndarray, text: str) -> Series:
    facts = json.loads(text)
    variables = tuple(Variable(**v | {"bounds": tuple(v["bounds"])}) for v in facts["variables"])
    told = facts["summary"]
    summary = Summary(
        rows=told["rows"],
        columns=tuple(ColumnSummary(**column) for column in told["columns"]),
        first=pd.Timestamp(told["first"]),
        last=pd.Timestamp(told["last"]),
        step=pd.Timedelta(told["step"]),
        stations=tuple(told["stations"]),
        notes=tuple(told["notes"]),
        utc_offset=told["utc_offset"],
    )
    start, step = pd.Timestamp(facts["start"]), pd.Timedelta(facts["step"])
    return Series(values, variables, start.as_unit("us"), step.as_unit("us"), summary=summary)

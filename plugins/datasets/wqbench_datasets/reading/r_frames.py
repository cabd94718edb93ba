"""The data frames in a file that R saved: .RData, .rda or .rds. No R code is ever run.

The rdata package parses the file. Its own conversion takes a Python call for every cell of text,
so the columns are put together here.
"""

import struct
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType
from rdata.parser._xdr import ParserXDR

from wqbench import InputError
from wqbench_datasets.reading.numbers import TEXT

STRING_START = struct.Struct(">ii")  # an object's flags and, for a string, its length
LATIN_1 = CharFlags.LATIN1 << 12
VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
LONGEST_SEQUENCE = 50_000_000


def read_r_frames(content: bytes, origin: str) -> dict[str, pd.DataFrame]:
    """By their names in R. `content` is decompressed."""
    try:
        with warnings.catch_warnings(action="ignore"):  # of parts that no data frame has
            saved = _Parser(content[content.index(b"X\n") + 2 :]).parse_all().object
        return dict(_frames(saved, ""))
    except Exception as error:  # rdata has no error of its own for a damaged file
        raise InputError(
            f"Cannot read {origin} as a file of R ({error!r:.80}). Save its data frame as CSV."
        ) from error


class _Parser(ParserXDR):
    def __init__(self, data: bytes) -> None:
        view = memoryview(data)
        super().__init__(view, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
        self.data = data

    def _parse_vector_value(self, *references: Any) -> list[Any]:
        """A vector of text becomes plain strings, many times as fast as it does objects."""
        data, place = self.data, self.file.tell()
        count = int.from_bytes(data[place : place + 4])
        if not count or data[place + 7] != RObjectType.CHAR.value:
            return super()._parse_vector_value(*references)
        place += 4
        strings = []
        for _ in range(count):
            flags, length = STRING_START.unpack_from(data, place)
            start = place + 8
            place = start + length if length > 0 else start
            encoding = "latin_1" if flags & LATIN_1 else "utf_8"
            strings.append(data[start:place].decode(encoding, "replace") if length > 0 else None)
        self.file.seek(place)
        return strings

    def expand_altrep_to_object(self, info: RObject, state: RObject) -> Any:
        """R saves `1:n` as its length, start and step, so a few bytes can ask for any memory."""
        if isinstance(state.value, np.ndarray) and state.value[0] > LONGEST_SEQUENCE:
            raise MemoryError(f"a sequence of {state.value[0]:,.0f} numbers")
        return super().expand_altrep_to_object(info, state)


def _frames(saved: RObject, name: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """A workspace or a list can hold several."""
    if saved.info.type is RObjectType.LIST:
        items = list(_pairs(saved).items())
    elif saved.info.type is RObjectType.VEC:
        names = _attribute(saved, "names") or map(str, range(1, len(saved.value) + 1))
        items = list(zip(names, saved.value, strict=True))
    else:
        return
    if "data.frame" in _attribute(saved, "class"):
        plain = [(key, item) for key, item in items if item.info.type in VECTORS]
        frame = pd.DataFrame(dict(enumerate(_column(item) for _, item in plain)))
        yield name, frame.set_axis([key or "" for key, _ in plain], axis=1)
        return
    for key, item in items:
        yield from _frames(item, f"{name} {key}".strip())


def _pairs(node: RObject | None) -> dict[str, RObject]:
    """R keeps a workspace, and an object's attributes, as a linked list with a tag on each item."""
    pairs = {}
    while node and node.info.type is RObjectType.LIST and node.tag:
        symbol = node.tag.referenced_object or node.tag
        pairs[symbol.value.value.decode(errors="replace")], node = node.value
    return pairs


def _attribute(item: RObject, name: str) -> list[Any]:
    found = _pairs(item.attributes).get(name)
    return _strings(found) if found and found.info.type is RObjectType.STR else []


def _strings(vector: RObject) -> list[Any]:
    """Numbers that R has yet to turn into text arrive as objects."""
    deferred = vector.value and isinstance(vector.value[0], RObject)
    return [item.value.decode() for item in vector.value] if deferred else vector.value


def _column(vector: RObject) -> pd.Series:
    if vector.info.type is RObjectType.STR:
        return pd.Series(_strings(vector), dtype=TEXT)
    values = np.ma.filled(vector.value.astype(float), np.nan)
    values[np.isnan(values)] = np.nan  # R's NA is a kind of NaN on which arithmetic warns
    classes = _attribute(vector, "class")
    if "factor" in classes:
        levels = pd.array([None, *_attribute(vector, "levels")], TEXT)
        return pd.Series(levels.take(np.nan_to_num(values).astype(int)))
    if "Date" in classes:
        return _since_1970(86_400 * values)
    if "POSIXct" in classes:
        instants = _since_1970(values).dt.tz_localize("UTC")
        with suppress(LookupError, ValueError, OSError):  # no zone, or none that is known here
            return instants.dt.tz_convert(_attribute(vector, "tzone")[0] or "UTC")
        return instants
    return pd.Series(values)


def _since_1970(seconds: np.ndarray) -> pd.Series:
    possible = np.where(np.abs(seconds) < 1e11, seconds, np.nan)
    return pd.Series((possible * 1e6).round().astype("M8[us]"))

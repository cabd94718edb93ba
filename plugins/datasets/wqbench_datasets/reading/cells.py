"""Lines of delimited text to columns of cells, a block at a time."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wqbench_datasets.reading.date_grammar import DOTTED_TIME_OF_DAY, ISO_START, ISO_ZONE
from wqbench_datasets.reading.numbers import TEXT, decimal_mark

PADDING = " \t\u00a0\x1a\"'"
STRING = pa.large_string()
BLANKS = ["", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"]  # how programs write "no value"
DTYPES = {pa.float64(): "f8", pa.int64(): "i8", pa.timestamp("us"): "M8[us]"}
NO_INTEGER = np.iinfo(np.int64).min  # holds the place of an empty cell, as NaN does among floats


def read_cells(blocks: Iterable[str], separator: str, width: int, typed: bool) -> pd.DataFrame:
    """A row for each line.

    If `typed`, plain numbers and ISO times do not stay text, and `BLANKS` among them are empty.
    """
    columns: list[_GrowingColumn] = []
    count = 0
    for block in blocks:
        try:
            found = _read_block(block, separator, width, [column.read_as for column in columns])
        except pa.ArrowInvalid:
            found = _read_block(block, separator, width, [])
        if typed and not columns:
            columns = _typed_columns(found)
        columns += [_GrowingColumn(empty_rows=count) for _ in found[len(columns) :]]
        for position, column in enumerate(columns):
            column.add(
                found[position] if position < len(found) else pa.nulls(len(found[0]), STRING)
            )
        count += len(found[0])
    return pd.DataFrame(dict(enumerate(column.finish() for column in columns)), copy=False)


def as_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Any values as trimmed text."""
    text = {name: pd.array(_trimmed(pa.array(frame[name].astype(TEXT))), TEXT) for name in frame}
    return pd.DataFrame(text, index=frame.index)


def _read_block(block: str, separator: str, width: int, types: list[pa.DataType]) -> list[pa.Array]:
    """Arrow reads the rows of the usual `width` at speed, and hands back the others."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = next(csv.reader([row.text[:100_000]], delimiter=separator), [])
        return "skip"

    names, data = list(map(str, range(width))), block.encode()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, STRING) | dict(zip(names, types, strict=False)),
            null_values=BLANKS,
        ),
    )
    if odd:
        others = {
            str(c): pa.array([row[c] if c < len(row) else None for row in odd.values()], STRING)
            for c in range(max(width, *map(len, odd.values())))
        }
        places = np.append(np.delete(np.arange(len(table) + len(odd)), list(odd)), list(odd))
        text = table.cast(pa.schema([(name, STRING) for name in names]))
        table = pa.concat_tables([text, pa.table(others)], promote_options="default")
        table = table.take(np.argsort(places))
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _typed_columns(block: list[pa.Array]) -> list["_GrowingColumn"]:
    """Each with the type to try. Codes like 007 and times like 10.30 stay text."""
    samples = [pd.Series(_blanked(cells[:500]).drop_null(), dtype=TEXT) for cells in block]
    pointed = decimal_mark(pd.concat(samples)) != ","

    def plain_type(cells: pd.Series) -> pa.DataType:
        if cells.str.fullmatch(DOTTED_TIME_OF_DAY).all():
            return STRING
        if cells.str.fullmatch(r"0|-?[1-9]\d*").all():
            return pa.int64()
        if cells.str.match(ISO_START).all():
            return pa.timestamp("us")
        return pa.float64() if pointed and cells.str.contains(".", regex=False).any() else STRING

    def zone(cells: pd.Series) -> str:
        found = re.search(ISO_ZONE, cells.iloc[0]) if len(cells) else None
        return found[1] if found else ""

    return [_GrowingColumn(plain_type(cells), zone=zone(cells)) for cells in samples]


class _GrowingColumn:
    """Holds values while every cell is of its type, which saves time and memory; then text.

    Times stay values only while they all end in the same `zone`.
    """

    def __init__(self, kind: pa.DataType = STRING, empty_rows: int = 0, zone: str = "") -> None:
        self.type, self.zone = kind, zone
        self.values = bytearray()
        self.text = [pa.nulls(empty_rows, STRING)]

    @property
    def read_as(self) -> pa.DataType:
        return STRING if self.zone else self.type

    def add(self, cells: pa.Array) -> None:
        if self.type != STRING:
            if (plain := self._plain(cells)) is not None:
                self.values += plain.view(np.uint8).data
                return
            self.text = [pa.array(self.finish()).cast(STRING)]
            self.type, self.values = STRING, bytearray()
        cells = cells.cast(STRING)
        self.text.append(_trimmed(cells) if _may_be_padded(cells) else _emptied(cells))

    def finish(self) -> pd.Series:
        if self.type == STRING:
            return pd.Series(pd.array(pa.chunked_array(self.text), TEXT))
        plain = np.frombuffer(self.values, DTYPES[self.type])
        if self.type == pa.int64() and (empty := plain == NO_INTEGER).any():
            return pd.Series(pd.arrays.IntegerArray(plain, empty), copy=False)
        values = pd.Series(plain, copy=False)
        return values.dt.tz_localize(self.zone.replace("Z", "UTC")) if self.zone else values

    def _plain(self, cells: pa.Array) -> np.ndarray | None:
        """None if a cell is of another type, or is a logger's NAN, which must be counted."""
        if self.zone:
            cells = _emptied(cells)
            if not pc.all(pc.ends_with(cells, self.zone)).as_py():
                return None
            cells = pc.binary_slice(cells.view(pa.large_binary()), 0, -len(self.zone)).view(STRING)
        elif cells.type == STRING:
            cells = _blanked(cells)
        with suppress(pa.ArrowInvalid):
            if self.type == pa.int64():
                return cells.cast(self.type).fill_null(NO_INTEGER).to_numpy()
            values = cells.cast(self.type).to_numpy(zero_copy_only=False)
            if np.count_nonzero(np.isnan(values)) == cells.null_count:
                return values
        return None


def _may_be_padded(cells: pa.Array) -> bool:
    """A look at the bytes, which is far quicker than trimming."""
    return bool(np.frombuffer(cells.buffers()[2] or b"", np.int8).min(initial=127) <= ord("'"))


def _trimmed(cells: pa.Array) -> pa.Array:
    return _emptied(pc.utf8_trim(cells, PADDING))


def _emptied(cells: pa.Array) -> pa.Array:
    empty = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(empty, None, cells) if pc.any(empty).as_py() else cells


def _blanked(cells: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(cells, pa.array(BLANKS, STRING)), None, cells)

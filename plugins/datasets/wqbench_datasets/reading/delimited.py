"""Delimited text to cells. The separator is the one under which a header fits the values best."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wqbench import InputError
from wqbench_datasets.reading.header import Header, find_header
from wqbench_datasets.reading.numbers import TEXT

HEAD_LINES, HEAD_BYTES = 1000, 2**21
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
SEPARATORS = "\t;,|"
# Ways in which spaces may separate cells: two or more, any, or any but those before a clock time.
SPACES = (rb"[ \t]{2,}|\t", rb"[ \t]+(?![AP]M\b)", rb"[ \t]+(?![AP]M\b|\d\d?:\d\d)")
PADDING = " \t\u00a0\ufeff\x1a\"'"


@dataclass(frozen=True)
class Layout:
    """The first rows under one separator. `lines[k]` is the count of lines before row k."""

    separator: str
    rows: list[list[str]]
    lines: list[int]
    header: Header


def read_text(raw: bytes, origin: str) -> tuple[Layout, pd.DataFrame] | None:
    """The layout, and the cells below the header indexed by line, or None if there is no table."""
    data = charset_normalizer.from_bytes(raw, cp_isolation=ENCODINGS, threshold=99).best()
    text = str(data or "").encode().replace(b"\0", b"")
    del raw, data
    head = text[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES]
    layouts = [layout for mark in SEPARATORS if (layout := _layout(head, mark))]
    if not any(layout.header.fit > 0 for layout in layouts):
        spaced = {s: _layout([_tabbed(line, s) for line in head], "\t") for s in SPACES}
        fitting = {s: layout for s, layout in spaced.items() if layout and _is_even(layout)}
        if fitting:
            spaces = max(fitting, key=lambda s: fitting[s].header.fit)
            layouts, text = [fitting[spaces]], _tabbed(text, spaces)
            head = [_tabbed(line, spaces) for line in head]
    if not layouts:
        return None
    layout = max(layouts, key=lambda layout: layout.header.fit)
    skipped = layout.lines[layout.header.end]
    cells = _cells(pa.py_buffer(text)[sum(map(len, head[:skipped])) :], layout, origin)
    return layout, cells.set_axis(cells.index + skipped)


def _tabbed(text: bytes, spaces: bytes) -> bytes:
    return re.sub(spaces, b"\t", re.sub(rb"(?m)^[ \t]+|[ \t]+(?=\r?$)", b"", text))


def _is_even(layout: Layout) -> bool:
    """Spaces cannot mark an empty cell, so they count only if each name has a cell below it."""
    return _usual_width(layout) == len(layout.header.names)


def _usual_width(layout: Layout) -> int:
    widths = Counter(len(row) for row in layout.rows[layout.header.end :] if len(row) > 1)
    return max(widths, key=widths.__getitem__, default=len(layout.header.names))


def _layout(head: list[bytes], separator: str) -> Layout | None:
    if not any(separator.encode() in line for line in head):
        return None
    text = (line.decode(errors="replace") for line in head)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    rows, lines = [], [0]
    try:
        for row in reader:
            rows.append([cell.strip(PADDING) for cell in row])
            lines.append(reader.line_num)
    except csv.Error:  # a cell far too long for this separator to be right
        return None
    header = find_header(rows)
    return header and Layout(separator, rows, lines, header)


def _cells(body: pa.Buffer, layout: Layout, origin: str) -> pd.DataFrame:
    """Arrow reads the rows of the usual width at speed, and hands back the others."""
    odd: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number] = row.text
        return "skip"

    names = [str(column) for column in range(_usual_width(layout))]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    lines = pd.RangeIndex(1, len(table) + len(odd) + 1)
    columns = table.columns
    del table
    cells = pd.DataFrame({c: _trimmed(columns.pop(0)) for c in range(len(names))})
    if odd:
        rows = [next(csv.reader([row], delimiter=layout.separator), []) for row in odd.values()]
        others = as_cells(pd.DataFrame(rows, index=list(odd)))
        cells = pd.concat([cells.set_axis(lines.difference(others.index)), others]).sort_index()
    cells = cells.set_axis(lines)
    _refuse_open_quote(cells, layout, origin)
    return cells


def as_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Any values as trimmed text."""
    columns = {name: _trimmed(pa.array(frame[name].astype(TEXT))) for name in frame}
    return pd.DataFrame(columns, index=frame.index)


def _trimmed(column: pa.Array) -> pd.api.extensions.ExtensionArray:
    column = pc.utf8_trim(column, PADDING)
    empty = pc.equal(column, "")
    return pd.array(pc.if_else(empty, None, column) if pc.any(empty).as_py() else column, TEXT)


def _refuse_open_quote(cells: pd.DataFrame, layout: Layout, origin: str) -> None:
    """A quote that is never closed swallows the rows after it into one cell."""
    whole_row = rf"[\r\n]([^\r\n]*[{layout.separator}]){{{min(_usual_width(layout), 50) - 1}}}"
    for _, column in cells.items():
        long = column[(column.str.len() > 30).fillna(False)]
        if len(swallowing := long.index[long.str.count(whole_row) > 0]):
            line = swallowing[0] + layout.lines[layout.header.end]
            raise InputError(f'Line {line} of {origin} opens a quote (") but does not close it.')

"""Delimited text to cells. The separator is the one under which a header fits the values best."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wqbench import InputError
from wqbench_datasets.reading.cells import PADDING, read_cells
from wqbench_datasets.reading.header import Header, find_header
from wqbench_datasets.reading.numbers import TEXT

HEAD_LINES, HEAD_SIZE = 1000, 2**20
BLOCK_SIZE = 2**18  # small enough that each block reuses the memory of the last
LARGE_BYTES = 20_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
SEPARATORS = "\t;,|"
# Ways in which spaces may separate cells: two or more, any, or any but those before a clock time.
SPACES = (r"[ \t]{2,}|\t", r"[ \t]+(?![AP]M\b)", r"[ \t]+(?![AP]M\b|\d\d?:\d\d)")


@dataclass(frozen=True)
class Layout:
    """The first rows under one separator, which stands for `spaces` if they are given.

    `skipped` is the count of lines before the data.
    """

    separator: str
    spaces: str | None
    rows: list[list[str]]
    header: Header
    skipped: int

    @property
    def width(self) -> int:
        widths = Counter(len(row) for row in self.rows[self.header.end :] if len(row) > 1)
        return max(widths, key=widths.__getitem__, default=len(self.header.names))


def read_text(path: Path) -> tuple[Layout, pd.DataFrame] | None:
    """The layout, and the cells below the header indexed by line, or None if there is no table."""
    with path.open("rb") as binary:
        start = binary.read(HEAD_SIZE)
    # Whole lines only, so that no character is cut in two.
    start = start[: start.rfind(b"\n") // 4 * 4] if len(start) == HEAD_SIZE else start
    guess = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=99).best()
    with path.open(encoding=guess.encoding if guess else "utf_8", errors="replace") as file:
        if not (layout := _best_layout(file.read(HEAD_SIZE))):
            return None
        file.seek(0)
        for _ in range(layout.skipped):
            file.readline()
        large = path.stat().st_size > LARGE_BYTES
        cells = read_cells(_blocks(file, layout), layout.separator, layout.width, large)
    cells.index += layout.skipped + 1
    _refuse_open_quote(cells, layout, path.name)
    return (layout, cells) if len(cells) else None


def _best_layout(head: str) -> Layout | None:
    head = "\n".join(head.split("\n", HEAD_LINES)[:HEAD_LINES])
    layouts = [found for mark in SEPARATORS if mark in head and (found := _layout(head, mark))]
    if not any(layout.header.fit > 0 for layout in layouts):
        spaced = filter(None, (_layout(head, "\t", spaces) for spaces in SPACES))
        # Spaces cannot mark an empty cell, so they count only if each name has a cell below it.
        layouts = [s for s in spaced if s.width == len(s.header.names)] or layouts
    return max(layouts, key=lambda layout: layout.header.fit, default=None)


def _layout(head: str, separator: str, spaces: str | None = None) -> Layout | None:
    reader = csv.reader(StringIO(_tidy(head, spaces)), delimiter=separator, skipinitialspace=True)
    rows, lines = [], [0]
    try:
        for row in reader:
            rows.append([cell.strip(PADDING) for cell in row])
            lines.append(reader.line_num)
    except csv.Error:  # a cell far too long for this separator to be right
        return None
    header = find_header(rows)
    return Layout(separator, spaces, rows, header, lines[header.end]) if header else None


def _tidy(text: str, spaces: str | None) -> str:
    text = (text.replace("\0", "") if "\0" in text else text).replace("\ufeff", "")
    text = text.replace("\u202f", " ").replace("\u00a0", " ")  # as systems put before AM and PM
    return re.sub(spaces, "\t", re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text)) if spaces else text


def _blocks(file: TextIO, layout: Layout) -> Iterator[str]:
    """Whole rows, of which one may have a line break in a quoted cell."""
    while block := file.read(BLOCK_SIZE) + file.readline():
        if '"' in block and block.count('"') % 2:
            for line in islice(iter(file.readline, ""), HEAD_LINES):
                block += line
                if line.count('"') % 2:
                    break
        yield _tidy(block, layout.spaces) or "\n"


def _refuse_open_quote(cells: pd.DataFrame, layout: Layout, origin: str) -> None:
    """A quote that is never closed swallows the rows after it into one cell."""
    whole_row = rf"\n([^\n]*[{layout.separator}]){{{min(layout.width, 50) - 1}}}"
    for _, column in cells.items():
        if column.dtype != TEXT or (pc.max(pc.binary_length(pa.array(column))).as_py() or 0) < 30:
            continue
        if (
            row := pc.index(pc.match_substring_regex(pa.array(column), whole_row), True).as_py()
        ) >= 0:
            raise InputError(
                f"Line {cells.index[row]} of {origin} opens a quote but never closes it."
            )

"""Delimited text to cells. The separator is the one under which a header fits the values best."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO, TextIOWrapper
from itertools import islice
from typing import TextIO

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wqbench import InputError
from wqbench_datasets.reading.cells import PADDING, read_cells
from wqbench_datasets.reading.dialects.entry import Declaration
from wqbench_datasets.reading.dialects.matching import BY_LINE, Dialects
from wqbench_datasets.reading.files import File
from wqbench_datasets.reading.header import Header, find_header
from wqbench_datasets.reading.numbers import TEXT

HEAD_LINES, HEAD_SIZE = 1000, 2**20
HEADINGS_SIZE = 2000  # characters, enough for a short preamble and the header
BLOCK_SIZE = 2**18  # small enough that each block reuses the memory of the last
LARGE_BYTES = 20_000_000
# These accept the bytes of a Western °F too, and would lose the unit, so they come last.
PERMISSIVE = ["gbk", "cp932", "big5", "cp1251"]
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1", "gb2312", *PERMISSIVE]
# Other scripts come out of a Western encoding as runs of accents, or of signs among letters.
GARBLED = "[\\xa0-\\xff]{4}|([\\x80-\\x9f–-›™ƒˆ˜ŒœŸ]\\S{0,3}){3}"
SEPARATORS = "\t;,|"
# Ways in which spaces may separate cells: two or more, any, or any but those before a time of day.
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


def read_text(file: File) -> tuple[Layout, pd.DataFrame] | None:
    """The layout, and the cells below the header indexed by line, or None if there is no table."""
    start = file.read(HEAD_SIZE)
    # Whole lines only, so that no character is cut in two.
    start = start[: start.rfind(b"\n") // 4 * 4] if len(start) == HEAD_SIZE else start
    guesses = charset_normalizer.from_bytes(start, cp_isolation=ENCODINGS, threshold=99)
    encoding = _usual_name(min(guesses, key=_doubts)) if guesses else "utf_8"
    with TextIOWrapper(file.open(), encoding, "replace") as text:
        if not (layout := _best_layout(text.read(HEAD_SIZE))):
            return None
        text.seek(0)
        for _ in range(layout.skipped):
            text.readline()
        large = file.size > LARGE_BYTES
        cells = read_cells(_blocks(text, layout), layout.separator, layout.width, large)
    cells.index += layout.skipped + 1
    _refuse_open_quote(cells, layout, file.name)
    return (layout, cells) if len(cells) else None


def _doubts(guess: charset_normalizer.CharsetMatch) -> tuple[bool, ...]:
    """Text in another encoding is hardly ever valid UTF-8, so that comes first."""
    garbled = bool(re.search(GARBLED, str(guess)[:HEADINGS_SIZE]))
    return guess.encoding != "utf_8", garbled, _usual_name(guess) in PERMISSIVE


def _usual_name(guess: charset_normalizer.CharsetMatch) -> str:
    """One guess stands for all the encodings that give the same text."""
    return min(guess.could_be_from_charset, key=ENCODINGS.index)


def _best_layout(head: str) -> Layout | None:
    head = _tidy("\n".join(head.split("\n", HEAD_LINES)[:HEAD_LINES]), None)
    for dialect in Dialects.of([], head).entries:
        if dialect.declaration and (declared := _declared_layout(head, dialect.declaration)):
            return declared
    layouts = [found for mark in SEPARATORS if mark in head and (found := _layout(head, mark))]
    if not any(layout.header.fit > 0 for layout in layouts):
        spaced = filter(None, (_layout(head, "\t", spaces) for spaces in SPACES))
        # Spaces cannot mark an empty cell, so they count only if each name has a cell below it.
        layouts = [s for s in spaced if s.width == len(s.header.names)] or layouts
    return max(layouts, key=lambda layout: layout.header.fit, default=None)


def _declared_layout(head: str, declaration: Declaration) -> Layout | None:
    if not (end := re.search(declaration.end, head, BY_LINE)):
        return None
    preamble = head[: end.end()]
    columns = [found.groupdict("") for found in re.finditer(declaration.column, preamble, BY_LINE)]
    if not columns:
        return None
    columns = [{"name": name} for name in declaration.undeclared] + columns
    names, units = (tuple(c.get(key, "").strip() for c in columns) for key in ("name", "unit"))
    rows = [[line] for line in preamble.split("\n")[:-1]]
    return Layout("\t", SPACES[-1], rows, Header(len(rows), len(rows), names, units), len(rows))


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
    if "\0" in text or not text.isascii():
        text = text.replace("\0", "").replace("\ufeff", "")
        text = text.replace("\u202f", " ").replace("\u00a0", " ")  # as put before AM and PM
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

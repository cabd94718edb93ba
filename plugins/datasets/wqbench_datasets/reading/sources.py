"""Files, folders and DataFrames to sheets."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import TypeAlias
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa

from wqbench import InputError
from wqbench_datasets.reading.cells import as_cells
from wqbench_datasets.reading.delimited import HEAD_LINES, read_text
from wqbench_datasets.reading.files import DAMAGE, ZIP, File, matching, require_within, unpacked
from wqbench_datasets.reading.header import find_header
from wqbench_datasets.reading.sections import split
from wqbench_datasets.reading.sheet import Sheet, distinct, join

Source: TypeAlias = Path | list[Path] | pd.DataFrame

MOST_WORKBOOK_BYTES = 50_000_000  # a workbook is compressed, and slow to read
MOST_PARQUET_CELLS = 200_000_000
FORMATS = "wqbench reads delimited text, .xlsx, Parquet and R data frames, also as .gz or .zip"
R_FILES = (b"RDX2\nX\n", b"RDX3\nX\n", b"X\n\0\0\0")
# Older Office files, PDF, RTF, PNG and JPEG, which often come along with the data.
DOCUMENTS = (b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf", b"\x89PNG", b"\xff\xd8\xff")
TAR_MARK = slice(257, 262)


def read_sheet(source: Source) -> Sheet:
    """The source's largest table, joined by any others that share most of its column names."""
    sheets = read_sheets(source)
    names = {name.casefold() for name in max(sheets, key=lambda sheet: sheet.cells.size).names}
    alike = [s for s in sheets if 2 * sum(n.casefold() in names for n in s.names) > len(names)]
    others = [f"{s.origin} has a different table, left out." for s in sheets if s not in alike]
    sheet = join(alike, describe(source))
    return replace(sheet, notes=(*sheet.notes, *others))


def read_sheets(source: Source, patterns: Sequence[str] | None = None) -> list[Sheet]:
    """Every table in the source: one per file, worksheet and change of header. Never none.

    With `patterns`, only the files whose names match one are read.
    """
    origin = describe(source)
    if isinstance(source, pd.DataFrame):
        found = [(origin, _from_frame(source, origin))]
    else:
        with unpacked(_paths(source), origin) as files:
            wanted = matching(files, patterns, origin) if patterns else files
            found = [(file.name, _from_file(file)) for file in wanted]
    sheets = [sheet for _, sheets in found for sheet in sheets]
    if not sheets:
        raise InputError(
            f"Found no table in {origin}. It needs a row of column names with rows of "
            f"values below it; {FORMATS}."
        )
    skipped = [f"{name} holds no table and is left out." for name, held in found if not held]
    return [replace(sheets[0], notes=(*sheets[0].notes, *skipped)), *sheets[1:]]


def describe(source: Source) -> str:
    if isinstance(source, pd.DataFrame):
        return "the DataFrame"
    return " + ".join(path.absolute().name for path in _paths(source))


def _paths(source: Path | list[Path]) -> list[Path]:
    return [Path(path) for path in (source if isinstance(source, list) else [source])]


def _from_file(file: File) -> list[Sheet]:
    """The first bytes tell the format, since loggers use any extension."""
    try:
        start = file.read(TAR_MARK.stop)
        if start.startswith(b"PAR1"):
            return _from_parquet(file)
        if start.startswith(ZIP):
            return _from_workbook(file)
        if start.startswith(R_FILES):
            return _from_r(file)
        if start[TAR_MARK] == b"ustar":
            raise InputError(f"{file.name} is a tar archive. Unpack it, and give its folder.")
        if start.startswith(DOCUMENTS) or not (found := read_text(file)):
            return []
        layout, cells = found
        return split(cells, layout.header, layout.rows, file.name)
    except InputError:
        raise
    except (*DAMAGE, LookupError, TypeError, SyntaxError, csv.Error, pa.ArrowException) as error:
        raise InputError(f"Cannot read {file.name} ({error}); {FORMATS}.") from error


def _from_parquet(file: File) -> list[Sheet]:
    from pyarrow.parquet import read_metadata, read_table

    content = BytesIO(file.read())
    shape = read_metadata(content)
    require_within(file.name, shape.num_rows * shape.num_columns, MOST_PARQUET_CELLS, "cells")
    table = read_table(content)
    table.validate(full=True)  # or else damaged text fails wherever it is first used
    return _from_frame(table.to_pandas(), file.name)


def _from_workbook(file: File) -> list[Sheet]:
    require_within(file.name, file.size, MOST_WORKBOOK_BYTES)
    book = BytesIO(file.read())
    if not any(part.startswith("xl/") for part in ZipFile(book).namelist()):
        return []
    pages = pd.read_excel(book, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    sheets = []
    for title, page in pages.items():
        cells = as_cells(page).set_axis(page.index + 1)
        rows = cells.head(HEAD_LINES).to_numpy(object, na_value="").tolist()
        if header := find_header(rows):
            origin = f"sheet {title} of {file.name}" if len(pages) > 1 else file.name
            sheets += split(cells.iloc[header.end :], header, rows, origin)
    return sheets


def _from_r(file: File) -> list[Sheet]:
    from wqbench_datasets.reading.r_frames import read_r_frames

    frames = read_r_frames(file.read(), file.name)
    sheets = []
    for name, frame in frames.items():
        origin = f"table {name} of {file.name}" if len(frames) > 1 else file.name
        sheets += _from_frame(frame, origin)
    return sheets


def _from_frame(frame: pd.DataFrame, origin: str) -> list[Sheet]:
    """An index that is more than a row count becomes the first columns."""
    if any(frame.index.names) or not pd.api.types.is_numeric_dtype(frame.index):
        frame = frame.reset_index(allow_duplicates=True)
    names = (" ".join(map(str, n)) if isinstance(n, tuple) else n for n in frame.columns)
    cells = frame.set_axis(distinct(names), axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    text = as_cells(cells.select_dtypes(exclude=["number", "datetime", "datetimetz", "bool"]))
    cells = pd.DataFrame({name: (text if name in text else cells)[name] for name in cells})
    cells = cells.dropna(how="all")
    return [Sheet(cells, origin)] if cells.size else []

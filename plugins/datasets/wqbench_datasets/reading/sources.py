"""Files, folders and DataFrames to sheets."""

import csv
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import pandas as pd

from wqbench import InputError
from wqbench_datasets.reading.cells import as_cells
from wqbench_datasets.reading.delimited import HEAD_LINES, read_text
from wqbench_datasets.reading.header import find_header
from wqbench_datasets.reading.sections import split
from wqbench_datasets.reading.sheet import Sheet, distinct, join

Source: TypeAlias = Path | pd.DataFrame

MOST_BYTES = 1_000_000_000
MOST_WORKBOOK_BYTES = 50_000_000  # a workbook is compressed, and slow to read
MOST_PARQUET_CELLS = 200_000_000
FORMATS = "wqbench reads delimited text, .xlsx and Parquet"


def read_sheet(source: Source) -> Sheet:
    """The source's largest table, joined by any others that share most of its column names."""
    sheets = read_sheets(source)
    names = {name.casefold() for name in max(sheets, key=lambda sheet: sheet.cells.size).names}
    alike = [s for s in sheets if 2 * sum(n.casefold() in names for n in s.names) > len(names)]
    others = [f"{s.origin} has a different table, left out." for s in sheets if s not in alike]
    sheet = join(alike, describe(source))
    return replace(sheet, notes=(*sheet.notes, *others))


def read_sheets(source: Source) -> list[Sheet]:
    """Every table in the source: one per file, worksheet and change of header. Never none."""
    if isinstance(source, pd.DataFrame):
        found = {describe(source): _from_frame(source, describe(source))}
    else:
        found = {file.name: _from_file(file) for file in _files(Path(source).expanduser())}
    sheets = [sheet for sheets in found.values() for sheet in sheets]
    if not sheets:
        raise InputError(
            f"Found no table in {describe(source)}. It needs a row of column names with rows of "
            f"values below it; {FORMATS}."
        )
    skipped = [f"{name} holds no table and is left out." for name in found if not found[name]]
    return [replace(sheets[0], notes=(*sheets[0].notes, *skipped)), *sheets[1:]]


def describe(source: Source) -> str:
    return "the DataFrame" if isinstance(source, pd.DataFrame) else Path(source).absolute().name


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"There is no file or folder '{path}'.")
    inside = sorted(path.glob("[!.~]*")) if path.is_dir() else [path]
    files = [file for file in inside if file.is_file()]
    _limit(path, sum(file.stat().st_size for file in files), MOST_BYTES)
    return files


def _limit(path: Path, size: int, most: int, unit: str = "bytes") -> None:
    if size > most:
        raise InputError(
            f"{path.name} holds {size:,} {unit}, and the limit is {most:,}. "
            "Save fewer columns or a shorter period."
        )


def _from_file(path: Path) -> list[Sheet]:
    """The first bytes tell the format, since loggers use any extension."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PAR1":
            return _from_parquet(path)
        if start == b"PK\x03\x04":
            return _from_workbook(path)
        if not (found := read_text(path)):
            return []
        layout, cells = found
        return split(cells, layout.header, layout.rows, path.name)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, SyntaxError, BadZipFile, csv.Error) as error:
        raise InputError(f"Cannot read {path.name} ({error}); {FORMATS}.") from error


def _from_parquet(path: Path) -> list[Sheet]:
    from pyarrow.parquet import read_metadata

    shape = read_metadata(path)
    _limit(path, shape.num_rows * shape.num_columns, MOST_PARQUET_CELLS, "cells")
    return _from_frame(pd.read_parquet(path), path.name)


def _from_workbook(path: Path) -> list[Sheet]:
    _limit(path, path.stat().st_size, MOST_WORKBOOK_BYTES)
    pages = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="openpyxl")
    sheets = []
    for title, page in pages.items():
        cells = as_cells(page).set_axis(page.index + 1)
        rows = cells.head(HEAD_LINES).to_numpy(object, na_value="").tolist()
        if header := find_header(rows):
            origin = f"sheet {title} of {path.name}" if len(pages) > 1 else path.name
            sheets += split(cells.iloc[header.end :], header, rows, origin)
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

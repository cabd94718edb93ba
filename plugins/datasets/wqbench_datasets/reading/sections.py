"""Splits the cells below a header into sheets, wherever another header follows."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd

from wqbench import Bools, InputError
from wqbench_datasets.reading.header import CellKind, Header, Row, header_at, kind
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, distinct

HEADER_ROWS = 7  # the names and, at most, the rows that describe them


def split(cells: pd.DataFrame, header: Header, rows: Sequence[Row], origin: str) -> list[Sheet]:
    """`cells` lie below `header`, and `rows` are the file's first rows."""
    preamble = "\n".join("\t".join(filter(None, row)) for row in rows[: header.row])
    empty = cells[0].isna().to_numpy(copy=True)
    empty[empty] = cells[empty].isna().all(axis=1)
    if (unwanted := empty | _comments(cells[0])).any():
        cells = cells[~unwanted]
    later = _later_headers(cells, header)
    starts = [0, *(position + found.end for position, found in later)]
    ends = [*(position for position, _ in later), len(cells)]
    sections = zip([header, *(found for _, found in later)], starts, ends, strict=True)
    sheets = []
    for (names, units), alike in groupby(sections, lambda s: (s[0].names, s[0].units)):
        body = pd.concat([cells.iloc[start:end] for _, start, end in alike])
        body, notes = _without_overlong_rows(body, len(names), origin)
        labels = distinct(names)
        body = body.reindex(columns=range(len(names))).set_axis(labels, axis=1)
        unnamed = [label for label, name in zip(labels, names, strict=True) if not name]
        body = body.drop(columns=[label for label in unnamed if body[label].isna().all()])
        known = {label: unit for label, unit in zip(labels, units, strict=False) if unit}
        sheets.append(Sheet(body, origin, known, preamble, notes))
    return [sheet for sheet in sheets if len(sheet.cells)]


def _comments(first: pd.Series) -> Bools:
    if first.dtype != TEXT:
        return np.zeros(len(first), bool)
    marked = first.str.startswith("#").to_numpy(bool, na_value=False, copy=True)
    marked[marked] = first[marked].str.match(r"#($|[^\dA-Z#])")  # not #12, #N/A or ####
    return marked


def _later_headers(cells: pd.DataFrame, first: Header) -> list[tuple[int, Header]]:
    """Rows of words that share a name with the first header. Their columns may differ from it."""
    names = {spell(name) for name in first.names if name for spell in (str, str.lower, str.upper)}
    if (cells.dtypes != TEXT).any():  # a second header would have made every column text
        return []
    candidates = cells.iloc[:, :2].isin(names).any(axis=1)
    found = []
    for position in np.flatnonzero(candidates):
        rows = cells.iloc[position : position + HEADER_ROWS].to_numpy(object, na_value="").tolist()
        if all(kind(cell) in (CellKind.WORD, CellKind.BLANK) for cell in rows[0]):
            while not rows[0][-1] and len(rows[0]) > len(first.names):
                rows[0].pop()
            header = header_at(rows, 0, range(len(rows[0])))
            if header.names == first.names and not header.units:
                header = Header(0, header.end, first.names, first.units)
            found.append((int(position), header))
    return found


def _without_overlong_rows(
    body: pd.DataFrame, width: int, origin: str
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A number beyond the last name means that a row's cells are not under their names."""
    if body.shape[1] <= width:
        return body, ()
    surplus = body.iloc[:, width:].dropna(how="all").astype(TEXT).stack().dropna()
    lines = surplus.index[[kind(cell) is CellKind.NUMBER for cell in surplus]].unique(level=0)
    if not len(lines):
        return body, ()
    problem = f"Line {lines[0]} of {origin} has more cells than the header's {width} names"
    if len(lines) > max(3, len(body) / 100):
        raise InputError(f"{problem}. Name every column, and quote numbers that hold a comma.")
    return body.drop(index=lines), (f"{problem}; rows like it are left out: {len(lines)}.",)

"""Tables as CSV that is safe to open in a spreadsheet."""

import io
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

FORMULA = r"^(?='*[=+\-@\t\r])"
ESCAPED = r"^'(?='*[=+\-@\t\r])"
LARGE = 1_000_000
"""Cells from which PyArrow writes a table. It is ten times as fast, but quotes all text."""
LARGE_DETAIL = 50_000
"""The same for the data behind a figure, which people seldom read."""
PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS = {"float_precision": "round_trip"} if PANDAS < (3, 1) else {}
"""An older pandas misreads a number's last digit unless asked, and a newer one warns if asked."""


def csv_text(table: pd.DataFrame, large: int = LARGE) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    safe = _replace_in_text(table, FORMULA, "'")
    if safe.size < large:
        return safe.to_csv(index=False, lineterminator="\n")
    rows = io.BytesIO()
    rows.write(safe.head(0).to_csv(index=False, lineterminator="\n").encode())
    columns = pa.table([_for_arrow(column) for _, column in safe.items()], list(map(str, safe)))
    pyarrow.csv.write_csv(columns, rows, pyarrow.csv.WriteOptions(include_header=False))
    return str(rows.getbuffer(), "utf-8")


def _for_arrow(column: pd.Series) -> pa.Array:
    """Numbers as they are, and all else in pandas' spelling."""
    if column.dtype.kind in "fiu":
        return pa.array(column, from_pandas=True)
    codes, distinct = column.factorize()
    return pa.array(list(distinct.astype(str)), pa.string()).take(pa.array(codes, mask=codes < 0))


def read_csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Undo `csv_text`. Names such as `NA` or `007` stay text in `text_columns`."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
        **EXACT_FLOATS,
    )
    return _replace_in_text(table, ESCAPED, "")


def _replace_in_text(table: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    def replaced(value: object) -> object:
        return re.sub(pattern, replacement, value) if isinstance(value, str) else value

    table = table.copy()
    for name in table.select_dtypes(["object", "string"]):
        changes = {
            old: new for old in table[name].dropna().unique() if (new := replaced(old)) != old
        }
        if changes:
            table[name] = table[name].replace(changes)
    return table.rename(columns=replaced)

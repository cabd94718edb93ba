"""Tables as CSV that is safe to open in a spreadsheet."""

import re
from pathlib import Path

import pandas as pd

FORMULA = r"^(?='*[=+\-@\t\r])"
ESCAPED = r"^'(?='*[=+\-@\t\r])"


def csv_text(table: pd.DataFrame) -> str:
    """CSV in which text that a spreadsheet would run as a formula starts with an apostrophe."""
    return _replace_in_text(table, FORMULA, "'").to_csv(index=False, lineterminator="\n")


def read_csv(path: Path, text_columns: tuple[str, ...]) -> pd.DataFrame:
    """Undo `csv_text`. Names such as `NA` or `007` stay text in `text_columns`."""
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(text_columns, str),
        keep_default_na=False,
        na_values=[""],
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

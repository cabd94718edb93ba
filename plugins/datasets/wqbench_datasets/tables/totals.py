"""Rows that sum up a table, and are no samples."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from wqbench import Bools, InputError
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet

SUMMARY = (
    r"(?i)((grand|sub|overall)[- ]?)?(total\w*|sum(me|ma|a)?|gesamt|totaal|合计|总计|合計|平均值?"
    r"|mean|average|avg|mittelwert|moyenne|promedio|median|min(imum)?|max(imum)?|count"
    r"|sd|std|st(d|andard)\.? ?dev\w*)[ :.]*"
)
LAST_ROWS = 10  # where a spreadsheet's summaries stand
FEWEST_TO_SUM = 10


def without_totals(sheet: Sheet) -> Sheet:
    totals = _headed_as_summaries(sheet)
    totals[-1] |= _last_row_is_the_sum(sheet)
    if not totals.any() or totals.all():
        return sheet
    lines = ", ".join(map(str, sheet.cells.index[totals]))
    note = f"Rows that sum up the others are left out: line {lines}."
    return replace(sheet, cells=sheet.cells[~totals], notes=(*sheet.notes, note))


def _headed_as_summaries(sheet: Sheet) -> Bools:
    """Last rows with a word like `Total` that no other row has, as a class `Average` would."""
    found = np.zeros(len(sheet.cells), bool)
    for _, cells in sheet.cells.select_dtypes(TEXT).iloc[:, :3].items():
        last = cells.tail(LAST_ROWS)
        summaries = last[last.str.fullmatch(SUMMARY).fillna(False)]
        alone = [word for word in summaries if (cells == word).sum() == 1]
        found[-len(last) :] |= last.isin(alone).to_numpy(bool)
    return found


def _last_row_is_the_sum(sheet: Sheet) -> bool:
    sums = []
    for name in sheet.names if len(sheet.cells) > FEWEST_TO_SUM else ():
        with suppress(InputError):  # a column that cannot be read is refused where it is used
            values = sheet.numbers(name).values
            if np.isfinite(values[-1]) and np.count_nonzero(np.nan_to_num(values[:-1])) > 2:
                sums.append(np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-3))
    return sum(sums) >= max(2, len(sums) / 2)

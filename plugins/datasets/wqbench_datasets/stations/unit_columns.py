"""Units that stand beside each value, or in the preamble, become the units of a sheet's columns."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.header import UNIT, CellKind, kind
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, distinct
from wqbench_datasets.reading.words import words

MOST_UNITS = 20
UNSTATED = "no unit"
NUMBER_AND_UNIT = r"^([<>]? ?[-+]?[\d.,]+) ?([%°][A-Za-z]?|[A-Za-zµμ]+/[A-Za-z]+)$"
OF_SOMETHING_ELSE = r"depth|height|limit|detect|elevation|precision|accuracy"


def with_units(sheet: Sheet, dialects: Dialects) -> Sheet:
    for name in dialects.columns("unit", sheet.names):
        if _holds_units(sheet, name) and (reading := _reading_beside(sheet, name, dialects)):
            rest = replace(sheet, cells=sheet.cells.drop(columns=name))
            sheet = by_unit(rest, reading, sheet.cells[name])
    for name in _mixing_units(sheet):
        parts = sheet.cells[name].str.extract(NUMBER_AND_UNIT)
        cells = sheet.cells.copy(deep=False)
        cells[name] = parts[0].where(parts[0].notna(), cells[name])
        sheet = by_unit(replace(sheet, cells=cells), name, parts[1])
    return _with_values_stated(_with_preamble_units(sheet), dialects)


def unit_of_values(sheet: Sheet, value: str, dialects: Dialects) -> str | None:
    """Of a long table's unit columns, the nearest to its values."""
    names = sheet.names
    units = dialects.columns("unit", names)
    own = [name for name in units if not re.search(OF_SOMETHING_ELSE, words(name))]
    filled = [name for name in own if sheet.sample[name].notna().any()]
    return min(filled, key=lambda n: abs(names.index(n) - names.index(value) - 0.1), default=None)


def by_unit(sheet: Sheet, name: str, units: pd.Series) -> Sheet:
    """The column `name` with its one unit, or else a column for each of its `units`."""
    filled = sheet.cells[name].notna().to_numpy()
    units = units.astype(TEXT)
    found = units[filled].value_counts().index[:MOST_UNITS]
    if len(found) < 2:  # people write a unit once, beside the first value
        return replace(sheet, units=sheet.units | {name: found[0]}) if len(found) else sheet
    units = units.where(units.isin(found), UNSTATED)
    columns, known = {}, dict(sheet.units)
    known.pop(name, None)
    for other in sheet.names:
        if other != name:
            columns[other] = sheet.cells[other]
            continue
        for unit in units[filled].value_counts().index:
            label = distinct([*sheet.names, f"{name} ({unit})"])[-1]
            columns[label] = sheet.cells[name].where(np.asarray(units == unit, bool))
            known[label] = unit
    return replace(sheet, cells=pd.DataFrame(columns, copy=False), units=known)


def _holds_units(sheet: Sheet, name: str) -> bool:
    """Unlike `pH units`, which holds readings, and a `Unit` that names a device."""
    first_words = [cell.split(" @")[0] for cell in sheet.sample[name].dropna()]  # µS/cm @25C
    return 2 * sum(bool(UNIT.fullmatch(cell)) for cell in first_words) > len(first_words)


def _reading_beside(sheet: Sheet, unit: str, dialects: Dialects) -> str | None:
    """Its namesake, as `temp` is of `temp_unit`; or the values; or the numbers before it."""
    others = (name for name in sheet.names if name != unit and not sheet.is_parameter(name))
    numeric = [name for name in others if _holds_numbers(sheet, name)]
    subject = words(unit).rpartition(" ")[0]
    namesakes = [
        name for name in numeric if subject and words(name) in (subject, f"{subject} value")
    ]
    before = sheet.names[: sheet.names.index(unit)][-1:]
    if re.search(OF_SOMETHING_ELSE, subject):
        before = [name for name in before if re.search(OF_SOMETHING_ELSE, words(name))]
    values = [] if subject else dialects.columns("value", numeric)
    return next((name for name in (*namesakes, *before, *values) if name in numeric), None)


def _holds_numbers(sheet: Sheet, name: str) -> bool:
    cells = sheet.sample[name].dropna().head(20)
    return any(kind(cell) is CellKind.NUMBER and ":" not in cell for cell in cells)


def _mixing_units(sheet: Sheet) -> list[str]:
    """The columns with cells like `0.41 mS/cm` among those like `412 µS/cm`."""
    mixing = []
    for name, cells in zip(sheet.names, sheet.sample.to_numpy(object, na_value="").T, strict=True):
        units = {unit for _, unit in re.findall(NUMBER_AND_UNIT, "\n".join(cells), re.MULTILINE)}
        if len(units) > 1:
            mixing.append(name)
    return mixing


def _with_preamble_units(sheet: Sheet) -> Sheet:
    """From lines like `Value units: mg/l`, or a column's name with `UNIT: °F` below it."""
    units = dict(sheet.units)
    for name in sheet.names if sheet.preamble else ():
        pattern = rf"(?im)^#? ?{re.escape(name)}\s(?:units?|parameter):\s*(.+)"
        if said := re.findall(pattern, sheet.preamble):
            units[name] = " ".join([units.get(name, ""), *said]).strip()
    return sheet if units == sheet.units else replace(sheet, units=units)


def _with_values_stated(sheet: Sheet, dialects: Dialects) -> Sheet:
    """From lines like `Parameter: Turbidity` and `Unit: NTU`, above a column headed `Value`."""
    value = dialects.column("value", sheet.names)
    parameters = set(dialects.stated("parameter", sheet.preamble))
    if not value or sheet.parameters or len(parameters) != 1:
        return sheet
    unit = sheet.units.get(value) or next(dialects.stated("unit", sheet.preamble), "")
    return replace(sheet, units=sheet.units | {value: f"{parameters.pop()} {unit}".strip()})

"""Tables that give each reading a row of its own, with its parameter and its value."""

import re
from dataclasses import replace

import pandas as pd

from wqbench import InputError
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, distinct
from wqbench_datasets.stations.names import recognise
from wqbench_datasets.stations.unit_columns import by_unit, unit_of_values

MOST_SERIES, KEPT_SERIES = 5000, 100
STATION_OF_SERIES = "station of the series"


def by_parameter(sheet: Sheet, dialects: Dialects) -> list[Sheet]:
    """A sheet for each series, with its values under the parameter's name."""
    value = dialects.column("value", sheet.names)
    if not value or not (parameter := _parameter_column(sheet, value, dialects)):
        return [sheet]
    unit = unit_of_values(sheet, value, dialects)
    series, fractions = (
        [name for name in dialects.columns(purpose, sheet.names) if name != parameter]
        for purpose in ("series", "fraction")
    )
    names, stations = _parameter_names(sheet.cells[parameter], dialects)
    cells = sheet.cells.drop(columns=[parameter, *series, *fractions])
    if stations is not None:
        cells = cells.assign(**{STATION_OF_SERIES: stations})
    keys = [names, *(_codes(sheet.cells[name], dialects) for name in series)]
    standard = [name for name in names.unique() if _variable(name)]
    keys += [sheet.cells[name].astype(TEXT).mask(names.isin(standard)) for name in fractions]
    groups = cells.groupby([key.fillna("") for key in keys])
    if groups.ngroups > MOST_SERIES:
        raise InputError(
            f"{sheet.origin} has {groups.ngroups:,} different series of '{parameter}', and the "
            f"limit is {MOST_SERIES:,}. Export only the parameters that you need."
        )
    found = dict(iter(groups))
    kept = sorted(found, key=lambda key: (key[0] not in standard, -len(found[key])))[:KEPT_SERIES]
    notes = sheet.notes
    if len(found) > len(kept):
        notes += (f"The rarest series of {sheet.origin} are left out: {len(found) - len(kept)}.",)
    sheets = []
    for key in sorted(kept):
        label = _label(key, kept)
        if not label or label in cells:
            label = distinct([*cells, f"{label} {value}"])[-1]
        rows = found[key].rename(columns={value: label})
        one = replace(sheet, cells=rows.drop(columns=unit or []), notes=notes)
        one = replace(one, parameters=frozenset([label.casefold()]))
        sheets.append(by_unit(one, label, rows[unit]) if unit else one)
    return sheets


def _label(key: tuple[str, ...], keys: list[tuple[str, ...]]) -> str:
    """The parameter, and whatever else tells this series of it from the others."""
    rivals = [other for other in keys if other[0] == key[0]]
    telling = [part for n, part in enumerate(key) if any(other[n] != part for other in rivals)]
    return " ".join(" ".join([key[0], *telling]).split())


def _variable(parameter: str) -> str | None:
    rule = recognise(Dialects.of([parameter]).spell_out(parameter))
    return rule.variable if rule else None


def _parameter_column(sheet: Sheet, value: str, dialects: Dialects) -> str | None:
    """The column that names the most variables, or else one that is headed like a parameter's."""
    if known := dialects.recognised.column("parameter", sheet.names):
        return known
    headed = dialects.columns("parameter", sheet.names)

    def variables(name: str) -> int:
        cells = sheet.sample[name].dropna().drop_duplicates().head(KEPT_SERIES)
        parameters = _parameter_names(cells, dialects)[0] if name in headed else cells
        return len(set(map(_variable, parameters[parameters.str.len() < 200])) - {None})

    units = dialects.columns("unit", sheet.names)
    counts = {name: variables(name) for name in sheet.names if name not in (value, *units)}
    filled = sheet.sample.notna().mean() > 0.9  # unlike a column of remarks
    likely = [name for name in counts if name in headed or (counts[name] > 1 and filled[name])]
    return max(likely, key=lambda name: (counts[name], name in headed), default=None)


def _parameter_names(cells: pd.Series, dialects: Dialects) -> tuple[pd.Series, pd.Series | None]:
    """Each row's parameter, in one spelling for all letter cases, and any station named in it."""
    codes = _codes(cells, dialects).fillna("")
    names, stations = {}, {}
    spellings: dict[str, str] = {}
    for cell in codes.unique():
        found = (re.fullmatch(entry.series_name, cell) for entry in dialects.entries)
        name = cell
        if parts := next(filter(None, found), None):
            name, stations[cell] = parts["parameter"], parts["station"]
        names[cell] = spellings.setdefault(" ".join(name.casefold().split()), name)
    return codes.map(names).astype(TEXT), codes.map(stations).astype(TEXT) if stations else None


def _codes(cells: pd.Series, dialects: Dialects) -> pd.Series:
    """As text, with any leading zeros that a spreadsheet dropped."""
    text = cells.astype(TEXT)
    if not (digits := max(entry.code_digits for entry in dialects.entries)):
        return text
    text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    return text.mask(text.str.fullmatch(r"\d+").fillna(False), text.str.zfill(digits))

"""The rows of a source that have a time, and the station of each."""

import re
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench import Bools, InputError, suggest
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, join
from wqbench_datasets.reading.sources import Source, describe, read_sheets
from wqbench_datasets.stations import layouts, zones
from wqbench_datasets.stations.clock import Clock, read_clock, strays
from wqbench_datasets.stations.overrides import Overrides
from wqbench_datasets.stations.stamps import Stamps, find_stamps


@dataclass(frozen=True, eq=False)
class Rows:
    """`sheet` has the columns other than the time. `files` and `stations` label each row."""

    sheet: Sheet
    clock: Clock
    files: pd.Categorical
    stations: pd.Categorical | None = None
    notes: tuple[str, ...] = ()

    def take(self, rows: Bools) -> "Rows":
        if rows.all():
            return self
        sheet = replace(self.sheet, cells=self.sheet.cells[rows])
        stations = None if self.stations is None else self.stations[rows]
        return Rows(sheet, self.clock.take(rows), self.files[rows], stations, self.notes)

    def noting(self, *notes: str) -> "Rows":
        return replace(self, notes=self.notes + notes)

    def place(self, row: int | np.integer) -> str:
        return f"line {self.sheet.cells.index[row]} of {self.files[row]}"

    @property
    def station_names(self) -> tuple[str, ...]:
        return () if self.stations is None else tuple(self.stations.unique())


class Part(NamedTuple):
    """Consecutive sheets with one header, their times, and the file of each row."""

    sheet: Sheet
    stamps: Stamps
    files: pd.Categorical


def read_rows(source: Source, overrides: Overrides) -> Rows:
    parts, notes = _timed_parts(source, overrides.time_column)
    found, units = [part.stamps for part in parts], parts[0].sheet.units
    hint = " ".join(f"{name} {units.get(name, '')}" for name in found[0].columns)
    files = pd.api.types.union_categoricals([part.files for part in parts])
    clock = read_clock(found, files.codes, hint, overrides.date_format, overrides.zone)
    rest = [replace(s, cells=s.cells.drop(columns=list(stamps.columns))) for s, stamps, _ in parts]
    used = " and ".join(f"'{name}'" for name in found[0].columns)
    notes += [f"Times come from {used} (--time-column).", *clock.notes]
    rows = Rows(join(rest, describe(source)), clock, files, notes=tuple(dict.fromkeys(notes)))
    rows = _without_untimed(rows, found)
    _refuse_half_days(rows)
    return _without_strays(_of_station(_with_stations(rows), overrides.station))


def _timed_parts(source: Source, time_column: str | None) -> tuple[list[Part], list[str]]:
    sheets = [part for sheet in read_sheets(source) for part in layouts.by_parameter(sheet)]
    notes = [note for sheet in sheets for note in sheet.notes]
    asked = time_column.split(",")[0].casefold() if time_column else ""
    with_column = {sheet for sheet in sheets if asked in "\n".join(sheet.names).casefold()}
    parts = []
    for _, group in groupby(sheets, lambda s: (s.names, s.units, zones.in_preamble(s.preamble))):
        alike = list(group)
        sheet = join(alike, alike[0].origin)
        stamps = find_stamps(sheet, time_column) if alike[0] in (with_column or alike) else None
        if stamps and (len(alike) == len(sheets) or _has_numbers(sheet, stamps)):
            files = pd.Categorical([s.origin for s in alike]).repeat([len(s.cells) for s in alike])
            parts.append(Part(sheet, stamps, files))
        else:
            place = f"line {sheet.cells.index[0]} of {sheet.origin}"
            notes.append(f"The table at {place} has no timed readings, and is left out.")
    if not parts:
        raise InputError(
            f"Found no dates in {describe(source)}, whose columns are "
            f"{', '.join(sheets[0].names[:30])}. Name the column with --time-column and its "
            "spelling with --date-format or, for a table of samples, the label with --label."
        )
    return parts, notes


def _has_numbers(sheet: Sheet, stamps: Stamps) -> bool:
    others = (sheet.sample[name] for name in sheet.names if name not in stamps.columns)
    return any(cells.str.match(r"[-+−<> .,]*\d").any() for cells in others)


def _without_untimed(rows: Rows, found: list[Stamps]) -> Rows:
    """Footers and the like have no time. But many unreadable dates mean a wrong guess."""
    untimed = np.isnat(rows.clock.times)
    if not untimed.any():
        return rows
    cells = pd.concat([stamps.cells for stamps in found])[untimed].astype(TEXT)
    dated = cells.str.match(r"\W*\d").to_numpy(bool, na_value=False)
    first = dated.argmax()
    example = (
        f"{rows.place(np.flatnonzero(untimed)[first])} ('{cells.fillna('').iloc[first][:40]}')"
    )
    if untimed.all() or dated.sum() > max(3, len(untimed) / 10):
        raise InputError(
            f"Cannot read the time in {untimed.sum():,} rows, such as {example}. Give its "
            "spelling, as in --date-format '%d/%m/%Y %H:%M', or another --time-column."
        )
    note = f"Rows without a readable time are left out: {untimed.sum():,}, such as {example}."
    return rows.take(~untimed).noting(note)


def _refuse_half_days(rows: Rows) -> None:
    """A spreadsheet's format can drop AM and PM, which folds each afternoon onto its morning."""
    if not rows.clock.rises:
        hours = pd.DatetimeIndex(rows.clock.times).hour.to_numpy()
        folds = (hours[:-1] == 12) & (hours[1:] == 1) & (rows.clock.moves < 0)
        if hours.min() >= 1 and hours.max() <= 12 and folds.any():
            raise InputError(
                f"The hour goes from 12 back to 1 on {rows.place(folds.argmax() + 1)}, without AM "
                "or PM. Save the times with a 24-hour clock."
            )


def _with_stations(rows: Rows) -> Rows:
    sheet, times = rows.sheet, rows.clock.times
    name = layouts.station_column(sheet)
    cells = sheet.cells[name] if name else None
    if (cells is None or cells.nunique() < 2) and len(rows.clock.gaps) < len(times) - 1:
        unnamed = layouts.unnamed_stations(sheet, times, pd.Series(rows.files))
        cells = cells if unnamed is None else unnamed
    if cells is None and not rows.clock.rises and layouts.side_by_side(sheet, times, rows.files):
        cells = pd.Series(rows.files)
    if cells is None:
        return rows
    sheet = replace(sheet, cells=sheet.cells.drop(columns=[name, cells.name], errors="ignore"))
    return replace(rows, sheet=sheet, stations=layouts.labels(cells))


def _of_station(rows: Rows, station: str | None) -> Rows:
    if station is None:
        return rows
    if rows.stations is None:
        raise InputError(f"{rows.sheet.origin} names no stations, so leave out --station.")
    known = {_station_key(name): name for name in rows.station_names}
    # Several names are one station that was renamed.
    asked = [station] if _station_key(station) in known else station.split(",")
    for name in asked:
        if _station_key(name) not in known:
            advice = suggest(name, rows.station_names)
            raise InputError(f"{rows.sheet.origin} has no station '{name}'. {advice}")
    names = [known[_station_key(name)] for name in asked]
    rows = rows.take(rows.stations.isin(names))
    return replace(rows, stations=pd.Categorical([",".join(names)]).repeat(len(rows.files)))


def _station_key(name: str) -> str:
    """A worksheet goes by its title. Spreadsheets drop the leading zero of a USGS site number."""
    return re.sub("^sheet (.*) of .*", r"\1", name).strip().casefold().lstrip("0")


def _without_strays(rows: Rows) -> Rows:
    stray = strays(rows.clock)
    if not stray.any():
        return rows
    named = [f"{rows.clock.stamp(r)} on {rows.place(r)}" for r in np.flatnonzero(stray)[:3]]
    return rows.take(~stray).noting(
        f"Rows far in time from the rest, as with a mistyped year, are left out: {stray.sum():,} "
        f"({'; '.join(named)})."
    )

"""The rows of a source that have a time, and the station of each."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from wqbench import Bools, InputError, suggest
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, join
from wqbench_datasets.reading.sources import Source, describe, read_sheets
from wqbench_datasets.stations import layouts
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


def read_rows(source: Source, overrides: Overrides) -> Rows:
    sheets, found, notes = _timed_sheets(source, overrides.time_column)
    hint = " ".join(f"{name} {sheets[0].units.get(name, '')}" for name in found[0].columns)
    clock = read_clock(found, hint, overrides.date_format, overrides.zone)
    rest = [
        replace(sheet, cells=sheet.cells.drop(columns=list(stamps.columns)))
        for sheet, stamps in zip(sheets, found, strict=True)
    ]
    sheet = join(rest, describe(source))
    files = pd.Categorical([s.origin for s in sheets]).repeat([len(s.cells) for s in sheets])
    used = " and ".join(f"'{name}'" for name in found[0].columns)
    notes += (f"Times come from {used} (--time-column).", *clock.notes)
    rows = _without_untimed(Rows(sheet, clock, files, notes=notes), found)
    return _without_strays(_of_station(_with_stations(rows), overrides.station))


def _timed_sheets(
    source: Source, time_column: str | None
) -> tuple[list[Sheet], list[Stamps], tuple[str, ...]]:
    everything = read_sheets(source)
    sheets = [part for sheet in everything for part in layouts.by_parameter(sheet)]
    if time_column:
        first = time_column.split(",")[0].casefold()
        sheets = [s for s in sheets if any(first in n.casefold() for n in s.names)] or sheets
    found = [find_stamps(sheet, time_column) for sheet in sheets]
    usable = [bool(f and _has_numbers(s, f)) for s, f in zip(sheets, found, strict=True)]
    if not any(found):
        raise InputError(
            f"Found no dates in {describe(source)}, whose columns are "
            f"{', '.join(sheets[0].names[:30])}. Name the column with --time-column and its "
            "spelling with --date-format or, for a table of samples, the label with --label."
        )
    usable = usable if any(usable) else list(map(bool, found))
    notes = [note for sheet in everything for note in sheet.notes]
    notes += [
        f"The table at line {sheet.cells.index[0]} of {sheet.origin} has no timed readings."
        for sheet, use in zip(sheets, usable, strict=True)
        if not use
    ]
    stamps = [stamps for stamps in compress(found, usable) if stamps]
    return list(compress(sheets, usable)), stamps, tuple(dict.fromkeys(notes))


def _has_numbers(sheet: Sheet, stamps: Stamps) -> bool:
    others = (sheet.sample[name] for name in sheet.names if name not in stamps.columns)
    return any(cells.str.match(r"[-+−<> .,]*\d").any() for cells in others)


def _without_untimed(rows: Rows, found: list[Stamps]) -> Rows:
    """Footers and the like have no time. But many unreadable dates mean a wrong guess."""
    untimed = np.isnat(rows.clock.times)
    if not untimed.any():
        return rows
    cells = pd.concat([s.times if s.text is None else s.text for s in found])[untimed].astype(TEXT)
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


def _with_stations(rows: Rows) -> Rows:
    sheet, times = rows.sheet, rows.clock.times
    name = layouts.station_column(sheet)
    cells = sheet.cells[name] if name else None
    if (cells is None or cells.nunique() < 2) and len(rows.clock.gaps) < len(times) - 1:
        unnamed = layouts.unnamed_stations(sheet, times, pd.Series(rows.files))
        cells = cells if unnamed is None else unnamed
    if cells is None:
        return rows
    sheet = replace(sheet, cells=sheet.cells.drop(columns=[name, cells.name], errors="ignore"))
    return replace(rows, sheet=sheet, stations=layouts.labels(cells))


def _of_station(rows: Rows, station: str | None) -> Rows:
    if station is None:
        return rows
    if rows.stations is None:
        raise InputError(f"{rows.sheet.origin} names no stations, so leave out --station.")
    for name in rows.station_names:
        # Spreadsheets drop the leading zero of a USGS site number.
        if name.casefold().lstrip("0") == station.strip().casefold().lstrip("0"):
            return rows.take(np.asarray(rows.stations == name))
    advice = suggest(station, rows.station_names)
    raise InputError(f"{rows.sheet.origin} has no station '{station}'. {advice}")


def _without_strays(rows: Rows) -> Rows:
    stray = strays(rows.clock)
    if not stray.any():
        return rows
    named = [f"{rows.clock.stamp(r)} on {rows.place(r)}" for r in np.flatnonzero(stray)[:3]]
    return rows.take(~stray).noting(
        f"Rows far in time from the rest, as with a mistyped year, are left out: {stray.sum():,} "
        f"({'; '.join(named)})."
    )

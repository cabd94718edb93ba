"""The rows of a source that have a time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench import Bools, InputError
from wqbench_datasets.reading.date_grammar import ISO_START
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.header import VALUES, kind
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet, join
from wqbench_datasets.reading.sources import Source, describe, read_sheets
from wqbench_datasets.stations.file_names import with_values_named
from wqbench_datasets.stations.flags import with_marks_named
from wqbench_datasets.stations.long_tables import by_parameter
from wqbench_datasets.stations.overrides import Overrides, Period
from wqbench_datasets.stations.times import faults, zones
from wqbench_datasets.stations.times.clock import Clock, read_clock
from wqbench_datasets.stations.times.time_columns import TimeColumn, find_time_column
from wqbench_datasets.stations.unit_columns import with_units

SECONDS_IN = {"s": 1, "min": 60, "h": 3600, "d": 86_400}


@dataclass(frozen=True, eq=False)
class Rows:
    """`sheet` has the columns other than the time. `files` and `stations` label each row.

    `stated_stations` and `titles` are those that files give in their preamble.
    """

    sheet: Sheet
    dialects: Dialects
    clock: Clock
    files: pd.Categorical
    stations: pd.Categorical | None = None
    stated_stations: dict[str, str] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def take(self, rows: Bools) -> "Rows":
        if rows.all():
            return self
        return replace(
            self,
            sheet=replace(self.sheet, cells=self.sheet.cells[rows]),
            clock=self.clock.take(rows),
            files=self.files[rows],
            stations=None if self.stations is None else self.stations[rows],
        )

    def noting(self, *notes: str) -> "Rows":
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def place(self, row: int | np.integer) -> str:
        return f"line {self.sheet.cells.index[row]} of {self.files[row]}"

    @property
    def station_names(self) -> tuple[str, ...]:
        return () if self.stations is None else tuple(self.stations.unique())


class TimedSheet(NamedTuple):
    """Consecutive sheets with one header, their times, and the file of each row."""

    sheet: Sheet
    time: TimeColumn
    files: pd.Categorical


def read_rows(source: Source, overrides: Overrides) -> Rows:
    sheets, dialects = _in_columns(read_sheets(source, overrides.files))
    timed, untimed = _timed_sheets(sheets, dialects, overrides.time_column)
    if not timed:
        raise InputError(
            f"Found no dates in {describe(source)}, whose columns are "
            f"{', '.join(sheets[0].names[:30])}. Name the column with --time-column and its "
            "spelling with --date-format or, for a table of samples, the label with --label."
        )
    first, times = timed[0], [each.time for each in timed]
    hint = " ".join(f"{name} {first.sheet.units.get(name, '')}" for name in first.time.names)
    files = pd.api.types.union_categoricals([each.files for each in timed])
    clock = read_clock(times, files.codes, hint, overrides.date_format, overrides.zone)
    rest = [replace(s, cells=s.cells.drop(columns=list(time.names))) for s, time, _ in timed]
    stated = {s.origin: next(dialects.stated("station", s.preamble), "") for s in sheets}
    titles = {s.origin: next(dialects.stated("title", s.preamble), "") for s in sheets}
    sheet = join(rest, describe(source))
    rows = Rows(sheet, dialects, clock, files, stated_stations=stated, titles=titles)
    used = " and ".join(f"'{name}'" for name in first.time.names)
    rows = rows.noting(
        *(f"The conventions of {d.name} apply." for d in dialects.recognised.entries),
        *(note for sheet in sheets for note in sheet.notes),
        *untimed,
        f"Times come from {used} (--time-column).",
        *clock.notes,
        *faults.disagreements(first.sheet, first.time, dialects),
    )
    rows = _without_untimed(rows, times)
    _refuse_half_days(rows)
    return rows


def _in_columns(found: list[Sheet]) -> tuple[list[Sheet], Dialects]:
    """Sheets in which each column holds one quantity in one unit, and all their dialects."""
    sheets, every = [], []
    for sheet in found:
        dialects = Dialects.of(sheet.names, sheet.preamble)
        every.append(dialects)
        for part in by_parameter(with_marks_named(_without_messages(sheet)), dialects):
            sheets.append(with_units(part, dialects))
    parameters = {name for sheet in sheets for name in sheet.parameters}
    dialects = reduce(or_, every, Dialects.of(parameters))
    return with_values_named(sheets, dialects), dialects


def _without_messages(sheet: Sheet) -> Sheet:
    """A logger's reports, as of a loss of power, can outnumber its readings."""

    def hold_values(cells: pd.DataFrame) -> Bools:
        rows = cells.astype(TEXT).to_numpy(object, na_value="")
        return np.array([any(kind(cell) in VALUES for cell in row) for row in rows], bool)

    if hold_values(sheet.sample).mean() > 0.75 or not (kept := hold_values(sheet.cells)).any():
        return sheet
    place = f"line {sheet.cells.index[kept.argmin()]} of {sheet.origin}"
    note = (
        f"Rows without a date or a number are left out: {np.count_nonzero(~kept):,}, from {place}."
    )
    return replace(sheet, cells=sheet.cells[kept], notes=(*sheet.notes, note))


def _timed_sheets(
    sheets: list[Sheet], dialects: Dialects, chosen: str | None
) -> tuple[list[TimedSheet], list[str]]:
    """Those with timed readings, and a note on each of the others."""

    def header(sheet: Sheet) -> object:
        zone = zones.first_known(dialects.stated("zone", sheet.preamble))
        return sheet.names, sheet.units, zone, list(dialects.stated("start", sheet.preamble))

    asked = chosen.split(",")[0].casefold() if chosen else ""
    with_column = {sheet for sheet in sheets if asked in "\n".join(sheet.names).casefold()}
    timed, notes = [], []
    for _, group in groupby(sheets, header):
        alike = list(group)
        sheet = join(alike, alike[0].origin) if len(alike) > 1 else alike[0]
        fits = sheet.names and alike[0] in (with_column or alike)
        time = find_time_column(sheet, dialects, chosen) if fits else None
        if time and (len(alike) == len(sheets) or _has_numbers(sheet, time)):
            files = pd.Categorical([s.origin for s in alike]).repeat([len(s.cells) for s in alike])
            timed.append(TimedSheet(sheet, time, files))
        else:
            place = f"line {sheet.cells.index[0]} of {sheet.origin}"
            notes.append(f"The table at {place} has no timed readings, and is left out.")
    return timed, notes


def _has_numbers(sheet: Sheet, time: TimeColumn) -> bool:
    others = (sheet.sample[name] for name in sheet.names if name not in time.names)
    return any(cells.str.match(r"[-+−<> .,]*\d").any() for cells in others)


def _without_untimed(rows: Rows, times: list[TimeColumn]) -> Rows:
    """Footers and the like have no time. But many unreadable dates mean a wrong guess."""
    untimed = np.isnat(rows.clock.times)
    if not untimed.any():
        return rows
    cells = pd.concat([column.cells for column in times])[untimed].astype(TEXT)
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


def without_misdated(rows: Rows) -> Rows:
    wrong = faults.misdated(rows.clock)
    if not wrong.any():
        return rows
    named = [f"{rows.clock.stamp(r)} on {rows.place(r)}" for r in np.flatnonzero(wrong)[:3]]
    return rows.take(~wrong).noting(
        "Rows far in time from the rest, as with a mistyped year or a clock that was not set, are "
        f"left out: {wrong.sum():,} ({'; '.join(named)})."
    )


def shifted(rows: Rows, shift: str | None) -> Rows:
    if shift is None:
        return rows
    if not (found := re.fullmatch(r"([-+]?\d{1,4}) ?(s|min|h|d)", shift.strip())):
        raise InputError(f"Cannot read the shift '{shift}'. Write it like 1h, -15min, 30s or 1d.")
    times = rows.clock.times + np.timedelta64(int(found[1]) * SECONDS_IN[found[2]], "s")
    moved = replace(rows, clock=replace(rows.clock, times=times))
    return moved.noting(f"Every time is moved by {shift}.")


def within(rows: Rows, span: Period | None) -> Rows:
    if span is None:
        return rows
    kept = _during(rows, span)
    if not kept.any():
        raise InputError(f"{rows.sheet.origin} has no row from {span[0]} to {span[1]}.")
    return rows.take(kept)


def outside(rows: Rows, periods: Sequence[Period] | None) -> Rows:
    if not periods:
        return rows
    excluded = np.any([_during(rows, period) for period in periods], axis=0)
    if excluded.all():
        raise InputError(f"The periods to exclude cover all of {rows.sheet.origin}. Shorten them.")
    note = f"Rows in the excluded periods are left out: {excluded.sum():,}."
    return rows.take(~excluded).noting(note)


def _during(rows: Rows, period: Period) -> Bools:
    """A period is on the grid's clock. If it ends with a date, it includes that day."""
    first, last = map(_moment, period)
    last += np.timedelta64(0 if ":" in period[1] else 86_399, "s")
    if last < first:
        raise InputError(f"{period[0]} is after {period[1]}. Write the earlier time first.")
    return (rows.clock.times >= first) & (rows.clock.times <= last)


def _moment(text: str) -> np.datetime64:
    moment = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if pd.isna(moment) or moment.tz or not re.match(ISO_START, text):
        raise InputError(f"Cannot read the time '{text}'. Write 2021-03-20 or 2021-03-20 14:00.")
    return moment.to_datetime64()

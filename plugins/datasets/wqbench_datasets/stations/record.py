"""A station's readings as read: after masking, before resampling."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np
import pandas as pd

from wqbench import InputError, Series, Summary, suggest
from wqbench_datasets.reading.sources import Source
from wqbench_datasets.stations.columns import Column, Mask, read_columns, within_bounds
from wqbench_datasets.stations.overrides import Bounds, Overrides, Role
from wqbench_datasets.stations.rival_columns import choose
from wqbench_datasets.stations.rows import (
    Rows,
    outside,
    read_rows,
    shifted,
    within,
    without_misdated,
)
from wqbench_datasets.stations.station_labels import of_station, with_stations
from wqbench_datasets.stations.times.date_order import Times


@dataclass(frozen=True, eq=False)
class Record:
    origin: str
    times: Times
    columns: list[Column]
    summary: Summary
    step: str | None

    def refusal(self) -> str | None:
        """Why this is not yet one station's series."""
        if len(stations := self.summary.stations) > 1:
            return (
                f"{self.origin} holds {len(stations)} stations: {', '.join(stations[:20])}"
                f"{', ...' if len(stations) > 20 else ''}. Which one? Choose with --station, or "
                "name several with commas between if they are one."
            )
        if not any(column.numbers.n for column in self.columns):
            return f"{self.origin} has times, but no column with usable readings."
        return None

    def series(self) -> Series:
        if refusal := self.refusal():
            raise InputError(refusal)
        columns = [column for column in self.columns if column.numbers.n]
        values = {column.variable.name: column.numbers.values for column in columns}
        frame = pd.DataFrame(values, index=pd.DatetimeIndex(self.times, copy=False), copy=False)
        series = Series.from_frame(frame, [column.variable for column in columns], self.step)
        return replace(series, summary=self.summary)


def read_record(source: Source, overrides: Overrides, mask: Mask | None = None) -> Record:
    rows = of_station(with_stations(read_rows(source, overrides)), overrides.station)
    rows = shifted(without_misdated(rows), overrides.shift)
    rows = outside(within(rows, overrides.span), overrides.exclude)
    columns = read_columns(rows.sheet, rows.dialects, overrides, mask)
    columns, choices = choose(columns, rows.clock.times)
    columns = _only(columns, overrides.variables)
    columns = _with_roles(_with_bounds(columns, overrides.bounds or {}), overrides.roles or {})
    columns, repeats = _without_repeats(rows, columns)
    clock = rows.clock
    ticks = clock.times.view(np.int64)  # far quicker to search than times
    summary = Summary(
        rows=len(clock.times),
        columns=tuple(column.summary() for column in columns),
        first=clock.stamp(ticks.argmin()),
        last=clock.stamp(ticks.argmax()),
        step=clock.step(),
        stations=rows.station_names,
        notes=(*rows.notes, *_on_order(rows), *repeats, *choices, *_on_columns(columns)),
        utc_offset=None if clock.offsets is None else clock.standard,
    )
    return Record(rows.sheet.origin, clock.times, columns, summary, overrides.step)


def _named(columns: list[Column], name: str, purpose: str) -> Column:
    """The column that the user means, by its variable or else by its heading."""
    named = {column.source.casefold(): column for column in columns}
    named |= {column.variable.name.casefold(): column for column in columns}
    if name.casefold() not in named:
        advice = suggest(name, [column.variable.name for column in columns])
        raise InputError(f"The data has no variable '{name}' to {purpose}. {advice}")
    return named[name.casefold()]


def _only(columns: list[Column], variables: Sequence[str] | None) -> list[Column]:
    wanted = {_named(columns, name, "keep") for name in variables or ()}
    return [column for column in columns if column in wanted or not wanted]


def _with_bounds(columns: list[Column], told: Mapping[str, Bounds]) -> list[Column]:
    bounded = {}
    for name, (low, high) in told.items():
        bounds = (-inf if low is None else low, inf if high is None else high)
        if not bounds[0] < bounds[1]:
            raise InputError(f"The bounds of '{name}' must be a low number and a higher one.")
        column = _named(columns, name, "give bounds")
        bounded[column] = within_bounds(column, bounds)
    return [bounded.get(column, column) for column in columns]


def _with_roles(columns: list[Column], told: Mapping[str, Role]) -> list[Column]:
    """Without a water-quality variable, unknown readings are the targets, or else the inputs."""
    given = {_named(columns, name, "give a role"): role for name, role in told.items()}
    roles = {column: column.variable.role for column in columns} | given
    for column in columns:
        if column.holds_the_future and roles[column] == "input":
            raise InputError(f"{_on_filtering(column)} Use the unfiltered readings as the input.")
    free = [c for c in columns if c.is_reading and not c.holds_the_future and c not in given]
    for spare in ("other", "input"):
        if not any(role == "target" and column.numbers.n for column, role in roles.items()):
            roles |= {column: "target" for column in free if roles[column] == spare}
    return [replace(c, variable=replace(c.variable, role=role)) for c, role in roles.items()]


def _on_filtering(column: Column) -> str:
    return f"'{column.source}' is filtered with later readings, so it is never an input."


def _without_repeats(rows: Rows, columns: list[Column]) -> tuple[list[Column], list[str]]:
    """A row that repeats another counts once. Different readings at one time are all kept."""
    if rows.clock.rises:
        return columns, []
    keys = pd.DataFrame({"time": rows.clock.times})
    keys["station"] = 0 if rows.stations is None else rows.stations.codes
    keys = keys[keys.duplicated(keep=False)]
    readings = [column for column in columns if column.is_reading] or columns
    values = [pd.Series(c.numbers.values[keys.index], keys.index) for c in readings]
    shared = pd.concat([keys, *values], axis=1, ignore_index=True)
    copies = np.zeros(len(rows.clock.times), bool)
    copies[shared.index] = shared.duplicated() & shared.iloc[:, 2:].notna().any(axis=1)
    notes = []
    if copies.any():
        notes.append(
            f"Repeated rows count once: {copies.sum():,}, from {rows.place(copies.argmax())}."
        )
    shared = shared[~copies[shared.index]]
    used = shared.iloc[:, 2:].loc[:, [column.variable.role != "other" for column in readings]]
    clashes = (used.notna().groupby([shared[0], shared[1]]).cumsum() > 1).any(axis=1)
    if clashes.any():
        row = clashes.idxmax()
        notes.append(
            f"Rows that repeat a time with other readings are all used: {clashes.sum():,}, from "
            f"{rows.clock.stamp(row)} on {rows.place(row)}. If the clock follows daylight saving, "
            "name its region with --zone."
        )
    once = {c: replace(c, numbers=c.numbers.without(copies, "repeated row")) for c in readings}
    return [once.get(column, column) for column in columns], notes


def _on_order(rows: Rows) -> Iterator[str]:
    if len(rows.station_names) > 1:
        return
    lines = rows.sheet.cells.index
    if not rows.clock.rises and (backward := (rows.clock.moves < 0) & (np.diff(lines) > 0)).any():
        yield f"Rows are out of order, first on {rows.place(backward.argmax() + 1)}: now sorted."
    if len(gaps := rows.clock.gaps) >= 40:
        ends = np.array_split(gaps[:: len(gaps) // 1000 | 1], 4)[::3]
        early, late = (np.median(end) / 60e6 for end in ends)
        if not 0.8 < early / late < 1.25:
            yield f"The interval changes from {early:g} to {late:g} minutes."


def _on_columns(columns: list[Column]) -> Iterator[str]:
    for column in columns:
        yield from column.notes
        if column.holds_the_future:
            yield _on_filtering(column)
        if count := column.numbers.censored:
            yield f"In '{column.source}', readings like <0.02 are kept at their limit: {count:,}."

"""The station of each row, where a source holds several, and the user's choice of one."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from wqbench import InputError, suggest
from wqbench_datasets.stations import folders
from wqbench_datasets.stations.columns import read_columns
from wqbench_datasets.stations.file_names import title
from wqbench_datasets.stations.long_tables import STATION_OF_SERIES
from wqbench_datasets.stations.names import recognise
from wqbench_datasets.stations.rows import Rows

MOST_STATIONS = 100


def with_stations(rows: Rows) -> Rows:
    """Stations that the rows name; or else that their files name, or that their times betray."""
    name = _station_column(rows)
    cells = rows.sheet.cells[name] if name else None
    if cells is None or cells.nunique() < 2:
        ask_files = len(rows.files.categories) > 1 and (
            cells is None or not cells.groupby(rows.files.codes).count().all()
        )
        unnamed = _unnamed_stations(rows, ask_files)
        cells = cells if unnamed is None else unnamed
    if cells is None:
        return rows
    if cells.name == STATION_OF_SERIES and _only_lend_inputs(rows, cells):
        together = ",".join(cells.dropna().unique())
        cells = pd.Series(together, cells.index, name=cells.name)
    rest = rows.sheet.cells.drop(columns=[name, cells.name], errors="ignore")
    return replace(rows, sheet=replace(rows.sheet, cells=rest), stations=_labels(cells))


def of_station(rows: Rows, station: str | None) -> Rows:
    """Several names, with commas between, are one station. A file's name stands for its rows."""
    if station is None:
        return rows
    stations = {_key(name): name for name in rows.station_names}
    files = {_key(file): file for file in rows.files.categories}
    files |= {_key(title(file)): file for file in rows.files.categories}
    kept, names = np.zeros(len(rows.files), bool), []
    for asked in [station] if _key(station) in stations | files else station.split(","):
        if rows.stations is not None and (name := stations.get(_key(asked))):
            kept |= rows.stations == name
        elif len(rows.files.categories) > 1 and (name := files.get(_key(asked))):
            kept |= rows.files == name
        elif rows.stations is None:
            raise InputError(f"{rows.sheet.origin} names no stations, so leave out --station.")
        else:
            advice = suggest(asked, rows.station_names)
            raise InputError(f"{rows.sheet.origin} has no station '{asked}'. {advice}")
        names.append(name)
    if not kept.any():
        raise InputError(f"{names[0]} has no timed readings. Choose another --station.")
    rows = rows.take(kept)
    if set(names) <= set(files.values()) and len(rows.station_names) > len(names):
        return rows  # a file that itself holds several stations
    return replace(rows, stations=pd.Categorical([",".join(names)]).repeat(len(rows.files)))


def _key(name: str) -> str:
    """Spreadsheets drop the leading zero of a station's number."""
    return normalize("NFKC", name).strip().casefold().lstrip("0")


def _station_column(rows: Rows) -> str | None:
    """Of columns named like a station's, the one that tells the most stations apart."""
    sheet = rows.sheet
    names = [*rows.dialects.columns("station", sheet.names), STATION_OF_SERIES]
    counts = {name: sheet.cells[name].nunique() for name in names if name in sheet.cells}
    return max((name for name in counts if counts[name]), key=counts.__getitem__, default=None)


def _labels(cells: pd.Series) -> pd.Categorical:
    """Each row's station. One left blank is the one above, and letter case does not count."""
    codes, names = pd.factorize(cells.ffill().bfill())
    first: dict[str, str] = {}
    spelling = (f"{name:.15g}" if isinstance(name, float) else str(name) for name in names)
    spaced = (" ".join(normalize("NFKC", name).split()) for name in spelling)
    spelt = [first.setdefault(name.casefold(), name) for name in spaced]
    return pd.Categorical(spelt, list(first.values())).take(codes)


def _measured(rows: Rows) -> list[str]:
    """The columns of the variables that tell one station from another."""
    rules = {name: recognise(rows.dialects.spell_out(name)) for name in rows.sheet.names}
    usual = [name for name, rule in rules.items() if rule and not rule.on_request]
    return usual or [name for name, rule in rules.items() if rule]


def _only_lend_inputs(rows: Rows, stations: pd.Series) -> bool:
    """Where each kind of gauge is a station of its own, flow and rain go with the one sonde."""
    columns = [c for c in read_columns(rows.sheet, rows.dialects) if c.numbers.n]
    holders = [(c.variable, set(stations[~np.isnan(c.numbers.values)])) for c in columns if c.merit]
    sondes = set().union(*(held for variable, held in holders if variable.role == "target"))
    distinct = len({variable.name for variable, _ in holders}) == len(holders)
    return len(sondes) == 1 and distinct and all(len(held) == 1 for _, held in holders)


def _unnamed_stations(rows: Rows, ask_files: bool) -> pd.Series | None:
    files = pd.Series(rows.files)
    if ask_files:
        stated = {file: rows.stated_stations[file] for file in rows.files.categories}
        if len({_key(name) for name in stated.values() if name}) > 1:
            return files.map({file: name or file for file, name in stated.items()})
        ask_files = not all(stated.values())
    readings = _readings_by_file(rows) if ask_files else {}
    if named := folders.stations_by_name(readings, rows.titles):
        return files.map(lambda file: named.get(file, file))
    if len(rows.clock.gaps) < len(files) - 1 and (why := _why_times_repeat(rows)) is not None:
        return why
    if ask_files and not rows.clock.rises and _side_by_side(rows):
        return files
    levels = folders.stations_by_level(readings)
    return files.map(lambda file: levels.get(file, file)) if levels else None


def _readings_by_file(rows: Rows) -> folders.Readings:
    """The standard variables or, without any, all the readings."""
    columns = [column for column in read_columns(rows.sheet, rows.dialects) if column.is_reading]
    values: dict[str, np.ndarray] = {}
    for column in [column for column in columns if column.merit] or columns:
        known = values.get(column.variable.name, column.numbers.values)
        values[column.variable.name] = np.where(np.isnan(known), column.numbers.values, known)
    frame = pd.DataFrame(values, pd.DatetimeIndex(rows.clock.times))
    found = {
        str(file): held.dropna(how="all") for file, held in frame.groupby(rows.files, observed=True)
    }
    return {
        f: held.dropna(axis=1, how="all").sort_index() for f, held in found.items() if len(held)
    }


def _why_times_repeat(rows: Rows) -> pd.Series | None:
    """Where most times come with several different readings, the column or file that tells why."""
    sheet, measured = rows.sheet, _measured(rows)
    readings = sheet.cells[measured].reset_index(drop=True).assign(**{"": rows.clock.times})
    readings = readings.drop_duplicates() if measured else readings
    stamps = readings.pop("")
    stamps = stamps[readings.iloc[:, 0].notna()] if measured else stamps
    if not stamps.duplicated(keep=False).mean() > 0.5:
        return None
    others = (sheet.cells[name] for name in sheet.names if name not in measured)
    for cells in (*others, pd.Series(rows.files)):
        codes, names = pd.factorize(cells)
        if 1 < len(names) <= min(MOST_STATIONS, len(stamps) / 4):
            pairs = pd.MultiIndex.from_arrays([stamps, codes[np.asarray(stamps.index)]])
            if pairs.duplicated().mean() < 0.01:
                return cells
    return None


def _side_by_side(rows: Rows) -> bool:
    """Whether files measure one thing at interleaved times, as two loggers do."""
    measured = _measured(rows)
    filled = rows.sheet.cells[measured[0]].notna().to_numpy() if measured else slice(None)
    _, firsts = np.unique(rows.clock.times[filled], return_index=True)
    changes = np.count_nonzero(np.diff(rows.files.codes[filled][firsts]))
    return bool(changes > max(len(firsts) / 4, len(rows.files.categories)))

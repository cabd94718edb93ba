"""Files that hold several stations, or that give each reading a row of its own."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench import InputError
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.stations.names import recognise, spell_out, words
from wqbench_datasets.stations.orders import Times

STATION = (
    r"(monitoring ?)?(site|station|location|stat|estacion|messstelle)"
    r" ?(no|nr|id|code|name|number|identifier)?|imei"
)
PARAMETER = (
    r"(param(eter)?|parm|variable|characteristic|determinand|analyte|measure(ment)?|sensor)"
    r" ?(name|code|cd|label|type|parametre)?"
)
VALUE = (
    r"(result|data|mess)? ?(measure)? ?(value|result|reading|va|observation|wert|waarde|valeur"
    r"|valor|value valeur)"
)
UNIT = r"units?( of measure)?|uom|.*unit ?(code|name)|einheit|eenheid|unite|unidad"
SERIES = r"statistic( id| code)?|stat cd|time series id"  # these tell one parameter's series apart
MOST_PARAMETERS = MOST_STATIONS = 100


def _named(sheet: Sheet, pattern: str) -> list[str]:
    return [name for name in sheet.names if re.fullmatch(pattern, words(name))]


def by_parameter(sheet: Sheet) -> list[Sheet]:
    """Split rows of parameter and value into a sheet for each series, named after it."""
    value = next(iter(_named(sheet, VALUE)), None)
    if not value or not (parameter := _parameter_column(sheet, value)):
        return [sheet]
    series, units = _named(sheet, SERIES), _named(sheet, UNIT)[:1]
    keys = list(dict.fromkeys([parameter, *series, *units]))
    groups = sheet.cells.groupby([sheet.cells[key].astype(TEXT).fillna("") for key in keys])
    if groups.ngroups > MOST_PARAMETERS:
        raise InputError(
            f"{sheet.origin} has {groups.ngroups} different series of '{parameter}', and the limit "
            f"is {MOST_PARAMETERS}. Export only the parameters that you need."
        )
    found = [(dict(zip(keys, key, strict=True)), rows) for key, rows in groups]
    sheets = []
    for key, rows in found:
        rivals = [other for other, _ in found if other[parameter] == key[parameter]]
        telling = [key[name] for name in series if any(r[name] != key[name] for r in rivals)]
        label = " ".join([_without_address(key[parameter]), *telling])
        label = label if label and label not in sheet.names else f"{label} {value}".strip()
        cells = rows.drop(columns=keys).rename(columns={value: label})
        sheets.append(replace(sheet, cells=cells, units={label: key[units[0]]} if units else {}))
    return sheets


def _parameter_column(sheet: Sheet, value: str) -> str | None:
    """The column that names the most variables, or else one that is headed like a parameter's."""
    headed = _named(sheet, PARAMETER)

    def variables(name: str) -> int:
        cells = map(_without_address, sheet.sample[name].dropna().unique()[:MOST_PARAMETERS])
        return len({rule.variable for cell in cells if (rule := recognise(spell_out(cell)))})

    others = [name for name in sheet.names if name not in (value, *_named(sheet, UNIT))]
    counts = {name: variables(name) for name in others}
    filled = sheet.sample.notna().mean() > 0.9  # unlike a column of remarks
    likely = [name for name in others if name in headed or (counts[name] > 1 and filled[name])]
    return max(likely, key=lambda name: (counts[name], name in headed), default=None)


def _without_address(parameter: str) -> str:
    """The Environment Agency names each series by a web address."""
    return re.sub(r"^https?://.*/", "", parameter)


def station_column(sheet: Sheet) -> str | None:
    """Of columns named like a station's, the one that tells the most stations apart."""
    counts = {name: sheet.cells[name].nunique() for name in _named(sheet, STATION)}
    return max((name for name in counts if counts[name]), key=counts.__getitem__, default=None)


def labels(cells: pd.Series) -> pd.Categorical:
    """Each row's station. One left blank is the one above, and letter case does not count."""
    codes, names = pd.factorize(cells.ffill().bfill())
    first: dict[str, str] = {}
    spaced = (" ".join(str(name).split()) for name in names)
    spelt = [first.setdefault(name.casefold(), name) for name in spaced]
    return pd.Categorical(spelt, list(first.values())).take(codes)


def unnamed_stations(sheet: Sheet, times: Times, files: pd.Series) -> pd.Series | None:
    """Where most times come with several different readings, the column or file that tells why."""
    measured = [name for name in sheet.names if recognise(spell_out(name))]
    rows = sheet.cells[measured].reset_index(drop=True).assign(**{"": times})
    rows = rows.drop_duplicates() if measured else rows
    stamps = rows.pop("")
    filled = rows.notna().any(axis=1) & rows.iloc[:, 0].notna() if measured else stamps.notna()
    stamps = stamps[filled]
    if stamps.duplicated(keep=False).mean() <= 0.5:
        return None
    for cells in (*(sheet.cells[name] for name in sheet.names if name not in measured), files):
        codes, names = pd.factorize(cells)
        if 1 < len(names) <= min(MOST_STATIONS, len(stamps) / 4):
            pairs = pd.MultiIndex.from_arrays([stamps, codes[np.asarray(stamps.index)]])
            if pairs.duplicated().mean() < 0.01:
                return cells
    return None


def side_by_side(sheet: Sheet, times: Times, files: pd.Categorical) -> bool:
    """Whether files measure one thing at interleaved times, as two loggers do."""
    if len(files.categories) < 2:
        return False
    measured = next((name for name in sheet.names if recognise(spell_out(name))), None)
    rows = sheet.cells[measured].notna().to_numpy() if measured else slice(None)
    _, firsts = np.unique(times[rows], return_index=True)
    changes = np.count_nonzero(np.diff(files.codes[rows][firsts]))
    return bool(changes > max(len(firsts) / 4, len(files.categories)))

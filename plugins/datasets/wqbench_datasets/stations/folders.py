"""Whether the files of a folder, which name no station in their rows, are one station's."""

from collections.abc import Mapping
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from wqbench_datasets.stations.file_names import gauge_number, station_words, title

SEAM = pd.Timedelta(days=3)  # the longest that a download keeps a logger out of the water
FEWEST_TO_COMPARE = 24
# How far apart the usual readings of two waters are, at least, in the same months of two years.
LEAST_RATIO = {"conductivity": 2, "salinity": 2, "turbidity": 10}
LEAST_DIFFERENCE = {"ph": 1, "temperature": 8, "dissolved_oxygen": 5}
OTHER_MONTHS = 2.5  # times as far, where the files have no month in common

Readings = Mapping[str, pd.DataFrame]
"""Each file's readings, with a column for each variable and the times, in order, as the index."""


def stations_by_name(files: Readings, titles: Mapping[str, str]) -> dict[str, str] | None:
    """Each file's station, if files that measure the same thing are named after different ones."""
    keys = {name: _key(name, held) | station_words(titles[name]) for name, held in files.items()}
    # `Mill` and `Mill Creek` are one name.
    distinct = set(keys.values())
    fullest = {key for key in distinct if not any(key < other for other in distinct)}
    groups: dict[frozenset[str], list[str]] = {}
    for name, key in keys.items():
        fitting = [full for full in fullest if key <= full]
        groups.setdefault(fitting[0] if len(fitting) == 1 else key, []).append(name)
    if len(fullest) < 2:
        return None
    records = {key: pd.concat([files[name] for name in groups[key]]).sort_index() for key in groups}
    order = sorted(fullest, key=lambda key: (records[key].index[0], sorted(key)))
    # A name that gives the date has no need of other words to tell one station's files apart.
    dated = all(_names_its_year(name, readings) for name, readings in files.items())
    dated &= not any(word.isdigit() for key in fullest for word in key)  # a new logger's number
    if not any(_rivals(records[a], records[b], dated) for a, b in _neighbours(order, records)):
        return None
    shared = frozenset.intersection(*fullest)
    return {
        name: " ".join(sorted(key - shared)) if len(names) > 1 and key - shared else names[0]
        for key, names in groups.items()
        for name in names
    }


def stations_by_level(files: Readings) -> dict[str, str] | None:
    """Each file's station, named after its first file, if water or sensors change between years."""
    order = sorted(files, key=lambda name: files[name].index[0])
    stations = {name: name for name in order[:1]}
    for earlier, later in pairwise(order):
        one, other = files[earlier], files[later]
        new_year = one.index[0].year != other.index[0].year
        differ = new_year and (_other_water(one, other) or _other_sensors(one, other))
        changed = differ and not _seamless(one, other)
        stations[later] = later if changed else stations[earlier]
    return stations if len(set(stations.values())) > 1 else None


def _key(name: str, readings: pd.DataFrame) -> frozenset[str]:
    number = gauge_number(name, range(readings.index[0].year, readings.index[-1].year + 2))
    return station_words(name) | frozenset([number] if number else [])


def _names_its_year(name: str, readings: pd.DataFrame) -> bool:
    return any(str(time.year) in title(name) for time in readings.index[[0, -1]])


def _neighbours(
    order: list[frozenset[str]], records: Mapping[frozenset[str], pd.DataFrame]
) -> set[tuple[frozenset[str], frozenset[str]]]:
    """Each record, and the next one that measures something that it does."""
    following: dict[frozenset[str], frozenset[str]] = {}
    for one, other in combinations(order, 2):
        if one not in following and len(_shared(records[one], records[other])):
            following[one] = other
    return set(following.items())


def _rivals(one: pd.DataFrame, other: pd.DataFrame, dated: bool) -> bool:
    variables = _shared(one, other)
    both = one.index.intersection(other.index)
    if len(both):
        mine, theirs = (r.loc[both, variables].groupby(level=0).first() for r in (one, other))
        compared = (mine.notna() & theirs.notna()).to_numpy()
        return not 2 * np.isclose(mine, theirs).sum() > compared.sum()  # or else they are copies
    return dated or not _seamless(one, other)


def _shared(one: pd.DataFrame, other: pd.DataFrame) -> pd.Index:
    return one.columns.intersection(other.columns)


def _seamless(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether `other` takes up where `one` ends, in time and in most of its readings."""
    seam = max(SEAM, 3 * pd.Series(one.index).diff().median())
    if not abs(other.index[0] - one.index[-1]) <= seam:
        return False
    smooth = []
    for variable in _shared(one, other):
        before, after = one[variable].dropna(), other[variable].dropna()
        before, after = before.loc[before.index[-1] - seam :], after.loc[: after.index[0] + seam]
        swing = max(np.ptp(before.to_numpy()), np.ptp(after.to_numpy()))
        smooth.append(abs(before.tail(3).median() - after.head(3).median()) <= swing)
    return 2 * sum(smooth) > len(smooth)


def _other_sensors(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether, beside what they share, each measures something that the other does not."""
    return 0 < len(_shared(one, other)) < min(len(one.columns), len(other.columns))


def _other_water(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Whether the ranges of some variable lie far apart, and farther than seasons explain."""
    months = list(set(one.index.month) & set(other.index.month))
    if months:
        one, other = one[one.index.month.isin(months)], other[other.index.month.isin(months)]
    margin = 1 if months else OTHER_MONTHS
    for variable in _shared(one, other):
        readings = sorted((one[variable].dropna(), other[variable].dropna()), key=pd.Series.median)
        if min(map(len, readings)) < FEWEST_TO_COMPARE:
            continue
        low, high = readings
        if low.quantile(0.95) >= high.quantile(0.05):
            continue
        if high.median() - low.median() > margin * LEAST_DIFFERENCE.get(variable, np.inf):
            return True
        if high.median() > margin * LEAST_RATIO.get(variable, np.inf) * max(low.median(), 1):
            return True
    return False

"""The order of day, month and year: one per file, that which gives a regular clock."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wqbench import InputError, Ints

Times = NDArray[np.datetime64]

ORDERS = {"dmy": "%d/%m/%Y", "mdy": "%m/%d/%Y", "ymd": "%Y/%m/%d"}
MONTHS = (
    *("jan|ene|gen", "f[eé][bv]", "m[aä]r|mrz|mrt", "a[pbv]r", "ma[yig]|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|ao[uû]", "se[pt]", "o[ckut]t", "nov", "d[eéi][cz]"),
)


@dataclass(frozen=True, eq=False)
class Written:
    """The distinct `days` as written, their date in each order, and each row's day and `clock`."""

    days: list[str]
    calendars: dict[str, Times]
    day_of_row: Ints
    clock: NDArray[np.timedelta64]

    @classmethod
    def of(cls, days: list[str], day_of_row: Ints, clock: NDArray[np.timedelta64]) -> Self:
        fields = [_fields(day) for day in days]
        calendars = {o: np.array([_date(f, o) for f in fields], "M8[us]") for o in ORDERS}
        return cls(days, calendars, day_of_row, clock)

    def read(self, order: str) -> Times:
        return self.calendars[order][self.day_of_row] + self.clock

    def between(self, start: int, end: int) -> Self:
        return replace(self, day_of_row=self.day_of_row[start:end], clock=self.clock[start:end])

    def readable(self) -> dict[str, set[int]]:
        """The days of these rows that are dates in each order."""
        used = np.flatnonzero(np.bincount(self.day_of_row))
        return {o: set(used[~np.isnat(dates[used])]) for o, dates in self.calendars.items()}


def settle(written: Written, files: Ints, hint: str) -> tuple[Times, list[str]]:
    """The times, and the orders used. A file that could have several follows the other files."""
    edges = [0, *(np.flatnonzero(np.diff(files)) + 1), len(files)]
    overall = _likely(written)
    times, orders = [], []
    for start, end in pairwise(edges):
        file = written.between(start, end)
        _refuse_mixed(file)
        own = _likely(file) if len(edges) > 2 else overall
        orders.append(_one_of([order for order in own if order in overall] or own, file, hint))
        times.append(file.read(orders[-1]))
    return np.concatenate(times), list(dict.fromkeys(orders))


def _likely(written: Written) -> list[str]:
    counts = {order: len(days) for order, days in written.readable().items()}
    # A mistyped date or two must not decide the order.
    rivals = [order for order in ORDERS if counts[order] >= 0.9 * max(counts.values())]
    if len(rivals) > 1:
        disorder = {order: _disorder(written.read(order)) for order in rivals}
        rivals = [order for order in rivals if disorder[order] <= 1.5 * min(disorder.values())]
    return [order for order in rivals if counts[order] == max(map(counts.__getitem__, rivals))]


def _one_of(orders: list[str], file: Written, hint: str) -> str:
    spelt = re.search(r"\b(d+|m+|y+)[-/. ](d+|m+)[-/. ](d+|m+|y+)\b", hint.lower())
    if spelt and (named := "".join(part[0] for part in spelt.groups())) in orders:
        return named
    if len(orders) > 1 and len({file.read(order).tobytes() for order in orders}) > 1:
        choices = " or ".join(f"--date-format {ORDERS[order]}" for order in orders)
        example = file.days[min(file.readable()[orders[0]])]
        raise InputError(
            f"Dates such as '{example}' are ambiguous: more than one order of day, month and "
            f"year gives a regular clock. Choose with {choices}."
        )
    return orders[-1]


def _refuse_mixed(file: Written) -> None:
    readable = file.readable()
    dmy, mdy, ymd = (readable[order] for order in ORDERS)
    if dmy - mdy and mdy - dmy:
        raise InputError(
            f"The dates mix day-first ('{file.days[min(dmy - mdy)]}') and month-first "
            f"('{file.days[min(mdy - dmy)]}'). Save them all in one order."
        )
    year_last, year_first = (dmy | mdy) - ymd, ymd - dmy - mdy
    if min(len(year_last), len(year_first)) > len(dmy | mdy | ymd) / 10:
        raise InputError(
            f"The dates mix '{file.days[min(year_last)]}' and '{file.days[min(year_first)]}'. A "
            "spreadsheet that converts only some dates swaps their day and month: use the "
            "original file, or save all dates in one spelling."
        )


def _disorder(times: Times) -> float:
    """1 for a regular clock that only rises or only falls; more with each gap and reversal."""
    ticks = times[~np.isnat(times)].astype(np.int64)
    moves, gaps = np.diff(ticks), np.diff(np.unique(ticks))
    if not len(gaps):
        return 1.0
    reversals = min((moves < 0).sum(), (moves > 0).sum())
    unevenness = np.abs(gaps / np.median(gaps) - 1).mean()
    return float((1 + unevenness) * (1 + reversals))


def _fields(day: str) -> list[str]:
    """A date's numbers as written. A month's name becomes its number, marked by a plus."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", day):
        return list(compact.groups())
    if re.fullmatch(r"\d{4}-\d\d", day):
        return [*day.split("-"), "1"]
    fields = []
    for word in re.findall(r"\d+|[^\W\d_]+", day.lower()):
        months = (f"+{n}" for n, name in enumerate(MONTHS, start=1) if re.match(name, word))
        fields.append(word if word.isdecimal() else next(months, ""))
    return [field for field in fields if field]


def _date(fields: list[str], order: str) -> date | None:
    if len(fields) == 3:
        year, month, day = (fields[order.index(part)] for part in "ymd")
        if len(year) in (2, 4) and len(day) <= 2 and "+" not in year + day:
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            with suppress(ValueError, OverflowError):
                return date(century + int(year), int(month), int(day))
    return None

"""The order of day, month and year: one per file, that which gives a regular clock."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from wqbench import InputError, Ints
from wqbench_datasets.reading.date_grammar import (
    ORDER_IN_HEADING,
    ORDERS,
    date_fields,
    date_in_order,
)

Times = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False)
class WrittenDates:
    """The distinct `days` as written, their date in each order, and each row's day and time."""

    days: list[str]
    calendars: dict[str, Times]
    day_of_row: Ints
    time_of_day: NDArray[np.timedelta64]

    @classmethod
    def of(cls, days: list[str], day_of_row: Ints, time_of_day: NDArray[np.timedelta64]) -> Self:
        fields = [date_fields(day) for day in days]
        calendars = {o: np.array([date_in_order(f, o) for f in fields], "M8[us]") for o in ORDERS}
        return cls(days, calendars, day_of_row, time_of_day)

    def read(self, order: str) -> Times:
        return self.calendars[order][self.day_of_row] + self.time_of_day

    def between(self, start: int, end: int) -> Self:
        return replace(
            self, day_of_row=self.day_of_row[start:end], time_of_day=self.time_of_day[start:end]
        )

    def readable(self) -> dict[str, set[int]]:
        """The days of these rows that are dates in each order."""
        used = np.flatnonzero(np.bincount(self.day_of_row))
        return {o: set(used[~np.isnat(dates[used])]) for o, dates in self.calendars.items()}


def in_likeliest_order(written: WrittenDates, files: Ints, hint: str) -> tuple[Times, list[str]]:
    """The times, and the orders used. A file that could have several follows the other files."""
    edges = [0, *(np.flatnonzero(np.diff(files)) + 1), len(files)]
    overall = _likely_orders(written)
    times, orders = [], []
    for start, end in pairwise(edges):
        file = written.between(start, end)
        _refuse_mixed(file)
        own = _likely_orders(file) if len(edges) > 2 else overall
        orders.append(_only_order([order for order in own if order in overall] or own, file, hint))
        times.append(file.read(orders[-1]))
    return np.concatenate(times), list(dict.fromkeys(orders))


def _likely_orders(written: WrittenDates) -> list[str]:
    counts = {order: len(days) for order, days in written.readable().items()}
    # A mistyped date or two must not decide the order.
    rivals = [order for order in ORDERS if counts[order] >= 0.9 * max(counts.values())]
    if len(rivals) > 1:
        disorder = {order: _disorder(written.read(order)) for order in rivals}
        rivals = [order for order in rivals if disorder[order] <= 1.5 * min(disorder.values())]
    return [order for order in rivals if counts[order] == max(map(counts.__getitem__, rivals))]


def _only_order(orders: list[str], file: WrittenDates, hint: str) -> str:
    spelt = re.search(ORDER_IN_HEADING, hint.lower())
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


def _refuse_mixed(file: WrittenDates) -> None:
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

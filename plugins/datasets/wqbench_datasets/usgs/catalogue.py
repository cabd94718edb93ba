"""Which of a gauge's time series to fetch, and for which days."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from wqbench import InputError, suggest

# Each variable's parameter codes, the preferred one first.
WATER_QUALITY = {
    "turbidity": ("63680", "63682", "63684", "63675", "63676", "00076", "61028"),
    "ph": ("00400",),
    "temperature": ("00010", "00011"),
    "conductivity": ("00095",),
    "dissolved_oxygen": ("00300",),
    "salinity": ("00480",),
    "nitrate": ("99133", "99137"),
    "chlorophyll": ("32316", "32318", "62361"),
}
# Tidally filtered flow (72137) is left out: its filter is centred, so it holds the future.
INPUTS = {"flow": ("00060", "30208"), "stage": ("00065", "30207"), "rainfall": ("00045",)}
CODES = WATER_QUALITY | INPUTS
VARIABLES = {code: variable for variable, codes in CODES.items() for code in codes}
DAILY_STATISTICS = ("00003", "00008", "00006")  # mean, median (for pH) and sum (for rainfall)

DEFAULT_LENGTH = pd.Timedelta(days=999)  # from the first to the last of 1,000 days
LISTING_LAG = pd.Timedelta(days=30)  # readings go on after the end that the service lists

Collection = Literal["continuous", "daily"]


class Span(NamedTuple):
    """Whole days in UTC, with both ends included."""

    first: pd.Timestamp
    last: pd.Timestamp

    def __str__(self) -> str:
        return f"{self.first.date()} to {self.last.date()}"

    def days(self) -> pd.DatetimeIndex:
        return pd.date_range(self.first, self.last, unit="us")

    def within(self, other: "Span") -> "Span":
        return Span(max(self.first, other.first), min(self.last, other.last))

    @property
    def length(self) -> int:
        return max(0, (self.last.date() - self.first.date()).days + 1)


@dataclass(frozen=True)
class TimeSeries:
    """One sensor's record of one parameter, as the service lists it."""

    id: str
    gauge: str
    collection: Collection
    code: str
    statistic: str
    primary: bool
    sublocation: str
    listed: Span

    def __str__(self) -> str:
        details = filter(None, [self.code, self.sublocation, str(self.listed)])
        return f"{self.variable} ({', '.join(details)})"

    @property
    def variable(self) -> str:
        return VARIABLES[self.code]

    @property
    def label(self) -> str:
        """The name of its column, which the reader and the user both understand."""
        return f"{self.variable} {self.code}"

    @property
    def reach(self) -> Span:
        """The days on which it may have readings."""
        return Span(self.listed.first, self.listed.last + LISTING_LAG)

    @property
    def is_usable(self) -> bool:
        whole_day = self.statistic in DAILY_STATISTICS
        return self.code in VARIABLES and (self.collection == "continuous" or whole_day)


class Selection(NamedTuple):
    series: list[TimeSeries]
    span: Span
    passed_over: list[TimeSeries]


def select(
    listed: Sequence[TimeSeries],
    start: pd.Timestamp | None,
    end: pd.Timestamp,
    sublocation: str | None,
) -> Selection:
    """Without a `start`, the span is the latest stretch of the water-quality record up to `end`."""
    usable = [series for series in listed if series.is_usable]
    leading = _leading(usable, start, end)
    latest = min(end, max(series.listed.last for series in leading))
    earliest = min(series.listed.first for series in leading)
    span = Span(max(earliest, start or latest - DEFAULT_LENGTH), min(end, latest + LISTING_LAG))
    alike = [series for series in usable if series.collection == leading[0].collection]
    present = [series for series in alike if series.reach.within(span).length]
    places = sorted({series.sublocation for series in present} - {""})
    if sublocation and sublocation.casefold() not in map(str.casefold, places):
        advice = suggest(sublocation, places) if places else "Leave that parameter out."
        raise InputError(f"The gauge has no sublocation '{sublocation}' from {span}. {advice}")
    chosen = []
    for variable in CODES:
        if rivals := [series for series in present if series.variable == variable]:
            chosen += _best(rivals, span, sublocation)
    return Selection(chosen, span, [series for series in alike if series not in chosen])


def _leading(
    usable: list[TimeSeries], start: pd.Timestamp | None, end: pd.Timestamp
) -> list[TimeSeries]:
    """The series that set the span: water quality before inputs, continuous before daily."""
    if not usable:
        raise InputError(
            f"The gauge has no continuous or daily record of {', '.join(CODES)}. Choose another."
        )
    present = [s for s in usable if s.reach.within(Span(start or s.listed.first, end)).length]
    if not present:
        record = Span(min(s.listed.first for s in usable), max(s.listed.last for s in usable))
        raise InputError(
            f"The gauge has no readings in that span. Its record runs from {record}: "
            "change start or end."
        )

    def kind(series: TimeSeries) -> tuple[bool, bool]:
        return series.variable in WATER_QUALITY, series.collection == "continuous"

    best = max(map(kind, present))
    return [series for series in present if kind(series) == best]


def _best(rivals: list[TimeSeries], span: Span, sublocation: str | None) -> list[TimeSeries]:
    """One variable's best series, with those that it replaced or that replaced it."""
    latest = max(series.listed.within(span).last for series in rivals)

    def merit(series: TimeSeries) -> tuple[bool, bool, bool, int, int, str]:
        asked_for = bool(sublocation and series.sublocation.casefold() == sublocation.casefold())
        lasts = series.reach.last >= latest
        months = series.listed.within(span).length // 30  # a few days must not decide
        code_order = CODES[series.variable].index(series.code)
        return asked_for, series.primary, lasts, months, -code_order, series.id

    def source(series: TimeSeries) -> tuple[str, str, str, bool]:
        return series.code, series.statistic, series.sublocation, series.primary

    best, *others = sorted(rivals, key=merit, reverse=True)
    chosen = [best]
    for other in others:
        shared_days = max(other.listed.within(series.listed).length for series in chosen)
        if source(other) == source(best) and shared_days <= 1:
            chosen.append(other)
    return chosen

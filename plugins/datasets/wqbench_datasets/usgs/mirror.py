"""The copy of a time series that is kept on disk, and how it is brought up to date."""

import hashlib
from pathlib import Path

import pandas as pd
from filelock import FileLock

from wqbench import cache_dir
from wqbench_datasets.usgs.catalogue import Span, TimeSeries
from wqbench_datasets.usgs.service import Service

# The days in one request. 500 days of 15-minute readings fill one page, so a failure loses little.
FETCHED_AT_ONCE = {"continuous": 500, "daily": 50_000}
CHECKED_AT_ONCE = {"continuous": 1_080, "daily": 50_000}  # the service allows three years
BRIDGED_DAYS = 7  # requests are rationed, so days this close together share one
PROVISIONAL_LIFE = pd.Timedelta(days=7)


def current_readings(service: Service, series: TimeSeries, span: Span) -> pd.DataFrame:
    """The readings as the service has them now, asking only for what is new or revised."""
    identity = "\n".join([service.address, series.collection, series.id])
    name = hashlib.sha256(identity.encode()).hexdigest()[:32]
    folder = cache_dir() / "downloads" / "usgs" / series.gauge / name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        return Mirror(service, series, folder).update(span.within(series.reach).days())


class Mirror:
    """`readings` are replaced a whole day at a time, so that deleted ones go too.

    The `ledger` has a row for each day: when it was `fetched`, and the time up to which its
    revisions are `known`. That is one of the service's own stamps, so our clock cannot hide any.
    """

    def __init__(self, service: Service, series: TimeSeries, folder: Path) -> None:
        self.service, self.series = service, series
        self.readings_file, self.ledger_file = folder / "readings.parquet", folder / "days.parquet"
        try:
            self.readings = pd.read_parquet(self.readings_file)
            self.ledger = pd.read_parquet(self.ledger_file)
        except (OSError, ValueError):  # absent or damaged
            self.ledger_file.unlink(missing_ok=True)
            never = pd.DatetimeIndex([], dtype="M8[us]")
            self.readings = pd.DataFrame(
                {"time": never, "last_modified": never, "provisional": False}
            )
            self.ledger = pd.DataFrame({"fetched": never, "known": never}, index=never)

    def update(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        self.ledger = self.ledger.reindex(self.ledger.index.union(days))
        due = self._due(days)
        self._fetch(due)
        settled = self.ledger.loc[days.difference(due)]
        for known, group in settled.groupby("known"):
            for span in _spans(group.index, CHECKED_AT_ONCE[self.series.collection]):
                self._check(span, known)
        return self._on(days)

    def _on(self, days: pd.DatetimeIndex) -> pd.DataFrame:
        return self.readings[self.readings["time"].dt.floor("D").isin(days)]

    def _due(self, days: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """The days to fetch whole: unknown ones, and those from the latest reading on."""
        readings, ledger = self._on(days), self.ledger.loc[days]
        due = ledger["known"].isna() | (days >= readings["time"].max().floor("D"))
        # A deleted reading leaves no trace to ask for, and it is provisional ones that get deleted.
        provisional = days.isin(_days_of(readings[readings["provisional"]]))
        if ledger["fetched"][provisional].min() < _now() - PROVISIONAL_LIFE:
            due |= provisional
        return days[due]

    def _fetch(self, days: pd.DatetimeIndex) -> None:
        for span in _spans(days, FETCHED_AT_ONCE[self.series.collection]):
            fresh = self.service.readings(self.series, span)
            others = self.readings.drop(self._on(span.days()).index)
            self.readings = pd.concat([fresh, others]).sort_values("time", ignore_index=True)
            # An empty reply may be a fault of the service, and costs little to ask for again.
            known = self.readings["last_modified"].max() if len(fresh) else pd.NaT
            self.ledger.loc[span.first : span.last, ["fetched", "known"]] = _now(), known
            # In this order, a kill cannot leave a ledger that promises more than is kept.
            _write(self.readings, self.readings_file)
            _write(self.ledger, self.ledger_file)

    def _check(self, span: Span, known: pd.Timestamp) -> None:
        """Forget what is known of the days with revisions, and fetch those again."""
        revised = self.service.readings(self.series, span, modified_after=known)
        latest = pd.concat([self.readings["last_modified"], revised["last_modified"]]).max()
        checked = self.ledger.index.isin(span.days()) & (self.ledger["known"] == known)
        self.ledger.loc[checked, "known"] = latest
        self.ledger.loc[_days_of(revised), "known"] = pd.NaT
        _write(self.ledger, self.ledger_file)
        self._fetch(_days_of(revised))


def _spans(days: pd.DatetimeIndex, longest: int) -> list[Span]:
    """Few spans of at most `longest` days that cover these, the latest first."""
    spans: list[Span] = []
    for day in days.sort_values(ascending=False):
        is_near = spans and (spans[-1].first - day).days <= BRIDGED_DAYS
        if is_near and (spans[-1].last - day).days < longest:
            spans[-1] = Span(day, spans[-1].last)
        else:
            spans.append(Span(day, day))
    return spans


def _days_of(readings: pd.DataFrame) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(readings["time"].dt.floor("D").unique())


def _now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC").tz_localize(None)


def _write(table: pd.DataFrame, path: Path) -> None:
    partial = path.with_suffix(".part")
    table.to_parquet(partial)
    partial.replace(path)

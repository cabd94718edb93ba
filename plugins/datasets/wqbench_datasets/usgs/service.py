"""Requests to the USGS Water Data API, through the agency's own `dataretrieval` package."""

import logging
import os
import time
from collections.abc import Callable
from functools import partial
from http.client import responses
from typing import Any
from urllib.parse import urlsplit

import pandas as pd

from wqbench import InputError
from wqbench_datasets.usgs.catalogue import Collection, Span, TimeSeries

ADDRESS_VARIABLE = "WQBENCH_USGS_URL"
OFFICIAL_ADDRESS = "https://api.waterdata.usgs.gov"
COLLECTIONS: dict[str, Collection] = {"Points": "continuous", "Daily": "daily"}
LISTING_FIELDS = [
    "time_series_id",
    "parameter_code",
    "statistic_id",
    "computation_period_identifier",
    "primary",
    "sublocation_identifier",
    "begin",
    "end",
]
READING_FIELDS = [
    "time_series_id",
    "time",
    "value",
    "unit_of_measure",
    "approval_status",
    "qualifier",
    "last_modified",
]
MOST_WAIT_SECONDS = 60
KEY_ADVICE = f"put a free key from {OFFICIAL_ADDRESS}/signup/ in API_USGS_PAT"
REMEDIES = {
    401: f"Check the API key: {KEY_ADVICE}, or unset it.",
    403: f"Check the API key: {KEY_ADVICE}, or unset it.",
    404: "Check the gauge's number and the service's address.",
    429: f"Try again in an hour, or {KEY_ADVICE}.",
}

# Without a handler, its warnings would be printed, such as one on geopandas at every import.
logging.getLogger("dataretrieval").addHandler(logging.NullHandler())


class Service:
    """The service at the address in `dataretrieval.configure`, else in WQBENCH_USGS_URL."""

    def __init__(self) -> None:
        try:
            import dataretrieval
        except ImportError:
            raise InputError(
                "Fetching a USGS gauge needs the package dataretrieval. "
                "Install it from wqbench's folder with: pip install '.[usgs]'"
            ) from None
        self._library = dataretrieval
        configured = dataretrieval.configuration.base_url(adapter="waterdata")
        address = configured or os.environ.get(ADDRESS_VARIABLE) or OFFICIAL_ADDRESS
        self.address = address.strip().rstrip("/")
        if not self.address.startswith(("http://", "https://")):
            raise InputError(f"{ADDRESS_VARIABLE} must start with http:// or https://.")

    @property
    def host(self) -> str:
        """The address as it may be shown, without a user name or password."""
        return urlsplit(self.address).netloc.rpartition("@")[2]

    def time_series(self, gauge: str) -> list[TimeSeries]:
        """The gauge's continuous and daily series that have readings."""
        getter = self._library.waterdata.get_time_series_metadata
        rows = self._get(getter, gauge, LISTING_FIELDS, skip_geometry=True)
        if rows.empty:
            raise InputError(
                f"USGS lists no time series for the gauge {gauge}. Check its number, with any "
                "leading zero, at waterdata.usgs.gov."
            )
        rows = rows.dropna(subset=["begin", "end"]).astype("str").fillna("")
        rows = rows.assign(**{end: _utc(rows[end]).dt.floor("D") for end in ("begin", "end")})
        return [
            TimeSeries(
                id=row.time_series_id,
                gauge=gauge,
                collection=COLLECTIONS[row.computation_period_identifier],
                code=row.parameter_code,
                statistic=row.statistic_id,
                primary=row.primary == "Primary",
                sublocation=row.sublocation_identifier,
                listed=Span(row.begin, row.end),
            )
            for row in rows.itertuples()
            if row.computation_period_identifier in COLLECTIONS
        ]

    def readings(
        self, series: TimeSeries, span: Span, modified_after: pd.Timestamp | None = None
    ) -> pd.DataFrame:
        """One row for each time, in UTC. A reading that was blanked has the value NaN."""
        waterdata = self._library.waterdata
        getter = waterdata.get_daily if series.collection == "daily" else waterdata.get_continuous
        last_second = span.last + pd.Timedelta(days=1, seconds=-1)
        since = modified_after and [modified_after + pd.Timedelta(microseconds=1), None]
        rows = self._get(
            getter,
            series.gauge,
            READING_FIELDS,
            time_series_id=series.id,
            time=[span.first, last_second],
            last_modified=since,
        )
        readings = pd.DataFrame(
            {
                "time": _utc(rows["time"]),
                "value": pd.to_numeric(rows["value"], errors="coerce").astype(float),
                "unit_of_measure": rows["unit_of_measure"].astype("str"),
                "qualifier": rows["qualifier"].map(_as_text, na_action="ignore").astype("str"),
                "provisional": rows["approval_status"] != "Approved",
                "last_modified": _utc(rows["last_modified"]),
            }
        )
        asked = rows["time_series_id"].eq(series.id)
        asked &= readings["time"].between(span.first, last_second)
        # A reading that is revised between two pages can come twice.
        return readings[asked].sort_values("last_modified").drop_duplicates("time", keep="last")

    def _get(
        self, getter: Callable[..., Any], gauge: str, fields: list[str], **query: Any
    ) -> pd.DataFrame:
        library = self._library
        request = partial(
            getter,
            monitoring_location_id=f"USGS-{gauge}",
            properties=fields,
            convert_type=False,  # it would drop times that are spelt unlike the first
            **query,
        )
        try:
            with library.configure(library.waterdata.WaterdataConfiguration(base_url=self.address)):
                return self._all_pages(request).reindex(columns=fields)
        except library.ConfigurationError as error:
            raise InputError(f"The settings of dataretrieval are wrong: {error}") from None
        except library.DataRetrievalError as error:
            cause = self._explain(error)
        # Raised apart from the library's error, whose text and request can hold the API key.
        raise InputError(f"Could not fetch the gauge {gauge}: {cause} What was fetched is kept.")

    def _all_pages(self, request: Callable[[], Any]) -> pd.DataFrame:
        """The library retries a first page itself, but leaves later ones to its caller."""
        library = self._library
        for attempt in range(library.configuration.retries(adapter="waterdata")):
            try:
                return request()[0]
            except library.FanOutInterrupted as error:
                on_later_page = type(error.__cause__) is library.DataRetrievalError
                wait = 2**attempt if error.retry_after is None else error.retry_after
                if not on_later_page or wait > MOST_WAIT_SECONDS:
                    raise
                time.sleep(wait)
        return request()[0]

    def _explain(self, error: Any) -> str:
        if status := error.status_code or getattr(error.__cause__, "status_code", None):
            answer = f"{status} {responses.get(status, '')}".strip()
            return f"{self.host} answered {answer}. {REMEDIES.get(status, 'Try again later.')}"
        if error.retryable:
            return f"{self.host} could not be reached. Check the connection, and try again."
        return f"the reply of {self.host} could not be read. Check the address, or try again later."


def _utc(stamps: pd.Series) -> pd.Series:
    times = pd.to_datetime(stamps, utc=True, format="ISO8601")
    return times.dt.tz_localize(None).dt.as_unit("us")


def _as_text(qualifiers: list[str] | str) -> str:
    return qualifiers if isinstance(qualifiers, str) else ", ".join(qualifiers)

"""The `usgs` dataset: a gauge's readings, fetched and then read like a user's own."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import UTC, date, datetime

import pandas as pd

from wqbench import Dataset, InputError, Series
from wqbench_datasets.stations.file import StationFile
from wqbench_datasets.stations.overrides import Overrides
from wqbench_datasets.usgs.catalogue import Selection, select
from wqbench_datasets.usgs.mirror import current_readings
from wqbench_datasets.usgs.service import Service

# The service's own names, which the reader knows from its exports.
READ_COLUMNS = [
    "monitoring_location_id",
    "parameter_code",
    "time",
    "value",
    "unit_of_measure",
    "qualifier",
]


@dataclass
class Gauge(Overrides, Dataset):
    """`start` and `end` are days in UTC. `sublocation` chooses among sensors, such as by depth."""

    gauge: str
    start: date | None = None
    end: date | None = None
    sublocation: str | None = None

    def __post_init__(self) -> None:
        self.gauge = self.gauge.upper().removeprefix("USGS-")
        if not re.fullmatch("[0-9]{8,15}", self.gauge):
            raise InputError(
                "A USGS gauge's number has 8 to 15 digits. Keep any leading zero, as in "
                "usgs:04024000."
            )
        if self.start and self.end and self.start > self.end:
            raise InputError(f"The start, {self.start}, is after the end, {self.end}. Swap them.")
        self.credit = (
            f"U.S. Geological Survey gauge {self.gauge}, from USGS Water Data for the Nation "
            "(public domain)."
        )

    def load(self) -> Series:
        service = Service()
        today = datetime.now(UTC).date()
        selection = select(
            service.time_series(self.gauge),
            pd.Timestamp(self.start) if self.start else None,
            pd.Timestamp(min(self.end or today, today)),
            self.sublocation,
        )
        readings = self._readings(service, selection)
        options = {field.name: getattr(self, field.name) for field in fields(Overrides)}
        series = StationFile(data=readings[READ_COLUMNS], **options).load()
        assert series.summary
        notes = (*_notes(service, selection, readings), *series.summary.notes)
        return replace(series, summary=replace(series.summary, notes=notes))

    def _readings(self, service: Service, selection: Selection) -> pd.DataFrame:
        readings = pd.concat(
            current_readings(service, series, selection.span).assign(parameter_code=series.label)
            for series in selection.series
        )
        readings = readings.dropna(subset="value").sort_values("time", kind="stable")
        if readings.empty:
            raise InputError(
                f"USGS sent no readings of the gauge {self.gauge} from {selection.span}. "
                f"Try another span, as in usgs:{self.gauge}[start=2020-01-01], or try again later."
            )
        if selection.series[0].collection == "continuous":  # a daily value has a local date
            readings["time"] = readings["time"].dt.tz_localize(UTC)
        return readings.assign(monitoring_location_id=f"USGS-{self.gauge}").reset_index(drop=True)


def _notes(service: Service, selection: Selection, readings: pd.DataFrame) -> Iterator[str]:
    first, last = readings["time"].iloc[[0, -1]].dt.date
    yield (
        f"The {selection.series[0].collection} values from {service.host} span "
        f"[start={first},end={last}]: {'; '.join(map(str, selection.series))}."
    )
    if selection.passed_over:
        yield (
            "Series outside that span, or second to one of these, are left out (start, "
            f"sublocation): {'; '.join(map(str, selection.passed_over))}."
        )
    if len(provisional := readings["time"][readings["provisional"]]):
        yield (
            f"Provisional readings, which USGS may still revise: {len(provisional):,}, "
            f"from {provisional.iloc[0].date()}."
        )

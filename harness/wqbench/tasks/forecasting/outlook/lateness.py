"""How old a forecast's readings are, by the clock on the wall."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wqbench.core.durations import parse_duration
from wqbench.core.errors import InputError
from wqbench.core.series import DAY, Series

STALE_AFTER = pd.Timedelta(hours=6)
"""Longer than telemetry takes to deliver a reading, and a quarter of the usual day ahead."""
STALE_AFTER_STEPS = 2
"""On a coarse grid the next reading is not due for a step, and may then take one to arrive."""
CLOCK_SLACK = pd.Timedelta(hours=1)
"""A logger may keep summer time all year."""


@dataclass(frozen=True)
class Present:
    """`now` is on the data's clock, or on this computer's if the data's zone is unknown."""

    now: pd.Timestamp
    utc_offset: float | None

    @classmethod
    def for_data(cls, data: Series) -> Self:
        offset = data.summary.utc_offset if data.summary else None
        if offset is None:
            return cls(pd.Timestamp.now(), None)
        return cls(pd.Timestamp.now("UTC").tz_localize(None) + pd.Timedelta(hours=offset), offset)

    def read_at(self, series: Series, step: int) -> pd.Timestamp:
        """When the readings of that step end."""
        [stamp] = series.times_at(np.array([step]))
        if series.step >= DAY:  # a date stamps the start of its step
            return stamp.normalize() + series.step
        # An unfinished step is stamped with a time that lies after the file's last row.
        last_row = series.summary.last if series.summary else None
        if last_row is None:
            return stamp
        if last_row.tz is not None:
            last_row = last_row.tz_convert(None) + pd.Timedelta(hours=self.utc_offset or 0)
        return min(stamp, last_row)

    def age(self, series: Series, step: int) -> pd.Timedelta:
        """A reading from the future is as old as it is early, or a logger could stop unnoticed."""
        age = self.now - self.read_at(series, step)
        return -age if self.is_ahead(series, step) else age

    def is_ahead(self, series: Series, step: int) -> bool:
        return self.read_at(series, step) > self.now + series.step + CLOCK_SLACK

    def is_stale(self, series: Series) -> bool:
        """Whether the series' last step is too old to be taken for the present."""
        limit = max(STALE_AFTER, STALE_AFTER_STEPS * series.step)
        return self.age(series, len(series) - 1) > limit


def parse_max_age(given: str | pd.Timedelta | None) -> pd.Timedelta | None:
    if given is None:
        return None
    if not (duration := parse_duration(str(given))):
        raise InputError(
            f"Cannot read --max-age {given}. Give a length of time with its unit, such as 3h or 2d."
        )
    return duration

"""The step from which a forecast starts."""

import numpy as np
import pandas as pd

from wqbench.core.errors import InputError
from wqbench.core.series import DAY, Series

WEATHER = {"rainfall", "air_temperature", "radiation", "wind_speed"}
HOURLY_WEATHER_FORECAST, DAILY_WEATHER_FORECAST = 3 * DAY, 7 * DAY
"""The most that the last rows of an old file may be taken for, beyond a stated lead."""


def origin_of(series: Series, targets: tuple[str, ...], now: pd.Timestamp) -> int:
    """The last step at which a water-quality sensor was read, unless time has gone on without one.

    Later rows are empty or hold inputs only. A gauged input, such as flow, shows that their time
    has come, unless it is known ahead. Weather may be a forecast, until the clock has passed it by
    a day, or in an old file until it goes on for longer than a forecast does.
    """
    if np.isnan(series.select(targets).values).all():
        raise InputError(f"There is no reading of {', '.join(targets)}. Choose other --targets.")
    sensors = [v.name for v in series.variables if v.role == "target" or v.name in targets]
    last_reading, times = last_read(series, sensors), series.times
    last_row = int(times.searchsorted(now, side="right")) - 1
    if times[-1] > now - DAY:  # the logger's time zone may be unknown
        allowed = DAY
    else:
        allowed = DAILY_WEATHER_FORECAST if series.step >= DAY else HOURLY_WEATHER_FORECAST
        allowed += series.leads.max() * series.step
    # A step's grace, since the sensors' reading of the last one may still be to come.
    if (last_row - last_reading - 1) * series.step > allowed:
        return last_row
    gauges = [v.name for v in series.variables if v.name not in WEATHER and not v.lead]
    last_gauged = last_read(series, [*sensors, *gauges])  # in the future, it is a forecast too
    return last_gauged if last_reading + 1 < last_gauged <= last_row else last_reading


def last_read(series: Series, names: list[str]) -> int:
    """The last step at which any of these variables has a value."""
    return int(np.flatnonzero(~np.isnan(series.select(names).values).all(1))[-1])

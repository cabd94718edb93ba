"""A forecast that knows the calendar and nothing of the present."""

from dataclasses import dataclass

import numpy as np

from wqbench import Floats, Forecast, Forecaster, Ints, Past, QuantileForecast, Series
from wqbench_models.quantiles import LEVELS, at_levels, bounded

ENOUGH = 30


@dataclass
class Climatology(Forecaster):
    """Past readings at the same hour, in the same month or the two beside it.

    Where there are too few, it takes that hour in all months, or else all readings.
    """

    cost = 0.3

    def fit(self, past: Past) -> None:
        series = past.trainable.select(past.targets)
        self.targets, self.horizons = past.targets, past.horizons
        months, hours = _calendar(series, np.arange(len(series)))
        tables = [_table(column, months, hours) for column in series.values.T]
        self.table = bounded(np.stack(tables, axis=2), series)

    def predict(self, history: Series, origins: Ints) -> Forecast:
        months, hours = _calendar(history, origins[:, None] + self.horizons)
        return QuantileForecast(LEVELS, self.table[months, hours])


def _calendar(series: Series, steps: Ints) -> tuple[Ints, Ints]:
    """The month, from 0, and the hour of each step."""
    times = series.start.tz_localize(None).to_datetime64() + steps * series.step.to_timedelta64()
    return times.astype("M8[M]").astype(int) % 12, times.astype("M8[h]").astype(int) % 24


def _table(readings: Floats, months: Ints, hours: Ints) -> Floats:
    """Quantiles shaped (month, hour, level)."""
    known = ~np.isnan(readings)
    table = np.tile(at_levels(readings[known]), (12, 24, 1))
    for hour in range(24):
        at_hour = np.flatnonzero(known & (hours == hour))
        if len(at_hour) < ENOUGH:
            continue
        table[:, hour] = at_levels(readings[at_hour])
        for month in range(12):
            in_season = at_hour[(months[at_hour] - month + 1) % 12 <= 2]
            if len(in_season) >= ENOUGH:
                table[month, hour] = at_levels(readings[in_season])
    return table

"""How far a variable may have moved while its sensor was silent.

A model may take a 12-hour-old reading for a fresh one, and few records hold enough gaps to correct
that from its errors. But every two readings 13 hours apart show what 13 hours can do.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.series import DAY, Series

LEVELS = np.array([0.002, 0.01, 0.025, 0.1, 0.25, 0.5, 0.75, 0.9, 0.975, 0.99, 0.998])
CYCLE_HALF_LIFE = 3
"""The days over which the memory of the daily cycle fades by half."""
VOLATILITY_HALF_LIVES = (12, 200)
"""The same, in readings, for a short and a long memory of the size of changes."""
EXAMPLES = 720
"""A month of hours: enough for the tails, and recent enough to be of the same season."""
FEWEST_EXAMPLES = 20
RIDGE = 0.02
"""Over whole days two predictors all but coincide, and must not get huge, opposite slopes."""
CASES_AT_ONCE = 5000  # each holds all its examples in memory


class AfterGaps(NamedTuple):
    """`cells` marks (origin, horizon, target), and `forecast` has an entry for each one marked."""

    cells: Bools
    forecast: QuantileForecast

    def latest(self) -> "AfterGaps":
        """Those of the last origin."""
        origins = np.nonzero(self.cells)[0]
        return AfterGaps(self.cells[-1:], self.forecast.rows(origins == len(self.cells) - 1))


def longest_silence(series: Series, staleness: int) -> int:
    """The age in steps from which a reading is too old to forecast from."""
    return max(staleness, series.cycle) if series.step < DAY else staleness


def after_gaps(
    targets: Series, training_steps: int, origins: Ints, horizons: Ints, staleness: int
) -> AfterGaps | None:
    """The record's own forecast of each cell whose origin lies in a gap, if there are any."""
    ages = targets.age()[origins]
    silent = (ages > 0) & (ages < longest_silence(targets, staleness))
    if not silent.any():
        return None
    cells = np.repeat(silent[:, None], len(horizons), axis=1)
    row, horizon, target = np.nonzero(cells)
    age = ages[row, target].astype(int)
    last_read, leads = origins[row] - age, age + horizons[horizon]

    values = np.empty((len(row), len(LEVELS)))
    for column in np.unique(target):
        sensor = Sensor.of(targets.select([targets.names[column]]), training_steps)
        for lead in np.unique(leads[target == column]):
            chosen = (target == column) & (leads == lead)
            values[chosen] = sensor.quantiles(last_read[chosen], lead)
        values[target == column] = values[target == column].clip(*targets.variables[column].bounds)
    return AfterGaps(cells, QuantileForecast(LEVELS, values))


@dataclass(frozen=True, eq=False)
class Sensor:
    """One variable's readings, and what was known at each step from that step and earlier ones.

    `volatility` is the recent size of its changes. `daily_path` adds up the usual change for each
    time of day, and `anomaly` is a reading less the usual one for its time of day.
    """

    readings: Floats
    last_change: Floats
    volatility: Floats
    daily_path: Floats
    anomaly: Floats
    cycle: int
    training_steps: int

    @classmethod
    def of(cls, series: Series, training_steps: int) -> "Sensor":
        readings = pd.Series(series.values[:, 0])
        changes, read = readings.diff(), readings.dropna()
        # As in a random walk, a change across a gap grows with the root of the gap's length.
        sizes = (read.diff().abs() / np.sqrt(read.index.diff())).fillna(0)
        short, long = (sizes.ewm(halflife=steps).mean() for steps in VOLATILITY_HALF_LIVES)
        # A coarse sensor can rest for days and still move by one rounding step at any time.
        volatility = short + long + series.head(training_steps).resolution()[0] / 4
        usual = _usual_at_phase(readings, series.cycle).shift(series.cycle)
        return cls(
            readings=readings.to_numpy(),
            last_change=changes.fillna(0).to_numpy(),
            volatility=volatility.reindex(readings.index).to_numpy(),
            daily_path=_usual_at_phase(changes, series.cycle).fillna(0).cumsum().to_numpy(),
            anomaly=(readings - usual).fillna(0).to_numpy(),
            cycle=series.cycle,
            training_steps=training_steps,
        )

    def quantiles(self, last_read: Ints, lead: int) -> Floats:
        """The reading `lead` steps after each of `last_read`, shaped (case, level).

        Its change, in units of the volatility, is a regression fitted to the training span plus
        one of that regression's latest errors, which follow the seasons.
        """
        starts, ends = self._examples(lead)
        known = np.searchsorted(ends, np.maximum(last_read, self.training_steps - 1), "right")
        trained = np.searchsorted(ends, self.training_steps)
        first = max(0, int(trained) - EXAMPLES)
        starts, ends = starts[first : known.max()], ends[first : known.max()]
        known, training = known - first, slice(trained - first)

        changes = (self.readings[ends] - self.readings[starts]) / self.volatility[starts]
        examples, cases = self._predictors(starts, lead), self._predictors(last_read, lead)
        slopes = _robust_slopes(examples[training], changes[training])
        errors = changes - examples @ slopes
        batches = np.array_split(known, ceil(len(known) / CASES_AT_ONCE))
        spread = np.concatenate([_latest_quantiles(errors, batch) for batch in batches])
        # Errors that overlap in time count as one, and the tails of a few understate the next.
        independent = np.maximum(np.minimum(known, EXAMPLES) / lead, 2)
        change = (cases @ slopes)[:, None] + spread * (1 + 2 / independent[:, None])
        return self.readings[last_read, None] + self.volatility[last_read, None] * change

    def _examples(self, lead: int) -> tuple[Ints, Ints]:
        """The steps of each two readings that are `lead` steps apart."""
        is_read = ~np.isnan(self.readings)
        starts = np.flatnonzero(is_read[:-lead] & is_read[lead:])
        if np.sum(starts + lead < self.training_steps) >= FEWEST_EXAMPLES:
            return starts, starts + lead
        # In a sparse record the next reading must do, and in a short one the last.
        read = np.flatnonzero(is_read)
        lead = min(lead, (read[read < self.training_steps][-1] - read[0]) // 2)
        later = np.searchsorted(read, read + lead)
        return read[later < len(read)], read[later[later < len(read)]]

    def _predictors(self, starts: Ints, lead: int) -> Floats:
        """The usual change between the two times of day, the anomaly and the last change."""
        earlier = starts - self.cycle * ceil(lead / self.cycle)
        before, after = self.daily_path.take([earlier, earlier + lead], mode="clip")
        columns = [after - before, self.anomaly[starts], self.last_change[starts]]
        return np.column_stack(columns) / self.volatility[starts, None]


def _usual_at_phase(values: pd.Series, cycle: int) -> pd.Series:
    """The recent mean at each step's place in the cycle."""
    by_cycle = np.pad(values, (0, -len(values) % cycle), constant_values=np.nan).reshape(-1, cycle)
    means = pd.DataFrame(by_cycle).ewm(halflife=CYCLE_HALF_LIFE).mean()
    return pd.Series(means.to_numpy().ravel()[: len(values)])


def _latest_quantiles(errors: Floats, known: Ints) -> Floats:
    """The quantiles of the last of `errors[:k]`, for each k in `known`."""
    # Where there are too few errors, the window goes through them more than once.
    latest = errors[(-1 - np.arange(EXAMPLES)) % known[:, None]]
    return np.sort(latest)[:, np.rint(LEVELS * (EXAMPLES - 1)).astype(int)]


def _robust_slopes(predictors: Floats, changes: Floats) -> Floats:
    """Ridge regression with the largest changes cut off, so that storms do not set the slopes."""
    limit = np.quantile(np.abs(changes), 0.95)
    products = predictors.T @ predictors
    penalised = products + RIDGE * np.diag(products.diagonal())
    return np.linalg.lstsq(penalised, predictors.T @ changes.clip(-limit, limit))[0]

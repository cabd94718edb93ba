"""A station's readings on a regular time grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.errors import InputError, suggest
from wqbench.core.grid import months_in, onto_grid
from wqbench.core.summary import Summary
from wqbench.core.variables import Variable

DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Series:
    """Readings in physical units, shaped (step, variable), with NaN for gaps.

    `start` is on a clock without daylight saving, so the hour of day never jumps. Readings marked
    `doubted` are scored but hidden from models. `summary` describes the file they came from.
    """

    values: Floats
    variables: tuple[Variable, ...]
    start: pd.Timestamp
    step: pd.Timedelta
    doubted: Bools | None = None
    summary: Summary | None = None

    def __post_init__(self) -> None:
        values = np.array(self.values, dtype=np.float64, order="C")
        if values.ndim != 2 or values.shape[1] != len(self.variables):
            raise InputError(
                f"A series of {len(self.variables)} variables needs values shaped "
                f"(steps, {len(self.variables)}), not {values.shape}."
            )
        values[~np.isfinite(values)] = np.nan
        values.flags.writeable = False
        object.__setattr__(self, "values", values)

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        variables: Sequence[Variable] | None = None,
        step: str | pd.Timedelta | None = None,
    ) -> Self:
        """Put numeric columns with a time index on a grid: hourly, or the data's own if coarser."""
        variables = tuple(variables or (Variable.of_column(str(name)) for name in frame.columns))
        return cls(variables=variables, **onto_grid(frame, variables, step)._asdict())

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values.copy(), index=self.times, columns=list(self.names))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @property
    def leads(self) -> Ints:
        """How many steps ahead each variable is known."""
        return np.array([variable.lead for variable in self.variables], dtype=int)

    @property
    def times(self) -> pd.DatetimeIndex:
        return self._first_times(len(self))

    def times_at(self, steps: Ints) -> pd.DatetimeIndex:
        """The stamps of those steps, which may lie past the end."""
        return self._first_times(steps.max(initial=0) + 1)[steps]

    def _first_times(self, count: int) -> pd.DatetimeIndex:
        months = months_in(self.step) if self.start.day == 1 else 0
        spacing = f"{months}MS" if months else self.step
        return pd.date_range(self.start, periods=count, freq=spacing, name="time")

    @property
    def cycle(self) -> int:
        """Steps in the shortest calendar cycle: a day, or a week for daily data."""
        return max(1, round((DAY if self.step < DAY else 7 * DAY) / self.step))

    def positions(self, names: Sequence[str]) -> list[int]:
        """The column number of each named variable."""
        own = self.names
        for name in names:
            if name not in own:
                raise InputError(f"The data has no variable '{name}'. {suggest(name, own)}")
        return [own.index(name) for name in names]

    def select(self, names: Sequence[str]) -> Self:
        """Keep only the named variables, in that order."""
        columns = self.positions(names)
        return replace(
            self,
            values=self.values[:, columns],
            variables=tuple(self.variables[column] for column in columns),
            doubted=None if self.doubted is None else self.doubted[:, columns],
        )

    def head(self, steps: int) -> Self:
        doubted = None if self.doubted is None else self.doubted[:steps]
        return replace(self, values=self.values[:steps], doubted=doubted)

    def since(self, step: int) -> Self:
        doubted = None if self.doubted is None else self.doubted[step:]
        return replace(self, values=self.values[step:], start=self.times[step], doubted=doubted)

    def for_models(self) -> Self:
        """Hide the doubted readings, and the summary, which describes the future too."""
        values = (
            self.values if self.doubted is None else np.where(self.doubted, np.nan, self.values)
        )
        return replace(self, values=values, doubted=None, summary=None)

    def as_known(self, origins: Ints, offsets: Ints) -> Floats:
        """The values for the time `offsets` steps after each origin: (origin, offset, variable).

        It is NaN where the origin does not know one: in a gap, or beyond the variable's lead.
        """
        back = self.leads - offsets[:, None]
        rows = origins[:, None, None] - back
        values = self.values[rows.clip(0, len(self) - 1), np.arange(len(self.variables))]
        return np.where((back >= 0) & (rows >= 0), values, np.nan)

    def without_leads(self) -> Self:
        """Every value in the row of its own time. Those for times past the end drop out."""
        variables = tuple(replace(variable, lead=0) for variable in self.variables)
        return replace(self._later_by(self.leads), variables=variables)

    def with_lead(self, name: str, lead: int) -> Self:
        """That variable as an input which is known `lead` steps ahead, and so moved earlier."""
        [column] = self.positions([name])
        variables, moves = list(self.variables), np.zeros_like(self.leads)
        moves[column] = variables[column].lead - lead
        variables[column] = replace(variables[column], lead=lead, role="input")
        return replace(self._later_by(moves), variables=tuple(variables))

    def _later_by(self, steps: Ints) -> Self:
        """Each column moved down by its number of steps."""
        if not steps.any():
            return self
        sources = np.arange(len(self))[:, None] - steps
        inside = (sources >= 0) & (sources < len(self))
        cells = sources.clip(0, len(self) - 1), np.arange(len(steps))
        doubted = None if self.doubted is None else self.doubted[cells] & inside
        return replace(self, values=np.where(inside, self.values[cells], np.nan), doubted=doubted)

    def age(self) -> Floats:
        """Steps since each variable was last observed: 0 at a reading, inf before the first."""
        steps = np.arange(len(self), dtype=float)[:, None]
        return steps - np.maximum.accumulate(np.where(np.isnan(self.values), -np.inf, steps))

    def filled(self, before_first: Floats | float = np.nan) -> Floats:
        """The last known reading at each step, or `before_first` where there is none yet."""
        values = pd.DataFrame(self.values).ffill().to_numpy()
        return np.where(np.isnan(values), before_first, values)

    def ahead(self, horizons: Sequence[int], staleness: int | None = None) -> Floats:
        """The reading each horizon after each step: (step, horizon, variable), NaN if unknown.

        With `staleness`, it is also NaN from steps at which the last reading is that old.
        """
        padded = np.pad(self.values, ((0, max(horizons)), (0, 0)), constant_values=np.nan)
        ahead = np.stack([padded[horizon : horizon + len(self)] for horizon in horizons], axis=1)
        if staleness is None:
            return ahead
        return np.where(self.age()[:, None] < staleness, ahead, np.nan)

    def resolution(self) -> Floats:
        """Each sensor's rounding step: the usual gap between neighbouring distinct readings."""
        return np.array([_resolution(column[~np.isnan(column)]) for column in self.values.T])


def _resolution(readings: Floats) -> float:
    levels, counts = np.unique(readings.round(9), return_counts=True)
    if len(levels) < 2:
        return 1.0
    # Weighing by use keeps a few averaged, off-grid values from hiding a coarse sensor.
    usual = np.quantile(counts, 0.05, weights=counts, method="inverted_cdf")
    common = levels[counts >= usual]
    return float(np.median(np.diff(common if len(common) > 1 else levels)).round(9))

"""Stretches of a series that end at an origin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.errors import ContractError
from wqbench.core.series import Series


@dataclass(frozen=True, eq=False)
class Windows:
    """A batch of windows. The last step of each is its origin, whose stamp is in `times`.

    `values` are shaped (window, step, variable), with NaN in gaps and before the series starts.
    `filled` has the last known reading there instead, even one from before the window. `age` is
    shaped (window, variable), and counts the steps from the last reading to the origin.
    `leads` are how many steps ahead each variable is known: its column ends that far ahead.
    """

    values: Floats
    filled: Floats
    age: Floats
    times: pd.DatetimeIndex
    leads: Ints

    def __len__(self) -> int:
        return len(self.values)

    def latest(self, horizon: int) -> Floats:
        """Each variable's value for the time of a horizon, or the last before it that is known.

        It is shaped (window, variable). Without a lead, that is the last reading.
        """
        back = np.maximum(self.leads - horizon, 0)
        if back.max() >= self.filled.shape[1]:
            raise ContractError(
                f"An input is known {self.leads.max()} steps ahead, so its value at horizon "
                f"{horizon} needs a `window` of {back.max() + 1} or more. Or give a shorter lead."
            )
        return self.filled[:, -1 - back, np.arange(len(back))]


class WindowCutter:
    """Cuts windows when they are asked for, as copies that hold nothing else of the series.

    `unread` fills a variable that has had no reading by the origin.
    """

    def __init__(self, series: Series, length: int, unread: Floats | float) -> None:
        self._offsets, self._unread, self._leads = np.arange(1 - length, 1), unread, series.leads
        self._values, self._age, self._times = series.values, series.age(), series.times
        first_steps = np.isnan(series.values).argmin(axis=0)
        self._filled = series.filled(series.values[first_steps, np.arange(len(first_steps))])

    def at(self, origins: Ints) -> Windows:
        steps = origins[:, None] + self._offsets
        values, filled = self._values[steps.clip(0)], self._filled[steps.clip(0)]
        values[steps < 0] = np.nan
        age = self._age[origins]
        # The first reading stands in for the steps before it, but only once it has been taken.
        np.copyto(filled, self._unread, where=np.isinf(age)[:, None])
        return Windows(values, filled, age, self._times[origins], self._leads)


class TrainingWindows:
    """Windows with their labels, which are shaped (window, horizon, target) and NaN if unknown.

    `self[rows]` gives a batch of both, for a slice or an array of row numbers. Rows are in order
    of time, and each has at least one label.
    """

    def __init__(self, cutter: WindowCutter, labels: Floats, first_origin: int = 0) -> None:
        labelled = np.flatnonzero(~np.isnan(labels).all(axis=(1, 2)))
        self._cutter, self._origins = cutter, labelled[labelled >= first_origin]
        self.labels = labels[self._origins]

    def __len__(self) -> int:
        return len(self._origins)

    def __getitem__(self, rows: slice | Ints) -> tuple[Windows, Floats]:
        rows = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        return self._cutter.at(self._origins[rows]), self.labels[rows].copy()

    def batches(
        self, size: int = 256, shuffle: np.random.Generator | None = None
    ) -> Iterator[tuple[Windows, Floats]]:
        """Every row once: in order of time, or in an order drawn from `shuffle`."""
        order = shuffle.permutation(len(self)) if shuffle else np.arange(len(self))
        for start in range(0, len(order), size):
            yield self[order[start : start + size]]

"""Hides readings so wild that running averages would remember them for months."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from wqbench import Floats, Series
from wqbench_models.gh_mdn_plus.filters import trailing_median

# How far off a reading may be, in large changes. The limit starts low when a record opens or a long
# gap ends, and grows with each reading: sensors often start badly, and until then the trailing
# medians cannot tell a spike from the level. No flood at the development stations reaches it.
LIMIT_PER_READING, HIGHEST_LIMIT = 200, 50_000
NEVER_BELIEVED = 1e9  # a fill value such as netCDF's, however long it lasts
RECENT_READINGS = 5  # a new level is believed once it is the median of so many


class Screen(NamedTuple):
    """Each variable's usual range and large one-step change, over a training span."""

    low: Floats
    high: Floats
    large_change: Floats

    @classmethod
    def of(cls, series: Series) -> Self:
        frame = series.to_frame()
        low, high = (frame.quantile(share, interpolation="nearest") for share in (0.02, 0.98))
        # The extremes are cut off first: in a stuck record they are the only changes.
        sizes = frame.clip(low, high, axis=1).ffill().diff().abs()
        large_change = sizes[sizes > 0].quantile(0.9).fillna(1)
        return cls(low.to_numpy(), high.to_numpy(), large_change.to_numpy())

    def apply(self, series: Series) -> Series:
        """Gaps in place of readings far from both the usual range and the readings before them."""
        values = series.values.copy()
        for column, low, high, large_change in zip(values.T, *self, strict=True):
            steps = np.flatnonzero(~np.isnan(column))
            readings = column[steps]
            beyond_range = np.maximum(low - readings, readings - high)
            earlier = np.append((low + high) / 2, readings)[:, None]
            beyond_recent = np.abs(readings - trailing_median(earlier, RECENT_READINGS)[:-1, 0])

            numbers = np.arange(len(steps))
            after_long_gap = np.diff(steps, prepend=0) > series.cycle
            since_opening = numbers - np.maximum.accumulate(numbers * after_long_gap)
            limit = np.minimum(LIMIT_PER_READING * (1 + since_opening), HIGHEST_LIMIT)
            wild = np.minimum(beyond_range, beyond_recent) > limit * large_change
            wild |= beyond_range > NEVER_BELIEVED * large_change
            column[steps[wild]] = np.nan
        return replace(series, values=values)

"""A station's readings in the layout that neuralforecast reads: one series for each target."""

import numpy as np
import pandas as pd
from neuralforecast.tsdataset import TimeSeriesDataset

from wqbench import Floats, Ints, Past, Series

CLOCK = ["cycle_sin", "cycle_cos"]


class Layout:
    """Standardises by the training span, carries readings over gaps, and masks the gaps."""

    def __init__(self, past: Past) -> None:
        self.targets = past.series.positions(past.targets)
        # The library's validation loss is in the data's units, where one target would drown out
        # the rest. Its own scaler comes on top of this, window by window.
        self.mean = np.nanmean(past.trainable.values, axis=0)
        varies = np.nanmax(past.trainable.values, axis=0) > np.nanmin(past.trainable.values, axis=0)
        self.scale = np.where(varies, np.nanstd(past.trainable.values, axis=0), 1.0)
        # Numbered, since a variable's own name could be one that the library reserves.
        self.variables = [f"variable_{number}" for number in range(len(self.mean))]
        self.identities = [f"target_{number}" for number in range(len(self.targets))]
        # The library needs a future input for every step that it forecasts. One whose lead is
        # shorter than that is delayed by the difference.
        self.foreseen = np.flatnonzero(past.series.leads)
        self.rows_back = np.maximum(past.series.leads[self.foreseen], max(past.horizons))
        self.future_inputs = [f"future_{number}" for number in self.foreseen]

    def whole(self, series: Series) -> TimeSeriesDataset:
        steps = np.arange(len(series))
        return self._dataset(series, steps, known=steps)

    def windows(self, series: Series, origins: Ints, context: int, ahead: int) -> TimeSeriesDataset:
        """Each origin's context and its blank future, end to end, so the cost is per origin."""
        steps = origins[:, None] + np.arange(1 - context, 1 + ahead)
        return self._dataset(series, steps.ravel(), known=origins.repeat(context + ahead))

    def in_units(self, values: Floats) -> Floats:
        """Undo the standardising of values shaped (..., target, level)."""
        return values * self.scale[self.targets, None] + self.mean[self.targets, None]

    def _dataset(self, series: Series, steps: Ints, known: Ints) -> TimeSeriesDataset:
        """The given steps. Those before the first, or after their `known`, are blank and masked."""
        exists = ((steps >= 0) & (steps <= known))[:, None]
        rows = steps.clip(0, known)
        standardised = (series.filled(self.mean) - self.mean) / self.scale
        values = exists * standardised[rows]
        future_rows = steps[:, None] - self.rows_back
        future = (future_rows >= 0) * standardised[future_rows.clip(0), self.foreseen]
        observed = exists & ~np.isnan(series.values[rows])
        angle = 2 * np.pi * (steps % series.cycle) / series.cycle
        columns = np.column_stack([values, np.sin(angle), np.cos(angle), future])
        names = self.variables + CLOCK + self.future_inputs
        shared = pd.DataFrame(columns, columns=names).reset_index(names="ds")
        frame = pd.concat(
            shared.assign(unique_id=number, y=values[:, at], available_mask=observed[:, at] * 1.0)
            for number, at in enumerate(self.targets)
        )
        static = pd.DataFrame(np.eye(len(self.targets)), columns=self.identities)
        dataset, *_ = TimeSeriesDataset.from_df(frame, static.reset_index(names="unique_id"))
        return dataset

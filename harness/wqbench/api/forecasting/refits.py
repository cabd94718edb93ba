"""Keeping a station's fit from one call to the next, until a new one is due.

A fit is cached under the readings that it learned from, and those change with every call: a file
grows, and a rolling export loses its first rows too. So the readings of each fit are kept, and a
later file that continues them is joined to them. They are found by their last steps, not by a
name, since an export may have a new name every hour.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench.core.errors import InputError
from wqbench.execution.store import Store, Stored
from wqbench.fingerprint.keys import digest
from wqbench.tasks.forecasting.folds import Fold
from wqbench.tasks.forecasting.outlook.trial import OutlookTrial

DUE_AFTER_STEPS = 168
"""A week of hours."""
DUE_AFTER_SHARE = 0.1
"""A young record gains more from new readings, so it is refitted once it has this share more."""
TELLING_STEPS = 12
"""This many steps tell one record from another."""


def with_kept_fit(trial: OutlookTrial, store: Store) -> OutlookTrial:
    """The trial with the training span of an earlier call, or as it is if a new fit is due."""
    newest, seen = trial.spans.test_start, trial.series.for_models()
    times = seen.times
    subject = digest(seen.variables, seen.step, trial.targets, trial.horizons, trial.protocol)

    def key(end: int) -> str:
        """Of the training span that ends before this step."""
        return digest(subject, str(times[end - 1]), seen.values[end - TELLING_STEPS : end])

    patience = min(DUE_AFTER_STEPS, int(DUE_AFTER_SHARE * len(seen)))
    for end in range(newest, max(newest - patience, TELLING_STEPS) - 1, -1):
        kept = store.get("fits", key(end))
        if kept and (continued := _continued(trial, end, kept, patience)):
            return continued
    record = {"start": seen.start.isoformat(), "later_steps": len(seen) - newest}
    with suppress(InputError):  # a full disk is no reason to withhold the forecast
        store.put("fits", key(newest), Stored(record, {"readings": seen.values[:newest]}))
    return trial


def _continued(trial: OutlookTrial, end: int, kept: Stored, patience: int) -> OutlookTrial | None:
    """The trial on the kept readings and the new ones, if the file has only moved on since.

    It has not if old readings were added, corrected or cut away. Past `patience` a fit is due.
    """
    series, readings = trial.series, kept.arrays["readings"]
    dropped = len(readings) - end
    new_steps = len(series) - end - kept.record["later_steps"]
    if new_steps > patience or not 0 <= dropped <= (patience if new_steps > 0 else 0):
        return None
    # At a new start the first step may be short of readings, and so may the first windows.
    unsure = max([1, *(extreme.steps for extreme in trial.extremes)]) if dropped else 0
    shared = series.for_models().values[unsure:end]
    if not np.array_equal(shared, readings[dropped + unsure :], equal_nan=True):
        return None

    if dropped:
        head, marks = readings[: dropped + unsure], series.doubted
        series = replace(
            series,
            values=np.concatenate([head, series.values[unsure:]]),
            start=pd.Timestamp(kept.record["start"]).as_unit(series.start.unit),
            doubted=None if marks is None else np.pad(marks[unsure:], ((len(head), 0), (0, 0))),
        )
    share = trial.protocol.forecasting.validation_share
    return replace(trial, series=series, spans=Fold.testing(len(readings), len(series) + 1, share))

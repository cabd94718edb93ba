"""Small, seeded data to check plugins on: ordinary, and awkward in the ways that real data is."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench.core.series import Series
from wqbench.core.table import Table
from wqbench.core.variables import Variable
from wqbench.protocols.options import Options
from wqbench.tasks.base import Task
from wqbench.tasks.forecasting.folds import training_needed
from wqbench.tasks.making import make_task

STEPS = 600  # the second half is the test span
HORIZONS = [1, 3, 12]
NAMES = ("turbidity", "dissolved_oxygen", "rainfall")


def ordinary(task: str) -> Task:
    return _backtest(_river()) if task == "forecasting" else _hold_out(_table())


def with_gaps(task: str) -> Task:
    """Lone gaps, a late start, and outages in training, at its end and in the test span."""
    rng = np.random.default_rng(1)
    if task != "forecasting":
        table = _table()
        features = np.where(rng.random(table.features.shape) < 0.2, np.nan, table.features)
        return _hold_out(replace(table, features=features))
    series = _river()
    values = np.where(rng.random(series.values.shape) < 0.1, np.nan, series.values)
    values[:30, 0] = values[100:130] = values[295:305] = values[380:560, 1:] = np.nan
    return _backtest(replace(series, values=values))


def constant(task: str) -> Task:
    """A stuck sensor, in dry weather."""
    if task != "forecasting":
        table = _table()
        return _hold_out(replace(table, features=np.full_like(table.features, 7.0)))
    return _backtest(replace(_river(), values=np.tile([12.0, 8.5, 0.0], (STEPS, 1))))


def short(task: str) -> Task:
    """As little as a run accepts: one variable, one horizon, and few steps or rows."""
    if task != "forecasting":
        return _hold_out(_table(rows=15, features=1, classes=2))
    series = _river().select(NAMES[:1]).head(2 * training_needed([1]))
    return _backtest(replace(series, step=pd.Timedelta(days=1)), [1])


def _river() -> Series:
    rng, hours = np.random.default_rng(0), np.arange(STEPS)
    rain = np.where(hours % 97 == 40, rng.uniform(5, 15, STEPS), 0.0)
    storms = np.convolve(rain, 0.8 ** np.arange(48))[:STEPS]
    daily, noise = np.sin(2 * np.pi * hours / 24), rng.normal(size=(2, STEPS))
    turbidity = 12 + daily + 4 * storms + 0.4 * noise[0]
    oxygen = 8.5 + 0.8 * daily - 0.2 * storms + 0.1 * noise[1]
    values = np.column_stack([turbidity, oxygen, rain]).round(2)
    variables = tuple(map(Variable.named, NAMES))
    return Series(values, variables, pd.Timestamp("2024-03-01"), pd.Timedelta(hours=1))


def _table(rows: int = 150, features: int = 4, classes: int = 3) -> Table:
    labels = np.arange(rows) % classes
    values = np.random.default_rng(0).normal(size=(rows, features)) + labels[:, None]
    columns = tuple(f"feature_{k}" for k in range(features))
    return Table(values, columns, labels, ("good", "fair", "poor")[:classes], "quality", "good")


def _backtest(series: Series, horizons: list[int] = HORIZONS) -> Task:
    return make_task(series, "quick", Options(folds=1, horizons=list(horizons)))


def _hold_out(table: Table) -> Task:
    return make_task(table, "quick", Options(folds=1))

"""The data behind the figures of a backtest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.series import Series
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial

PIT_BINS = 20
NOMINAL_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def randomised_pit(cases: BacktestCases) -> Floats:
    """A uniform draw between the cdf at the two ends of the reading's rounding bin."""
    known, half = np.nan_to_num(cases.truth), cases.resolution / 2
    low, high = cases.forecast.cdf(known - half), cases.forecast.cdf(known + half)
    pit = low + (high - low) * np.random.default_rng(0).random(known.shape)
    return np.where(np.isnan(cases.truth), np.nan, pit)


def calibration_tables(pit: Floats, cells: Sequence[tuple]) -> dict[str, pd.DataFrame]:
    """PIT histograms and reliability curves from (origin, cell) values."""
    histogram, reliability = [], []
    for cell, column in zip(cells, pit.T, strict=True):
        values = column[~np.isnan(column)]
        if len(values):
            counts, edges = np.histogram(values, PIT_BINS, (0, 1))
            shares = zip(edges[:-1].round(6), counts / len(values), strict=True)
            histogram += [(*cell, start, share) for start, share in shares]
            central = np.abs(2 * values - 1)
            reliability += [(*cell, level, np.mean(central <= level)) for level in NOMINAL_LEVELS]
    return {
        "pit": pd.DataFrame(histogram, columns=["target", "horizon", "bin_start", "share"]),
        "reliability": pd.DataFrame(
            reliability, columns=["target", "horizon", "nominal", "observed"]
        ),
    }


def forecast_table(
    trial: ForecastTrial, cases: BacktestCases, origins: slice = slice(None)
) -> pd.DataFrame:
    """A row per origin, horizon and target, with the intervals and the model's diagnostics."""
    forecast = cases.forecast
    columns = {"truth": cases.truth, "median": forecast.median}
    if forecast.is_distribution:
        columns |= dict(zip(("lower", "upper"), cases.calibrated_interval, strict=True))
        columns |= dict(zip(("raw_lower", "raw_upper"), cases.interval, strict=True))
    columns |= {name: a for name, a in forecast.diagnostics.items() if a.shape == forecast.shape}
    if isinstance(forecast, MixtureForecast):
        parts = {"weight": forecast.weights, "mean": forecast.means, "scale": forecast.scales}
        for k in range(forecast.means.shape[-1]):
            columns |= {f"{name}_{k + 1}": values[..., k] for name, values in parts.items()}
    issued = trial.series.times[trial.test_origins[origins]]
    axes = [issued, trial.horizons, trial.targets]
    table = pd.MultiIndex.from_product(axes, names=["origin", "horizon", "target"]).to_frame(False)
    table.insert(1, "time", table["origin"] + table["horizon"] * trial.series.step)
    return table.assign(**{name: values[origins].ravel() for name, values in columns.items()})


def series_tables(series: Series) -> dict[str, pd.DataFrame]:
    """The data behind the figures of the series itself."""
    return {}

"""The data behind the figures of a backtest. No table for a figure grows with the series."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats
from wqbench.core.forecasts.mixture import MixtureForecast
from wqbench.core.series import Series
from wqbench.data.correlations import correlations, lead_lag
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial

PIT_BINS = 20
NOMINAL_LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
EVENTS = 3
BEFORE_PEAK, AFTER_PEAK = 18, 30
WIDEST_STRETCH = 4
"""A stride stretches an event's window by up to this, so that enough forecasts fall in it."""
OVERVIEW_BINS = 500
MOST_VARIABLES = 12
DIGITS = 6


def randomised_pit(cases: BacktestCases) -> Floats:
    """A uniform draw between the cdf at the two ends of the reading's rounding bin."""
    low, high = cases.truth_cdf
    pit = low + (high - low) * np.random.default_rng(0).random(low.shape)
    return np.where(np.isnan(cases.truth), np.nan, pit)


def calibration_tables(pit: Floats, cells: Sequence[tuple]) -> dict[str, pd.DataFrame]:
    """PIT histograms and reliability curves from (origin, cell) values."""
    histogram, reliability = [], []
    for cell, column in zip(cells, pit.T, strict=True):
        values = column[~np.isnan(column)]
        if len(values):
            counts, edges = np.histogram(values, PIT_BINS, (0, 1))
            shares = zip(edges[:-1].round(6), (counts / len(values)).round(6), strict=True)
            histogram += [(*cell, start, share) for start, share in shares]
            central = np.abs(2 * values - 1)
            reliability += [
                (*cell, level, np.mean(central <= level).round(6)) for level in NOMINAL_LEVELS
            ]
    return {
        "pit": pd.DataFrame(histogram, columns=["target", "horizon", "bin_start", "share"]),
        "reliability": pd.DataFrame(
            reliability, columns=["target", "horizon", "nominal", "observed"]
        ),
    }


def forecast_table(
    trial: ForecastTrial, cases: BacktestCases, origins: slice | Bools = slice(None)
) -> pd.DataFrame:
    """A row per origin, horizon and target, with the intervals and the model's diagnostics."""
    forecast = cases.forecast
    columns = {"truth": cases.truth, "median": forecast.median}
    if forecast.is_distribution:
        dead = trial.dead()[-len(trial.test_origins) :, None]
        ends = np.where(dead, np.nan, cases.calibrated_interval)
        columns |= dict(zip(("lower", "upper"), ends, strict=True))
        columns |= dict(zip(("raw_lower", "raw_upper"), cases.interval, strict=True))
    columns |= {name: a for name, a in forecast.diagnostics.items() if a.shape == forecast.shape}
    if isinstance(forecast, MixtureForecast):
        parts = {"weight": forecast.weights, "mean": forecast.means, "scale": forecast.scales}
        for k in range(forecast.means.shape[-1]):
            columns |= {f"{name}_{k + 1}": values[..., k] for name, values in parts.items()}
    axes = [trial.test_origins[origins], trial.horizons, trial.targets]
    table = pd.MultiIndex.from_product(axes, names=["origin", "horizon", "target"]).to_frame(False)
    issued = table["origin"].to_numpy(int)
    table["origin"] = trial.series.times_at(issued)
    table.insert(1, "time", trial.series.times_at(issued + table["horizon"].to_numpy(int)))
    return table.assign(**{name: values[origins].ravel() for name, values in columns.items()})


def event_readings(series: Series, trials: Sequence[ForecastTrial]) -> pd.DataFrame:
    """The readings around each target's most extreme ones in the test spans. Event 1 is largest."""
    stretch = min(trials[0].protocol.forecasting.stride, WIDEST_STRETCH)
    before, after = BEFORE_PEAK * stretch, AFTER_PEAK * stretch
    parts = [_part_of(series, trial) for trial in trials]
    rows = []
    for variable, readings in zip(series.variables, series.values.T, strict=True):
        size = np.full(len(series), np.nan)
        for trial, part in zip(trials, parts, strict=True):
            if variable.name in trial.targets:
                tested = slice(
                    part.start + trial.spans.test_start, part.start + trial.spans.test_end
                )
                size[tested] = readings[tested] * (1 if variable.event_side == "high" else -1)
        for event in range(1, EVENTS + 1):
            if np.isnan(size).all():
                break
            peak = int(np.nanargmax(size))
            size[max(0, peak - before - after) : peak + before + after + 1] = np.nan
            part = next(part for part in parts if peak in part)
            window = range(max(part.start, peak - before), min(part.stop, peak + after + 1))
            rows += [(variable.name, event, step, readings[step], step == peak) for step in window]
    table = pd.DataFrame(rows, columns=["target", "event", "time", "reading", "peak"])
    return table.assign(time=series.times_at(table["time"].to_numpy(int)))


def _part_of(series: Series, trial: ForecastTrial) -> range:
    """The steps of the series that the trial holds."""
    first = int(series.times.searchsorted(trial.series.start))
    return range(first, first + len(trial.series))


def event_tables(
    series: Series, trials: Sequence[ForecastTrial], cases: Sequence[BacktestCases]
) -> dict[str, pd.DataFrame]:
    """One model's forecasts of those readings, at the shortest, middle and longest horizon."""
    windows = event_readings(series, trials)[["target", "event", "time"]]
    steps = series.times.searchsorted(windows["time"])
    every = [horizon for horizon in trials[0].horizons if horizon not in trials[0].added_horizons]
    horizons = [every[0], every[(len(every) - 1) // 2], every[-1]]
    origins = steps[:, None] - horizons
    table = pd.concat(
        forecast_table(
            trial, fold, np.isin(trial.test_origins, origins - _part_of(series, trial).start)
        )
        for trial, fold in zip(trials, cases, strict=True)
    )
    keys, band = ["target", "horizon", "event", "time"], ["median", "lower", "upper"]
    in_storms = table["target"].isin(_shown_names(series, trials))
    in_storms &= table["horizon"].isin([horizons[0], horizons[-1]])
    storms = _storms(windows).merge(table[in_storms], on="time").sort_values(keys)
    table = windows.merge(table[table["horizon"].isin(horizons)], on=["target", "time"])
    table = table.sort_values(keys)
    found = {
        "event_forecasts": table.filter([*keys, *band, "event_probability"]),
        "storm_forecasts": storms.filter([*keys, *band]),
    }
    if "weight_2" in table:
        parts = table[table["horizon"] == horizons[0]].filter(regex=r"^(weight|mean|scale)_\d+$")
        long = pd.wide_to_long(
            table.loc[parts.index, keys].join(parts), ["weight", "mean", "scale"], keys, "part", "_"
        )
        found["event_mixtures"] = long.reset_index()
    return {name: _compact(rows) for name, rows in found.items()}


def _storms(windows: pd.DataFrame) -> pd.DataFrame:
    """The `event` and `time` of the events of turbidity, or without it of the first target."""
    turbidity = windows["target"] == "turbidity"
    chosen = turbidity if turbidity.any() else windows["target"].isin(windows["target"].head(1))
    return windows.loc[chosen, ["event", "time"]].assign(event_of=windows["target"])


def _storm_readings(series: Series, windows: pd.DataFrame) -> pd.DataFrame:
    """Every variable's readings in those storms."""
    storms = _storms(windows).reset_index(drop=True)
    values = series.values[series.times.searchsorted(storms["time"])]
    return pd.concat(
        storms.assign(variable=name, reading=readings)
        for name, readings in zip(series.names, values.T, strict=True)
    )


def _shown_names(series: Series, trials: Sequence[ForecastTrial]) -> list[str]:
    """The variables that figures have room for, the targets first."""
    return sorted(series.names, key=lambda name: name not in trials[-1].targets)[:MOST_VARIABLES]


def series_tables(series: Series, trials: Sequence[ForecastTrial]) -> dict[str, pd.DataFrame]:
    """The data behind the figures of the series itself."""
    shown = series.select(_shown_names(series, trials)).without_leads()
    events = event_readings(series, trials)
    pairs = pd.MultiIndex.from_product([shown.names] * 2, names=["variable", "other"])
    spans = [(trial.fold, trial.series.times[trial.spans.test_start]) for trial in trials]
    tables = {
        "overview": _overview(shown),
        "test_starts": pd.DataFrame(spans, columns=["fold", "time"]).astype({"fold": str}),
        "event_readings": events,
        "storm_readings": _storm_readings(shown, events),
        "correlations": pairs.to_frame(index=False).assign(
            correlation=correlations(shown).to_numpy().ravel()
        ),
        "lead_lag": lead_lag(shown),
    }
    return {name: _compact(table) for name, table in tables.items()}


def _overview(series: Series) -> pd.DataFrame:
    """The lowest and highest reading in each stretch of time, so that no spike is thinned away."""
    starts = np.arange(0, len(series), -(-len(series) // OVERVIEW_BINS))
    sizes = np.diff(starts, append=len(series))[:, None]
    columns = {
        "low": np.fmin.reduceat(series.values, starts),
        "high": np.fmax.reduceat(series.values, starts),
        "missing": np.add.reduceat(np.isnan(series.values), starts) / sizes,
    }
    index = pd.MultiIndex.from_product([series.names, series.times[starts]])
    table = index.to_frame(index=False, name=["variable", "time"])
    return table.assign(**{name: values.T.ravel() for name, values in columns.items()})


def _compact(table: pd.DataFrame) -> pd.DataFrame:
    """Times as the text that a file gives back, and no more digits than a figure needs."""
    table = table.reset_index(drop=True)
    for name in table.select_dtypes("float"):
        size = np.log10(table[name].abs().clip(lower=1e-15))
        factor = 10 ** (DIGITS - np.ceil(size)).clip(lower=0)
        table[name] = (table[name] * factor).round() / factor
    return (
        table.assign(time=table["time"].dt.strftime("%Y-%m-%d %H:%M:%S"))
        if "time" in table
        else table
    )

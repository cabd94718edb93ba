"""The data behind the figures of a backtest. No table for a figure grows with the series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats, Ints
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


class FoldDetails(NamedTuple):
    """One model's `event_forecasts` in one fold and, unless they are points, its `pit_counts`."""

    forecasts: pd.DataFrame
    pit_counts: Ints | None


def randomised_pit(cases: BacktestCases) -> Floats:
    """A uniform draw between the cdf at the two ends of the reading's rounding bin."""
    low, high = cases.truth_cdf
    pit = low + (high - low) * np.random.default_rng(0).random(low.shape)
    return np.where(np.isnan(cases.truth), np.nan, pit)


def pit_counts(pit: Floats) -> Ints:
    """From (origin, cell) values, a row per cell: the count in each bin, then within each level."""
    bins, central = np.minimum(np.floor(pit * PIT_BINS), PIT_BINS - 1), np.abs(2 * pit - 1)
    origin, cell = np.nonzero(bins >= 0)
    places = cell * PIT_BINS + bins[origin, cell].astype(int)
    in_bins = np.bincount(places, minlength=pit.shape[1] * PIT_BINS).reshape(-1, PIT_BINS)
    return np.column_stack([in_bins, *((central <= level).sum(0) for level in NOMINAL_LEVELS)])


def calibration_tables(counts: Ints, cells: Sequence[tuple]) -> dict[str, pd.DataFrame]:
    """PIT histograms and reliability curves from `pit_counts`."""
    histogram, reliability = [], []
    for cell, own in zip(cells, counts, strict=True):
        if total := own[:PIT_BINS].sum():
            in_bins, in_levels = np.split((own / total).round(6), [PIT_BINS])
            histogram += [(*cell, k / PIT_BINS, share) for k, share in enumerate(in_bins)]
            reliability += [(*cell, *pair) for pair in zip(NOMINAL_LEVELS, in_levels, strict=True)]
    return {
        "pit": pd.DataFrame(histogram, columns=["target", "horizon", "bin_start", "share"]),
        "reliability": pd.DataFrame(
            reliability, columns=["target", "horizon", "nominal", "observed"]
        ),
    }


def forecast_table(trial: ForecastTrial, cases: BacktestCases, chosen: Bools) -> pd.DataFrame:
    """A row per chosen origin, horizon and target, with the intervals and the diagnostics."""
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
    origin, horizon, target = np.nonzero(chosen)
    issued, ahead = trial.test_origins[origin], np.array(trial.horizons)[horizon]
    keys = {
        "origin": trial.series.times_at(issued),
        "time": trial.series.times_at(issued + ahead),
        "horizon": ahead,
        "target": pd.Index(trial.targets)[target],
    }
    return pd.DataFrame(keys | {name: values[chosen] for name, values in columns.items()})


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


def event_forecasts(
    series: Series, trials: Sequence[ForecastTrial], trial: ForecastTrial, cases: BacktestCases
) -> pd.DataFrame:
    """One fold's forecasts of those readings, and of every target in the storms."""
    windows = event_readings(series, trials)
    steps = series.times.searchsorted(windows["time"]) - _part_of(series, trial).start
    in_storm, of_target = windows.index.isin(_storms(windows).index), windows["target"].to_numpy()
    due = trial.test_origins[:, None] + trial.horizons
    shown = [np.isin(due, steps[in_storm | (of_target == name)]) for name in trial.targets]
    at_horizon = np.isin(trial.horizons, _shown_horizons(trials[0]))
    return forecast_table(trial, cases, np.stack(shown, axis=-1) & at_horizon[:, None])


def _shown_horizons(trial: ForecastTrial) -> list[int]:
    """The shortest, the middle and the longest."""
    every = [horizon for horizon in trial.horizons if horizon not in trial.added_horizons]
    return [every[0], every[(len(every) - 1) // 2], every[-1]]


def event_tables(
    series: Series, trials: Sequence[ForecastTrial], table: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The tables for the figures, from one model's `event_forecasts` of every fold."""
    windows = event_readings(series, trials)[["target", "event", "time"]]
    horizons = _shown_horizons(trials[0])
    keys, band = ["target", "horizon", "event", "time"], ["median", "lower", "upper"]
    in_storms = table["target"].isin(_shown_names(series, trials))
    in_storms &= table["horizon"].isin([horizons[0], horizons[-1]])
    storms = _storms(windows).merge(table[in_storms], on="time").sort_values(keys)
    table = windows.merge(table, on=["target", "time"]).sort_values(keys)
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

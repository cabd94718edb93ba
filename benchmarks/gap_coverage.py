"""Measure how often one-step 95% intervals hold the next reading after 3, 12 and 23 silent hours.

    python benchmarks/gap_coverage.py station.csv [more.csv ...]

Each model is fitted once, to the first half of a station's best-covered year. Gaps are planted in
the second half, in all sensors at once and in one at a time, and the hidden readings are the truth.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wqbench import Forecast, Series
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import choose
from wqbench.protocols.options import Options
from wqbench.protocols.schema import load_protocol
from wqbench.tasks.forecasting.folds import Fold
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.trial import ForecastTrial

YEAR = 8760
AGES = (3, 12, 23)
EVERY = 79  # steps between gaps: a prime, so that they start at every hour of the day
PASSES = (("all", 0), ("all", 40), ("one", 20), ("one", 60))
"""Which sensors fall silent, and the step of the test span at which the first gap starts."""
VARIABLES = ["turbidity", "dissolved_oxygen", "conductivity", "ph", "temperature"]


def trial_of(path: Path) -> ForecastTrial:
    frame = pd.read_csv(path, index_col="time", parse_dates=True).filter(VARIABLES).asfreq("h")
    end = frame.count(axis=1).rolling(YEAR, min_periods=1).sum().argmax() + 1
    year = Series.from_frame(frame.iloc[:end].tail(YEAR))
    series, targets, _ = ForecastRequest.of(year, Options())
    rules = load_protocol("standard")
    spans = Fold.testing(len(series) // 2, len(series), rules.forecasting.validation_share)
    return ForecastTrial(0, spans, series, targets, (1,), rules).learnable()


def with_gaps(trial: ForecastTrial, silent: str, offset: int) -> ForecastTrial:
    values = trial.series.values.copy()
    for number, start in enumerate(range(trial.spans.test_start + offset, len(values), EVERY)):
        sensors = slice(None) if silent == "all" else number % values.shape[1]
        values[start : start + max(AGES), sensors] = np.nan
    return replace(trial, series=replace(trial.series, values=values))


def forecasts(trial: ForecastTrial, name: str) -> Iterator[tuple[str, ForecastTrial, Forecast]]:
    registry = discover()
    [entry] = choose(name, registry, "forecasting")
    model = Fitter(trial.training, Store()).fit(Stage.plan(entry.model, registry, "forecasting"))
    for silent, offset in PASSES:
        planted = with_gaps(trial, silent, offset)
        yield silent, planted, planted.predict(model, 0).prediction


def outcomes(trial: ForecastTrial, planted: ForecastTrial, forecast: Forecast) -> pd.DataFrame:
    """Whether each interval from a reading of one of the `AGES` held the next reading."""
    truth = trial.truth()[:, 0]
    age = planted.series.select(trial.targets).age()[trial.origins]
    intervals = {
        "raw": forecast.interval(trial.protocol.level),
        "calibrated": planted.calibrate(forecast).interval(),
    }
    chosen = np.isin(age, AGES) & ~np.isnan(truth)
    held = {name: ends.covers(truth[:, None])[:, 0][chosen] for name, ends in intervals.items()}
    targets = np.broadcast_to(trial.targets, age.shape)
    return pd.DataFrame({"age": age[chosen].astype(int), "target": targets[chosen], **held})


def report(cells: pd.DataFrame) -> None:
    for column, rows in [
        ("raw", ["model"]),
        ("calibrated", ["model"]),
        ("calibrated", ["model", "silent"]),
        ("calibrated", ["model", "target"]),
    ]:
        table = 100 * cells.pivot_table(column, rows, "age")
        print(f"{column} coverage, %\n{table.round(1)}\n")
    stations = 100 * cells.pivot_table("calibrated", "station", ["model", "age"])
    print(f"calibrated coverage, %\n{stations.round(1).to_string()}\n")
    within = ((stations >= 90) & (stations <= 98)).sum().sum()
    print(f"{within} of {stations.size} lie within 90 to 98%, from {len(cells):,} forecasts.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("stations", type=Path, nargs="+", help="hourly CSV files")
    parser.add_argument("--models", default="gh-mdn-plus,ar-garch,xgboost")
    arguments = parser.parse_args()

    found = []
    for path in arguments.stations:
        trial, station = trial_of(path), path.name.partition(".")[0]
        for model in arguments.models.split(","):
            for silent, planted, forecast in forecasts(trial, model):
                cells = outcomes(trial, planted, forecast)
                found.append(cells.assign(station=station, model=model, silent=silent))
    report(pd.concat(found, ignore_index=True))


if __name__ == "__main__":
    main()

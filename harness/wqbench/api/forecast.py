"""A forecast from the last reading: the last origin of a backtest."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wqbench.api.chosen_model import ChosenModel, predict
from wqbench.core.errors import InputError
from wqbench.core.files import write_text
from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import DAY, Series
from wqbench.data.loading import DatasetChoice, open_dataset
from wqbench.execution.job import Job
from wqbench.execution.store import Store, Stored
from wqbench.fingerprint.keys import digest
from wqbench.plugins.entries import ModelChoice
from wqbench.plugins.registry import discover
from wqbench.protocols.options import Options, ProtocolOptions
from wqbench.protocols.schema import load_protocol
from wqbench.reports.prose import count
from wqbench.results.csv_text import csv_text
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.calibration import Calibrated
from wqbench.tasks.forecasting.folds import Fold, horizons_for, require_room, training_needed
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.trial import ForecastTrial

RECENT_STEPS = 1000
"""The most that the default leaves out of the fit, for calibration."""
ENOUGH = 100
"""The origins that online calibration needs to settle, and the audit to be conclusive."""
CHART_SPANS = 3
"""The chart shows this many times as far back as ahead."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """`table` has a row per target and step: the median, the calibrated intervals, and alerts."""

    table: pd.DataFrame
    model: str
    dataset: str
    origin: pd.Timestamp
    fitted_until: pd.Timestamp
    level: float
    recent: pd.DataFrame
    alerts: list[Alert]
    notes: list[str]

    def __repr__(self) -> str:
        return repr(self.table)

    def save(self, path: str | Path) -> Path:
        """Write the table as CSV, and the fan chart beside it. Returns the chart's path."""
        from wqbench.reports.fan import write_fan_chart

        path = Path(path)
        chart = path.with_name(f"{path.stem}.chart.svg")
        write_text(path, csv_text(self.table))
        units = dict(zip(self.table["target"], self.table["unit"], strict=True))
        limits = [(alert.target, alert.limit) for alert in self.alerts]
        write_fan_chart(self.recent, self.table, units, limits, self.level, chart)
        return chart


def forecast(
    model: ModelChoice,
    dataset: DatasetChoice,
    *,
    fit_until: str | pd.Timestamp | None = None,
    protocol: str | Path = "standard",
    **options: Any,
) -> Outlook:
    """Fit a model up to `fit_until`, calibrate it online from there, and forecast each next step.

    `options` are those of `wqbench forecast`, with underscores.
    """
    chosen, registry = Options.checked(options, "Options"), discover()
    forecaster = ChosenModel(model, "forecasting", registry)
    source = open_dataset(dataset, chosen, registry)
    if not isinstance(data := source.load(), Series):
        raise InputError(f"'{source.name}' is a table. Use `wqbench classify` on it.")
    series, targets, alerts = ForecastRequest.of(data, chosen)
    series = _up_to_last_reading(series, targets)

    rules = load_protocol(protocol).changed("forecasting", chosen.given(ProtocolOptions))
    rules = rules.changed("forecasting", {"stride": 1})
    horizons = horizons_for(rules.forecasting, series.step)
    horizons = horizons if chosen.horizons else tuple(range(1, max(horizons) + 1))
    fitted = _training_steps(series, fit_until, horizons)
    require_room(len(series) - fitted, len(horizons), len(targets), "a later --fit-until")
    spans = Fold.testing(fitted, len(series) + 1, rules.forecasting.validation_share)
    trial = ForecastTrial(0, spans, series, targets, horizons, rules).learnable()
    if not trial.targets:
        raise InputError("No target has enough readings to fit to. Try a later --fit-until.")

    prediction = _audited_once(forecaster.job(trial, rules, chosen), trial, chosen)
    times, shown = series.times, CHART_SPANS * max(*horizons, series.cycle)
    return Outlook(
        table=_table(trial, trial.calibrate(prediction), alerts),
        model=forecaster.entry.name,
        dataset=source.name,
        origin=times[-1],
        fitted_until=times[fitted - 1],
        level=rules.level,
        recent=series.select(trial.targets).to_frame().tail(shown),
        alerts=alerts,
        notes=_notes(trial, targets, prediction),
    )


def _audited_once(job: Job, trial: ForecastTrial, options: Options) -> Forecast:
    """Predict. The audit takes four more predictions, so a fit that has passed is spared it."""
    store, key = Store(), digest("audited", job.stage.key, trial.training, job.seed)
    audited = store.record("forecasts", key) is not None
    prediction = predict(replace(job, trial=replace(trial, audited=audited)), options)
    if not audited and len(trial.test_origins) >= ENOUGH:
        with suppress(InputError):  # a full disk is no reason to withhold the forecast
            store.put("forecasts", key, Stored({}, {}))
    return trial.validate(prediction)


def _up_to_last_reading(series: Series, targets: tuple[str, ...]) -> Series:
    observed = np.flatnonzero(~np.isnan(series.select(targets).values).all(1))
    if not len(observed):
        raise InputError(f"There is no reading of {', '.join(targets)}. Choose other --targets.")
    return series.head(int(observed[-1]) + 1)


def _training_steps(
    series: Series, until: str | pd.Timestamp | None, horizons: tuple[int, ...]
) -> int:
    needed = training_needed(horizons)
    if len(series) < needed:
        raise InputError(
            f"The series has {len(series):,} steps, and a horizon of {max(horizons)} needs "
            f"{needed:,}. Give shorter --horizons, or a longer record."
        )
    if until is None:
        return max(needed, len(series) - min(len(series) // 6, RECENT_STEPS))
    stamp = pd.to_datetime(until, format="ISO8601", errors="coerce")
    if pd.isna(stamp) or stamp.tz is not None:
        raise InputError(
            f"Cannot read --fit-until {until}. Write it on the data's own clock, as 2024-06-30 or "
            "2024-06-30T12:00."
        )
    steps = int(series.times.searchsorted(stamp, side="right"))
    if steps < needed:
        earliest = series.times[needed - 1]
        raise InputError(
            f"--fit-until {until} leaves too little to fit to. Give {earliest} or later."
        )
    return steps


def _table(trial: ForecastTrial, calibrated: Calibrated, alerts: list[Alert]) -> pd.DataFrame:
    last, series = calibrated.latest(calibrated.level), trial.series.select(trial.targets)
    columns = {"median": last.forecast.median}
    if last.forecast.is_distribution:
        columns["lower"], columns["upper"] = last.interval()
        columns["lower_50"], columns["upper_50"] = calibrated.latest(
            min(0.5, last.level)
        ).interval()
    bounds = np.array([variable.bounds for variable in series.variables]).T
    columns = {name: values.clip(*bounds) for name, values in columns.items()}
    for alert in alerts:
        thresholds = alert.thresholds(trial.targets)
        # Like the intervals, a chance keeps to what is physically possible.
        chance = last.probability(thresholds).clip(*np.sort(thresholds.crossed(bounds), axis=0))
        columns[f"p_{alert.name}"] = np.fmax(chance, columns.get(f"p_{alert.name}", np.nan))

    rows = [
        (series.times[-1] + horizon * series.step, horizon, variable.name, variable.unit)
        for variable in series.variables
        for horizon in trial.horizons
    ]
    table = pd.DataFrame(rows, columns=["time", "horizon", "target", "unit"])
    return table.assign(**{name: values[0].T.ravel() for name, values in columns.items()})


def _notes(trial: ForecastTrial, wanted: tuple[str, ...], prediction: Forecast) -> list[str]:
    series, rules = trial.series.select(trial.targets), trial.protocol.forecasting
    last = series.times[-1]
    notes = [
        f"{name} has too few readings to forecast." for name in wanted if name not in series.names
    ]
    # A day's grace, because the logger's time zone may be unknown.
    if (late := pd.Timestamp.now() - last) > DAY + series.step:
        notes.append(
            f"The last reading is stale: it is from {last:%Y-%m-%d %H:%M}, "
            f"{count(late.days, 'day')} ago. The forecast starts there, not now."
        )
    for name, age in zip(series.names, series.age()[-1], strict=True):
        silent = int(age) * series.step
        if age >= rules.staleness or silent > DAY + series.step:
            notes.append(
                f"{name} is stale: it was last read at {last - silent:%Y-%m-%d %H:%M}. "
                "Its intervals are not calibrated for so long a gap."
            )
    if not prediction.is_distribution:
        return [*notes, "The model gives single values, so no intervals, and chances of 0 or 1."]
    errors = (~np.isnan(trial.truth()[:, -1])).sum(0)
    if rules.calibration == "adaptive" and (few := list(compress(series.names, errors < ENOUGH))):
        notes.append(
            f"Too few readings of {', '.join(few)} follow the fit to calibrate on. "
            "Give an earlier --fit-until."
        )
    return notes

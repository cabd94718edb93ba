"""A series under a protocol."""

from collections.abc import Mapping, Sequence
from math import gcd
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats
from wqbench.core.durations import spell_duration
from wqbench.core.errors import InputError
from wqbench.core.metric import Metric
from wqbench.core.series import Series
from wqbench.protocols.options import Options
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import Cell, Task, chosen_folds
from wqbench.tasks.forecasting import details
from wqbench.tasks.forecasting.alert_scores import alert_metrics
from wqbench.tasks.forecasting.evidence import Evidence
from wqbench.tasks.forecasting.extremes import require_room_for, with_extremes
from wqbench.tasks.forecasting.folds import (
    Fold,
    first_step_used,
    horizons_for,
    make_folds,
    require_room,
)
from wqbench.tasks.forecasting.outlook.table import pools_readings
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial
from wqbench.tasks.forecasting.windows import WindowSize, window_starts


class Backtest(Task):
    name = "forecasting"
    reference = "persistence"
    tested_metrics = ("crps", "twcrps")
    trials: list[ForecastTrial]

    def __init__(self, series: Series, protocol: Protocol, options: Options) -> None:
        rules = protocol.forecasting
        self.protocol = protocol
        request = ForecastRequest.of(series, options)
        record, measured, self.alerts = request
        self.extremes = request.extremes(options)
        self.targets = (*measured, *(extreme.name for extreme in self.extremes))
        self.series = record.since(first_step_used(len(record), rules))
        self.horizons = horizons_for(rules, series.step)
        self.cells = [Cell(target, horizon) for target in measured for horizon in self.horizons]
        self.cells += [Cell(extreme.name, extreme.steps) for extreme in self.extremes]
        self.window_size = WindowSize.of(rules, series.step, self.horizons)
        folds = self._folds(measured)
        require_room_for(self.extremes, folds[0][1], series.step)
        chosen = {k: folds[k] for k in chosen_folds(len(folds), protocol.only_fold)}
        trials = [
            ForecastTrial(k, fold, part, measured, self.horizons, protocol)
            .learnable()
            .with_extremes(self.extremes)
            for k, (part, fold) in chosen.items()
        ]
        origins = sum(len(trial.test_origins) for trial in trials)
        require_room(origins, len(trials[0].horizons), len(self.targets), "a larger --stride")
        scored = {trial.fold: trial.scored_targets() for trial in trials}
        self.trials = [trial for trial in trials if scored[trial.fold]]
        self.notes = self._steps_used(len(record))
        if not self.trials:
            problem = (
                "No fold has a target with readings both before and inside its test span. "
                "See the gaps with `wqbench inspect`, and try fewer --folds or a coarser --step."
            )
            raise InputError(" ".join([*self.notes, problem]))
        self.notes += self._windows_used(len(folds)) + self._unscored(scored)
        if self.extremes and pools_readings(series):
            self.notes.append(
                f"A step holds the mean of {spell_duration(series.step)}, so --within misses "
                "shorter dips and spikes. A finer --step shows them."
            )
        if gcd(rules.stride, series.cycle) > 1:
            self.notes.append(
                f"A stride of {rules.stride} sees only part of the {series.cycle}-step cycle."
            )

    def _folds(self, targets: Sequence[str]) -> list[tuple[Series, Fold]]:
        """Each fold, with the part of the series that its steps are counted in."""
        series, rules, size = self.series, self.protocol.forecasting, self.window_size
        if size is None:
            return [(series, fold) for fold in make_folds(len(series), rules, self.horizons)]
        fold = Fold.testing(size.training, size.steps, rules.validation_share)
        starts = window_starts(series.select(targets), size, rules.folds)
        return [(series.since(start).head(size.steps), fold) for start in starts]

    def _steps_used(self, recorded: int) -> list[str]:
        if len(self.series) == recorded:
            return []
        return [
            f"The protocol uses the last {len(self.series):,} of the record's {recorded:,} steps, "
            f"from {self.series.start:%Y-%m-%d %H:%M}."
        ]

    def _windows_used(self, found: int) -> list[str]:
        if self.window_size is None:
            return []
        spans = ", ".join(
            f"{trial.series.start.date()} to {trial.series.times[-1].date()} (fold {trial.fold})"
            for trial in self.trials
        )
        notes = [f"Each fold uses one window of the record, and nothing outside it: {spans}."]
        if found < (wanted := self.protocol.forecasting.folds):
            notes.append(
                f"The record holds only {found} of the {wanted} well-covered windows wanted."
            )
        return notes

    def _unscored(self, scored: Mapping[int, list[str]]) -> list[str]:
        notes = []
        for target in self.targets:
            if folds := ", ".join(str(k) for k, names in scored.items() if target not in names):
                notes.append(f"{target} is not scored in fold {folds}: it has too few readings.")
        return notes

    def by_cell(self, trial: ForecastTrial, values: Floats) -> Floats:
        origins, _, _, *rest = values.shape
        arranged = np.full((origins, len(self.cells), *rest), np.nan)
        present = [cell.target in trial.targets for cell in self.cells]
        arranged[:, present] = values.swapaxes(1, 2)[:, trial.asked.T]
        return arranged

    def evidence(self) -> Evidence:
        return Evidence.of(self.trials, self.cells)

    def events_happened(self) -> Bools:
        """Where a scored reading is an event, shaped (origin, cell)."""
        crossed = [
            self.by_cell(trial, trial.events_happened().astype(float)) for trial in self.trials
        ]
        return np.concatenate(crossed) == 1

    def facts(self) -> dict[str, Any]:
        series, times = with_extremes(self.series, self.extremes), self.series.times
        windows = {"windows": list(map(_window_facts, self.trials))} if self.window_size else {}
        return windows | {
            "steps": len(series),
            "step": spell_duration(series.step),
            "first": times[0].isoformat(),
            "last": times[-1].isoformat(),
            "targets": list(self.targets),
            "horizons": list(self.horizons),
            "origins": sum(len(trial.test_origins) for trial in self.trials),
            "left_out": self.evidence().left_out,
            "alerts": [vars(alert) | {"name": alert.name} for alert in self.alerts],
            "extremes": [vars(extreme) | {"name": extreme.name} for extreme in self.extremes],
            "variables": [
                {"name": variable.name, "unit": variable.unit, "coverage": float(share)}
                for variable, share in zip(
                    series.variables, (~np.isnan(series.values)).mean(0), strict=True
                )
            ],
        }

    def fold_details(self, trial: ForecastTrial, cases: BacktestCases) -> details.FoldDetails:
        forecasts, counts = details.event_forecasts(self.series, self.trials, trial, cases), None
        if cases.forecast.is_distribution:
            counts = details.pit_counts(self.by_cell(trial, details.randomised_pit(cases)))
        return details.FoldDetails(forecasts, counts)

    def model_details(self, folds: Sequence[details.FoldDetails]) -> dict[str, pd.DataFrame]:
        forecasts = pd.concat(fold.forecasts for fold in folds)
        events = details.event_tables(self.series, self.trials, forecasts)
        counts = [fold.pit_counts for fold in folds if fold.pit_counts is not None]
        if len(counts) < len(folds):
            return events
        return events | details.calibration_tables(np.sum(counts, axis=0), self.cells)

    def export(self, trial: ForecastTrial, cases: BacktestCases) -> pd.DataFrame:
        """The cells that were asked for, with the alerts' chances."""
        asked = np.broadcast_to(trial.asked, cases.truth.shape)
        table = details.forecast_table(trial, cases, asked).assign(fold=trial.fold)
        dead = trial.dead()[-len(trial.test_origins) :, None]
        for alert in self.alerts:
            chances, name = np.where(dead, np.nan, cases.chances(alert)), f"p_{alert.name}"
            table[name] = np.fmax(chances[asked], table.get(name, np.nan))  # targets can share one
        return table

    def data_details(self) -> dict[str, pd.DataFrame]:
        return details.series_tables(self.series, self.trials)

    def extra_metrics(self) -> dict[str, Metric]:
        return alert_metrics(self.alerts)


def _window_facts(trial: ForecastTrial) -> dict[str, Any]:
    times = trial.series.times
    return {
        "fold": trial.fold,
        "first": times[0].isoformat(),
        "test_start": times[trial.spans.test_start].isoformat(),
        "last": times[-1].isoformat(),
    }

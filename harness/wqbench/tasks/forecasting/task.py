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
from wqbench.tasks.forecasting.alerts import alert_metrics
from wqbench.tasks.forecasting.evidence import Evidence
from wqbench.tasks.forecasting.folds import horizons_for, make_folds, require_room
from wqbench.tasks.forecasting.targets import ForecastRequest
from wqbench.tasks.forecasting.trial import BacktestCases, ForecastTrial


class Backtest(Task):
    name = "forecasting"
    reference = "persistence"
    tested_metrics = ("crps", "twcrps")
    trials: list[ForecastTrial]

    def __init__(self, series: Series, protocol: Protocol, options: Options) -> None:
        rules = protocol.forecasting
        self.protocol = protocol
        self.series, self.targets, self.alerts = ForecastRequest.of(series, options)
        self.horizons = horizons_for(rules, series.step)
        self.cells = [Cell(target, horizon) for target in self.targets for horizon in self.horizons]
        folds = make_folds(len(series), rules, self.horizons)
        chosen = {k: folds[k] for k in chosen_folds(len(folds), protocol.only_fold)}
        origins = sum(len(fold.test_origins(rules.stride)) for fold in chosen.values())
        require_room(origins, len(self.horizons), len(self.targets), "a larger --stride")
        trials = [
            ForecastTrial(k, fold, self.series, self.targets, self.horizons, protocol).learnable()
            for k, fold in chosen.items()
        ]
        scored = {trial.fold: trial.scored_targets() for trial in trials}
        self.trials = [trial for trial in trials if scored[trial.fold]]
        if not self.trials:
            raise InputError(
                "No fold has a target with readings both before and inside its test span. "
                "See the gaps with `wqbench inspect`, and try fewer --folds or a coarser --step."
            )
        self.notes = self._unscored(scored)
        if gcd(rules.stride, series.cycle) > 1:
            self.notes.append(
                f"A stride of {rules.stride} sees only part of the {series.cycle}-step cycle."
            )

    def _unscored(self, scored: Mapping[int, list[str]]) -> list[str]:
        notes = []
        for target in self.targets:
            if folds := ", ".join(str(k) for k, names in scored.items() if target not in names):
                notes.append(f"{target} is not scored in fold {folds}: it has too few readings.")
        return notes

    def by_cell(self, trial: ForecastTrial, values: Floats) -> Floats:
        origins, horizons, _, *rest = values.shape
        arranged = np.full((origins, len(self.targets), horizons, *rest), np.nan)
        arranged[:, [self.targets.index(name) for name in trial.targets]] = values.swapaxes(1, 2)
        return arranged.reshape(origins, len(self.cells), *rest)

    def evidence(self) -> Evidence:
        return Evidence.of(self.trials, self.targets)

    def events_happened(self) -> Bools:
        """Where a scored reading is an event, shaped (origin, cell)."""
        crossed = [
            self.by_cell(trial, trial.events_happened().astype(float)) for trial in self.trials
        ]
        return np.concatenate(crossed) == 1

    def facts(self) -> dict[str, Any]:
        series, times = self.series, self.series.times
        return {
            "steps": len(series),
            "step": spell_duration(series.step),
            "first": times[0].isoformat(),
            "last": times[-1].isoformat(),
            "targets": list(self.targets),
            "horizons": list(self.horizons),
            "origins": sum(len(trial.test_origins) for trial in self.trials),
            "left_out": self.evidence().left_out,
            "alerts": [vars(alert) | {"name": alert.name} for alert in self.alerts],
            "variables": [
                {"name": variable.name, "unit": variable.unit, "coverage": float(share)}
                for variable, share in zip(
                    series.variables, (~np.isnan(series.values)).mean(0), strict=True
                )
            ],
        }

    def model_details(self, cases: Sequence[BacktestCases]) -> dict[str, pd.DataFrame]:
        events = details.event_tables(self.series, self.trials, cases)
        if not all(fold.forecast.is_distribution for fold in cases):
            return events
        folds = zip(self.trials, cases, strict=True)
        pit = [self.by_cell(trial, details.randomised_pit(fold)) for trial, fold in folds]
        return events | details.calibration_tables(np.concatenate(pit), self.cells)

    def export(self, cases: Sequence[BacktestCases]) -> pd.DataFrame:
        folds = zip(self.trials, cases, strict=True)
        return pd.concat([details.forecast_table(t, fold).assign(fold=t.fold) for t, fold in folds])

    def data_details(self) -> dict[str, pd.DataFrame]:
        return details.series_tables(self.series, self.trials)

    def extra_metrics(self) -> dict[str, Metric]:
        return alert_metrics(self.alerts)

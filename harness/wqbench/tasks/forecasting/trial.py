"""One fold of a backtest."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import Any, Self

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.cases import ForecastCases, Thresholds
from wqbench.core.errors import ContractError
from wqbench.core.forecasts.base import Forecast
from wqbench.core.model import Model
from wqbench.core.series import Series
from wqbench.core.training import Past
from wqbench.protocols.schema import Protocol
from wqbench.tasks.base import TimedPrediction, Trial
from wqbench.tasks.forecasting import calibration, events
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.audit import audited_prediction
from wqbench.tasks.forecasting.chances import WindowChances
from wqbench.tasks.forecasting.extremes import Extreme, with_extremes
from wqbench.tasks.forecasting.folds import Fold
from wqbench.tasks.forecasting.gaps import after_gaps, longest_silence
from wqbench.tasks.forecasting.members import AuditedMember

MIN_READINGS = 12
"""A variable with fewer readings before the validation span is left out of that fold."""


@dataclass(frozen=True, eq=False)
class BacktestCases(ForecastCases):
    calibrated: calibration.Calibrated
    trial: "ForecastTrial"
    _chances: dict[Alert, Floats] = field(default_factory=dict, init=False)

    def thresholds(self, alert: Alert) -> Thresholds:
        return alert.thresholds(self.trial.targets, self.trial.extremes)

    def chances(self, alert: Alert) -> Floats:
        """Of passing the alert's limit, at each step and within each window. NaN elsewhere."""
        if alert not in self._chances:
            chances = self.calibrated.probability(self.thresholds(alert))
            self._chances[alert] = self._windows.corrected(chances, alert)
        return self._chances[alert]

    @cached_property
    def _windows(self) -> WindowChances:
        return self.trial.window_chances(self.calibrated)


@dataclass(frozen=True, eq=False)
class ForecastTrial(Trial):
    """Steps count from the start of `series`, which may be a window of the task's."""

    fold: int
    spans: Fold
    series: Series
    targets: tuple[str, ...]
    horizons: tuple[int, ...]
    protocol: Protocol
    extremes: tuple[Extreme, ...] = ()
    """The targets that are the lowest or highest reading in a window."""
    added_horizons: tuple[int, ...] = ()
    """Those of `horizons` that only a window calls for."""

    def with_extremes(self, extremes: Sequence[Extreme]) -> Self:
        """This trial with the extremes of its targets as more targets, and with their horizons."""
        own = tuple(extreme for extreme in extremes if extreme.source in self.targets)
        added = {steps for extreme in extremes for steps in extreme.horizons} - set(self.horizons)
        return replace(
            self,
            series=with_extremes(self.series, own),
            targets=(*self.targets, *(extreme.name for extreme in own)),
            horizons=tuple(sorted({*self.horizons, *added})),
            extremes=own,
            added_horizons=tuple(sorted(added)),
        )

    def horizons_of(self, target: str) -> tuple[int, ...]:
        """Where a target is asked for. Short of its own horizon, a window lies partly behind."""
        own = tuple(extreme.steps for extreme in self.extremes if extreme.name == target)
        return own or tuple(steps for steps in self.horizons if steps not in self.added_horizons)

    def source_of(self, target: str) -> str:
        """The variable whose sensor a target depends on."""
        return next((each.source for each in self.extremes if each.name == target), target)

    @property
    def asked(self) -> Bools:
        """Marks the (horizon, target) that count. A model answers for the others too."""
        owns = map(self.horizons_of, self.targets)
        marks = [[steps in own for steps in self.horizons] for own in owns]
        return np.array(marks, bool).reshape(-1, len(self.horizons)).T

    def learnable(self) -> Self:
        """This trial without the variables that a model could not learn anything about."""
        seen = self.series.for_models().head(self.spans.validation_start)
        counts = (~np.isnan(seen.values)).sum(0)
        enough = MIN_READINGS + max(self.horizons)
        kept = [name for name, count in zip(seen.names, counts, strict=True) if count >= enough]
        targets = tuple(target for target in self.targets if target in kept)
        return replace(self, series=self.series.select(kept), targets=targets)

    @property
    def test_origins(self) -> Ints:
        return self.spans.test_origins(self.protocol.forecasting.stride)

    @property
    def origins(self) -> Ints:
        """Static calibration needs forecasts of the validation span as well."""
        rules = self.protocol.forecasting
        if rules.calibration not in calibration.STATIC:
            return self.test_origins
        return np.concatenate([self.spans.validation_origins(rules.stride), self.test_origins])

    @property
    def training(self) -> Past:
        rules = self.protocol.forecasting
        return Past(
            series=self.series.head(self.spans.test_start).for_models(),
            targets=self.targets,
            horizons=self.horizons,
            validation_start=self.spans.validation_start,
            train_on_validation=(
                rules.train_on_validation and rules.calibration not in calibration.STATIC
            ),
            staleness=rules.staleness,
            effort=self.protocol.effort,
        )

    @property
    def question(self) -> tuple[Series, Ints]:
        return self.series.head(self.origins[-1] + 1).for_models(), self.origins

    def validate(self, prediction: object) -> Forecast:
        expected = (len(self.origins), len(self.horizons), len(self.targets))
        if not isinstance(prediction, Forecast):
            raise ContractError(
                "predict must return a PointForecast, MixtureForecast, QuantileForecast or "
                f"SampleForecast, not {type(prediction).__name__}."
            )
        if prediction.shape != expected:
            raise ContractError(
                f"The forecast must be shaped (origin, horizon, target) = {expected}, "
                f"not {prediction.shape}."
            )
        for name, values in prediction.diagnostics.items():
            if values.shape[:1] != expected[:1]:
                raise ContractError(f"The diagnostic '{name}' must have a row for each origin.")
        return prediction

    def audited_prediction(self, model: Model[Any], seed: int) -> TimedPrediction:
        return audited_prediction(self, model, seed)

    def audited_member(self, model: Any) -> AuditedMember:
        return AuditedMember(model, *self.question)

    def validation_trial(self, seed: int) -> "ForecastTrial":
        """It is scored on the validation span, and its series ends where the test span begins."""
        share = self.protocol.forecasting.validation_share
        spans = Fold.testing(self.spans.validation_start, self.spans.test_start, share)
        series = self.series.head(self.spans.test_start).for_models()
        return replace(self, spans=spans, series=series).learnable()

    def loss(self, prediction: Forecast) -> float:
        """The mean, over targets and horizons, of the CRPS over the last reading's error."""
        truth = self.truth()[-len(self.test_origins) :]
        forecast = prediction.rows(self.origins >= self.spans.test_start - 1)
        crps = np.where(np.isnan(truth), 0, forecast.crps(np.nan_to_num(truth))).sum(0)
        moves = np.abs(truth - self.series.select(self.targets).filled()[self.test_origins, None])
        # A sensor that hardly moves would let a handful of readings make the choice.
        counted = (moves > 0).sum(0) >= MIN_READINGS
        return (
            float(np.mean(crps[counted] / np.nansum(moves, 0)[counted])) if counted.any() else inf
        )

    def truth(self) -> Floats:
        """The reading of each cell of `origins`, or NaN where the cell is not scored."""
        return np.where(self.asked, self._outcomes(), np.nan)

    def _outcomes(self) -> Floats:
        targets = self.series.select(self.targets)
        recent = targets.age()[self.origins] < self.protocol.forecasting.staleness
        due = self.origins[:, None] + self.horizons
        scored = recent[:, None] & (due < len(targets))[..., None]
        return np.where(scored, self.readings().take(due, axis=0, mode="clip"), np.nan)

    def readings(self) -> Floats:
        """What forecasts are scored against, shaped (step, target)."""
        values = self.series.select(self.targets).values.copy()
        for extreme in self.extremes:
            if extreme.name in self.targets:
                values[:, self.targets.index(extreme.name)] = extreme.observed(self.series)
        return values

    def scored_targets(self) -> list[str]:
        """The targets that have a scored cell in the test span."""
        truth = self.truth()[-len(self.test_origins) :]
        return [name for k, name in enumerate(self.targets) if not np.isnan(truth[..., k]).all()]

    def thresholds(self) -> Thresholds:
        known = self.training.trainable.select(self.targets)
        return events.thresholds(known, self.protocol.forecasting.event_share)

    def events_happened(self) -> Bools:
        return self.thresholds().crossed(self.truth()[-len(self.test_origins) :])

    def ages(self) -> Floats:
        """Steps since the last reading that models saw, shaped (origin, target)."""
        return self.series.select(self.targets).for_models().age()[self.origins]

    def dead(self) -> Bools:
        """Whether that reading is too old for any interval to be given."""
        return self.ages() >= longest_silence(self.series, self.protocol.forecasting.staleness)

    def calibration_truth(self) -> Floats:
        """The truth of forecasts from a fresh reading. Errors after a gap are of another size."""
        return np.where(self.ages()[:, None] == 0, self._outcomes(), np.nan)

    def calibrate(self, forecast: Forecast) -> calibration.Calibrated:
        """The forecasts of the test span, calibrated by the protocol's method and for gaps."""
        gaps = after_gaps(
            self.series.select(self.targets).for_models(),
            self.spans.test_start,
            self.test_origins,
            np.array(self.horizons),
            self.protocol.forecasting.staleness,
        )
        return replace(self._calibrate_on_errors(forecast), gaps=gaps)

    def window_chances(
        self, calibrated: calibration.Calibrated, practice: Floats | None = None
    ) -> WindowChances:
        """What turns the chances of `calibrate`'s forecasts into those of the windows.

        Given the `practice` of every origin, the forecasts may be those of the last ones only.
        """
        windows = WindowChances(self.extremes, self.horizons, self.targets)
        uncalibrated = self.protocol.forecasting.calibration == "none"
        if uncalibrated or not self.extremes or not calibrated.forecast.is_distribution:
            return windows
        truth = self.calibration_truth()[-len(self.test_origins) :]
        practice = windows.practice(calibrated) if practice is None else practice
        return windows.learned(self.training.series, practice, self.test_origins, truth)

    def _calibrate_on_errors(self, forecast: Forecast) -> calibration.Calibrated:
        method, level = self.protocol.forecasting.calibration, self.protocol.level
        tested = self.origins >= self.spans.test_start - 1
        if method == "none" or not forecast.is_distribution:
            return calibration.uncalibrated(forecast.rows(tested), level)
        truth = self.calibration_truth()
        if method == "adaptive":
            return calibration.adaptive(forecast, level, truth, self.origins, self.horizons)
        matured = self.origins[:, None] + self.horizons < self.spans.test_start
        truth = np.where(matured[..., None], truth, np.nan)[~tested]
        return calibration.STATIC[method](
            forecast.rows(tested), level, forecast.rows(~tested), truth
        )

    def cases(self, prediction: Forecast) -> BacktestCases:
        calibrated = self.calibrate(prediction)
        forecast, level = calibrated.forecast, self.protocol.level
        known = self.training.trainable.select(self.targets)
        storms = self._storms(len(known))
        nominal = calibrated.raw_level is level
        return BacktestCases(
            truth=self.truth()[-len(self.test_origins) :],
            forecast=forecast,
            level=level,
            interval=calibrated.raw_interval if nominal else forecast.interval(level),
            calibrated_interval=calibrated.interval(),
            resolution=known.resolution(),
            training_range=np.nanmax(known.values, 0) - np.nanmin(known.values, 0),
            events=self.thresholds(),
            storm=storms.take(self.test_origins[:, None] + self.horizons, axis=0, mode="clip"),
            calibrated=calibrated,
            trial=self,
        )

    def _storms(self, training_steps: int) -> Bools:
        """Marks (step, target). A window is stormy if any of its steps is."""
        sources = [self.source_of(target) for target in self.targets]
        storms = events.storms(self.series, sources, training_steps)
        for extreme in self.extremes:
            column = self.targets.index(extreme.name)
            storms[:, column] = pd.Series(storms[:, column]).rolling(extreme.steps, 1).max()
        return storms

"""The base class that makes a forecaster of any scikit-learn regressor."""

from abc import abstractmethod
from math import ceil
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from wqbench.core.arrays import Bools, Floats, Ints
from wqbench.core.errors import ContractError
from wqbench.core.estimator import seeded
from wqbench.core.forecasts.base import Forecast
from wqbench.core.forecasts.quantiles import QuantileForecast
from wqbench.core.lags import Lags
from wqbench.core.model import Forecaster
from wqbench.core.norms import Norms
from wqbench.core.series import Series
from wqbench.core.training import Past

_LOWER = np.array([0.002, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35])
LEVELS = np.concatenate([_LOWER, [0.5], 1 - _LOWER[::-1]])

FEWEST_EXAMPLES = 20
"""With fewer in any fit, the regressor is not used, and the last reading is repeated."""
MANY_EXAMPLES = 2_000
"""From here on, a fit to half of them is about as good as a fit to all."""
LARGEST_LABEL = 6
"""In mean absolute labels. Squared error would otherwise spend the whole fit on a few storms."""
FEWEST_DEGREES = 3
"""Of freedom. With fewer, Student's t has no variance."""
WEIGHTS = np.linspace(0, 1, 21)

Folds = list[tuple[Ints, Ints]]
"""The rows to fit to and the rows to hold out, for each fold."""


class Inputs(NamedTuple):
    """For one target at one horizon, with a row per origin."""

    features: Floats
    change_unit: Floats
    error_unit: Floats

    def rows(self, chosen: Bools) -> "Inputs":
        return Inputs(*(values[chosen] for values in self))


class Rule(NamedTuple):
    """A fitted regressor, kept within the limit of its labels. Without one, nothing changes."""

    regressor: Any = None
    limit: float = 0.0

    def predict(self, features: Floats) -> Floats:
        if self.regressor is None:
            return np.zeros(len(features))
        changes = np.asarray(self.regressor.predict(features), dtype=float)
        return changes.reshape(len(features)).clip(-self.limit, self.limit)


class Cell(NamedTuple):
    """One target at one horizon. `errors` are those of the weighted rule, at each of `LEVELS`."""

    rule: Rule
    weight: float
    errors: Floats

    def quantiles(self, inputs: Inputs) -> Floats:
        """Of the change since the last reading, shaped (origin, level)."""
        change = self.weight * self.rule.predict(inputs.features) * inputs.change_unit
        return change[:, None] + np.outer(inputs.error_unit, self.errors)


class SklearnForecaster(Forecaster):
    """Define `estimator` and nothing else.

    For each target and horizon, a regressor learns the change since the last reading from lagged
    changes, the time of day and any inputs that are known ahead. Its errors in cross-validation
    give the forecast's distribution.
    """

    shrink: ClassVar[bool] = True
    """Whether to scale the predicted change down as far as cross-validation finds that it helps."""

    most_examples: ClassVar[int] = 50_000
    """A longer record is thinned to this many origins, or fewer under a reduced effort."""

    shared_by_copies: ClassVar[tuple[str, ...]] = ("_cells",)

    @abstractmethod
    def estimator(self, past: Past, /) -> Any:
        """A new, unfitted regressor. A `random_state` left unset follows the run's seed."""

    def fit(self, past: Past, /) -> None:
        series = past.trainable
        self._horizons, self._staleness = past.horizons, past.staleness
        self._columns, self._norms = series.positions(past.targets), Norms.of(series)
        labels = past.labels
        origins = self._training_origins(labels, past)
        lags = Lags(series, origins, self._norms)
        self._cells: dict[tuple[int, int], Cell] = {}
        for target, column in enumerate(self._columns):
            for row, horizon in enumerate(self._horizons):
                changes = labels[origins, row, target] - lags.last[:, column]
                known = ~np.isnan(changes)
                inputs = self._inputs(lags, column, horizon).rows(known)
                cell = self._fit_cell(past, inputs, changes[known], origins[known], horizon)
                self._cells[row, target] = cell

    def predict(self, history: Series, origins: Ints, /) -> Forecast:
        lags = Lags(history, origins, self._norms)
        values = np.empty((len(origins), len(self._horizons), len(self._columns), len(LEVELS)))
        for (row, target), cell in self._cells.items():
            column = self._columns[target]
            changes = cell.quantiles(self._inputs(lags, column, self._horizons[row]))
            quantiles = lags.last[:, column, None] + changes
            values[:, row, target] = quantiles.clip(*history.variables[column].bounds)
        return QuantileForecast(LEVELS, values)

    def _inputs(self, lags: Lags, column: int, horizon: int) -> Inputs:
        # In a gap, the last reading is further from the label. Spread grows as a random walk's.
        growth = np.sqrt(1 + np.minimum(lags.age[:, column], self._staleness) / horizon)
        return Inputs(
            features=lags.features(column, horizon),
            change_unit=growth * lags.usual_change(column, horizon),
            error_unit=growth * lags.usual_surprise(column, horizon),
        )

    def _training_origins(self, labels: Floats, past: Past) -> Ints:
        labelled = np.flatnonzero(~np.isnan(labels).all(axis=(1, 2)))
        most = min(self.most_examples, max(MANY_EXAMPLES, ceil(self.most_examples * past.effort)))
        # At random, since a regular stride could see only some hours of the day.
        return np.sort(np.random.default_rng(past.seed).permutation(labelled)[:most])

    def _fit_cell(
        self, past: Past, inputs: Inputs, changes: Floats, origins: Ints, horizon: int
    ) -> Cell:
        if len(changes) < FEWEST_EXAMPLES:  # a Gaussian whose mean absolute value is the unit
            return Cell(Rule(), 0.0, np.sqrt(np.pi / 2) * ndtri(LEVELS))
        features, labels = inputs.features, changes / inputs.change_unit
        folds, predicted = _folds(origins, horizon), np.zeros(len(labels))
        for fitted, held_out in folds:
            rule = self._train(past, features[fitted], labels[fitted])
            predicted[held_out] = rule.predict(features[held_out])
        weight = _best_weight(predicted, labels) if self.shrink else 1.0
        errors = (changes - weight * predicted * inputs.change_unit) / inputs.error_unit
        # Errors of one cycle, or of overlapping horizons, are alike, and so count as one.
        quantiles = _error_quantiles(errors, len(errors) / max(past.series.cycle, horizon))
        return Cell(self._train(past, features, labels) if folds else Rule(), weight, quantiles)

    def _train(self, past: Past, features: Floats, labels: Floats) -> Rule:
        from sklearn.base import clone

        regressor = self.estimator(past)
        if isinstance(regressor, type) or not hasattr(regressor, "predict"):
            raise ContractError(
                f"`estimator` must return a regressor, such as Ridge(), not {regressor!r}."
            )
        if hasattr(regressor, "get_params"):  # it may be one object that every call returns
            regressor = seeded(clone(regressor), past.seed)
        limit = LARGEST_LABEL * float(np.abs(labels).mean())
        labels = labels.clip(-limit, limit)
        # A copy, because a regressor may scale its input in place.
        regressor.fit(features.copy(), labels[:, None] if _needs_columns(regressor) else labels)
        return Rule(regressor, limit)


def _folds(origins: Ints, horizon: int) -> Folds:
    """Blocks of time, since neighbouring rows are near copies. Empty if the rows are too few."""
    blocks = np.array_split(np.arange(len(origins)), 2 if len(origins) >= MANY_EXAMPLES else 5)
    folds: Folds = []
    for block in blocks:
        # Within a horizon of the block, labels span some of the same steps as its own.
        apart = (origins <= origins[block[0]] - horizon) | (origins >= origins[block[-1]] + horizon)
        folds.append((np.flatnonzero(apart), block))
    return folds if all(len(fitted) >= FEWEST_EXAMPLES for fitted, _ in folds) else []


def _best_weight(predicted: Floats, labels: Floats) -> float:
    """The share of the predicted change that gives the least absolute error."""
    return float(min(WEIGHTS, key=lambda weight: np.abs(labels - weight * predicted).sum()))


def _error_quantiles(errors: Floats, independent: float) -> Floats:
    """At `LEVELS`. Few independent errors widen them, as Student's t widens a Gaussian."""
    median = np.median(errors)
    freedom = max(independent - 1, FEWEST_DEGREES)
    stretch = stdtrit(freedom, _LOWER) / ndtri(_LOWER) * np.sqrt(1 + 1 / (freedom + 1))
    stretch = np.concatenate([stretch, [1], stretch[::-1]])
    return np.sort(median + stretch * (np.quantile(errors, LEVELS) - median))


def _needs_columns(regressor: Any) -> bool:
    """Whether it, or a step within it, takes only a table of labels, as MultiTaskLasso does."""
    from sklearn.base import BaseEstimator
    from sklearn.utils import get_tags

    if not isinstance(regressor, BaseEstimator):
        return False
    parts = [regressor, *regressor.get_params().values()]
    tags = (get_tags(part) for part in parts if isinstance(part, BaseEstimator))
    return not all(tag.target_tags.single_output for tag in tags)

"""Gradient-boosted quantile regression."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import xgboost
from pydantic import Field, PositiveInt

from wqbench import Arrays, Floats, Forecast, Forecaster, Ints, Norms, Past, Series
from wqbench_models.baselines.lagged import Lagged
from wqbench_models.baselines.pinball import Pinball
from wqbench_models.quantiles import within_bounds

LEVELS = np.array([0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975])
BINS = 32
MANY_ROWS = 4_000
"""From here on the smoothed loss is about as accurate as the exact one, in half the time."""
EXACT = {"objective": "reg:quantileerror", "quantile_alpha": LEVELS, "min_child_weight": 30}
SMOOTHED = {"num_target": len(LEVELS), "base_score": 0, "min_child_weight": 60, "lambda": 5}


@dataclass
class Boosting(Forecaster):
    """Trees for each target, horizon and level, of the change since the last reading.

    Changes are in units of their recent size, so the trees carry over to a wilder river.
    """

    trees: PositiveInt = 40
    depth: PositiveInt = 4
    rate: Annotated[float, Field(gt=0, le=1)] = 0.2

    cost = 2.5
    shared_by_copies = ("boosters",)  # predicting leaves them as they are, and copies are slow

    def fit(self, past: Past) -> None:
        self._prepare(past)
        series = past.trainable
        lagged = Lagged(series, np.arange(len(series)), self.norms)
        last, scale = lagged.last[:, self.columns], lagged.scale[:, self.columns]
        changes = (past.labels - last[:, None]) / scale[:, None]
        self.boosters, self.starts = [], np.zeros((*changes.shape[1:], len(LEVELS)))
        for (row, target), features in self._cells(lagged):
            # Wild spells count for more, as they do in the score, but not for so much as to rule.
            labels, weights = changes[:, row, target], np.sqrt(scale[:, target])
            trees, start = self._train(features, labels, weights / weights.mean(), past)
            self.boosters.append(trees)
            self.starts[row, target] = start

    def predict(self, history: Series, origins: Ints) -> Forecast:
        lagged = Lagged(history, origins, self.norms)
        cells = zip(self.boosters, self._cells(lagged), strict=True)
        changes = np.stack([trees.inplace_predict(inputs) for trees, (_, inputs) in cells], axis=1)
        changes = self.starts + changes.reshape(len(origins), *self.starts.shape)
        last, scale = (each[:, None, self.columns, None] for each in (lagged.last, lagged.scale))
        return within_bounds(last + scale * changes, history.select(self.targets), LEVELS)

    def state(self) -> Arrays:
        saved = (np.frombuffer(booster.save_raw(), np.uint8) for booster in self.boosters)
        return {"starts": self.starts} | {str(number): raw for number, raw in enumerate(saved)}

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        self.starts = state["starts"]
        cells = range(len(self.horizons) * len(self.targets))
        saved = (bytearray(state[str(number)].tobytes()) for number in cells)
        self.boosters = [xgboost.Booster(model_file=raw) for raw in saved]

    def _prepare(self, past: Past) -> None:
        self.targets, self.horizons = past.targets, past.horizons
        self.columns = past.series.positions(past.targets)
        self.norms = Norms.of(past.trainable)

    def _cells(self, lagged: Lagged) -> Iterator[tuple[tuple[int, int], Floats]]:
        """The inputs for each horizon and target, with their positions among those."""
        for row, horizon in enumerate(self.horizons):
            for target, column in enumerate(self.columns):
                yield (row, target), lagged.features(column, horizon)

    def _train(
        self, features: Floats, labels: Floats, weights: Floats, past: Past
    ) -> tuple[xgboost.Booster, Floats]:
        """The trees, and the quantiles to add to what they predict."""
        known = ~np.isnan(labels)
        if not known.any():  # Nothing has been seen this far ahead, so expect no change.
            labels, known = np.zeros_like(labels), ~known
        features, labels, weights = features[known], labels[known], weights[known]
        # Less effort takes fewer but longer steps.
        share = min(past.effort, 1) ** 0.5
        rounds = max(1, round(self.trees * share))
        settings = {
            "max_depth": self.depth,
            "learning_rate": 1 - (1 - self.rate) ** (1 / share),
            "max_bin": BINS,
            "colsample_bytree": 0.6,
            "seed": past.seed,
        }
        rows = xgboost.QuantileDMatrix(features, labels, weight=weights, max_bin=BINS)
        if len(labels) < MANY_ROWS:
            return xgboost.train(settings | EXACT, rows, rounds), np.zeros(len(LEVELS))
        loss = Pinball(labels, weights, LEVELS)
        return xgboost.train(settings | SMOOTHED, rows, rounds, obj=loss), loss.start

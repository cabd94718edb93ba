"""From one model's predictions to its scores: fold by fold, and then pooled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import isnan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.errors import ContractError, describe
from wqbench.core.forecasts.base import Prediction
from wqbench.core.metric import Metric
from wqbench.evaluation.scorecard import Scorecard
from wqbench.tasks.base import Task, Trial

DIVERGED = 1e30  # a loss that no forecast in earnest has, and whose square the tests need


class CellScores(NamedTuple):
    """One metric's score in each cell, or NaN, and the number of cases behind it."""

    values: Floats
    counts: Ints


@dataclass
class FoldScores:
    """What pooling needs of one fold, which is far less than its prediction.

    `per_case` holds the metrics that are no plain mean. Like `truth`, they are shaped (cell, case).
    """

    truth: Floats
    scores: dict[str, CellScores] = field(default_factory=dict)
    per_case: dict[str, Floats] = field(default_factory=dict)
    losses: dict[str, Floats] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    details: Any = None
    exported: pd.DataFrame | None = None


def score_fold(
    task: Task,
    trial: Trial,
    prediction: Prediction,
    metrics: dict[str, Metric],
    export: bool = False,
) -> FoldScores:
    cases = trial.cases(prediction)
    fold = FoldScores(_cell_first(task.by_cell(trial, cases.truth)))
    for name, metric in metrics.items():
        if metric.needs_distribution and not getattr(prediction, "is_distribution", True):
            continue
        with _noting_failure(task, name, fold.problems):
            values = _per_case(metric, cases)
            if name in task.tested_metrics:
                fold.losses[name] = _losses(name, task.by_cell(trial, values), fold.truth.T)
            if type(metric).aggregate is Metric.aggregate and values.ndim == cases.truth.ndim:
                fold.scores[name] = _means(task, trial, values, cases.truth)
            else:
                fold.per_case[name] = _cell_first(task.by_cell(trial, values))
                fold.scores[name] = _aggregated(metric, fold.per_case[name], fold.truth)
    if fold.losses:
        fold.details = task.fold_details(trial, cases)
        fold.exported = task.export(trial, cases) if export else None
    return fold


def pooled(task: Task, folds: Sequence[FoldScores], metrics: dict[str, Metric]) -> Scorecard:
    """The scores of each fold and of all together, for the metrics that every fold has."""
    card, truth = Scorecard(), np.hstack([fold.truth for fold in folds])
    for fold in reversed(folds):
        card.problems |= fold.problems
    for name, metric in metrics.items():
        if not all(name in fold.scores for fold in folds):
            continue
        by_fold = {str(t.fold): f.scores[name] for t, f in zip(task.trials, folds, strict=True)}
        with _noting_failure(task, name, card.problems):
            if name in folds[0].per_case:
                values = np.hstack([fold.per_case[name] for fold in folds])
                by_fold["all"] = _aggregated(metric, values, truth)
            else:
                by_fold["all"] = _mean_of_means(list(by_fold.values()))
            card.rows += _rows(task, name, by_fold)
        if name in task.tested_metrics:
            card.losses[name] = np.concatenate([fold.losses[name] for fold in folds])
    if card.losses:
        card.details = task.model_details([fold.details for fold in folds])
    if folds[0].exported is not None:
        card.details["predictions"] = pd.concat([fold.exported for fold in folds])
    return card


@contextmanager
def _noting_failure(task: Task, metric: str, problems: dict[str, str]) -> Iterator[None]:
    """A metric fails alone, unless the ranks depend on it."""
    try:
        with np.errstate(over="ignore"):
            yield
    except Exception as error:
        if metric in task.tested_metrics:
            raise
        problems[metric] = describe(error)


def _losses(name: str, values: Floats, truth: Floats) -> Floats:
    """In single precision, which halves the cache and moves no mean before its seventh digit."""
    unscored = np.isnan(truth)
    if not ((np.abs(values) < DIVERGED) | unscored).all():
        raise ContractError(f"It diverged: its {name} is not finite, or over {DIVERGED:g}.")
    return np.where(unscored, np.nan, values).astype(np.float32)


def _per_case(metric: Metric, cases: Any) -> Floats:
    values = np.asarray(metric.per_case(cases), dtype=float)
    if values.shape[: cases.truth.ndim] != cases.truth.shape:
        raise ContractError(f"per_case must be shaped {cases.truth.shape}, not {values.shape}.")
    return values


def _cell_first(values: Floats) -> Floats:
    return values.swapaxes(0, 1).copy()


def _means(task: Task, trial: Trial, values: Floats, truth: Floats) -> CellScores:
    """What `_aggregated` would give for a plain mean, for all cells at once."""
    counted = ~(np.isnan(truth) | np.isnan(values))
    totals, counts = (
        task.by_cell(trial, terms.sum(0, keepdims=True))[0]
        for terms in (np.where(counted, values, 0), counted)
    )
    return _divided(totals, np.nan_to_num(counts).astype(int))


def _mean_of_means(folds: Sequence[CellScores]) -> CellScores:
    values, counts = np.array([f.values for f in folds]), np.array([f.counts for f in folds])
    return _divided((values * counts).sum(0, where=counts > 0), counts.sum(0))


def _divided(totals: Floats, counts: Ints) -> CellScores:
    return CellScores(totals / np.where(counts > 0, counts, np.nan), counts)


def _aggregated(metric: Metric, values: Floats, truth: Floats) -> CellScores:
    counted = ~np.isnan(truth) & ~np.isnan(values.reshape(*truth.shape, -1)).any(-1)
    scores = [
        float(metric.aggregate(own[kept], observed[kept])) if kept.any() else np.nan
        for own, observed, kept in zip(values, truth, counted, strict=True)
    ]
    return CellScores(np.array(scores), counted.sum(1))


def _rows(task: Task, name: str, by_fold: dict[str, CellScores]) -> list[Sequence[Any]]:
    return [
        (*cell, fold, name, float(values[column]), int(counts[column]))
        for column, cell in enumerate(task.cells)
        for fold, (values, counts) in by_fold.items()
        if not isnan(values[column])
    ]

"""From one model's stored predictions to its scores. Nothing is trained here."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.errors import ContractError, describe
from wqbench.core.metric import Metric
from wqbench.execution.job import prediction_in
from wqbench.execution.store import Stored
from wqbench.tasks.base import Task

SCORE_COLUMNS = ["target", "horizon", "fold", "metric", "value", "n"]
DIVERGED = 1e30  # a loss that no forecast in earnest has, and whose square the tests need


@dataclass
class Scorecard:
    """Score rows, per-case losses of the tested metrics, figure data, and metrics that failed."""

    rows: list[Sequence[Any]] = field(default_factory=list)
    losses: dict[str, Floats] = field(default_factory=dict)
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    def stored(self) -> Stored:
        tables = {f"table/{name}": _pack(table) for name, table in self.details.items()}
        record = {"rows": self.rows, "losses": list(self.losses), "details": list(self.details)}
        return Stored(record | {"problems": self.problems}, self.losses | tables)

    @classmethod
    def restored(cls, stored: Stored) -> "Scorecard":
        record, arrays = stored.record, stored.arrays
        losses = {name: arrays[name] for name in record["losses"]}
        details = {name: _unpack(arrays[f"table/{name}"]) for name in record["details"]}
        return cls(record["rows"], losses, details, record["problems"])


def _pack(table: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(table.to_parquet(index=False), np.uint8)


def _unpack(packed: np.ndarray) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(packed.tobytes()))


def score(
    task: Task, predictions: Sequence[Stored], metrics: dict[str, Metric], export: bool
) -> Stored:
    """Score one model's predictions of every fold, fold by fold and pooled."""
    cases = [t.cases(prediction_in(p)) for t, p in zip(task.trials, predictions, strict=True)]
    truth = _pooled(task, [fold.truth for fold in cases])
    ends = np.cumsum([0, *(len(fold.truth) for fold in cases)])
    spans = {str(t.fold): slice(*ends[k : k + 2]) for k, t in enumerate(task.trials)}
    spans["all"] = slice(None)
    only_points = not all(getattr(fold.forecast, "is_distribution", True) for fold in cases)

    card = Scorecard()
    for name, metric in metrics.items():
        if metric.needs_distribution and only_points:
            continue
        try:
            with np.errstate(over="ignore"):
                values = _pooled(task, [_per_case(metric, fold) for fold in cases])
            if name in task.tested_metrics:
                card.losses[name] = _losses(name, values, truth)
            card.rows += list(_rows(task, name, metric, values, truth, spans))
        except Exception as error:
            if name in task.tested_metrics:
                raise
            card.problems[name] = describe(error)
    if card.losses:
        card.details = task.model_details(cases)
        card.details |= {"predictions": task.export(cases)} if export else {}
    return card.stored()


def _losses(name: str, values: Floats, truth: Floats) -> Floats:
    if not (np.abs(values[~np.isnan(truth)]) < DIVERGED).all():
        raise ContractError(f"It diverged: its {name} is not finite, or over {DIVERGED:g}.")
    return np.where(np.isnan(truth), np.nan, values)


def _per_case(metric: Metric, cases: Any) -> Floats:
    values = np.asarray(metric.per_case(cases), dtype=float)
    if values.shape[: cases.truth.ndim] != cases.truth.shape:
        raise ContractError(f"per_case must be shaped {cases.truth.shape}, not {values.shape}.")
    return values


def _pooled(task: Task, folds: Sequence[Floats]) -> Floats:
    return np.concatenate([task.by_cell(t, v) for t, v in zip(task.trials, folds, strict=True)])


def _rows(
    task: Task, name: str, metric: Metric, values: Floats, truth: Floats, spans: dict[str, slice]
) -> Iterator[Sequence[Any]]:
    for column, cell in enumerate(task.cells):
        own, observed = np.ascontiguousarray(values[:, column]), truth[:, column]
        counted = ~np.isnan(observed) & ~np.isnan(own.reshape(len(own), -1)).any(1)
        for fold, span in spans.items():
            if count := int(counted[span].sum()):
                value = metric.aggregate(own[span][counted[span]], observed[span][counted[span]])
                if not np.isnan(value):
                    yield (*cell, fold, name, float(value), count)

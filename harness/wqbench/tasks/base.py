"""The interface between a kind of task and the runner."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.forecasts.base import Prediction
from wqbench.core.metric import Metric
from wqbench.core.model import Model
from wqbench.core.training import Training
from wqbench.errors import ContractError, InputError
from wqbench.numerics import seed_everything
from wqbench.protocols.schema import Protocol
from wqbench.significance.outcome import Difference, holm

PAIR_COLUMNS = ["model_a", "model_b", "test", *Difference._fields, "p_adjusted"]
COMPARISON_COLUMNS = [*PAIR_COLUMNS, "target", "horizon"]


class Cell(NamedTuple):
    """What a score is reported for. A table has one cell: its label, with no horizon."""

    target: str
    horizon: int | str


OVERALL = Cell("all", "all")


class AuditError(ContractError):
    """A prediction depended on data that it must not use."""


class Trial(ABC):
    """One fold, with all that a job needs to fit, predict and audit."""

    fold: int

    @property
    @abstractmethod
    def training(self) -> Training: ...

    @property
    @abstractmethod
    def question(self) -> tuple[Any, ...]:
        """The arguments of the model's `predict`."""

    @abstractmethod
    def validate(self, prediction: object) -> Prediction:
        """Raise `ContractError` unless the type and shape answer the question."""

    @abstractmethod
    def audit(self, model: Model[Any], seed: int) -> None:
        """Raise `AuditError` if the fitted model uses what it cannot know."""

    @abstractmethod
    def cases(self, prediction: Any) -> Any:
        """What metrics are given."""

    def predict(self, model: Any, seed: int) -> Prediction:
        seed_everything(seed)
        return self.validate(model.predict(*self.question))


def ask_a_copy(model: Any, seed: int, *question: Any) -> Any:
    """Predict with a fresh copy, so that nothing is remembered from one question to the next."""
    fresh = copy.deepcopy(model)
    seed_everything(seed)
    return fresh.predict(*question)


def agree(first: Floats, second: Floats, noise: Floats | float = 1e-6) -> bool:
    """Equal but for single-precision noise."""
    return np.allclose(first, second, rtol=1e-6, atol=noise)


class Question(NamedTuple):
    """The true data, and two copies in which all that a model must not use is replaced."""

    honest: Floats
    far_out: Floats
    plausible: Floats

    def sways(self, answer: Callable[[Floats], Floats], noise: Floats | float = 1e-6) -> bool:
        """Whether the answer depends on the replaced part."""
        expected = answer(self.honest)
        try:
            with np.errstate(all="ignore"):
                found = answer(self.far_out)
        except Exception:  # an honest model may overflow on values that no sensor gives
            found = answer(self.plausible)
        if agree(expected, found, noise):
            return False
        if not agree(expected, answer(self.honest), noise):
            raise AuditError(
                "Two copies with one seed predict differently, so the model cannot be audited. "
                "Seed its random generators from the `seed` given to `fit`."
            )
        return True


class Losses(NamedTuple):
    """One model's losses, averaged over seeds, and its score rows for each seed."""

    per_case: dict[str, Floats]
    scores: pd.DataFrame


@dataclass(frozen=True)
class Ranking:
    """`skill` has a row per model. `comparisons` starts with the overall test behind the ranks."""

    skill: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Task(ABC):
    """A dataset under a protocol."""

    name: ClassVar[str]
    reference: ClassVar[str]
    """The model that skill is measured against, and that therefore always runs."""

    protocol: Protocol
    trials: Sequence[Trial]
    cells: Sequence[Cell]
    tested_metrics: Sequence[str]
    """The metrics whose per-case losses are kept for tests. The first one ranks."""
    notes: list[str]

    @abstractmethod
    def by_cell(self, trial: Any, values: Floats) -> Floats:
        """Rearrange a fold's per-case values to (case, cell), with NaN for a cell it lacks."""

    @abstractmethod
    def rank(self, losses: Mapping[str, Losses], unranked: Sequence[str]) -> Ranking:
        """Give every model's skill, and test the pairs of those that are ranked."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """A description of the data and the folds, for `run.json`."""

    @abstractmethod
    def model_details(self, cases: Sequence[Any]) -> dict[str, pd.DataFrame]:
        """The data behind one model's figures, from its cases in each fold."""

    @abstractmethod
    def export(self, cases: Sequence[Any]) -> pd.DataFrame:
        """Every prediction of one model."""

    def data_details(self) -> dict[str, pd.DataFrame]:
        """The data behind the figures of the dataset itself."""
        return {}

    def extra_metrics(self) -> dict[str, Metric]:
        """Metrics that the run's options call for."""
        return {}


def pairs_table(
    models: Sequence[str], test: str, results: Iterable[Difference], cell: Cell = OVERALL
) -> pd.DataFrame:
    """Rows of `comparisons.csv`, adjusted over all pairs because the data choose the leader."""
    results = list(results)
    adjusted = holm([result.p_value for result in results])
    rows = zip(combinations(models, 2), results, adjusted, strict=True)
    table = [(*pair, test, *result, p, *cell) for pair, result, p in rows]
    return pd.DataFrame(table, columns=COMPARISON_COLUMNS)


def chosen_folds(count: int, only: int | None) -> Sequence[int]:
    if only is not None and only >= count:
        raise InputError(f"There is no fold {only}. Folds are numbered from 0 to {count - 1}.")
    return range(count) if only is None else [only]

"""The interface between a kind of task and the runner."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.errors import InputError
from wqbench.core.forecasts.base import Prediction
from wqbench.core.metric import Metric
from wqbench.core.model import Model
from wqbench.core.training import Training
from wqbench.protocols.schema import Protocol
from wqbench.tasks.seeding import seed_everything


class Cell(NamedTuple):
    """What a score is reported for. A table has one cell: its label, with no horizon."""

    target: str
    horizon: int | str


class TimedPrediction(NamedTuple):
    prediction: Prediction
    seconds: float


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
    def audited_prediction(self, model: Model[Any], seed: int) -> TimedPrediction:
        """Predict, and raise `AuditError` if the fitted model used what it cannot know."""

    @abstractmethod
    def cases(self, prediction: Any) -> Any:
        """What metrics are given."""

    @abstractmethod
    def validation_trial(self, seed: int) -> "Trial":
        """A trial within this one's training data, on which to choose between models."""

    @abstractmethod
    def loss(self, prediction: Any) -> float:
        """One number by which to choose, of the kind that ranks."""

    def audited_member(self, model: Any) -> Any:
        """What a combination is given for a member that has passed its audit in this trial."""
        return model

    def predict(self, model: Any, seed: int) -> TimedPrediction:
        seed_everything(seed)
        start = time.perf_counter()
        prediction = self.validate(model.predict(*self.question))
        return TimedPrediction(prediction, time.perf_counter() - start)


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
    test_over_train = 0.0
    """The correction of a test over folds that share their training rows."""

    @abstractmethod
    def by_cell(self, trial: Any, values: Floats) -> Floats:
        """Rearrange a fold's per-case values to (case, cell), with NaN for a cell it lacks."""

    @abstractmethod
    def facts(self) -> dict[str, Any]:
        """A description of the data and the folds, for `run.json`."""

    def fold_details(self, trial: Any, cases: Any) -> Any:
        """What `model_details` needs of one fold's cases."""
        return cases

    @abstractmethod
    def model_details(self, folds: Sequence[Any]) -> dict[str, pd.DataFrame]:
        """The data behind one model's figures, from the `fold_details` of each fold."""

    @abstractmethod
    def export(self, trial: Any, cases: Any) -> pd.DataFrame:
        """Every prediction of one model in one fold."""

    def data_details(self) -> dict[str, pd.DataFrame]:
        """The data behind the figures of the dataset itself."""
        return {}

    def extra_metrics(self) -> dict[str, Metric]:
        """Metrics that the run's options call for."""
        return {}


def chosen_folds(count: int, only: int | None) -> Sequence[int]:
    if only is not None and only >= count:
        raise InputError(f"There is no fold {only}. Folds are numbered from 0 to {count - 1}.")
    return range(count) if only is None else [only]

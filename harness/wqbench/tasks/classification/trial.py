"""One fold of a cross-validation."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.cases import ClassCases
from wqbench.core.errors import ContractError
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.model import Model
from wqbench.core.table import Table
from wqbench.core.training import Examples
from wqbench.tasks.base import TimedPrediction, Trial
from wqbench.tasks.classification.audit import audited_prediction

VALIDATION_PARTS = 5
SMALLEST_CHANCE = 1e-12


def prepare(table: Table, rows: Ints, new: Floats, effort: float) -> tuple[Examples, Floats]:
    """Standardise and impute the training rows and `new`, by what the training rows alone show."""
    with warnings.catch_warnings(action="ignore"):  # scikit-learn 1.10 warns that it is needless
        from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.impute import IterativeImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    imputer = IterativeImputer(max_iter=10, keep_empty_features=True, random_state=0)
    steps = make_pipeline(StandardScaler(), imputer)
    with warnings.catch_warnings():
        # Ten rounds are the paper's rule, and a feature may be empty in a small fold.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        features = steps.fit_transform(table.features[rows])
    labels = table.labels[rows]
    examples = Examples(features=features, labels=labels, classes=table.classes, effort=effort)
    return examples, steps.transform(new)


@dataclass(frozen=True, eq=False)
class TableTrial(Trial):
    """`features` and `truth` are those of the test samples, which are `rows` of their file."""

    fold: int
    examples: Examples
    features: Floats
    rows: Ints
    truth: Ints
    safe: int | None
    groups: Ints | None = None
    """Of the training rows."""

    @property
    def training(self) -> Examples:
        return self.examples

    @property
    def question(self) -> tuple[Floats]:
        return (self.features.copy(),)

    def validate(self, prediction: object) -> ClassProbabilities:
        expected = (len(self.features), len(self.examples.classes))
        if not isinstance(prediction, ClassProbabilities) or prediction.shape != expected:
            raise ContractError(
                f"predict must return ClassProbabilities shaped (sample, class) = {expected}."
            )
        return prediction

    def audited_prediction(self, model: Model[Any], seed: int) -> TimedPrediction:
        return audited_prediction(self, model, seed)

    def validation_trial(self, seed: int) -> "TableTrial":
        """It is scored on a fifth of the training rows, by class and with groups kept whole."""
        from sklearn.model_selection import StratifiedGroupKFold

        features, labels = self.examples.features, self.examples.labels
        groups = np.arange(len(labels)) if self.groups is None else self.groups
        parts = min(VALIDATION_PARTS, len(np.unique(groups)), np.bincount(labels).max())
        folds = StratifiedGroupKFold(max(2, parts), shuffle=True, random_state=seed % 2**32)
        with warnings.catch_warnings(action="ignore"):  # a rare class may miss the held-out rows
            kept, held = next(folds.split(features, labels, groups))
        examples = replace(self.examples, features=features[kept], labels=labels[kept])
        return TableTrial(self.fold, examples, features[held], held, labels[held], self.safe)

    def loss(self, prediction: ClassProbabilities) -> float:
        """The log loss."""
        chances = prediction.probabilities[np.arange(len(self.truth)), self.truth]
        return float(-np.log(chances.clip(min=SMALLEST_CHANCE)).mean())

    def cases(self, prediction: ClassProbabilities) -> ClassCases:
        return ClassCases(self.truth, prediction, self.safe)

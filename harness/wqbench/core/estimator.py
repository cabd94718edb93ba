"""The base class that makes a plugin of any scikit-learn classifier."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.model import Classifier
from wqbench.core.training import Examples


class SklearnClassifier(Classifier):
    """Define `estimator` and nothing else.

    A class that the training rows lack gets 1 / (rows + classes), by Laplace's rule of succession.
    """

    calibrate: ClassVar[bool] = False
    """Whether to apply Platt scaling, as an estimator without `predict_proba` always does."""

    @abstractmethod
    def estimator(self, examples: Examples, /) -> Any:
        """A new, unfitted estimator. A `random_state` left unset follows the run's seed."""

    def fit(self, examples: Examples, /) -> None:
        # Some estimators insist on labels that count up from 0 without a gap.
        self._seen, labels = np.unique(examples.labels, return_inverse=True)
        count = len(examples.classes)
        self._unseen = np.full(count, 1 / (len(labels) + count))
        self._unseen[self._seen] = 0
        if len(self._seen) == 1:
            return
        estimator = seeded(self.estimator(examples), examples.seed)
        if self.calibrate or not hasattr(estimator, "predict_proba"):
            self._fitted = _fit_calibrated(estimator, examples.features, labels, examples.seed)
        else:
            self._fitted = estimator.fit(examples.features, labels)

    def predict(self, features: Floats, /) -> ClassProbabilities:
        probabilities = np.tile(self._unseen, (len(features), 1))
        among_seen = self._fitted.predict_proba(features) if len(self._seen) > 1 else 1.0
        probabilities[:, self._seen] = among_seen * (1 - self._unseen.sum())
        return ClassProbabilities(probabilities)


def seeded(estimator: Any, seed: int) -> Any:
    """The estimator, with the seed in each `random_state` that was left unset."""
    unset = [name for name, value in estimator.get_params().items() if value is None]
    return estimator.set_params(**{name: seed for name in unset if name.endswith("random_state")})


def _fit_calibrated(estimator: Any, features: Floats, labels: Ints, seed: int) -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.model_selection import StratifiedKFold

    # Every inner fold needs every class, so the only example of a class is used twice.
    rows = np.repeat(np.arange(len(labels)), np.where(np.bincount(labels)[labels] == 1, 2, 1))
    rarest = int(np.bincount(labels[rows]).min())
    folds = StratifiedKFold(min(5, rarest), shuffle=True, random_state=seed)
    calibrated = CalibratedClassifierCV(estimator, cv=folds, ensemble=False)
    return calibrated.fit(features[rows], labels[rows])

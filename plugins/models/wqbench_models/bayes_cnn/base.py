"""What the forecaster and the classifier share: all that they learn is one posterior."""

from abc import abstractmethod
from typing import Generic, TypeVar

from wqbench import Arrays, Examples, Past
from wqbench_models.bayes_cnn.blocks import Architecture
from wqbench_models.bayes_cnn.posterior import Posterior
from wqbench_models.neural.state import load_weights, weights_of

T = TypeVar("T", Past, Examples)


class BayesCnn(Architecture, Generic[T]):
    _posterior: Posterior

    @abstractmethod
    def _build(self, training: T, /) -> None:
        """Set `_posterior`, untrained, and all else that follows from the training data."""

    def state(self) -> Arrays:
        return weights_of(self._posterior)

    def restore(self, training: T, state: Arrays) -> None:
        self._build(training)
        load_weights(self._posterior, state)

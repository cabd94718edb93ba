"""Sparing a combination's audit the work of members that have passed their own."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from wqbench.core.arrays import Ints
from wqbench.core.copying import copy_model
from wqbench.core.forecasts.base import Forecast
from wqbench.core.model import Forecaster
from wqbench.core.series import Series


@dataclass
class AuditedMember:
    """Stands for a model whose answer to `history` and `origins` is known not to look ahead.

    So once it has given that answer, it answers a beginning of that question with the beginning of
    the answer. Any other question goes to the model.
    """

    _model: Forecaster
    _history: Series
    _origins: Ints
    _answers: list[Forecast] = field(default_factory=list)
    """Empty, or the one answer. The audit's copies are made before it is given, and share it."""

    def predict(self, history: Series, origins: Ints) -> Forecast:
        begins = self._begins_with(history, origins)
        if begins and len(origins) == len(self._origins) and not self._answers:
            self._answers.append(self._model.predict(history, origins))
        if begins and self._answers:
            return self._answers[0].rows(self._origins <= origins[-1])
        return self._model.predict(history, origins)

    def _begins_with(self, history: Series, origins: Ints) -> bool:
        whole = self._history
        return (
            len(origins) > 0
            and origins[-1] == len(history) - 1
            and np.array_equal(origins, self._origins[: len(origins)])
            and (history.start, history.step) == (whole.start, whole.step)
            and history.variables == whole.variables
            and np.array_equal(history.values, whole.values[: len(history)], equal_nan=True)
        )

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy_model(self, ("_history", "_origins", "_answers"), memo)

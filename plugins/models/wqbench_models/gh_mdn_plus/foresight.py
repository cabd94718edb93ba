"""Inputs that are known ahead, such as a weather forecast, read at and before each horizon."""

from collections.abc import Iterator

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.signals import SLOW, Signals
from wqbench_models.neural.inputs import lagged

RESPONSE_DAYS = (1 / 12, 1 / 2, 2)  # half-lives with which water may follow an input
CLIMATE_DAYS = 8


class KnownInput:
    """Row t of its column holds the value for the step t + `lead`."""

    def __init__(self, signals: Signals, column: int) -> None:
        self.lead, self.cycle = signals.series.variables[column].lead, signals.cycle
        self.values = signals.reading[:, column]
        self.responses = [recent(self.values, days * self.cycle) for days in RESPONSE_DAYS]
        self.climate = recent(self.values, CLIMATE_DAYS * self.cycle)

    def terms(self, horizons: Ints) -> Iterator[Floats]:
        """Regressors: how the input and the responses to it stand now, and how they will move."""
        for response in self.responses:
            yield self._at(response, 0) - self._at(self.climate, 0)
        # Horizons between these three are served by a mixture of their terms.
        spanning = horizons[[0, len(horizons) // 2, -1]]
        for horizon in np.unique(spanning.clip(max=self.lead)):
            for values in (self.values, *self.responses):
                yield self._at(values, horizon) - self._at(values, 0)

    def surprise(self, origins: Ints, horizons: Ints) -> Floats:
        """How unusually far from a day before it will be at each horizon: (origin, horizon)."""
        response = self.responses[0]
        sizes = np.abs(response - lagged(response, self.cycle))
        relative = sizes / (recent(sizes, SLOW) + 0.05)
        return relative[(origins - (self.lead - horizons).clip(0)).clip(0)]

    def _at(self, values: Floats, horizon: int) -> Floats:
        return lagged(values, self.lead - horizon)


def known_inputs(signals: Signals) -> list[KnownInput]:
    variables = enumerate(signals.series.variables)
    return [KnownInput(signals, column) for column, variable in variables if variable.lead]

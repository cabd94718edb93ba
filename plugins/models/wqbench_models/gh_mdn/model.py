"""GH-MDN's forecast from its three trained networks (section 3.4.4)."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from wqbench import Ints, MixtureForecast, Past, Series
from wqbench_models.gh_mdn.architecture import Mixture, gated_mixture, mdn_layer, scale_multiplier
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.forecasts import as_gated_forecast, in_physical_units
from wqbench_models.gh_mdn.gate import Gate, GateSettings, Multiplier
from wqbench_models.gh_mdn.pyro_sites import Readings, Sites
from wqbench_models.gh_mdn.residual import HybridMdn, ResidualSettings


@dataclass
class GhMdn(GateSettings, ResidualSettings):
    """The hybrid and the gate. It trains nothing itself, so sweeping `multiplier` is free."""

    multiplier: Multiplier = 5.0

    cost = 0.2

    def builds_on(self) -> list[NetworkForecaster]:
        return [self.part(HybridMdn), self.part(Gate)]

    def fit(self, past: Past) -> None:
        self.hybrid: HybridMdn = past.upstream[0]
        self.gate: Gate = past.upstream[1]

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        return as_gated_forecast(*self._mixture_and_gate(history, origins), self.multiplier)

    def pyro_model(self, history: Series, origins: Ints) -> Callable[..., Tensor]:
        """A Pyro model of the readings that follow `origins`. The networks run once, here."""
        mixture, event_probability = self._mixture_and_gate(history, origins)

        def model(readings: Readings = None) -> Tensor:
            return self._sites().reading(mixture, event_probability, readings)

        return model

    def _sites(self) -> Sites:
        horizons, targets = self.hybrid.unit.shape
        return Sites(horizons, targets)

    def _mixture_and_gate(self, history: Series, origins: Ints) -> tuple[Mixture, Tensor]:
        baseline = torch.tensor(self.hybrid.offset(history, origins))
        residual = mdn_layer(self.hybrid.outputs(history, origins), self.min_scale)
        event_probability = torch.tensor(self.gate.predict(history, origins).values)
        m_scale = scale_multiplier(event_probability, self.multiplier)
        mixture = gated_mixture(baseline, in_physical_units(residual, self.hybrid.unit), m_scale)
        return mixture, event_probability

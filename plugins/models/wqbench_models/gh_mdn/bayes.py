"""GH-MDN with a variational posterior over the weights of its three output layers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from pyro.distributions import Normal
from torch import Tensor
from torch.nn.functional import pad

from wqbench import Arrays, Floats, Ints, Past, Series, derive_seed
from wqbench_models.gh_mdn.architecture import LstmNetwork, Mixture
from wqbench_models.gh_mdn.baseline import Lstm
from wqbench_models.gh_mdn.forecaster import NetworkForecaster
from wqbench_models.gh_mdn.forecasts import in_physical_units
from wqbench_models.gh_mdn.model import GhMdn
from wqbench_models.gh_mdn.posterior import (
    Likelihood,
    Posterior,
    dense_outputs,
    posterior_predictive,
)
from wqbench_models.gh_mdn.pyro_sites import Readings
from wqbench_models.neural.segments import Segments, SegmentShape
from wqbench_models.neural.training import OneCycle, local_pyro, train

ROWS_PER_BATCH = 512
ORIGINS_PER_CALL = 128
LEARNING_RATE = 0.15  # in posterior standard deviations


@dataclass
class GhMdnBayes(GhMdn):
    """It keeps the three trained LSTMs, and centres the prior on their output layers.

    `prior` and `posterior` hold a Gaussian for the weights of each layer.
    """

    prior_scale: PositiveFloat | None = None
    posterior_steps: PositiveInt = 60

    cost = 1.2

    def builds_on(self) -> list[NetworkForecaster]:
        return [*super().builds_on(), self.part(Lstm)]

    def fit(self, past: Past) -> None:
        self._prepare(past)
        past = self.hybrid.as_trained_on(past)
        changes = self.baseline.errors(past, self.baseline.offset) / self.hybrid.unit
        labels = np.where(self.hybrid.in_training(past), changes, np.nan)
        with local_pyro():
            fits = [self._fit_target(i, past, labels) for i in range(len(past.targets))]
        self.posterior = {
            name: Normal(
                torch.cat([fit[name].mean for fit in fits], dim=1).detach().cpu().double(),
                torch.cat([fit[name].stddev for fit in fits], dim=1).detach().cpu().double(),
            )
            for name in self.parts
        }

    def state(self) -> Arrays:
        return {
            name: np.stack([weights.mean.numpy(), weights.stddev.numpy()])
            for name, weights in self.posterior.items()
        }

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        self.posterior = {name: Normal(*torch.tensor(state[name])) for name in self.parts}

    def pyro_model(self, history: Series, origins: Ints) -> Callable[..., Tensor]:
        """A Pyro model of the weights and the readings that follow `origins`.

        The LSTMs run once, here.
        """
        features, offset = self._features(history, origins), self.baseline.offset(history, origins)

        def model(readings: Readings = None) -> Tensor:
            sites = self._sites()
            weights = sites.weights(self.prior)
            outputs = {name: dense_outputs(features[name], weights[name]) for name in weights}
            mixture, event_probability = self.likelihood.mixture_and_gate(outputs)
            mixture = in_physical_units(mixture, self.hybrid.unit, offset)
            return sites.reading(mixture, event_probability, readings)

        return model

    def pyro_guide(self, readings: Readings = None) -> dict[str, Tensor]:
        """The fitted posterior, as a guide for any `pyro_model`."""
        return self._sites().weights(self.posterior)

    def _mixture_and_gate(self, history: Series, origins: Ints) -> tuple[Mixture, Tensor]:
        features, chunks = self._features(history, origins), []
        for first in range(0, len(origins), ORIGINS_PER_CALL):
            some = {name: f[first : first + ORIGINS_PER_CALL] for name, f in features.items()}
            mixture, event_probability = posterior_predictive(some, self.posterior, self.likelihood)
            chunks.append((*mixture, event_probability))
        logits, means, scales, event_probability = map(torch.cat, zip(*chunks, strict=True))
        mixture, offset = Mixture(logits, means, scales), self.baseline.offset(history, origins)
        return in_physical_units(mixture, self.hybrid.unit, offset), event_probability

    def _prepare(self, past: Past) -> None:
        super().fit(past)
        self.baseline: Lstm = past.upstream[2]
        self.parts = {"baseline": self.baseline, "residual": self.hybrid, "gate": self.gate}
        self.prior = {
            name: Normal(_trained_weights(part), self.chosen_recipe.prior_scale)
            for name, part in self.parts.items()
        }
        baseline_unit = torch.tensor(self.baseline.unit / self.hybrid.unit)
        self.likelihood = Likelihood(baseline_unit, self.min_scale, self.multiplier)

    def _fit_target(self, index: int, past: Past, labels: Floats) -> dict[str, Normal]:
        """Targets share no weights, so each has a fit of its own."""

        def own(values: Tensor) -> Tensor:
            return values[:, [index]].to(past.device, torch.float32)

        steps = np.arange(len(past.series))
        features = [_lstm_features(part, index, past.series, steps) for part in self.parts.values()]
        inputs = torch.cat(features, dim=-1)[:, None].numpy()
        rows = Segments(
            inputs, labels[..., [index]], SegmentShape(0, 1), ROWS_PER_BATCH, past.device
        )
        prior = {name: Normal(own(p.mean), own(p.stddev)) for name, p in self.prior.items()}
        likelihood = replace(self.likelihood, baseline_unit=own(self.likelihood.baseline_unit))
        torch.manual_seed(derive_seed(past.seed, past.targets[index]))
        posterior = Posterior(prior, likelihood, rows)
        schedule = OneCycle(LEARNING_RATE, self.posterior_steps)
        train(posterior, posterior.negative_elbo, rows, schedule, past.effort)
        return posterior.weights()

    def _features(self, history: Series, origins: Ints) -> dict[str, Tensor]:
        features = {}
        for name, part in self.parts.items():
            targets = range(len(part.networks))
            by_target = [_lstm_features(part, index, history, origins) for index in targets]
            features[name] = torch.stack(by_target, dim=1)[:, None]
        return features


def _lstm_features(part: NetworkForecaster, index: int, history: Series, origins: Ints) -> Tensor:
    """What the output layer of one target's network reads, and a 1: (origin, feature)."""
    body = cast(LstmNetwork, part.networks[index]).body
    history, origins = part.segment_shape.recent(history, origins)
    inputs = part.encodings[index].inputs(history)
    return pad(part.segment_shape.run(body, inputs, origins, part.device), (0, 1), value=1)


def _trained_weights(part: NetworkForecaster) -> Tensor:
    """The output layers' weights, and then their bias: (horizon, target, feature, output)."""
    by_target = []
    for network in cast(list[LstmNetwork], part.networks):
        weights = torch.cat([network.head.weight, network.head.bias[:, None]], dim=1)
        by_target.append(weights.unflatten(0, network.shape).mT)
    return torch.cat(by_target, dim=1).detach().cpu().double()

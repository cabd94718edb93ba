"""`bayes-cnn` on a series: kernels slide over a window of readings that ends at the origin."""

from dataclasses import dataclass
from math import prod
from typing import Annotated

import numpy as np
import pandas as pd
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from pyro.distributions import Categorical, Normal
from torch import Tensor, nn
from torch.nn.functional import gelu

from wqbench import Floats, Forecaster, Ints, MixtureForecast, Past, Series
from wqbench_models.bayes_cnn.base import BayesCnn
from wqbench_models.bayes_cnn.blocks import (
    MOST_POSITIONS,
    Channels,
    Dense,
    Draws,
    Trunk,
    Units,
)
from wqbench_models.bayes_cnn.posterior import Posterior
from wqbench_models.neural.inputs import Scaling, clock, lagged, mean_size
from wqbench_models.neural.layers import last_axis_apart
from wqbench_models.neural.likelihood import GaussianMixture
from wqbench_models.neural.outages import with_dry_gaps, with_outages
from wqbench_models.neural.segments import EventfulSegments, SegmentShape
from wqbench_models.neural.training import OneCycle

PATCH = 3
"""Steps that share a position in the window."""
NOISE_SCALES = (0.5, 1.2, 4.0)
NOISE_LOGITS = (0.0, 0.0, -2.5)
"""The observation noise that the prior expects: two common Gaussians and a rare, wide one."""


def observation_noise(outputs: Tensor) -> GaussianMixture:
    """The mixture that outputs shaped (..., parameter, component) stand for."""
    logits, means, log_scales = last_axis_apart(outputs).unbind(-2)
    scales = 0.03 + outputs.new_tensor(NOISE_SCALES) * log_scales.clamp(max=3).exp()
    shares = Categorical(logits=logits + outputs.new_tensor(NOISE_LOGITS))
    return GaussianMixture(shares, Normal(means, scales))


def pooled_over_draws(noise: GaussianMixture) -> tuple[Floats, Floats, Floats]:
    """Each component's weight, mean and scale over axis 1, by the law of total variance."""
    shares, normal = noise.mixture_distribution.probs + 1e-12, noise.component_distribution
    given = shares / shares.sum(1, keepdim=True)
    means = (given * normal.mean).sum(1)
    variances = (given * (normal.variance + (normal.mean - means[:, None]) ** 2)).sum(1)
    return shares.mean(1).numpy(), means.numpy(), variances.sqrt().numpy()


class Encoding:
    """The network's view of a series. All of it is fitted to `past.trainable` and looks back."""

    def __init__(self, past: Past) -> None:
        series, self.horizons, self.names = past.trainable, past.horizons, past.targets
        self.targets, self.staleness = series.positions(past.targets), past.staleness
        self.scaling = Scaling.fit(series)
        usual = mean_size(series.ahead(self.horizons) - series.values[:, None])
        self.usual = np.maximum(usual, self.scaling.change)[:, self.targets]
        seen = self._unbounded_inputs(with_outages(past).trainable)
        self.low, self.high = seen.min(0), seen.max(0)

    def inputs(self, series: Series) -> Floats:
        """Shaped (step, input), and held within what training saw."""
        return self._unbounded_inputs(series).clip(self.low, self.high)

    def origin_and_unit(self, series: Series) -> tuple[Floats, Floats]:
        """A forecast is of the change from the last reading, in units of its likely size.

        The unit grows with recent changes and with the distance from the recent median, so the
        network's numbers stay near 1 through a spike larger than any in training.
        """
        last = self.scaling.last_known(series)[:, self.targets]
        median = pd.DataFrame(last).rolling(24, min_periods=1).median().to_numpy()
        changes = (pd.DataFrame(np.abs(last - lagged(last, h))) for h in self.horizons)
        recent = np.stack([change.ewm(halflife=12).mean() for change in changes], axis=1)
        return last[:, None], (self.usual + recent + np.abs(last - median)[:, None] / 2) / 2.5

    def labels(self, series: Series) -> Floats:
        """Shaped (step, horizon, target), NaN where the truth is unknown or the origin stale."""
        last, unit = self.origin_and_unit(series)
        changes = (series.ahead(self.horizons, self.staleness)[..., self.targets] - last) / unit
        return changes.clip(-100, 100)

    def _unbounded_inputs(self, series: Series) -> Floats:
        features = self.scaling.features(with_dry_gaps(series, self.names))
        readings = features.reshape(len(series), -1)
        return np.hstack([readings, clock(series, series.cycle * series.step)])


class WindowNetwork(nn.Module):
    """From (example, step, input) to `shape`. The latest patch also goes straight to the head."""

    def __init__(self, design: "BayesCnnForecaster", inputs: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.shape = shape
        self.embed = Dense(PATCH * inputs, design.channels)
        self.trunk = Trunk(design, design.window // PATCH, design.channels, design.hidden)
        self.latest = Dense(PATCH * inputs, design.hidden)
        self.head = Dense(2 * design.hidden, prod(shape), gain=0.7)

    def forward(self, window: Tensor) -> Tensor:
        patches = window.unflatten(1, (-1, PATCH)).flatten(2)
        hidden = [self.trunk(self.embed(patches)), gelu(self.latest(patches[:, -1]))]
        return self.head(torch.cat(hidden, dim=1)).unflatten(1, self.shape)


@dataclass
class BayesCnnForecaster(BayesCnn[Past], Forecaster):
    """A Gaussian mixture of observation noise, widened by the spread of `draws` of the weights."""

    window: Annotated[int, Field(gt=0, le=PATCH * MOST_POSITIONS, multiple_of=PATCH)] = 24
    channels: Channels = 16
    hidden: Units = 64
    kl_weight: PositiveFloat = 0.5
    steps: PositiveInt = 450
    draws: Draws = 16

    cost = 3.0

    def declines(self, past: Past) -> str | None:
        if self.window > (longest := len(past.trainable)):
            return f"the window may be at most as long as each training span: {longest:,} steps"
        if np.isnan(Encoding(past).labels(past.trainable)).all():
            return "the training span has no reading a horizon after a usable origin"
        return None

    def fit(self, past: Past) -> None:
        self._build(past)
        inputs = self._encoding.inputs(with_outages(past).trainable)
        labels = self._encoding.labels(past.trainable)
        self._posterior.fit(
            observation_noise,
            EventfulSegments(inputs, labels, self._segment_shape, 128, past.device),
            self.kl_weight,
            OneCycle(rate=0.07, steps=self.steps, betas=(0.8, 0.95), hold=0.3),
            past.effort,
        )

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        history, origins = self._segment_shape.recent(history, origins)
        sample = self._posterior.sampler(self.draws, self._seed)
        inputs = self._encoding.inputs(history)
        outputs = self._segment_shape.run(
            lambda x: sample(x)[:, None], inputs, origins, self._device
        )
        weights, means, scales = pooled_over_draws(observation_noise(outputs))
        last, unit = (part[origins, ..., None] for part in self._encoding.origin_and_unit(history))
        bounds = np.array([history.variables[i].bounds for i in self._encoding.targets])
        means = (last + unit * means).clip(bounds[:, :1], bounds[:, 1:])
        return MixtureForecast(weights, means, unit * scales)

    def _build(self, past: Past) -> None:
        self._encoding, self._segment_shape = Encoding(past), SegmentShape(self.window - 1, 1)
        shape = (len(past.horizons), len(past.targets), 3, len(NOISE_SCALES))
        network = WindowNetwork(self, len(self._encoding.low), shape)
        self._seed, self._device = past.seed, past.device
        self._posterior = Posterior(network, start=0.35).to(past.device)

"""The stages that gh-mdn-plus and gh-mdn-pretrained share."""

from abc import abstractmethod
from copy import deepcopy
from typing import ClassVar

import numpy as np
import torch

from wqbench import Arrays, Floats, Forecast, Forecaster, Ints, Past, QuantileForecast, Series
from wqbench_models.gh_mdn_plus.autoregression import Autoregression
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.batches import Batches, labelled, oriented, rows_of, tensors
from wqbench_models.gh_mdn_plus.examples import NetworkExamples, examples_at
from wqbench_models.gh_mdn_plus.network import Batch, GatedMixture
from wqbench_models.gh_mdn_plus.prior import SlopePrior
from wqbench_models.gh_mdn_plus.rounding import as_readings
from wqbench_models.gh_mdn_plus.screening import Screen
from wqbench_models.gh_mdn_plus.signals import Signals, Units
from wqbench_models.neural.segments import as_tensor
from wqbench_models.neural.state import load_weights, weights_of
from wqbench_models.quantiles import LEVELS

HORIZONS_PER_ORIGIN = 3  # in training
BATCH_SIZE = 128
CELLS_PER_CALL = 4096
WARM_UP_STEPS, WARM_UP_DAYS = 1200, 40  # the filters have all but forgotten what is older than both


class GatedForecaster(Forecaster):
    """A linear baseline and a gated mixture of its errors. Subclasses say how those begin."""

    reads_shapes: ClassVar[bool] = False
    """Whether the network is told the features of shapes.py too."""

    @abstractmethod
    def new_network(self, example: Batch) -> GatedMixture:
        """The network before it has seen the station."""

    @abstractmethod
    def train_network(self, batches: Batches, effort: float) -> None: ...

    def prior(self) -> SlopePrior | None:
        return None

    def training_origins(self, steps: int) -> Ints:
        return np.arange(steps)

    def fit(self, past: Past) -> None:
        self._prepare(past)
        origins = self.training_origins(len(past.trainable))
        # Neighbouring origins are much alike, so they can share out a long list of horizons.
        draws = np.random.default_rng(past.seed).random((len(origins), len(self.horizons)))
        picks = np.sort(draws.argsort()[:, :HORIZONS_PER_ORIGIN])
        self.regressions = Autoregression({}, self.prior())
        examples = self.examples(
            self.screen.apply(past.trainable), origins, picks, self.regressions
        )
        batches = Batches(labelled(examples, self.horizons, picks, self.device), BATCH_SIZE)
        self._build(batches.all)
        self.train_network(batches, past.effort)

    def predict(self, history: Series, origins: Ints) -> Forecast:
        history = self.screen.apply(history)
        picks = np.tile(np.arange(len(self.horizons)), (len(origins), 1))
        # The regressions go on learning, on a copy, so that one call does not change the next.
        examples = self.examples(history, origins, picks, deepcopy(self.regressions))
        inputs = tensors(examples, self.horizons, picks, self.device)
        errors, gate, multiplier = self._run(inputs)
        # The network learned upside down too, which gives a second opinion for little.
        mirrored, _, _ = self._run(oriented(inputs, -inputs["orientation"]))
        errors = (errors - mirrored[..., ::-1]) / 2
        values = examples.scale[..., None] * errors
        values += examples.base[..., None]
        readings = as_readings(values, history.select(self.targets), origins)
        diagnostics = {"event_probability": gate[..., 0], "multiplier": multiplier[..., 0]}
        return QuantileForecast(LEVELS, readings, diagnostics=diagnostics)

    def state(self) -> Arrays:
        return weights_of(self.network) | self.regressions.to_arrays()

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        # One example is enough to give the network its shape.
        origins, picks = np.array([0]), np.array([[0]])
        example = self.examples(past.series.head(2), origins, picks, Autoregression({}))
        self._build(tensors(example, self.horizons, picks, self.device))
        load_weights(self.network, state)
        self.regressions = Autoregression.from_arrays(state, self.prior())

    def examples(
        self, series: Series, origins: Ints, picks: Ints, regressions: Autoregression
    ) -> NetworkExamples:
        """What the network is given at each origin, for the horizons at the positions `picks`."""
        # The regressions have learned from the whole training span, and the filters forget it.
        warm_up = max(WARM_UP_STEPS, WARM_UP_DAYS * series.cycle)
        first = max(0, min(origins[0], self.units.training_steps - 1) - warm_up)
        signals = Signals(series, self.units, first)
        baselines = (
            Baseline(signals, column, self.horizons, regressions, self.staleness)
            for column in series.positions(self.targets)
        )
        return examples_at(
            signals, baselines, origins - first, self.horizons[picks], self.reads_shapes
        )

    def _prepare(self, past: Past) -> None:
        self.targets, self.horizons = past.targets, np.array(past.horizons)
        self.staleness, self.device = past.staleness, past.device
        self.screen = Screen.of(past.trainable)
        self.units = Units.of(self.screen.apply(past.trainable))

    def _build(self, example: Batch) -> None:
        self.network = self.new_network(example)
        self.network.add_station(example, len(self.horizons))
        self.network.to(self.device).eval()

    @torch.no_grad()
    def _run(self, inputs: Batch) -> list[Floats]:
        """The error's quantiles, the gate and the multiplier: (origin, horizon, target, ...)."""
        count, horizons, targets = inputs["grid"].shape
        levels = as_tensor(LEVELS, self.device)
        per_call = max(1, CELLS_PER_CALL // (horizons * targets))
        rows = torch.arange(count, device=self.device)
        calls = (self.network(rows_of(inputs, chunk)) for chunk in rows.split(per_call))
        parts = [
            (out.error.quantiles(levels), out.event_probability, out.multiplier) for out in calls
        ]
        return [
            torch.cat(part).view(count, horizons, targets, -1).cpu().numpy()
            for part in zip(*parts, strict=True)
        ]

"""Fitting and running one kind of network: one for each target, all horizons at once."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from wqbench import Arrays, Bools, Floats, Ints, Past, Series, derive_seed
from wqbench_models.gh_mdn.architecture import Sizes
from wqbench_models.gh_mdn.encoding import Encoding
from wqbench_models.gh_mdn.recipe import Budget
from wqbench_models.gh_mdn.settings import Settings
from wqbench_models.neural.layers import Recurrent, last_axis_apart
from wqbench_models.neural.outages import with_outages
from wqbench_models.neural.segments import Batch, SegmentShape
from wqbench_models.neural.state import load_weights, weights_of
from wqbench_models.neural.training import train


@dataclass
class NetworkForecaster(Settings):
    """Networks that predict (reading - `offset`) / `unit`. Subclasses give layers and a loss."""

    @property
    @abstractmethod
    def budget(self) -> Budget: ...

    @abstractmethod
    def build(self, encoding: Encoding) -> nn.Module:
        """A new network, whose output is shaped (segment, scored, horizon, target, output)."""

    @abstractmethod
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor: ...

    def target_groups(self, past: Past) -> list[tuple[str, ...]]:
        """The targets of each network."""
        return [(target,) for target in past.targets]

    def sources(self, training: Series, targets: tuple[str, ...]) -> list[str]:
        """The variables that a network reads: its targets, and rainfall, flow and the like."""
        drivers = [v.name for v in training.variables if v.role == "input" and self.exogenous]
        return list(dict.fromkeys([*targets, *drivers]))

    def encoding(self, training: Series, targets: tuple[str, ...]) -> Encoding:
        return self.chosen_recipe.encoding(training, targets, self.sources(training, targets))

    def offset(self, history: Series, origins: Ints) -> Floats:
        """What the outputs are added to, shaped (origin, horizon or 1, target).

        It is the point forecast of the model that this one builds on, if there is one.
        """
        if self.upstream:
            return self.upstream[0].point(history, origins)
        history, origins = self.segment_shape.recent(history, origins)
        anchors = [encoding.anchor(history)[origins] for encoding in self.encodings]
        return np.hstack(anchors)[:, None]

    def labels(self, errors: Floats, in_training: Bools) -> Floats:
        """What to predict at each step, given each reading's distance from the offset."""
        return errors / self.unit

    def rate_factors(self) -> dict[str, float]:
        """What the learning rate is multiplied by, in the parts of a network with these names."""
        return {"head": self.chosen_recipe.head_rate_factor}

    def declines(self, past: Past) -> str | None:
        if self.window and self.window > (longest := self._longest_window(past)):
            return f"the window may be at most a third of each training span: {longest:,} steps"
        return super().declines(past)

    def fit(self, past: Past) -> None:
        self._prepare(past)
        past = self.as_trained_on(past)
        errors = self.errors(past, self.offset)
        in_training = self.in_training(past)
        learned = self._by_network(np.where(in_training, errors, np.nan))
        self.unit = np.hstack([e.unit(own) for e, own in zip(self.encodings, learned, strict=True)])
        labels = self._by_network(self.labels(errors, in_training))
        self.steps = [
            self._train(network, encoding, own, in_training, past)
            for network, encoding, own in zip(self.networks, self.encodings, labels, strict=True)
        ]

    def state(self) -> Arrays:
        return weights_of(self.networks) | {"unit": self.unit}

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        load_weights(self.networks, state)
        self.unit = state["unit"]

    def as_trained_on(self, past: Past) -> Past:
        return with_outages(past) if self.chosen_recipe.simulated_outages else past

    def errors(self, past: Past, forecast: Callable[[Series, Ints], Floats]) -> Floats:
        """Readings minus a forecast, NaN in cells that teach nothing: (step, horizon, target)."""
        targets = past.series.select(past.targets)
        ahead = targets.ahead(past.horizons, past.staleness)
        errors = ahead - forecast(past.series, np.arange(len(targets)))
        if self.chosen_recipe.whole_windows_only:
            errors[: self.segment_shape.burn_in] = np.nan
        return errors

    def in_training(self, past: Past) -> Bools:
        """Whether each label may be trained on: (step, horizon, 1)."""
        steps = np.arange(len(past.series))[:, None, None] + np.array(past.horizons)[:, None]
        return steps < len(self._training_span(past))

    def outputs(self, history: Series, origins: Ints) -> Tensor:
        """Every network's output, shaped (origin, horizon, target, output)."""
        history, origins = self.segment_shape.recent(history, origins)
        outputs = [
            self.segment_shape.run(network, encoding.inputs(history), origins, self.device)
            for network, encoding in zip(self.networks, self.encodings, strict=True)
        ]
        return torch.cat(outputs, dim=2)

    def sizes(self, encoding: Encoding) -> Sizes:
        horizons, targets = len(self.horizons), len(encoding.targets)
        return Sizes(encoding.width, horizons, targets, self.segment_shape.burn_in)

    def _training_span(self, past: Past) -> Series:
        if self.chosen_recipe.trains_on_validation:
            return past.trainable
        return past.series.head(past.validation_start)

    def _longest_window(self, past: Past) -> int:
        return ceil(len(self._training_span(past)) / 3)

    def _prepare(self, past: Past) -> None:
        training, recipe = self._training_span(past), self.chosen_recipe
        self.horizons, self.device, self.upstream = past.horizons, past.device, past.upstream
        # Three cycles are window enough: 72 steps of daily data would be ten weeks.
        window = self.window or min(recipe.window, max(3 * training.cycle, 8))
        window = min(window, self._longest_window(past))
        self.segment_shape = SegmentShape(burn_in=window - 1, scored=recipe.scored)
        self.encodings = [self.encoding(training, targets) for targets in self.target_groups(past)]
        self.networks = nn.ModuleList()
        for encoding in self.encodings:
            torch.manual_seed(derive_seed(past.seed, *encoding.targets))
            self.networks.append(self.build(encoding).to(past.device))

    def _by_network(self, values: Floats) -> list[Floats]:
        ends = np.cumsum([len(encoding.targets) for encoding in self.encodings])
        return np.split(values, ends[:-1], axis=2)

    def _train(
        self, network: nn.Module, encoding: Encoding, labels: Floats, in_training: Bools, past: Past
    ) -> int:
        recipe = self.chosen_recipe
        segments = partial(
            recipe.batches,
            encoding.inputs(past.series),
            shape=self.segment_shape,
            batch_size=recipe.batch_size,
            device=self.device,
        )
        learned = np.where(in_training, labels, np.nan)
        batches, validation = segments(learned), segments(np.where(in_training, np.nan, labels))
        labelled_steps = int(np.isfinite(learned).any(axis=(1, 2)).sum())
        schedule = recipe.schedule(self.budget, labelled_steps, validation or batches)
        bodies = [module for module in network.modules() if isinstance(module, Recurrent)]

        def loss(batch: Batch) -> Tensor:
            fit = self.loss(last_axis_apart(network(batch.inputs)), batch)
            return fit + recipe.l2 * sum(body.penalty() for body in bodies) if recipe.l2 else fit

        torch.manual_seed(derive_seed(past.seed, *encoding.targets, "batches"))
        effort = past.effort if batches else 0
        return train(network, loss, batches, schedule, effort, self.rate_factors())

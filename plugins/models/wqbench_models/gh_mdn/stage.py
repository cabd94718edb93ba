"""The fitting and running of one stage: a network for each target, all horizons at once."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

from wqbench import Arrays, Bools, Floats, Ints, Past, Series, derive_seed
from wqbench_models.gh_mdn.recipe import BATCHES_PER_EPOCH, Budget, Settings
from wqbench_models.gh_mdn.views import ConditionedView, MinMaxView, View
from wqbench_models.neural.layers import Recurrent, dense
from wqbench_models.neural.outages import with_outages
from wqbench_models.neural.segments import Batch, Segments, SegmentShape
from wqbench_models.neural.state import load_weights, weights_of
from wqbench_models.neural.training import OneCycle, Plateau, train

AMPLE = 8000  # labelled steps; fewer get less training, or they would be learned by heart
HEAD_PACE = 6  # with a slow output layer, the LSTM saturates to stand in for its bias


class Network(nn.Module):
    """LSTMs and a dense layer, from (segment, step, feature) to (segment, scored, *shape)."""

    def __init__(self, body: Recurrent, width: int, shape: tuple[int, ...]) -> None:
        super().__init__()
        self.body, self.head, self.shape = body, dense(width, int(np.prod(shape))), shape

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.body(inputs)).unflatten(-1, self.shape)


@dataclass
class Stage(Settings):
    """Networks that predict (reading - `offset`) / `unit`. Subclasses give layers and a loss."""

    @property
    @abstractmethod
    def budget(self) -> Budget: ...

    @abstractmethod
    def build(self, view: View) -> nn.Module:
        """A new network, whose output is shaped (segment, scored, horizon, target, parameter)."""

    @abstractmethod
    def loss(self, outputs: Tensor, batch: Batch) -> Tensor: ...

    def groups(self, past: Past) -> list[tuple[str, ...]]:
        """The targets of each network."""
        return [(target,) for target in past.targets]

    def sources(self, training: Series, targets: tuple[str, ...]) -> list[str]:
        """The variables that a network reads: its targets, and rainfall, flow and the like."""
        drivers = [v.name for v in training.variables if v.role == "input" and self.exogenous]
        return list(dict.fromkeys([*targets, *drivers]))

    def view(self, training: Series, targets: tuple[str, ...]) -> View:
        return self.view_kind(training, targets, self.sources(training, targets))

    def offset(self, history: Series, origins: Ints) -> Floats:
        """What the outputs are added to, shaped (origin, horizon or 1, target).

        It is the point forecast of the stage before, if there is one.
        """
        if self.upstream:
            return self.upstream[0].point(history, origins)
        return np.hstack([view.anchor(history)[origins] for view in self.views])[:, None]

    def labels(self, errors: Floats, in_training: Bools) -> Floats:
        """What to predict at each step, given each reading's distance from the offset."""
        return errors / self.unit

    def declines(self, past: Past) -> str | None:
        if self.window and self.window > (longest := self._longest_window(past)):
            return f"the window may be at most a third of each training span: {longest:,} steps"
        return super().declines(past)

    def fit(self, past: Past) -> None:
        self._prepare(past)
        past = with_outages(past) if self.fast else past
        errors = self.errors(past, self.offset)
        in_training = self.in_training(past)
        learned = self._by_network(np.where(in_training, errors, np.nan))
        self.unit = np.hstack([view.unit(e) for view, e in zip(self.views, learned, strict=True)])
        labels = self._by_network(self.labels(errors, in_training))
        self.steps = [
            self._train(network, view.inputs(past.series), own, in_training, past, view)
            for network, view, own in zip(self.networks, self.views, labels, strict=True)
        ]

    def state(self) -> Arrays:
        return weights_of(self.networks) | {"unit": self.unit}

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        load_weights(self.networks, state)
        self.unit = state["unit"]

    def errors(self, past: Past, forecast: Callable[[Series, Ints], Floats]) -> Floats:
        """Readings minus a forecast, NaN in cells that teach nothing: (step, horizon, target)."""
        targets = past.series.select(past.targets)
        ahead = targets.ahead(past.horizons, past.staleness)
        errors = ahead - forecast(past.series, np.arange(len(targets)))
        if not self.fast:
            errors[: self.layout.burn_in] = np.nan  # the paper uses whole windows only
        return errors

    def in_training(self, past: Past) -> Bools:
        """Whether each label may be trained on: (step, horizon, 1)."""
        steps = np.arange(len(past.series))[:, None, None] + np.array(past.horizons)[:, None]
        return steps < len(self._training_span(past))

    def outputs(self, history: Series, origins: Ints) -> Tensor:
        """Every network's output, shaped (origin, horizon, target, parameter)."""
        outputs = [
            self.layout.run(network, view.inputs(history), origins, self.device)
            for network, view in zip(self.networks, self.views, strict=True)
        ]
        return torch.cat(outputs, dim=2)

    def lstm(self, inputs: int, widths: list[int], parameters: int, targets: int = 1) -> Network:
        """The paper's kind of network. In the fast recipe it starts by outputting its bias."""
        body = Recurrent(inputs, widths, self.preset.dropout, self.layout.burn_in, self.fast)
        network = Network(body, widths[-1], (len(self.horizons), targets, parameters))
        if self.fast:
            nn.init.zeros_(network.head.weight)
        return network

    @property
    def view_kind(self) -> type[View]:
        return ConditionedView if self.fast else MinMaxView

    def _training_span(self, past: Past) -> Series:
        return past.trainable if self.fast else past.series.head(past.validation_start)

    def _longest_window(self, past: Past) -> int:
        return ceil(len(self._training_span(past)) / 3)

    def _prepare(self, past: Past) -> None:
        training = self._training_span(past)
        self.horizons, self.device, self.upstream = past.horizons, past.device, past.upstream
        window = self.window or min(self.preset.window, max(3 * training.cycle, 8))
        window = min(window, self._longest_window(past))
        self.layout = SegmentShape(burn_in=window - 1, scored=self.preset.scored)
        self.views = [self.view(training, targets) for targets in self.groups(past)]
        self.networks = nn.ModuleList()
        for view in self.views:
            torch.manual_seed(derive_seed(past.seed, *view.targets))
            self.networks.append(self.build(view).to(past.device))

    def _by_network(self, values: Floats) -> list[Floats]:
        return np.split(values, np.cumsum([len(view.targets) for view in self.views])[:-1], axis=2)

    def _train(
        self,
        network: nn.Module,
        inputs: Floats,
        labels: Floats,
        in_training: Bools,
        past: Past,
        view: View,
    ) -> int:
        preset, (lr, epochs) = self.preset, self.budget
        segments = partial(
            Segments, inputs, layout=self.layout, batch_size=preset.batch_size, device=self.device
        )
        learned = np.where(in_training, labels, np.nan)
        batches = segments(learned)
        schedule: OneCycle | Plateau
        if self.fast:
            plenty = min(1, np.isfinite(learned).any(axis=(1, 2)).sum() / AMPLE)
            steps = ceil(epochs * BATCHES_PER_EPOCH * plenty**0.75)
            schedule = OneCycle(lr, steps, betas=(0.8, 0.95))
        else:
            validation = segments(np.where(in_training, np.nan, labels))
            schedule = Plateau(lr, epochs, validation or batches)
        bodies = [module for module in network.modules() if isinstance(module, Recurrent)]

        def loss(batch: Batch) -> Tensor:
            fit = self.loss(network(batch.inputs), batch)
            return fit + preset.l2 * sum(body.penalty() for body in bodies) if preset.l2 else fit

        torch.manual_seed(derive_seed(past.seed, *view.targets, "batches"))
        paces = {"head": HEAD_PACE if self.fast else 1}
        return train(network, loss, batches, schedule, past.effort if batches else 0, paces)

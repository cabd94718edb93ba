"""GH-MDN with a mean-field Gaussian posterior over the three output layers."""

from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np
import pyro
import pyro.distributions as dist
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn

from wqbench import Arrays, Floats, Ints, MixtureForecast, Past, Series, derive_seed
from wqbench_models.gh_mdn.baseline import Lstm
from wqbench_models.gh_mdn.gate import GhMdn, gated
from wqbench_models.gh_mdn.mixture import Mixture
from wqbench_models.gh_mdn.stage import Network, Stage
from wqbench_models.neural.outages import with_outages
from wqbench_models.neural.segments import Batch, Segments, SegmentShape, as_tensor
from wqbench_models.neural.state import load_weights, weights_of
from wqbench_models.neural.training import OneCycle, negative_elbo, train

ROWS_PER_BATCH = 512
DRAWS = 16
LEARNING_RATE = 0.003
FIRST_SCALE = 0.02
PACES = {"log_scale": 30}  # the scales have much further to go than the means


class GaussianLayer(nn.Module):
    """Independent Gaussian weights, which start at those of a trained dense layer."""

    def __init__(self, trained: nn.Linear) -> None:
        super().__init__()
        self.mean = nn.Parameter(torch.cat([trained.weight.T, trained.bias[None]]).detach())
        self.log_scale = nn.Parameter(torch.full_like(self.mean, np.log(FIRST_SCALE)))

    @property
    def scale(self) -> Tensor:
        return self.log_scale.exp()

    def forward(self, features: Tensor) -> dist.Normal:
        """The distribution of the outputs over the weights."""
        variance = self.scale.square()
        spread = (features.square() @ variance[:-1] + variance[-1]).sqrt()
        return dist.Normal(features @ self.mean[:-1] + self.mean[-1], spread, validate_args=False)


class OutputLayers(nn.Module):
    """One target's baseline, mixture and gate layers, on the frozen features of their LSTMs.

    `baseline_unit` is the baseline's unit over the mixture's, per horizon.
    """

    def __init__(self, heads: list[nn.Linear], baseline_unit: Tensor, min_scale: float) -> None:
        super().__init__()
        self.layers = [GaussianLayer(head) for head in heads]
        self.baseline, self.mixture, self.gate = self.layers
        self.widths = [head.in_features for head in heads]
        self.baseline_unit, self.min_scale = baseline_unit, min_scale

    def forward(self, features: Tensor, noise: Tensor | None = None) -> tuple[Mixture, Tensor]:
        """Draw the mixture and the gate's logit, from standard normal `noise` if it is given."""
        own = features.split(self.widths, dim=-1)
        outputs = [layer(part) for layer, part in zip(self.layers, own, strict=True)]
        if noise is None:
            baseline, raw, gate = (output.rsample() for output in outputs)
        else:
            parts = noise.split([output.loc.shape[-1] for output in outputs], dim=-1)
            baseline, raw, gate = (o.loc + o.scale * z for o, z in zip(outputs, parts, strict=True))
        mixture = Mixture.from_outputs(raw.unflatten(-1, (gate.shape[-1], -1)), self.min_scale)
        shift = (baseline * self.baseline_unit)[..., None]
        return mixture._replace(means=mixture.means + shift), gate

    def model(self, batch: Batch, prior_scale: float, rows: int) -> None:
        """The labels are the reading and whether it is an event, along the last axis."""
        for index, layer in enumerate(self.layers):
            prior = dist.Normal(torch.zeros_like(layer.mean), prior_scale)
            pyro.sample(f"weights_{index}", prior.to_event())
        # Drawing each row's outputs, not the weights, gives the same ELBO with far less noise:
        # the local reparameterisation of Kingma, Salimans and Welling (2015).
        mixture, gate = self(batch.inputs)
        (reading, event), known = batch.labels.unbind(-1), batch.known[..., 0]
        with pyro.poutine.scale(scale=rows / len(known)):
            pyro.sample("reading", mixture.distribution().mask(known).to_event(), obs=reading)
            pyro.sample("event", dist.Bernoulli(logits=gate).mask(known).to_event(), obs=event)

    def guide(self, batch: Batch) -> None:
        for index, layer in enumerate(self.layers):
            pyro.sample(f"weights_{index}", dist.Normal(layer.mean, layer.scale).to_event())

    @torch.no_grad()
    def predictive(self, features: Tensor) -> Tensor:
        """Each component's weight, mean and scale over the posterior, and the event probability.

        The draws are the same for every row, in opposite pairs.
        """
        width = sum(layer.mean.shape[1] for layer in self.layers)
        noise = torch.randn(DRAWS // 2, 1, width, generator=torch.Generator().manual_seed(0))
        mixture, gate = self(features, torch.cat([noise, -noise]).to(features.device))
        logits, means, scales = (values.double() for values in mixture)
        log_weights = logits.log_softmax(dim=-1)
        share = log_weights.softmax(dim=0)
        mean = (share * means).sum(dim=0)
        scale = (share * (scales.square() + (means - mean).square())).sum(dim=0).sqrt()
        event = gate.double().sigmoid().mean(dim=0)[..., None]
        return torch.cat([log_weights.logsumexp(dim=0), mean, scale, event], dim=-1).cpu()


@dataclass
class GhMdnBayes(GhMdn):
    """It starts from the sequential fit and keeps its LSTMs."""

    prior_scale: PositiveFloat = 1.0
    posterior_steps: PositiveInt = 80

    cost = 2.0

    def builds_on(self) -> list[Stage]:
        return [*super().builds_on(), self.stage(Lstm)]

    def fit(self, past: Past) -> None:
        self._prepare(past)
        past = with_outages(past) if self.fast else past
        steps, in_training = np.arange(len(past.series)), self.hybrid.in_training(past)
        readings = self.baseline.errors(past, self.baseline.offset) / self.hybrid.unit
        events = self.gate.labels(self.baseline.errors(past, self.baseline.point), in_training)
        labels = np.where(in_training[..., None], np.stack([readings, events], axis=-1), np.nan)
        for index, (target, layers) in enumerate(zip(past.targets, self.layers, strict=True)):
            features = self._features(index, past.series, steps)
            rows = Segments(
                features, labels[:, :, index], SegmentShape(0, 1), ROWS_PER_BATCH, past.device
            )
            model = partial(layers.model, prior_scale=self.prior_scale, rows=len(rows.starts))
            schedule = OneCycle(LEARNING_RATE, self.posterior_steps)
            torch.manual_seed(derive_seed(past.seed, target))
            train(layers, negative_elbo(model, layers.guide), rows, schedule, past.effort, PACES)

    def state(self) -> Arrays:
        return weights_of(nn.ModuleList(self.layers))

    def restore(self, past: Past, state: Arrays) -> None:
        self._prepare(past)
        load_weights(nn.ModuleList(self.layers), state)

    def predict(self, history: Series, origins: Ints) -> MixtureForecast:
        by_target = [
            layers.predictive(as_tensor(self._features(i, history, origins), self.hybrid.device))
            for i, layers in enumerate(self.layers)
        ]
        outputs = torch.stack(by_target, dim=2)
        mixture = Mixture(*outputs[..., :-1].chunk(3, dim=-1))
        hybrid = mixture.forecast(self.baseline.offset(history, origins), self.hybrid.unit)
        return gated(hybrid, outputs[..., -1].numpy(), self.multiplier)

    def _prepare(self, past: Past) -> None:
        super().fit(past)
        self.baseline: Lstm = past.upstream[2]
        self.stages = (self.baseline, self.hybrid, self.gate)
        units = as_tensor(self.baseline.unit / self.hybrid.unit, past.device).T
        self.layers = [
            OutputLayers([_network(stage, i).head for stage in self.stages], unit, self.min_scale)
            for i, unit in enumerate(units)
        ]

    def _features(self, index: int, history: Series, origins: Ints) -> Floats:
        """The three LSTMs' outputs for one target, side by side."""
        features = [
            stage.layout.run(
                _network(stage, index).body,
                stage.views[index].inputs(history),
                origins,
                stage.device,
            )
            for stage in self.stages
        ]
        return torch.cat(features, dim=-1).numpy()


def _network(stage: Stage, index: int) -> Network:
    return cast(Network, stage.networks[index])

"""Independent Gaussians over the weights of GH-MDN's three output layers.

Each dictionary has the keys `baseline`, `residual` and `gate`. The axes are:

- features, the LSTM's outputs and a 1 for the bias: (origin, 1, target, feature);
- weights: (horizon, target, feature, output);
- outputs: (origin, horizon, target, output).
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from itertools import islice

import torch
from pyro.distributions import Normal
from torch import Tensor, nn
from torch.distributions import kl_divergence

from wqbench_models.gh_mdn.architecture import Mixture, gated_mixture, mdn_layer, scale_multiplier
from wqbench_models.neural.segments import Batch, Segments

CURVATURE_BATCHES = 4
DRAWS = 16


def dense_outputs(features: Tensor, weights: Tensor) -> Tensor:
    return torch.einsum("...f,...fo->...o", features, weights)


def output_distribution(features: Tensor, weights: Normal) -> Normal:
    """A sum of independent Gaussian weights is Gaussian, so outputs can be drawn directly."""
    variance = dense_outputs(features.square(), weights.variance)
    return Normal(dense_outputs(features, weights.mean), variance.sqrt(), validate_args=False)


@dataclass(frozen=True)
class Likelihood:
    """Equation 3 from the three layers' outputs, in the residual network's units."""

    baseline_unit: Tensor
    """The baseline's unit over the residual network's: (horizon, target)."""
    min_scale: float
    multiplier: float

    def mixture_and_gate(self, outputs: Mapping[str, Tensor]) -> tuple[Mixture, Tensor]:
        baseline = outputs["baseline"][..., 0] * self.baseline_unit
        residual = mdn_layer(outputs["residual"], self.min_scale)
        event_probability = outputs["gate"][..., 0].sigmoid()
        m_scale = scale_multiplier(event_probability, self.multiplier)
        return gated_mixture(baseline, residual, m_scale), event_probability

    def log_prob(self, outputs: Mapping[str, Tensor], batch: Batch) -> Tensor:
        """The sum over the batch's known labels."""
        mixture, _ = self.mixture_and_gate(outputs)
        return (mixture.distribution().log_prob(batch.labels[:, 0]) * batch.known[:, 0]).sum()


class Posterior(nn.Module):
    """The parameters that are fitted to `rows`, whose inputs are the features side by side.

    They are measured from a first guess, in its standard deviations. So one learning rate suits
    the weights that the data pin down and those that they do not, in any units.
    """

    def __init__(self, prior: Mapping[str, Normal], likelihood: Likelihood, rows: Segments) -> None:
        super().__init__()
        self.prior, self.likelihood, self.row_count = prior, likelihood, len(rows.starts)
        self.first_sd = {name: values.rsqrt() for name, values in self._precisions(rows).items()}
        self.shift = nn.ParameterDict({name: torch.zeros_like(prior[name].mean) for name in prior})
        self.log_stretch = deepcopy(self.shift)

    def weights(self) -> dict[str, Normal]:
        return {
            name: Normal(
                self.prior[name].mean + sd * self.shift[name], sd * self.log_stretch[name].exp()
            )
            for name, sd in self.first_sd.items()
        }

    def negative_elbo(self, batch: Batch) -> Tensor:
        """An unbiased estimate of the loss that Pyro's `Trace_ELBO` gives for the model and guide.

        It draws each row's outputs in place of the weights, which is far less noisy: the local
        reparameterisation of Kingma, Salimans and Welling (2015).
        """
        features, weights = self._features(batch), self.weights()
        outputs = {
            name: output_distribution(features[name], weights[name]).rsample() for name in weights
        }
        fit = self.likelihood.log_prob(outputs, batch) * self.row_count / len(batch.inputs)
        return sum(kl_divergence(weights[name], self.prior[name]).sum() for name in weights) - fit

    def _precisions(self, rows: Segments) -> dict[str, Tensor]:
        """Laplace's approximation: the prior's precision plus the data's Fisher information.

        From any other start, the widths would take hundreds of steps to answer to the data.
        """
        information = {name: torch.zeros_like(prior.mean) for name, prior in self.prior.items()}
        rows_seen = 0
        for batch in islice(rows, CURVATURE_BATCHES):
            features = self._features(batch)
            outputs = {
                name: dense_outputs(features[name], prior.mean).requires_grad_()
                for name, prior in self.prior.items()
            }
            log_prob = self.likelihood.log_prob(outputs, batch)
            slopes = torch.autograd.grad(log_prob, list(outputs.values()))
            for name, slope in zip(outputs, slopes, strict=True):
                squares = features[name].square(), slope.square()
                information[name] += torch.einsum("nhtf,nhto->htfo", *squares)
            rows_seen += len(batch.inputs)
        to_all_rows = self.row_count / max(rows_seen, 1)
        return {
            name: 1 / prior.variance + to_all_rows * information[name]
            for name, prior in self.prior.items()
        }

    def _features(self, batch: Batch) -> dict[str, Tensor]:
        widths = [prior.mean.shape[-2] for prior in self.prior.values()]
        return dict(zip(self.prior, batch.inputs.split(widths, dim=-1), strict=True))


def posterior_predictive(
    features: Mapping[str, Tensor], weights: Mapping[str, Normal], likelihood: Likelihood
) -> tuple[Mixture, Tensor]:
    """The mixture and the event probability, averaged over the weights.

    Each component stays one Gaussian, with its mean and variance over the draws.
    """
    generator = torch.Generator().manual_seed(0)  # the same draws at every origin, in every call
    outputs = {}
    for name in weights:
        output = output_distribution(features[name], weights[name])
        noise = torch.randn(DRAWS // 2, 1, 1, 1, output.mean.shape[-1], generator=generator)
        noise = torch.cat([noise, -noise]) / noise.square().mean(dim=0).sqrt()  # mean 0, sd 1
        outputs[name] = output.mean + output.stddev * noise
    (logits, means, scales), event_probability = likelihood.mixture_and_gate(outputs)
    log_weights = logits.log_softmax(dim=-1)
    share = log_weights.softmax(dim=0)
    mean = (share * means).sum(dim=0)
    variance = (share * (scales.square() + (means - mean).square())).sum(dim=0)
    return Mixture(log_weights.logsumexp(dim=0), mean, variance.sqrt()), event_probability.mean(0)

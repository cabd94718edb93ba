"""GH-MDN as section 3.4 of the paper gives it: three networks, and equations 1 to 3.

Every network maps (segment, step, input) to (segment, scored step, horizon, target, output). The
paper has one horizon and one target. Its dropout and L2 penalty are in `recipe.PAPER`.
"""

from math import prod
from typing import NamedTuple

import pyro.distributions as dist
from torch import Tensor, nn
from torch.nn.functional import softplus

from wqbench_models.gh_mdn.recipe import Recipe
from wqbench_models.neural.layers import Recurrent, dense
from wqbench_models.neural.likelihood import GaussianMixture


class Sizes(NamedTuple):
    """What the data decide about a network. The first `burn_in` steps give no output."""

    inputs: int
    horizons: int
    targets: int
    burn_in: int


class LstmNetwork(nn.Module):
    """LSTM layers of `units`, each followed by dropout, and then a dense layer."""

    def __init__(self, sizes: Sizes, recipe: Recipe, units: list[int], outputs: int) -> None:
        super().__init__()
        self.shape = (sizes.horizons, sizes.targets, outputs)
        self.body = Recurrent(sizes.inputs, units, recipe.dropout, sizes.burn_in, recipe.bfloat16)
        self.head = dense(units[-1], prod(self.shape))
        recipe.start.weights(self.head)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.body(inputs)).unflatten(-1, self.shape)


def baseline_lstm(sizes: Sizes, recipe: Recipe, units: int) -> LstmNetwork:
    """Section 3.4.1, LSTM_base: one LSTM (64), and a linear output, the point forecast ŷ_base."""
    return LstmNetwork(sizes, recipe, [units], outputs=1)


def residual_mdn(
    sizes: Sizes, recipe: Recipe, units_1: int, units_2: int, components: int
) -> LstmNetwork:
    """Section 3.4.2, MDN_res: two LSTMs (128, 64), and three outputs for each of K Gaussians."""
    network = LstmNetwork(sizes, recipe, [units_1, units_2], outputs=3 * components)
    recipe.start.mixture_bias(network.head, components)
    return network


def gating_network(sizes: Sizes, recipe: Recipe, units: int, usual_logit: float) -> LstmNetwork:
    """Section 3.4.3, G_event: one LSTM (32) on the trigger. Its output's sigmoid is p_event."""
    network = LstmNetwork(sizes, recipe, [units], outputs=1)
    recipe.start.gate_bias(network.head, usual_logit)
    return network


class Mixture(NamedTuple):
    """K Gaussians along the last axis: π = softmax(`logits`), μ = `means`, σ = `scales`."""

    logits: Tensor
    means: Tensor
    scales: Tensor

    def distribution(self) -> GaussianMixture:
        """Equation 1: P(r) = Σ π_k N(r | μ_k, σ_k²)."""
        weights = dist.Categorical(logits=self.logits)
        return GaussianMixture(weights, dist.Normal(self.means, self.scales))


def mdn_layer(outputs: Tensor, min_scale: float) -> Mixture:
    """Section 3.4.2, MDNLayer: σ_k = max(softplus(σ'_k) + 10⁻⁶, MDN_MIN_SCALE)."""
    logits, means, raw_scales = outputs.chunk(3, dim=-1)
    return Mixture(logits, means, (softplus(raw_scales) + 1e-6).clamp(min=min_scale))


def scale_multiplier(event_probability: Tensor, multiplier: float) -> Tensor:
    """Equation 2: m_scale = 1 + p_event (GATE_VARIANCE_MULTIPLIER - 1)."""
    return 1 + event_probability * (multiplier - 1)


def gated_mixture(baseline: Tensor, residual: Mixture, m_scale: Tensor) -> Mixture:
    """Equation 3: P(y) = Σ π_k N(y | ŷ_base + μ_k, (m_scale σ_k)²)."""
    means = baseline[..., None] + residual.means
    return Mixture(residual.logits, means, m_scale[..., None] * residual.scales)

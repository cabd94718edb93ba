"""From a mixture of tensors, in a network's units, to the forecast that the harness scores."""

import torch
from torch import Tensor

from wqbench import Floats, MixtureForecast
from wqbench_models.gh_mdn.architecture import Mixture, scale_multiplier


def in_physical_units(mixture: Mixture, unit: Floats, offset: Floats | None = None) -> Mixture:
    """The mixture of `offset` + `unit` × a draw."""
    size = torch.tensor(unit)[..., None]
    means = size * mixture.means
    if offset is not None:
        means = torch.tensor(offset)[..., None] + means
    return Mixture(mixture.logits, means, size * mixture.scales)


def as_forecast(mixture: Mixture, **diagnostics: Tensor) -> MixtureForecast:
    return MixtureForecast(
        weights=mixture.logits.softmax(dim=-1).numpy(),
        means=mixture.means.numpy(),
        scales=mixture.scales.numpy(),
        diagnostics={name: values.numpy() for name, values in diagnostics.items()},
    )


def as_gated_forecast(
    mixture: Mixture, event_probability: Tensor, multiplier: float
) -> MixtureForecast:
    """A mixture that the gate has widened already, with what the gate did as its diagnostics."""
    m_scale = scale_multiplier(event_probability, multiplier)
    return as_forecast(mixture, event_probability=event_probability, multiplier=m_scale)

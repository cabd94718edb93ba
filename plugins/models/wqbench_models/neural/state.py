"""A network's weights as plain arrays, which can be cached without pickle."""

import torch
from torch import nn

from wqbench import Arrays


def weights_of(network: nn.Module) -> Arrays:
    return {name: values.cpu().numpy() for name, values in network.state_dict().items()}


def load_weights(network: nn.Module, arrays: Arrays) -> None:
    """Set the weights, ignoring any other arrays, and leave the network in evaluation mode."""
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})
    network.eval()

"""The networks away from this processor: on another device, and without bfloat16."""

from copy import deepcopy
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode

from networks import fitted, past_of
from toys import series
from wqbench import Examples
from wqbench_models import gh_mdn, neural_baselines
from wqbench_models.bayes_cnn.classifier import BayesCnnClassifier
from wqbench_models.bayes_cnn.forecaster import BayesCnnForecaster
from wqbench_models.classifiers.networks import Ann, Lstm
from wqbench_models.gh_mdn.end_to_end import GhMdnEndToEnd
from wqbench_models.gh_mdn_plus.model import GhMdnPlus
from wqbench_models.neural import adam, layers
from wqbench_models.neural.training import local_pyro

KINDS = [resolve_name(spec.path) for spec in gh_mdn.SPECS + neural_baselines.SPECS]
STAND_INS = {"item": 1.0, "__float__": 1.0, "__bool__": False}
ACROSS_DEVICES = ("to", "copy_", "__deepcopy__", "_has_compatible_shallow_copy_type")


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in tensors_in(item)]
    return [value] if isinstance(value, torch.Tensor) else []


class AsStrictAsCuda(TorchFunctionMode):
    """Lets `meta` stand in for a GPU: mixing devices fails, and values read back are ones."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, tensors = function.__name__, tensors_in([args, list((kwargs or {}).values())])
        if any(tensor.is_meta for tensor in tensors):
            if name in STAND_INS:
                return STAND_INS[name]
            if name == "cpu":
                return torch.ones_like(args[0], device="cpu")
            indexes_the_device = name == "__getitem__" and args[0].is_meta  # CUDA allows it
            if name not in ACROSS_DEVICES and not indexes_the_device:
                assert all(tensor.is_meta or tensor.ndim == 0 for tensor in tensors), name
        return function(*args, **kwargs or {})


def nonzero(values):
    """On `meta` every element counts, as if it were read back as a one."""
    known = torch.ones_like(values, device="cpu") if values.is_meta else values
    return torch.nonzero(known).to(values.device)


@pytest.fixture
def device(monkeypatch):
    # These need real values.
    monkeypatch.setattr(adam, "adamw", lambda **arguments: None)
    monkeypatch.setattr(torch.nn.utils, "get_total_norm", lambda *args, **kwargs: torch.ones(()))
    monkeypatch.setattr("pyro.util.torch_isnan", lambda value: False)
    monkeypatch.setattr(torch.Tensor, "nonzero", nonzero)
    with local_pyro(), AsStrictAsCuda():
        yield "meta"


def copies_of(model, training):
    restored = replace(model)
    restored.restore(training, model.state())
    return deepcopy(model), restored


@pytest.mark.filterwarnings("ignore:.*meta parameter")
def test_forecasters_keep_their_tensors_on_the_device(device):
    data, fits = series(length=30), {}
    past = past_of(data, ("turbidity",), effort=0.001, device=device)
    models = [kind(recipe="paper", window=2) for kind in KINDS]
    for model in [*models, GhMdnEndToEnd(window=2), BayesCnnForecaster(draws=2)]:
        fitted(model, past, fits)
        for copy in copies_of(*fits[repr(model)]):
            assert copy.predict(data, np.array([29])).shape == (1, 2, 1)


@pytest.mark.filterwarnings("ignore:.*meta parameter")
def test_gh_mdn_plus_keeps_its_tensors_on_the_device(device):
    data, fits = series(length=200), {}
    model = fitted(GhMdnPlus(), past_of(data, ("turbidity",), effort=0.001, device=device), fits)
    for copy in copies_of(*fits[repr(model)]):
        assert copy.predict(data, np.array([199])).shape == (1, 2, 1)


@pytest.mark.filterwarnings("ignore:.*meta parameter")
@pytest.mark.parametrize("model", [Ann(), Lstm(), BayesCnnClassifier(draws=2)])
def test_classifiers_keep_their_tensors_on_the_device(device, model):
    features, labels = np.random.default_rng(0).normal(size=(14, 2)), np.arange(14) % 2
    examples = Examples(
        features=features, labels=labels, classes=("a", "b"), effort=0.001, device=device
    )
    model.fit(examples)
    for copy in copies_of(model, examples):
        assert copy.predict(features).shape == (14, 2)


def test_the_stand_in_catches_what_a_gpu_would(device):
    with pytest.raises(AssertionError):
        torch.ones(2, 2, device=device) @ torch.ones(2, 2)
    with pytest.raises(AssertionError):
        torch.ones(2)[torch.ones(1, dtype=int, device=device)]
    with pytest.raises(TypeError):
        torch.ones(2, device=device).numpy()


def test_without_bfloat16_training_is_in_float32(monkeypatch):
    monkeypatch.setattr(layers, "NATIVE_BFLOAT16", False)
    network, inputs = layers.Recurrent(2, [8], 0, burn_in=1, bfloat16=True), torch.randn(3, 5, 2)
    torch.testing.assert_close(network.train()(inputs), network.eval()(inputs))

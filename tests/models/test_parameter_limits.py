"""A parameter is used as given or refused, never ignored or quietly changed."""

import numpy as np
import pytest

import wqbench
from networks import past_of
from toys import river, samples, series
from wqbench import Examples, InputError
from wqbench_models.bayes_cnn.forecaster import BayesCnnForecaster
from wqbench_models.classifiers.shallow import NearestNeighbours
from wqbench_models.gh_mdn.baseline import Lstm
from wqbench_models.gh_mdn.end_to_end import GhMdnEndToEnd
from wqbench_models.gh_mdn.gate import Gate
from wqbench_models.neural_baselines.m2p import M2p, M2pMdn

FORECASTERS = {
    "gh-mdn": "window batch_size components multiplier baseline_units residual_units_1 "
    "residual_units_2 gate_units baseline_lr residual_lr gate_lr",
    "gh-mdn-e2e": "baseline_units",
    "lstm-ensemble": "members units lr",
    "m2p": "lr",
    "bayes-cnn": "window channels hidden draws",
}
CLASSIFIERS = {
    "bayes-cnn": "channels hidden draws",
    "ann": "hidden",
    "lstm": "hidden",
    "random-forest": "trees",
    "xgboost": "trees depth rate",
}


@pytest.mark.parametrize(
    ("models", "data", "options"),
    [(FORECASTERS, river(), {}), (CLASSIFIERS, samples(), {"label": "kind"})],
)
def test_huge_values_are_refused(models, data, options):
    for name, keys in models.items():
        for key in keys.split():
            with pytest.raises(InputError, match=f"{key}=.*less than or equal"):
                wqbench.run(f"{name}[{key}=600000000]", data, jobs=0, **options)


@pytest.mark.parametrize("kind", [Lstm, Gate, GhMdnEndToEnd, M2p])
def test_a_chosen_window_is_declined_and_not_cut(kind):
    past = past_of(series(length=90))
    assert "30 steps" in kind(window=31).declines(past)
    assert kind(window=30).declines(past) is None
    assert kind(recipe="paper").declines(past) is None


def test_the_cnn_declines_a_window_longer_than_the_data():
    assert "90 steps" in BayesCnnForecaster(window=93).declines(past_of(series(length=90)))


def test_more_neighbours_than_calibration_leaves_are_declined():
    examples = Examples(features=np.eye(20), labels=np.arange(20) % 2, classes=("a", "b"))
    assert NearestNeighbours(11).declines(examples).endswith("10")
    assert NearestNeighbours(10).declines(examples) is None


def test_m2p_takes_no_l2_so_a_sweep_of_it_shares_one_backbone():
    with pytest.raises(InputError, match="no parameter 'l2'"):
        wqbench.run("m2p[l2=0.1]", river(), jobs=0)
    assert M2pMdn(l2=0.1).builds_on() == [M2p()]

"""Small networks and a few training steps, on a made-up river."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from neuralforecast import NeuralForecast
from neuralforecast.losses.pytorch import MQLoss
from neuralforecast.models import NHITS
from wqbench_neuralforecast.models import LEVELS, Network, Nhits

import wqbench

BRIEF = {"max_steps": 4, "val_check_steps": 2, "windows_batch_size": 16}
SMALL = BRIEF | {"mlp_units": [[8, 8]] * 3}
ORIGINS = np.array([210, 259, 299])


def river(changed=slice(0), column=slice(None), to=np.nan):
    hours = np.arange(300)
    noise = np.random.default_rng(0).normal(size=(300, 3))
    values = noise + np.outer(np.sin(hours * np.pi / 12), [0, 20, 2]) + [5, 500, 9]
    values[50:55, 1] = values[255:260, 2] = np.nan
    values[changed, column] = to
    variables = tuple(map(wqbench.Variable.named, ["flow", "conductivity", "turbidity"]))
    return wqbench.Series(values, variables, pd.Timestamp("2024-01-01"), pd.Timedelta("1h"))


def past(series, **changes):
    targets = ("conductivity", "turbidity")
    usual = wqbench.Past(
        series=series.head(200), targets=targets, horizons=(1, 6), validation_start=160, seed=3
    )
    return replace(usual, **changes)


def fitted(model, series, **changes):
    model.fit(past(series, **changes))
    return model


def test_forecasts_equal_those_of_the_library_trained_and_called_directly():
    series = river()
    exact = SMALL | {"precision": "32-true"}  # as the library trains by default
    ours = fitted(Nhits(24, settings=exact), series, train_on_validation=False)

    readings = pd.DataFrame(series.values, columns=["a", "b", "c"])
    mean, scale = readings[:160].mean(), readings[:160].std(ddof=0)
    angle = readings.index % 24 * np.pi / 12
    wide = ((readings.ffill() - mean) / scale).assign(sin=np.sin(angle), cos=np.cos(angle))
    long = pd.concat(
        wide.assign(unique_id=t, ds=wide.index, y=wide[t], available_mask=readings[t].notna() * 1.0)
        for t in "bc"
    )
    static = pd.DataFrame({"unique_id": ["b", "c"], "is_b": [1, 0], "is_c": [0, 1]})
    network = NHITS(
        h=6,
        input_size=24,
        loss=MQLoss(quantiles=LEVELS),
        scaler_type="robust",
        hist_exog_list=["a", "b", "c"],
        futr_exog_list=["sin", "cos"],
        stat_exog_list=["is_b", "is_c"],
        early_stop_patience_steps=3,
        random_seed=3,
        accelerator="cpu",
        logger=False,
        **SMALL,
    )
    library = NeuralForecast([network], freq=1)
    library.fit(long[long.ds < 200], static, val_size=40)
    origins = np.array([210, 259, 290])  # the second is in a gap
    for origin, values in zip(origins, ours.predict(series, origins).values, strict=True):
        future = long.loc[
            long.ds.between(origin + 1, origin + 6), ["unique_id", "ds", "sin", "cos"]
        ]
        found = library.predict(long[long.ds <= origin], static, future)
        for number, name in enumerate("bc"):
            theirs = found[found.unique_id == name].filter(like="NHITS").to_numpy()[[0, 5]]
            expected = np.sort(theirs) * scale[name] + mean[name]
            np.testing.assert_allclose(values[:, number], expected, atol=1e-4 * scale[name])


def test_nhits_conforms():
    findings = wqbench.check(Nhits(settings=SMALL), in_process=True)
    assert {finding.status for finding in findings} == {"passed"}


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("DLinear", {}),  # takes no inputs
        ("TSMixerx", {"ff_dim": 4}),  # multivariate
        ("LSTM", {"encoder_hidden_size": 16, "recurrent": True}),
        ("DeepNPTS", {"hidden_size": 4}),  # gives no quantiles
        ("TimesNet", {"hidden_size": 4, "conv_hidden_size": 4, "num_kernels": 1, "top_k": 2}),
    ],
)
def test_other_kinds_of_network_forecast_each_origin_from_its_own_past(name, size):
    series = river()
    model = fitted(Network(name, 24, settings=BRIEF | size), series, train_on_validation=False)
    together = model.predict(series, ORIGINS).mean()
    alone = model.predict(series.head(260), np.array([259])).mean()
    np.testing.assert_allclose(together[1], alone[0], rtol=1e-4)


def test_a_sampling_network_gives_quantiles_in_each_targets_units():
    settings = BRIEF | {"lstm_hidden_size": 4, "trajectory_samples": 20}
    model = fitted(Network("DeepAR", 24, settings=settings), river(), train_on_validation=False)
    median = model.predict(river(), ORIGINS).median
    assert (abs(median - [500, 9]) < [60, 6]).all()


@pytest.mark.parametrize("inputs", [True, False])
def test_other_variables_inform_the_forecast_unless_turned_off(inputs):
    model = fitted(Nhits(24, inputs, SMALL), river())
    flood = river(slice(205, 211), column=0, to=50)
    usual, flooded = (model.predict(series, ORIGINS).values for series in (river(), flood))
    assert np.array_equal(usual, flooded) != inputs


@pytest.mark.parametrize("lead", [4, 6, 12])
def test_a_value_beyond_the_lead_changes_nothing(lead):
    model = fitted(Nhits(24, settings=SMALL), river().with_lead("flow", lead))
    usual, beyond, within = (
        model.predict(river(slice(first, None), 0, 50).with_lead("flow", lead), ORIGINS[:1]).values
        for first in (300, 211 + lead, 210 + lead)
    )
    assert np.array_equal(usual, beyond) and not np.array_equal(usual, within)


def test_an_input_that_is_known_ahead_cuts_the_error():
    flow = river().values[:, 0]
    series, origins = river(slice(None), 1, to=500 - 10 * flow), np.arange(200, 280)
    truth = series.ahead((1, 6))[origins, :, 1:2]
    settings = {
        "max_steps": 150,
        "windows_batch_size": 64,
        "hidden_size": 64,
        "learning_rate": 0.01,
    }

    def error(data):
        model = Network("MLP", 6, settings=settings)
        fitted(model, data, targets=("conductivity",), train_on_validation=False)
        return model.predict(data, origins).crps(truth).mean()

    assert error(series.with_lead("flow", 12)) < 0.7 * error(series)


@pytest.mark.parametrize("allowed", [True, False])
def test_weights_learn_from_the_validation_span_only_where_allowed(allowed):
    first, second = (
        fitted(Nhits(24, settings=SMALL), series, train_on_validation=allowed).state()
        for series in (river(), river(slice(170, 190), to=7))
    )
    assert all(np.array_equal(first[name], second[name]) for name in first) != allowed


def test_training_stops_early_and_is_repeated_for_the_best_number_of_steps():
    stuck = SMALL | {"max_steps": 100, "learning_rate": 0.0}
    stopped = fitted(Nhits(24, settings=stuck), river(), train_on_validation=False)
    assert len(stopped.network.train_trajectories) == 8  # the first check, and three without gain
    assert len(fitted(Nhits(24, settings=stuck), river()).network.train_trajectories) == 2


def test_without_validation_readings_it_trains_for_its_budget_times_the_effort():
    model = Nhits(24, settings=SMALL | {"max_steps": 50})
    fitted(model, river(slice(160, 200)), effort=0.1)
    assert len(model.network.train_trajectories) == 5


def test_unknown_names_are_refused():
    with pytest.raises(wqbench.InputError, match="NHITS"):
        Network("NHIST")
    with pytest.raises(wqbench.InputError, match="max_steps"):
        Nhits(settings={"max_step": 5})

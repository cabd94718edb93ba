"""What the baselines, gh-mdn-plus and gh-mdn-pretrained must all do, whatever the data."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pyro
import pytest
import torch

import wqbench
from networks import fitted, past_of
from toys import river, series
from wqbench import Series
from wqbench_models import baselines, gh_mdn_plus, gh_mdn_pretrained

SPECS = [*baselines.SPECS, gh_mdn_plus.SPECS[0], *gh_mdn_pretrained.SPECS]
KINDS = {spec.name: resolve_name(spec.path) for spec in SPECS}
every_model = pytest.mark.parametrize("name", KINDS)


@pytest.fixture(scope="module")
def trained():
    data = series(length=520, gaps=0.1)
    past = past_of(data.head(300), horizons=(1, 2, 6, 24, 30), effort=0.3)
    torch.manual_seed(0)
    return data, past, {name: fitted(kind(), past) for name, kind in KINDS.items()}


@every_model
@pytest.mark.parametrize("origin", [299, 312, 335, 336, 400])
def test_a_forecast_depends_on_neither_later_readings_nor_other_origins(trained, name, origin):
    data, _, models = trained
    together = models[name].predict(data, np.arange(299, 520))
    alone = models[name].predict(data.head(origin + 1), np.array([origin]))
    assert together.shape == (221, 5, 2)
    # Single precision can tip a quantile over to the sensor's next digit.
    last_digit = 0.001 if name.startswith("gh-mdn") else 0
    np.testing.assert_allclose(alone.values[0], together.values[origin - 299], 1e-6, last_digit)


@pytest.mark.parametrize("name", ["ar-garch", "xgboost", "gh-mdn-plus", "gh-mdn-pretrained"])
def test_a_restored_fit_forecasts_the_same(trained, name):
    data, past, models = trained
    restored, origins = replace(models[name]), np.arange(400, 410)
    restored.restore(past, models[name].state())
    expected = models[name].predict(data, origins)
    np.testing.assert_equal(restored.predict(data, origins).to_arrays(), expected.to_arrays())
    assert not list(pyro.get_param_store())


@every_model
def test_the_validation_span_is_not_learned_from_where_the_protocol_forbids_it(name):
    data, forecasts = series(length=300), []
    for factor in (1, 5):
        values = data.values[:200] * np.where(np.arange(200) < 160, 1, factor)[:, None]
        past = past_of(replace(data, values=values), train_on_validation=False, effort=0.3)
        torch.manual_seed(0)
        forecasts.append(fitted(KINDS[name](), past).predict(data, np.array([250])).values)
    np.testing.assert_equal(*forecasts)


@every_model
@pytest.mark.parametrize("step", ["15min", "1h", "1D", "7D"])
def test_gaps_stuck_sensors_and_spikes_leave_forecasts_near_the_readings(name, step):
    frame, rows = river(length=220), np.arange(220)
    frame["stuck"] = 7.0
    frame["late"] = frame["turbidity"].where(rows > 70)
    frame["lone"] = frame["turbidity"].where(rows == 5)
    frame["sparse"] = frame["turbidity"].where(rows % 2 == 0)
    frame["rainfall"] = np.where(rows == 140, 30.0, 0.0)
    frame.iloc[74:110, 0] = np.nan
    frame.iloc[190, 0] = 1e7
    times = pd.date_range("2024", periods=220, freq=step)
    data = Series.from_frame(frame.set_axis(times), step=step)
    targets = ("turbidity", "stuck", "late", "lone", "sparse")
    torch.manual_seed(0)
    model, past = KINDS[name](), past_of(data.head(100), targets, (1, 24), effort=0.5)
    if reason := model.declines(past):
        pytest.skip(reason)
    forecast = fitted(model, past).predict(data, np.arange(99, 220))

    before_the_spike = forecast.median[: 190 - 99]
    np.testing.assert_allclose(before_the_spike[..., 1], 7, atol=0.05)
    assert np.abs(before_the_spike - [10, 7, 10, 10, 10]).max() < 6
    assert np.abs(forecast.median).max() < 1e8


def test_the_labels_are_the_cells_that_the_protocol_scores(tmp_path):
    given = []

    class Recording(KINDS["persistence"]):
        def fit(self, past):
            given.append(past)
            super().fit(past)

    protocol = tmp_path / "strict.yaml"
    protocol.write_text("name: strict\nversion: 1\nforecasting: {staleness: 3, folds: 1}\n")
    frame = river(length=400)
    frame.iloc[50:60] = np.nan
    wqbench.run([Recording()], frame, protocol=protocol, horizons=[12], jobs=0)
    # The last reading is at step 49. It is 3 steps old at step 52, and the next comes at 60.
    labelled = ~np.isnan(given[0].labels[48:62, 0, 0])
    assert labelled.tolist() == [True] * 4 + [False] * 8 + [True] * 2


@pytest.mark.parametrize("name", sorted(KINDS.keys() - {"climatology"}))  # which has no labels
def test_the_protocols_staleness_decides_which_origins_are_learned_from(name):
    data = series(length=400)
    # Readings are at most 8 steps old, so any staleness above that rules out nothing.
    data = replace(data, values=np.where(np.arange(400)[:, None] % 19 > 10, np.nan, data.values))

    def forecast(staleness):
        torch.manual_seed(0)
        past = past_of(data.head(300), horizons=(6,), staleness=staleness, effort=0.3)
        return fitted(KINDS[name](), past).predict(data, np.array([350])).values

    lenient = forecast(24)
    np.testing.assert_equal(forecast(9), lenient)
    assert not np.array_equal(forecast(8), lenient)

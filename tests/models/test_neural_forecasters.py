"""What every network of the GH-MDN paper must do, under both recipes."""

from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pyro
import pytest

import wqbench
from networks import fitted, past_of
from toys import river, series
from wqbench_models import gh_mdn, neural_baselines

KINDS = {spec.name: resolve_name(spec.path) for spec in gh_mdn.SPECS + neural_baselines.SPECS}
RECIPES = ("fast", "paper")
BRIEF = {"effort": 0.01}


def same(first, second):
    np.testing.assert_equal(first.to_arrays(), second.to_arrays())


@pytest.fixture(scope="module", params=RECIPES)
def trained(request):
    data, fits = series(length=260, gaps=0.1), {}
    past = past_of(data.head(150), **BRIEF)
    models = {n: fitted(kind(recipe=request.param), past, fits) for n, kind in KINDS.items()}
    return data, models, fits


@pytest.mark.parametrize("name", KINDS)
def test_a_forecast_depends_on_neither_later_readings_nor_other_origins(trained, name):
    data, models, _ = trained
    together = models[name].predict(data, np.arange(149, 260))
    alone = models[name].predict(data.head(201), np.array([200]))
    assert together.shape == (111, 2, 2)
    for level in (0.05, 0.5):
        np.testing.assert_allclose(alone.quantile(level)[0], together.quantile(level)[51], 1e-6)


@pytest.mark.parametrize("name", KINDS)
def test_a_restored_fit_forecasts_the_same(trained, name):
    data, models, fits = trained
    model, past = fits[repr(models[name])]
    restored, origins = replace(model), np.arange(200, 210)
    restored.restore(past, model.state())
    same(restored.predict(data, origins), model.predict(data, origins))
    assert not list(pyro.get_param_store())


def awkward():
    frame = river(length=160)
    frame["stuck"] = 7.0
    frame["late"] = frame["turbidity"].where(np.arange(160) > 70)
    frame["lone"] = frame["turbidity"].where(np.arange(160) == 5)
    frame["rainfall"] = np.where(np.arange(160) == 140, 30.0, 0.0)
    frame.iloc[74:110, 0] = np.nan
    frame.iloc[130, 0] = 1e7
    return frame.drop(columns="dissolved_oxygen")


@pytest.mark.parametrize(("recipe", "step"), [("fast", "h"), ("fast", "D"), ("paper", "h")])
def test_gaps_stuck_sensors_and_spikes_leave_forecasts_near_the_readings(recipe, step):
    frame = awkward().set_axis(pd.date_range("2024", periods=160, freq=step))
    data, fits = wqbench.Series.from_frame(frame), {}
    targets = ("turbidity", "stuck", "late", "lone")
    past = past_of(data.head(100), targets, (1, 24), effort=0.3 if recipe == "fast" else 0.01)
    for name, kind in KINDS.items():
        median = fitted(kind(recipe=recipe), past, fits).predict(data, np.arange(160)).median
        assert np.abs(median[:130] - [10, 7, 10, 10]).max() < 8, name
        assert np.abs(median).max() < 2e7, name


def test_the_validation_span_shapes_no_weight_where_the_protocol_forbids_it():
    data = series(length=150)
    changed = replace(data, values=data.values + 50 * (np.arange(150) >= 120)[:, None])
    pasts = [past_of(d, train_on_validation=False, effort=0.2) for d in (data, changed)]
    fits = [{}, {}]
    for name, kind in KINDS.items():
        first, second = (fitted(kind(), *given) for given in zip(pasts, fits, strict=True))
        if name != "lstm-constvar":  # equation 5 measures its scale there
            same(first.predict(data, np.array([100])), second.predict(data, np.array([100])))


def test_every_network_passes_the_audit_and_beats_persistence_on_a_daily_cycle():
    results = wqbench.run(
        list(KINDS),
        river(length=900, gaps=0.05),
        folds=1,
        horizons=[6],
        targets="turbidity",
        jobs=0,
    )
    scores = results.scores.query("metric == 'crps' and fold == 'all'").set_index("model")["value"]
    assert (scores[list(KINDS)] < 0.8 * scores["persistence"]).all()

"""These download amazon/chronos-bolt-tiny. Chronos-2 is tested as a tiny, untrained copy."""

import os

import numpy as np
import pandas as pd
import pytest
import torch
from chronos import BaseChronosPipeline, Chronos2Model
from chronos.chronos2.config import Chronos2CoreConfig
from wqbench_chronos.models import Chronos2, ChronosBolt

import wqbench

TINY = "amazon/chronos-bolt-tiny"
HORIZONS = (1, 6)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path))


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    sizes = {"input_patch_size": 16, "input_patch_stride": 16, "output_patch_size": 16}
    settings = sizes | {"context_length": 512, "quantiles": [k / 10 for k in range(1, 10)]}
    config = Chronos2CoreConfig(
        **{"d_model": 16, "d_kv": 4, "d_ff": 16, "num_layers": 1, "num_heads": 2},
        chronos_config=settings | {"use_reg_token": True},
        chronos_pipeline_class="Chronos2Pipeline",
    )
    folder = tmp_path_factory.mktemp("toy")
    Chronos2Model(config).save_pretrained(folder)
    return str(folder)


def river(missing=slice(0)):
    hours = np.arange(400)
    noise = np.random.default_rng(0).normal(size=400)
    values = np.column_stack([hours % 5, 500 + 20 * np.sin(hours * np.pi / 12) + noise])
    values[missing] = np.nan
    variables = tuple(map(wqbench.Variable.named, ["rainfall", "conductivity"]))
    return wqbench.Series(values, variables, pd.Timestamp("2024-01-01"), pd.Timedelta("1h"))


def forecast(model, series, origin):
    targets = ("conductivity",)
    model.fit(
        wqbench.Past(
            series=series.head(200), targets=targets, horizons=HORIZONS, validation_start=160
        )
    )
    return model.predict(series, np.array([origin]))


def test_bolt_conforms():
    wqbench.check(f"chronos-bolt[source={TINY},context=32]", in_process=True)


def test_chronos_2_conforms_from_a_folder(toy):
    wqbench.check(Chronos2(toy, context=32), in_process=True)


def test_bolt_gives_the_librarys_quantiles_and_reaches_beyond_them():
    series = river()
    ours = forecast(ChronosBolt(TINY, context=128), series, 300)
    context = torch.tensor(series.values[173:301, 1])
    theirs, _ = BaseChronosPipeline.from_pretrained(TINY).predict_quantiles(context, 6)
    np.testing.assert_allclose(ours.values[0, :, 0], theirs[0, [0, 5]], rtol=1e-5)
    lower, upper = ours.interval(0.95)
    assert (lower < ours.values[..., 0]).all() and (upper > ours.values[..., -1]).all()


def test_chronos_2_gets_a_known_input_as_a_future_covariate_up_to_its_lead(toy):
    ours = forecast(Chronos2(toy, context=32), river().with_lead("rainfall", 4), 300)
    rain, conductivity = river().values.T.copy()
    task = {
        "target": conductivity[269:301],
        "past_covariates": {"rain": rain[269:301]},
        "future_covariates": {"rain": np.append(rain[301:305], [np.nan] * 2)},
    }
    [theirs] = BaseChronosPipeline.from_pretrained(toy).predict([task], 6)
    np.testing.assert_allclose(ours.values[0, :, 0], np.sort(theirs[0].T[[0, 5]]), rtol=1e-6)


def test_a_context_without_readings_falls_back_on_the_training_span(toy):
    series = river(missing=slice(250, None))
    for model in (ChronosBolt(TINY, context=32), Chronos2(toy, context=32)):
        median = forecast(model, series, 399).median
        np.testing.assert_allclose(median, np.median(series.values[:200, 1]))


def test_the_other_familys_weights_are_refused():
    with pytest.raises(wqbench.InputError, match="not a Chronos2Pipeline"):
        forecast(Chronos2(TINY), river(), 300)


def test_a_run_marks_it_as_pretrained_and_notices_new_weights(toy):
    def status():
        results = wqbench.run(f"chronos-2[source={toy}]", river(), folds=1, stride=25, jobs=0)
        assert results.leaderboard["pretrained"].sum() == 1
        return results.record["jobs"][0]["status"]

    assert [status(), status()] == ["done", "cached"]
    os.utime(f"{toy}/model.safetensors", (0, 0))
    assert status() == "done"

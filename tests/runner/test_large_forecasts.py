"""A built-in model's large forecasts are scored where they are made, and are not stored."""

import shutil

import numpy as np
import pandas as pd
import pytest

from runner.support import model, run, statuses
from wqbench.evaluation import scorer
from wqbench.execution import plan
from wqbench.execution.store import Store
from wqbench.execution.workers.backends import InProcess
from wqbench.tasks.audit.replay import Replayer


@pytest.fixture(autouse=True)
def every_forecast_is_large(monkeypatch):
    monkeypatch.setattr(scorer, "LARGEST_KEPT", 0)


def kept_forecasts(results):
    jobs = results.record["jobs"]
    return {job["model"] for job in jobs if Store().get("forecasts", job["key"]).arrays}


def test_only_what_is_quick_to_repeat_is_left_out():
    results = run([model("Slow"), "ar-garch"])
    assert kept_forecasts(results) == {"Slow"}
    repeated = run([model("Slow"), "ar-garch"])
    assert set(statuses(repeated).values()) == {"cached"}
    pd.testing.assert_frame_equal(repeated.leaderboard, results.leaderboard, check_exact=True)


def test_they_come_back_exactly_without_a_fit_or_an_audit(monkeypatch):
    options = {"folds": 2, "horizons": [1, 3]}
    direct = run("ar-garch", export=True, **options)
    for path in Store().root.glob("scores/*"):
        path.unlink()
    monkeypatch.delattr(Replayer, "ask")
    monkeypatch.setattr("wqbench_models.baselines.ar_garch.ArGarch.fit", None)
    again = run("ar-garch", export=True, **options)
    assert set(statuses(again).values()) == {"cached"}
    pd.testing.assert_frame_equal(again.scores, direct.scores, check_exact=True)
    for name, table in direct.details.items():
        pd.testing.assert_frame_equal(again.details[name], table, check_exact=True)


def test_pooled_scores_are_those_of_all_exported_forecasts():
    results = run("climatology", folds=3, horizons=[1, 2], targets=["ph", "turbidity"], export=True)
    rows = results.details["predictions"].dropna(subset="truth")
    errors = (rows["median"] - rows["truth"]).abs()
    expected = errors.groupby([rows["model"], rows["target"], rows["horizon"]])
    scores = results.scores.query("metric == 'mae' and fold == 'all'")
    scores = scores.set_index(["model", "target", "horizon"]).sort_index()
    np.testing.assert_allclose(scores["value"], expected.mean(), rtol=1e-12)
    np.testing.assert_array_equal(scores["n"], expected.size())


def test_a_job_on_a_gpu_waits_its_turn_and_keeps_its_forecast(monkeypatch):
    sent, call = [], InProcess.call
    monkeypatch.setattr(plan, "device_for", lambda *_: "cuda")
    monkeypatch.setattr(InProcess, "call", lambda self, work: call(self, sent.append(work) or work))
    assert kept_forecasts(run("persistence")) == {"persistence"}
    assert [work.on_gpu for work in sent] == [True, False]  # the job, and then its scoring


def test_an_export_after_a_cached_run_survives_the_loss_of_the_fits():
    direct = run("ar-garch", export=True, fresh=True)
    for shelf in ("scores", "fits"):
        shutil.rmtree(Store().root / shelf)
    run("ar-garch")
    exported = run("ar-garch", export=True).details["predictions"]
    pd.testing.assert_frame_equal(exported, direct.details["predictions"], check_exact=True)

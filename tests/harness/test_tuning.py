"""`key=tune(a,b,c)`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wqbench
from wqbench.core.notation import parse, split

MODELS = """
import time
from dataclasses import dataclass
import numpy as np
import wqbench

@dataclass
class Walk(wqbench.Forecaster):
    width: float = 1.0
    nap: float = 0.0

    def fit(self, past):
        time.sleep(self.nap)
        self.targets = past.targets

    def predict(self, history, origins):
        last = history.select(self.targets).filled(0.0)[origins, None]
        return wqbench.MixtureForecast.normal(last, self.width if self.width < 99 else np.nan)

@dataclass
class Nearest(wqbench.SklearnClassifier):
    count: int = 1

    def estimator(self, examples):
        from sklearn.neighbors import KNeighborsClassifier
        return KNeighborsClassifier(self.count)
"""
TUNED = "mine.py:Walk[width=tune(100,0.2,1,5)]"
OPTIONS = {"folds": 1, "horizons": 1, "jobs": 0}


@pytest.fixture(autouse=True)
def models():
    Path("mine.py").write_text(MODELS)


def walk(training, validation, test):
    """A random walk of 600 steps whose step size changes where each span begins."""
    sizes = np.repeat([training, validation, test], [240, 60, 300])
    values = np.cumsum(sizes * np.random.default_rng(0).normal(size=600))[:, None]
    return wqbench.Series(values, (wqbench.Variable("x"),), pd.Timestamp(0), pd.Timedelta(hours=1))


def tuned_job(results):
    return next(job for job in results.record["jobs"] if "chosen" in job)


def test_the_choice_follows_the_validation_span_and_never_the_test_span():
    jobs = [tuned_job(wqbench.run(TUNED, walk(0.2, 1, size), **OPTIONS)) for size in (0.2, 5)]
    assert jobs[0]["chosen"] == {"width": "1"}
    assert jobs[0]["trials"] == jobs[1]["trials"]
    assert jobs[0]["trials"][0] == {"values": {"width": "100"}, "loss": None}
    assert tuned_job(wqbench.run(TUNED, walk(0.2, 5, 0.2), **OPTIONS))["chosen"] == {"width": "5"}


def test_it_is_one_row_that_scores_as_its_choice_and_pays_for_every_trial():
    tuned, plain = "mine.py:Walk[width=tune(0.2,1,5),nap=0.05]", "mine.py:Walk[width=1,nap=0.05]"
    results = wqbench.run([tuned, plain], walk(1, 1, 1), **OPTIONS)
    board = results.leaderboard.set_index("model")
    tuned, plain = (board.loc[name.removeprefix("mine.py:")] for name in (tuned, plain))
    assert (len(board), tuned["skill"]) == (3, plain["skill"])
    assert tuned["fit_seconds"] >= 4 * 0.05
    assert "chose width=1 in 1 of 1 fits" in " ".join(results.record["notes"])


def test_the_protocol_caps_the_trials():
    with pytest.raises(wqbench.InputError, match=r"15 sets of values.*allows every model 12"):
        wqbench.run("mine.py:Walk[width=tune(1,2,3,4,5),nap=tune(0,1,2)]", walk(1, 1, 1), **OPTIONS)
    with pytest.raises(wqbench.InputError, match="cannot take width=wide"):
        wqbench.run("mine.py:Walk[width=tune(1,wide)]", walk(1, 1, 1), **OPTIONS)


def test_forecast_uses_the_choice():
    table = wqbench.forecast(TUNED, walk(5, 5, 5), horizons=1, calibration="none").table
    assert (table["upper"] - table["lower"]).item() == pytest.approx(2 * 1.96 * 5, rel=0.01)


def test_a_classifier_is_tuned_with_groups_kept_whole_and_without_its_test_rows():
    """Each sample comes four times, so one neighbour would win if copies were split."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(80, 2))
    labels = (features[:, 0] + rng.normal(size=80) > 0).astype(int)
    rows = np.repeat(np.arange(80), 4)
    table = wqbench.Table(features[rows], ("a", "b"), labels[rows], ("no", "yes"), "y", groups=rows)

    def run(table):
        return wqbench.run(
            "mine.py:Nearest[count=tune(1,60)]", table, protocol="paper", jobs=0, export=True
        )

    results = run(table)
    assert tuned_job(results)["chosen"] == {"count": "60"}
    changed = table.features.copy()
    changed[results.details["predictions"]["row"]] *= -3
    assert (
        tuned_job(run(replace(table, features=changed)))["trials"] == tuned_job(results)["trials"]
    )


def test_the_notation():
    text = "a[x=tune(1,2),y=[tune(3,4),5]], b (old).py:B,c"
    first, *others = split(text)
    assert others == ["b (old).py:B", "c"]
    assert [len(row.candidates()) for row in parse(first).sweep()] == [4, 2]
    assert parse("a[x={b: 1, c: [2, 3]},y=4]").settings == {"x": "{b: 1, c: [2, 3]}", "y": "4"}
    for wrong in ("a[x=tune(1,2]", "a[x=tune()]", "a[x=tune(1,2)3]"):
        with pytest.raises(wqbench.InputError):
            parse(wrong).candidates()

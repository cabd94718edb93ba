"""Each planted fault must fail the check that is about it, with advice, and no other check."""

import os
import threading
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from wqbench.api.conformance.suite import examine
from wqbench.cli import app
from wqbench.execution.workers.backends import InProcess


class Sound(wqbench.Forecaster):
    def fit(self, past):
        self.targets = past.targets
        self.scale = np.ones((len(past.horizons), 1))

    def last(self, series):
        return series.filled(0.0)

    def predict(self, history, origins):
        last = self.last(history.select(self.targets))[origins, None]
        return wqbench.MixtureForecast.normal(last, self.scale)


class WrongShape(Sound):
    def predict(self, history, origins):
        return wqbench.PointForecast(history.filled(0.0)[origins])


class Crossing(Sound):
    def predict(self, history, origins):
        mean = super().predict(history, origins).means
        return wqbench.QuantileForecast(np.array([0.1, 0.9]), mean + np.array([1, -1]))


class Squeezes(Sound):
    def predict(self, history, origins):
        return wqbench.PointForecast(super().predict(history, origins).mean().squeeze())


class Uncopyable(Sound):
    def fit(self, past):
        super().fit(past)
        self.lock = threading.Lock()


class Priceless(Sound):
    cost = "high"


class BuildsOnText(Sound):
    def builds_on(self):
        return "persistence"


class Unseeded(Sound):
    def fit(self, past):
        super().fit(past)
        self.scale += np.random.default_rng().random()


class Forgetful(Sound):
    def fit(self, past):
        super().fit(past)
        self.scale *= 2

    def state(self):
        return {}

    def restore(self, past, state):
        super().fit(past)


class NeedsEveryReading(Sound):
    def last(self, series):
        return series.values


class NoFloor(Sound):
    def fit(self, past):
        super().fit(past)
        self.scale *= np.nanstd(past.series.values[:, 0])


class NeedsAWeek(Sound):
    def fit(self, past):
        super().fit(past)
        self.week_ago = past.series.values[-168]


class Declining(NeedsAWeek):
    def declines(self, past):
        return "it needs a week" if len(past.series) < 168 else None


class Peeks(Sound):
    def last(self, series):
        return np.roll(series.filled(0.0), -1, axis=0)


class Interpolates(Sound):
    def last(self, series):
        return series.to_frame().interpolate().fillna(0).to_numpy()


class ScalesByTheBatch(wqbench.Classifier):
    def fit(self, examples):
        self.count = len(examples.classes)

    def predict(self, features):
        odds = np.ones((len(features), self.count))
        odds[:, 0] += np.abs(features - features.mean(0))[:, 0]
        return wqbench.ClassProbabilities(odds / odds.sum(1, keepdims=True))


class Error(wqbench.Metric):
    def per_case(self, cases):
        return np.abs(cases.forecast.mean() - cases.truth)


class Backwards(Error):
    better = "higher"


class Signed(Error):
    def per_case(self, cases):
        return cases.forecast.mean() - cases.truth


class OneNumber(Error):
    def per_case(self, cases):
        return super().per_case(cases).mean()


class Scribbles(Error):
    def per_case(self, cases):
        cases.truth[:] -= cases.forecast.mean()
        return np.abs(cases.truth)


class Jittery(Error):
    def aggregate(self, values, truth):
        return values.mean() + np.random.default_rng().random() / 1e6


class Centred(Error):
    def per_case(self, cases):
        return super().per_case(cases) / (1 + cases.truth.std())


class Relative(Error):
    def aggregate(self, values, truth):
        return values.mean() / np.ptp(truth) if np.ptp(truth) else np.inf


class HitsBackwards(wqbench.Metric):
    def per_case(self, cases: wqbench.ClassCases):
        return cases.forecast.probabilities.argmax(1) == cases.truth


class Pond(wqbench.Dataset):
    def load(self):
        times = pd.date_range("2024-01-01", periods=200, freq="h")
        return wqbench.Series.from_frame(pd.DataFrame({"ph": np.linspace(7, 8, 200)}, times))


class Frame(Pond):
    def load(self):
        return super().load().to_frame()


class Sentinels(Pond):
    def load(self):
        series = super().load()
        return replace(series, values=np.where(series.values > 7.9, -9999, series.values))


class Drifting(Pond):
    def load(self):
        return replace(super().load(), start=pd.Timestamp.now())


class Puddle(Pond):
    def load(self):
        return super().load().head(20)


@pytest.mark.parametrize(
    ("plugin", "check", "advice"),
    [
        (WrongShape, "shapes", "must be shaped"),
        (Crossing, "shapes", "Sort them"),
        (Squeezes, "shapes", "squeeze"),
        (Uncopyable, "shapes", "shared_by_copies"),
        (Priceless, "shapes", "must be a number"),
        (BuildsOnText, "shapes", "must return a list"),
        (Unseeded, "repeatability", "Seed each"),
        (Forgetful, "cached fit", "into `state`"),
        (NoFloor, "constant", "floor"),
        (NeedsAWeek, "short", "`declines`"),
        (Peeks, "look-ahead", "origin + 1"),
        (Interpolates, "look-ahead", "from the past only"),
        (ScalesByTheBatch, "look-ahead", "statistics in fit"),
        (Backwards, "direction", 'Set better = "lower"'),
        (Signed, "direction", "None for a diagnostic"),
        (HitsBackwards, "direction", 'Set better = "higher"'),
        (OneNumber, "shapes", "cases.truth"),
        (Centred, "shapes", "in `aggregate`"),
        (Scribbles, "repeatability", "Work on a copy"),
        (Jittery, "repeatability", "fixed seed"),
        (Relative, "constant", "Return NaN"),
        (Frame, "loading", "from_frame"),
        (Sentinels, "names and readings", "-9999"),
        (Drifting, "repeatability", "fixed date"),
        (Puddle, "enough", "20 steps"),
    ],
)
def test_a_fault_fails_its_own_check(plugin, check, advice):
    [failed] = (found for found in examine(plugin, True, 1) if found.status == "failed")
    assert failed.check.startswith(check)
    assert advice in failed.message


def test_an_error_in_a_generated_method_is_traced_to_its_caller():
    @dataclass(frozen=True)
    class Frozen(Sound):
        scale: float = 1.0

    with pytest.raises(wqbench.ContractError, match=r"test_conformance.py, line \d+: Frozen"):
        wqbench.check(Frozen, in_process=True)


def test_check_raises_with_what_to_change():
    with pytest.raises(wqbench.ContractError, match=r"fails 'gaps': .*NaN"):
        wqbench.check(NeedsEveryReading, in_process=True)


@pytest.mark.parametrize("plugin", [Sound, Sound(), Declining, Error, Pond])
def test_a_sound_plugin_passes(plugin):
    assert "passed" in {finding.status for finding in wqbench.check(plugin, in_process=True)}


def test_each_value_that_tune_may_choose_is_checked(tmp_path):
    (tmp_path / "idea.py").write_text(
        "import dataclasses, numpy, wqbench\n"
        "@dataclasses.dataclass\n"
        "class Idea(wqbench.Classifier):\n"
        "    parts: int = 2\n"
        "    def fit(self, examples): self.classes = len(examples.classes)\n"
        "    def predict(self, rows):\n"
        "        chances = numpy.ones((len(rows), self.classes)) / self.classes\n"
        "        return wqbench.ClassProbabilities(chances + 0 // self.parts)\n"
    )
    findings = list(examine("idea.py:Idea[parts=tune(1,0)]", True, 1))
    assert {f.plugin for f in findings if f.status == "passed"} == {"idea.py:Idea[parts=1]"}
    assert {f.plugin for f in findings if f.status == "failed"} == {"idea.py:Idea[parts=0]"}


def test_a_crash_is_a_finding():
    class Crashes(Sound):
        def fit(self, past):
            os._exit(9)

    with pytest.raises(wqbench.ContractError, match="exited with code 9"):
        wqbench.check(Crashes)


@pytest.mark.parametrize(
    ("base", "body", "message"),
    [
        ("Forecaster", "1 / 0", "idea.py, line 3: ZeroDivisionError"),
        ("Forecaster", "fit = print", "Idea must define `predict`."),
        ("Metric", "pass", "Idea must define `per_case`."),
        ("Metric", "def per_case(_, cases): return cases.nothing", "idea.py, line 3: Attribute"),
        ("Dataset", "def load(_): return numpy.stack([])", "idea.py, line 3: ValueError"),
        ("Dataset", "load = print; __init__ = lambda _: 1 / 0", "idea.py, line 3: ZeroDivision"),
    ],
)
def test_a_mistake_in_a_file_is_named_with_its_line(tmp_path, base, body, message):
    (tmp_path / "idea.py").write_text(
        f"import numpy, wqbench\nclass Idea(wqbench.{base}):\n {body}"
    )
    [found] = examine("idea.py:Idea", True, 1)
    assert found.status == "failed"
    assert message in found.message
    assert "Traceback" in found.log


@pytest.mark.parametrize(
    ("name", "status", "last"),
    [("idea.py:Idea", 1, "1 failed."), ("file", 0, "Nothing could be checked.")],
)
def test_the_command_sums_up(tmp_path, monkeypatch, name, status, last):
    monkeypatch.setattr("wqbench.api.conformance.suite.open_backend", lambda _: InProcess())
    (tmp_path / "idea.py").write_text("1 / 0")
    result = CliRunner().invoke(app, ["check", name])
    assert result.exit_code == status
    assert result.output.splitlines()[-1].startswith(last)


@pytest.mark.parametrize(
    ("plugin", "message"),
    [
        ("persistance", "Did you mean"),
        ("my-model", "must be installed"),
        ("persistence[x=1]", "no parameter"),
        (3, "must subclass"),
    ],
)
def test_what_is_no_plugin_is_bad_input(plugin, message):
    with pytest.raises(wqbench.InputError, match=message):
        wqbench.check(plugin)

import functools
import importlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wqbench
from runner.support import SABOTEURS, run, statuses
from wqbench.fingerprint import sources
from wqbench.fingerprint.keys import digest, fingerprint
from wqbench.plugins.loose import class_in_file

pytestmark = pytest.mark.usefixtures("no_audit")

IDEAS = """
import functools, re
from dataclasses import dataclass, field
import numpy as np
import wqbench
import by_module
from by_name import offset

WIDTH = 1.0
OPTIONS = {"patterns": {re.compile("a"), "b", "c", "d"}, "round": functools.partial(np.round)}

@functools.cache
def stretch():
    return 1.0

class Base(wqbench.Forecaster):
    def fit(self, past):
        self.targets = past.targets

@dataclass
class First(Base):
    power: float = 1.0
    weights: list = field(default_factory=lambda: [1.0])

    def predict(self, history, origins):
        from lazily import SHIFT
        last = history.select(self.targets).filled(0.0)[origins, None]
        mean = OPTIONS["round"](last + offset() + by_module.BIAS + SHIFT, 3)
        return wqbench.MixtureForecast.normal(mean, WIDTH * stretch())

class Second(Base):
    def predict(self, history, origins):
        return wqbench.PointForecast(history.select(self.targets).filled(7.0)[origins, None])
"""
FILES = {
    "ideas.py": IDEAS,
    "by_name.py": "def offset():\n    return 0.0\n\ndef unused():\n    return 5\n",
    "by_module.py": "BIAS = 0.0",
    "lazily.py": "SHIFT = 0.0",
}


@pytest.fixture
def ideas(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    yield
    sys.modules.pop("lazily", None)


def edit(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def keys():
    return {name: digest(class_in_file(f"ideas.py:{name}")()) for name in ("First", "Second")}


@pytest.mark.parametrize(
    ("file", "old", "new", "changed"),
    [
        ("ideas.py", "last + offset()", "last - offset()", {"First"}),
        ("ideas.py", "filled(7.0)", "filled(8.0)", {"Second"}),
        ("ideas.py", "past.targets", "past.targets[:]", {"First", "Second"}),
        ("ideas.py", "WIDTH = 1.0", "WIDTH = 2.0", {"First"}),
        ("ideas.py", "return 1.0", "return 2.0", {"First"}),
        ("ideas.py", "power: float = 1.0", "power: float = 2.0", {"First"}),
        ("ideas.py", "[1.0]", "[2.0]", {"First"}),
        ("ideas.py", "np.round", "np.around", {"First"}),
        ("ideas.py", 'compile("a")', 'compile("z")', {"First"}),
        ("ideas.py", "class Base", "# a remark\n\nUNUSED = 1\nclass Base", set()),
        ("by_name.py", "0.0", "0.25", {"First"}),
        ("by_name.py", "5", "55", set()),
        ("by_module.py", "0.0", "0.25", {"First"}),
        ("lazily.py", "0.0", "0.25", {"First"}),
    ],
)
def test_an_edit_changes_the_keys_of_the_classes_it_touches(ideas, file, old, new, changed):
    before = keys()
    edit(file, old, new)
    assert {name for name, key in keys().items() if key != before[name]} == changed


def test_keys_are_the_same_in_another_process_and_from_site_packages(ideas, tmp_path):
    site = tmp_path / "site-packages"
    site.mkdir()
    for package in ("wqbench", "wqbench_models"):
        (site / package).symlink_to(Path(importlib.import_module(package).__file__).parent)
    script = (
        "from wqbench.fingerprint.keys import digest\n"
        "from wqbench.plugins.loose import class_in_file\n"
        "from wqbench_models.baselines import naive\n"
        "assert 'site-packages' in naive.__file__\n"
        "print(digest(class_in_file('ideas.py:First')(), naive.Persistence()))"
    )
    environment = os.environ | {"PYTHONPATH": str(site), "PYTHONHASHSEED": "123"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)

    from wqbench_models.baselines.naive import Persistence

    assert printed.strip() == digest(class_in_file("ideas.py:First")(), Persistence())


def test_a_file_runs_in_a_worker_and_only_what_was_edited_runs_again(ideas):
    models = "ideas.py:First,ideas.py:Second"
    first = run(models, jobs=1)
    assert first.ok
    edit("by_name.py", "0.0", "0.25")
    second = run(models)
    assert statuses(second) == {"First": "done", "Second": "cached", "persistence": "cached"}
    skills = [r.leaderboard.set_index("model")["skill"]["First"] for r in (first, second)]
    assert skills[0] != skills[1]


def test_a_notebook_class_counts_by_its_cell_and_its_instance():
    def cell(source):
        namespace = {"__name__": "__main__"}
        exec(compile(source, "<cell>", "exec"), namespace)
        return namespace["Healthy"]

    source = SABOTEURS.read_text()
    assert statuses(run(cell(source)))["Healthy"] == "done"
    assert statuses(run(cell(source)))["Healthy"] == "cached"
    assert statuses(run(cell(source.replace("filled(0.0)", "filled(1.0)"))))["Healthy"] == "done"
    tweaked = cell(source)()
    tweaked.not_a_parameter = 3
    assert statuses(run(tweaked))["Healthy"] == "done"


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"dataset": "synthetic[length=400,seed=1]"}, {"horizons": 2}, {"stride": 5}],
)
def test_data_and_protocol_shape_the_key(change):
    run("persistence")
    assert statuses(run("persistence")) == {"persistence": "cached"}
    assert statuses(run("persistence", **change)) == {"persistence": "done"}


def test_a_package_counts_by_the_modules_that_a_model_imports(install, monkeypatch):
    folder = install("layered", "from layered import helper", "layered") / "layered"
    (folder / "helper.py").write_text("import yaml")
    (folder / "unrelated.py").write_text("")
    cls = importlib.import_module("layered.model").Plugin
    original, versions, _ = fingerprint(cls)
    assert versions["library yaml"] == f"yaml {importlib.metadata.version('PyYAML')}"

    (folder / "unrelated.py").write_text("EDITED = True")
    assert digest(cls) == original
    (folder / "helper.py").write_text("import yaml; EDITED = True")
    edited = digest(cls)
    monkeypatch.setattr(sources, "library_version", lambda package: f"{package} 99")
    assert len({original, edited, digest(cls)}) == 3


def test_code_that_was_edited_after_its_import_is_not_cached(install):
    module = install("edited", "", "edited") / "edited" / "model.py"
    run("edited")
    module.write_text(module.read_text() + "\nPlugin.scale = 2.0\n")
    assert [statuses(run("edited"))["edited"] for _ in range(2)] == ["done", "done"]
    importlib.reload(sys.modules["edited.model"])
    assert [statuses(run("edited"))["edited"] for _ in range(2)] == ["done", "cached"]


def test_different_things_have_different_keys():
    cycle = [1]
    cycle.append(cycle)
    things = [1, 1.0, True, "1", b"1", [1], [[1]], [1, 1], {1: 1}, {1}, None, cycle, np.ones(1)]
    things += [np.ones((1, 1)), np.ones(1, int), np.array([None]), threading.Lock(), np.sin, np.cos]
    things += [np.random.default_rng(0), np.random.default_rng(1), wqbench.Variable("a")]
    assert len(set(map(digest, things))) == len(things)


def test_a_remembered_property_does_not_change_a_key():
    forecast = wqbench.PointForecast(np.ones((2, 1, 1)))
    before = digest(forecast)
    assert forecast.median.all()
    assert digest(forecast) == before


def test_weights_and_frames_count_by_their_content():
    import torch

    def network(seed):
        torch.manual_seed(seed)
        return torch.nn.Linear(2, 2)

    for make in (network, lambda k: pd.DataFrame({"a": [k, None]}), lambda k: pd.Series(name=k)):
        first, same, other = make(0), make(0), make(1)
        assert digest(first) == digest(same) != digest(other)


def test_torch_is_seeded_even_if_only_fit_imports_it():
    class Lazy(class_in_file(f"{SABOTEURS}:Healthy")):
        def fit(self, past):
            import torch

            super().fit(past)
            assert torch.initial_seed() == past.seed

    assert run(Lazy, jobs=1).ok


def test_functions_that_share_a_name_have_their_own_keys(install):
    install("nameless", "up, down = (lambda x: x + 1), (lambda x: x - 1)", "nameless")
    module = importlib.import_module("nameless.model")
    disguised = [functools.wraps(np.mean)(function) for function in (lambda: 1, lambda: 2)]
    assert len(set(map(digest, [module.up, module.down, *disguised, np.mean]))) == 5

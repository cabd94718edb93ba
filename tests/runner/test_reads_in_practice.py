"""The cache, with models that get their settings and weights as researchers' models do."""

import importlib
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wqbench
from runner.support import SMALL, run, statuses
from wqbench.execution.plan import Planner

MODEL = """
import functools, importlib, importlib.resources, os, tempfile, tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import numpy as np, pandas as pd, pyarrow.parquet as pq
import wqbench

HERE = Path(__file__).parent
_settings = {{}}

@functools.cache
def cached_width():
    return float(os.getenv("WIDTH"))

def lazy_width():
    if not _settings:
        _settings["width"] = float(os.getenv("WIDTH"))
    return _settings["width"]

class Plugin(wqbench.Forecaster):
    def fit(self, past):
        {fit}
        self.restore(past, {{"width": np.array(float(width))}})

    def state(self):
        return {{"width": self.width}}

    def restore(self, past, state):
        self.targets, self.steps, self.width = past.targets, len(past.horizons), state["width"]

    def predict(self, history, origins):
        last = history.select(self.targets).filled(0.0)[origins, None].repeat(self.steps, 1)
        return wqbench.MixtureForecast.normal(last, self.width)

class Twin(Plugin):
    pass

{more}
"""
FILE = "lab/ideas.py:Plugin"
HELPER = "import os\nWIDTH = float(os.getenv('WIDTH'))"


@pytest.fixture(autouse=True)
def lab(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("lab/weights").mkdir(parents=True)
    yield
    sys.modules.pop("lab_helper", None)


@pytest.fixture
def variable(monkeypatch):
    return lambda width: monkeypatch.setenv("WIDTH", str(width))


def source(fit, more=""):
    return MODEL.format(fit=fit.replace("\n", "\n        "), more=more)


def write_model(fit, more=""):
    Path("lab/ideas.py").write_text(source(fit, more))


def in_file(name, template="{}"):
    return lambda width: Path(name).write_text(template.format(width))


def outcome(models, **options):
    """Whether the jobs of the outside models ran, and those models' scores."""
    results = run(models, **options)
    assert results.ok, results.logs
    ran = {status for name, status in statuses(results).items() if name != "persistence"}
    return ran, results.scores.query("model != 'persistence' and metric == 'crps'")["value"]


def assert_noticed(change, models=FILE, **options):
    change(1)
    _, before = outcome(models, **options)
    assert outcome(models, **options)[0] == {"cached"}
    change(3.25)
    ran, after = outcome(models, **options)
    assert ran == {"done"}
    assert (after.to_numpy() > 2 * before.to_numpy()).all()


def as_parquet(width):
    pd.DataFrame({"width": [width]}).to_parquet("lab/weights/w.parquet")


@pytest.mark.parametrize(
    ("fit", "change"),
    [
        ("width = np.load(HERE / ('w.' + past.device + '.npy'))", partial(np.save, "lab/w.cpu")),
        (
            "width = tomllib.loads((HERE / 'settings').read_text())['width']",
            in_file("lab/settings", "width = {}"),
        ),
        (
            "with ThreadPoolExecutor() as p: width = p.submit((HERE / 'w').read_text).result()",
            in_file("lab/w"),
        ),
        (
            "with tempfile.NamedTemporaryFile(dir=HERE): width = (HERE / 'w').read_text()",
            in_file("lab/w"),
        ),
        ("width = pq.read_table(str(HERE / 'weights' / 'w.parquet'))[0][0].as_py()", as_parquet),
        ("width = pq.read_table(f'{HERE}/weights/w.parquet')[0][0].as_py()", as_parquet),
    ],
)
def test_a_file_of_settings_or_weights(fit, change):
    write_model(fit)
    assert_noticed(change)


def test_a_cached_function_that_the_constructor_called_first(variable):
    write_model("width = cached_width()", "Plugin.__init__ = lambda self: cached_width() and None")
    assert_noticed(variable)


@pytest.mark.parametrize("width", ["cached_width", "lazy_width"])
def test_a_setting_that_another_model_in_the_process_has_read(install, variable, width):
    install(package := f"with_{width}", source(f"width = {width}()"), "shared")

    def newly_imported(value):
        variable(value)
        sys.modules.pop(f"{package}.model", None)
        module = importlib.import_module(f"{package}.model")
        return outcome([module.Plugin, module.Twin])[0]

    assert [newly_imported(value) for value in (1, 1, 3)] == [{"done"}, {"cached"}, {"done"}]


def test_a_packages_data_file_behind_a_cached_function(install):
    more = "load = functools.cache(lambda path: path.read_text())"
    fit = "path = importlib.resources.files('packed') / 'w'\nwidth = path.is_file() and load(path)"
    site = install("packed", source(fit, more), "packed")
    assert_noticed(in_file(site / "packed" / "w"), "packed")


def test_a_module_that_fit_imports_and_the_package_has_loaded_already(install, variable):
    code = source("from .settings import WIDTH as width", "from . import settings")
    (install("eager", code, "eager") / "eager" / "settings.py").write_text(HELPER)
    for width, status in [(1, "done"), (1, "cached"), (3, "done")]:
        variable(width)
        for name in ("eager", "eager.model", "eager.settings"):
            sys.modules.pop(name, None)
        assert outcome("eager")[0] == {status}


def test_a_module_that_a_worker_imports_off_the_clock(variable):
    write_model("from lab_helper import WIDTH as width")
    Path("lab/lab_helper.py").write_text(HELPER)
    assert_noticed(variable, jobs=1, timeout=600)


@pytest.mark.parametrize(
    "fit",
    [
        "from lab_helper import WIDTH as width",
        "width = importlib.import_module('lab_helper').WIDTH",
    ],
)
def test_a_helper_of_two_models_that_is_edited_within_one_process(fit):
    write_model(fit)
    assert_noticed(in_file("lab/lab_helper.py", "WIDTH = {}"), f"{FILE},lab/ideas.py:Twin")


def test_a_setting_that_declines_read_in_another_worker(monkeypatch, variable):
    monkeypatch.setattr(Planner, "_declines", lambda *_: None)
    write_model("width = 1", "Plugin.declines = lambda *_: 'off' * (os.getenv('WIDTH') == '0')")
    for width, status in [(1, "done"), (1, "cached"), (0, "done")]:
        variable(width)
        assert outcome(FILE)[0] == {status}


def test_a_table_that_a_library_fetches_by_url_is_never_reused():
    Path("lab/w").write_text("width\n1")
    write_model("width = pd.read_csv((HERE / 'w').as_uri()).iloc[0, 0]")
    assert [outcome(FILE)[0] for _ in range(2)] == [{"done"}, {"done"}]


def test_forecast_follows_a_setting_and_fresh_fits_again(variable):
    write_model("width = cached_width()\nwith open('fits', 'a') as log: log.write('.')")
    for width, fresh, fits in [(1, False, 1), (1, False, 1), (3, False, 2), (3, True, 3)]:
        variable(width)
        wqbench.forecast(FILE, SMALL["dataset"], targets="ph", horizons=1, fresh=fresh, jobs=0)
        assert len(Path("fits").read_text()) == fits


def test_a_cached_function_runs_once_for_all_folds():
    more = """
@functools.cache
def weights():
    with open("loads", "a") as log: log.write(".")
    return float((HERE / "w").read_text())
"""
    write_model("width = weights()", more)
    in_file("lab/w")(1)
    outcome(FILE, folds=2)
    assert Path("loads").read_text() == "."


def test_an_ordinary_model_is_reused():
    fit = """
import logging, torch, tqdm
from sklearn.linear_model import Ridge
logging.basicConfig(filename="train.log", level="INFO")
for epoch in tqdm.trange(2): logging.info("epoch %d", epoch)
Ridge().fit([[0], [1]], [0, 1])
with tempfile.NamedTemporaryFile() as checkpoint:
    torch.save(torch.nn.Linear(1, 1).state_dict(), checkpoint.name)
    torch.load(checkpoint.name)
np.save("draft.npy", len(past.series))
os.replace("draft.npy", "best.npy")
width = np.load("best.npy")
"""
    write_model(fit)
    assert [outcome(FILE, jobs=1, folds=2)[0] for _ in range(2)] == [{"done"}, {"cached"}]

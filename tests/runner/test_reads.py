"""A stored result is reused only while all that its model read stays the same."""

import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import wqbench
from runner.support import run, statuses
from wqbench.execution.store import Store
from wqbench.fingerprint.sources import built_in_packages
from wqbench.fingerprint.syntax import read_source
from wqbench.reports import vega

MODEL = """
import functools, importlib, json, os, subprocess, sys, tempfile
from pathlib import Path
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import wqbench

HERE = Path(__file__).parent

@functools.cache
def remembered():
    return float((HERE / "width").read_text())

def imported_late():
    sys.path.insert(0, str(HERE / "lib"))
    import late_helper
    return late_helper.WIDTH

def by_way_of_a_temporary_file():
    os.environ.setdefault("QUIET", "1")
    with tempfile.TemporaryDirectory() as folder, open("fits.log", "a") as log:
        print("fitted", file=log)
        Path(folder, "width").write_text("1")
        return float(Path(folder, "width").read_text())

class Reader(wqbench.Forecaster):
    def fit(self, past):
        self.restore(past, {{"width": np.array(float({fit}))}})

    def state(self):
        return {{"width": self.width}}

    def restore(self, past, state):
        self.targets, self.width = past.targets, state["width"]

    def predict(self, history, origins):
        last = history.select(self.targets).filled(0.0)[origins, None]
        return wqbench.MixtureForecast.normal(last, self.width * {predict})

class OnReader(wqbench.Forecaster):
    def builds_on(self):
        return [Reader()]

    def fit(self, past):
        self.restore(past, {{"width": past.upstream[0].width}})

    state, restore, predict = Reader.state, Reader.restore, Reader.predict
"""
FROM_A_VARIABLE = "float(os.environ.get('WID' + 'TH', 1))"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def setting(path, template="{}"):
    return lambda width: write(f"mine/{path}", template.format(width))


def optional(width):
    if width != 1:
        write("mine/ideas.json", str(width))


def parquet(width):
    pq.write_table(pa.table({"width": [width]}), "mine/width.parquet")


def files_in_a_folder(width):
    for k in range(int(width)):
        write(f"mine/members/{k}", "")


def outcome(name="Reader", **options):
    """Whether the model's jobs ran, and its score in each fold."""
    results = run(f"mine/ideas.py:{name}", **options)
    assert results.ok, results.logs
    scores = results.scores.query("model == @name and metric == 'crps'")
    ran = {job["status"] for job in results.record["jobs"] if job["model"] == name}
    return ran, scores["value"].to_numpy()


@pytest.fixture(autouse=True)
def forget_helpers(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.delenv("WIDTH", raising=False)


def assert_noticed(change, name="Reader", **options):
    change(1)
    _, before = outcome(name, **options)
    assert outcome(name, **options)[0] == {"cached"}
    change(3.25)
    ran, after = outcome(name, **options)
    assert ran == {"done"}
    assert (after > 2 * before).all()


@pytest.mark.parametrize(
    ("read", "change"),
    [
        ("json.loads((HERE / 'config.json').read_text())", setting("config.json")),
        ("pd.read_csv(str(HERE) + '/widths').iloc[0, 0]", setting("widths", "width\n{}")),
        ("np.loadtxt('mine/width')", setting("width")),
        ("p.read_text() if (p := Path(__file__).with_suffix('.json')).exists() else 1", optional),
        ("pq.read_table(f'{HERE}' + os.sep + 'width.parquet')[0][0].as_py()", parquet),
        ("len(list(HERE.glob('members/*')))", files_in_a_folder),
    ],
)
def test_a_file_that_fit_reads(read, change):
    write("mine/ideas.py", MODEL.format(fit=read, predict=1))
    assert_noticed(change)


@pytest.mark.parametrize(
    ("fit", "predict", "name"),
    [
        (FROM_A_VARIABLE, 1, "Reader"),
        (1, FROM_A_VARIABLE, "Reader"),
        (FROM_A_VARIABLE, 1, "OnReader"),
    ],
)
def test_an_environment_variable(monkeypatch, fit, predict, name):
    write("mine/ideas.py", MODEL.format(fit=fit, predict=predict))
    assert_noticed(lambda width: monkeypatch.setenv("WIDTH", str(width)), name)
    assert not any(b"3.25" in path.read_bytes()[:600] for path in Store().root.glob("fits/*"))


def test_what_only_a_workers_first_job_loads():
    """Imports and memos happen once in a process, yet every later fold depends on them."""
    read = "importlib.import_module('hel' + 'per').WIDTH * imported_late() * remembered()"
    write("mine/ideas.py", MODEL.format(fit=read, predict=1))
    changes = [setting("helper.py", "WIDTH = {}"), setting("lib/late_helper.py", "WIDTH = {}")]
    changes.append(setting("width"))
    for change in changes:
        change(1)
    _, before = outcome(jobs=1, folds=2)
    for change in changes:
        assert outcome(jobs=1, folds=2)[0] == {"cached"}
        change(3.25)
        ran, after = outcome(jobs=1, folds=2)
        assert ran == {"done"}
        assert (after > 2 * before).all()
        before = after


def test_what_a_package_reads_as_it_is_imported(install, monkeypatch):
    install("tuned", f"import os\nPlugin.scale = {FROM_A_VARIABLE}", "tuned")
    assert [statuses(run("tuned"))["tuned"] for _ in range(2)] == ["done", "cached"]
    monkeypatch.setenv("WIDTH", "3")
    del sys.modules["tuned.model"]
    assert statuses(run("tuned"))["tuned"] == "done"


def test_what_a_metric_reads(install, monkeypatch):
    code = f"""
import os
class Plugin(wqbench.Metric):
    def per_case(self, cases):
        return cases.truth * 0 + {FROM_A_VARIABLE}
"""
    install("weighed", code, "weighed", kind="metric")
    for width in (1, 3):
        monkeypatch.setenv("WIDTH", str(width))
        assert set(run("persistence").scores.query("metric == 'weighed'")["value"]) == {width}


def test_the_answer_of_another_program_is_never_reused():
    read = "subprocess.check_output([sys.executable, '-S', '-c', 'print(1)'])"
    write("mine/ideas.py", MODEL.format(fit=read, predict=1))
    assert [outcome()[0] for _ in range(2)] == [{"done"}, {"done"}]


def test_a_models_own_logs_and_temporary_files_do_not_count():
    write("mine/ideas.py", MODEL.format(fit="by_way_of_a_temporary_file()", predict=1))
    outcome(folds=2, jobs=1)
    write("mine/notes.txt", "unrelated")
    assert outcome(folds=2)[0] == {"cached"}


def test_fresh_makes_everything_again_but_each_shared_fit_only_once(monkeypatch):
    monkeypatch.setenv("QUIET", "1")
    write("mine/ideas.py", MODEL.format(fit="by_way_of_a_temporary_file()", predict=1))
    both = "mine/ideas.py:Reader,mine/ideas.py:OnReader"
    for fresh, status, fits in [(False, "done", 1), (True, "done", 2), (False, "cached", 2)]:
        assert set(statuses(run(both, fresh=fresh)).values()) == {status}
        assert Path("fits.log").read_text().count("fitted") == fits


def test_a_damaged_chart_library_is_bundled_again(monkeypatch):
    monkeypatch.setattr(vega, "bundle_script", lambda: "the whole script")
    assert vega.library() == "the whole script"
    [kept] = (path for path in Store().root.rglob("*") if path.is_file())
    kept.write_bytes(kept.read_bytes().replace(b"whole", b"WHOLE"))
    assert vega.library() == "the whole script"


def test_editing_messages_and_reports_keeps_every_forecast(tmp_path, monkeypatch):
    copy = tmp_path / "edited" / "wqbench"
    shutil.copytree(Path(wqbench.__file__).parent, copy, ignore=shutil.ignore_patterns("*.pyc"))
    edits = {
        "core/series.py": ("The data has no variable '{name}'.", "{self.names} lack '{name}'!"),
        "execution/workers/backends.py": ("Where work is done.", "Back ends."),
        "core/errors.py": ("class InputError", "# A remark.\nclass InputError"),
        "reports/prose.py": ("MOST_NAMED =", "UNUSED = 1\nMOST_NAMED ="),
    }
    for name, (old, new) in edits.items():
        text = (copy / name).read_text("utf-8")
        assert old in text
        (copy / name).write_text(text.replace(old, new), "utf-8")
    run("climatology")
    script = (
        "import wqbench\nfrom runner.support import run, statuses\n"
        "assert 'edited' in wqbench.__file__\nprint(*set(statuses(run('climatology')).values()))"
    )
    monkeypatch.setenv("PYTHONPATH", f"{copy.parent}:{Path(__file__).parents[1]}", prepend=":")
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "cached\n"


@pytest.mark.parametrize(
    ("old", "new", "package", "same"),
    [
        ("raise E('bad')", "raise E(f'very bad: {x}')", "plugin", True),
        ("raise E('bad')", "raise F('bad')", "plugin", False),
        ("x = 'ask the model nicely'", "x = 'ask the model twice'", "plugin", False),
        ("x = 'give a later date'", "x = 'give an earlier date'", "wqbench", True),
        ("x = 'it needs two days'", "x = 'it takes two days'", "wqbench_models", True),
        ("x = 'left'", "x = 'right'", "wqbench", False),
        ("x = 1", "x = 1.0", "plugin", False),
        ("if a:\n b\n c", "if a:\n b\nc", "plugin", False),
    ],
)
def test_source_counts_by_its_logic(old, new, package, same):
    built_in = package in built_in_packages()
    first, second = (read_source(text.encode(), package, built_in).digest for text in (old, new))
    assert (first == second) == same

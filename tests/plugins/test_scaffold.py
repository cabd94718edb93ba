import subprocess
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

import wqbench
from plugins.installing import PIP_INSTALL
from wqbench.api.scaffold.package import write_package
from wqbench.cli import app

NAMES = {"model": "first-try", "dataset": "My_Pond", "metric": "error90"}


def test_each_kind_installs_passes_its_own_test_and_joins_a_run(tmp_path, monkeypatch):
    for kind, name in NAMES.items():
        assert CliRunner().invoke(app, ["new-plugin", kind, name, "--dir", "new"]).exit_code == 0
    folders = list(tmp_path.glob("new/*"))
    subprocess.run([*PIP_INSTALL, *folders], check=True)
    monkeypatch.syspath_prepend(tmp_path / "site")

    for test in tmp_path.glob("new/*/tests/test_*.py"):
        exec(test.read_text() + "\ntest_it_conforms()", {})
    results = wqbench.run("first-try[spread=1.5]", "my_pond[days=20]", folds=1, jobs=0)

    assert results.ok
    scores = results.scores.query("metric == 'error90' and model == 'first-try[spread=1.5]'")
    assert set(scores["dataset"]) == {"My_Pond[days=20]"}
    assert len(folders) == 3 and (scores["value"] > 0).all()


def test_no_package_asks_an_index_for_wqbench():
    example = Path(__file__).parents[2] / "examples/wqbench-chronos"
    for folder in (write_package("model", "mine", Path()), example):
        project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
        assert "wqbench" not in str(project["dependencies"])


def test_it_never_overwrites():
    readme = write_package("model", "mine", Path()) / "README.md"
    readme.write_text("my own words")
    with pytest.raises(wqbench.InputError, match="already exists"):
        write_package("metric", "mine", Path())
    assert readme.read_text() == "my own words"


@pytest.mark.parametrize(
    "name", ["", "../up", "a b", "1st", 'a"b', "all", "x" * 99, "é", "Persistence", "models"]
)
def test_a_name_that_cannot_work_is_refused(tmp_path, name):
    with pytest.raises(wqbench.InputError):
        write_package("model", name, Path("new"))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["none", "class", "model", "x", "model-2"])
def test_any_accepted_name_gives_valid_python(name):
    for path in write_package("model", name, Path()).rglob("*.py"):
        assert compile(path.read_text(), path, "exec")

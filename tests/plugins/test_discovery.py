import json
import sys

import pytest
from typer.testing import CliRunner

import wqbench
from wqbench.cli import app
from wqbench.plugins.discovery import discover
from wqbench.plugins.entries import choose

SMALL = {"dataset": "synthetic[length=400]", "folds": 1, "horizons": 1, "jobs": 0}
HOOK = "import wqbench\n@wqbench.hookimpl\ndef wqbench_"


def listed():
    return json.loads(CliRunner().invoke(app, ["list", "--json"]).stdout)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"hooks": "raise OSError('no licence')"}, "__init__.py, line 1: OSError: no licence"),
        ({"hooks": "import sys; sys.exit(4)"}, "SystemExit"),
        ({"hooks": "def wqbench_models(): return []"}, "hookimpl"),
        ({"hooks": ""}, "must name a module with a function marked"),
        ({"hooks": HOOK + "model(): return []"}, "Did you mean 'wqbench_models'"),
        ({"hooks": HOOK + "models(): return []\ndef wqbench_metrics(): ..."}, "above wqbench_met"),
        ({"hooks": HOOK + "models(): return ['mine']"}, "a list of wqbench.Spec"),
        ({"hooks": HOOK + "models(): return wqbench.Spec('a', 'b:C')"}, "a list of wqbench.Spec"),
        ({"hooks": HOOK + "models(): [wqbench.Spec('a', 'b:C')]"}, "a list of wqbench.Spec"),
        ({"hooks": HOOK + "models(): return [wqbench.Spec('a', int)]"}, "its path must be text"),
        ({"code": "import not_installed_anywhere"}, "not_installed_anywhere"),
        ({"code": "def ("}, "SyntaxError"),
        ({"name": "Persistence"}, "wqbench already has this name"),
        ({"name": "a,b"}, "its name"),
        ({"name": "all"}, "its name"),
        ({"api_version": 2}, "API version 2"),
        ({"task": "regression"}, "its task"),
    ],
)
def test_a_broken_plugin_is_listed_with_its_reason_and_the_rest_works(install, fault, reason):
    install("faulty", **({"code": "", "name": "mine"} | fault))
    install("sound", "print('chatter')", "sound")
    [broken] = (row for row in listed() if row["status"] == "broken")
    assert broken["package"] == "faulty"
    assert reason in broken["reason"]
    entries = choose("persistence,sound", discover(), "forecasting")
    assert [type(entry.model).__name__ for entry in entries] == ["Persistence", "Plugin"]


@pytest.mark.rehearsed
def test_listing_imports_no_class_and_prints_only_json(install):
    install("chatty", "", "chatty", hooks="print('chatter')")
    install("lazy", "", "lazy")
    assert "lazy" in [row["name"] for row in listed()]
    assert "lazy.model" not in sys.modules


@pytest.mark.rehearsed
def test_all_has_the_broken_but_not_the_opt_in(install):
    install("twin", "", "persistence")
    install("lacking", "import not_installed_anywhere", "lacking")
    install("heavy", "import not_installed_anywhere", "heavy", opt_in=True)
    registry = discover()
    few = [p for p in registry.plugins if p.package != "wqbench" or p.spec.name == "persistence"]
    entries = choose("all", type(registry)(tuple(few)), "forecasting")
    broken = {entry.name: entry.model is None for entry in entries}
    assert broken == {"persistence": False, "lacking": True, "persistence (twin)": True}


@pytest.mark.parametrize(
    "code", ["Plugin.cost = 'high'", "Plugin.builds_on = lambda self: [self]", "del Plugin.fit"]
)
def test_a_model_that_cannot_be_planned_is_a_broken_row(install, code):
    install("odd", f"{code}\nimport abc; abc.update_abstractmethods(Plugin)", "odd")
    board = wqbench.run("odd", **SMALL).leaderboard.set_index("model")
    assert board["status"].to_dict() == {"persistence": "ranked", "odd": "broken"}


def test_a_named_model_whose_package_does_not_import_fails_alone(install):
    install("mine", "", "mine", hooks="1 / 0")
    board = wqbench.run("mine", **SMALL).leaderboard.set_index("model")
    assert board["status"].to_dict() == {"persistence": "ranked", "mine": "broken"}
    assert "ZeroDivisionError" in board["note"]["mine"]
    for attempt in (wqbench.run, wqbench.check):
        with pytest.raises(wqbench.InputError, match=r"mine is broken: .*ZeroDivisionError"):
            attempt("another-of-its-names")


def test_a_metric_that_repeats_a_name_is_told_from_the_original(install):
    install("twin", "", "crps", kind="metric")
    results = wqbench.run("persistence", **SMALL)
    assert list(results.record["broken_metrics"]) == ["crps (twin)"]
    assert "crps" in set(results.scores["metric"])


def test_a_forgotten_method_or_dataclass_is_named(tmp_path, install):
    install("plain", "class Plugin(Plugin):\n    scale: float = 1.0", "plain")
    with pytest.raises(wqbench.InputError, match="put @dataclass above Plugin"):
        choose("plain[scale=2]", discover(), "forecasting")
    source = "import wqbench\nclass Plugin(wqbench.Forecaster): fit = print"
    install("partial", source, "partial")
    (tmp_path / "idea.py").write_text(source)
    entries = choose("partial,idea.py:Plugin", discover(), "forecasting")
    assert [entry.problem for entry in entries] == ["Plugin must define `predict`."] * 2


@pytest.mark.rehearsed
def test_a_metric_that_kills_its_process_spoils_no_other(install):
    code = "import os\nclass Plugin(wqbench.Metric):\n    per_case = lambda *_: os._exit(5)"
    install("lethal", code, "lethal", kind="metric")
    results = wqbench.run("persistence", **SMALL | {"jobs": 1})
    assert list(results.leaderboard["status"]) == ["ranked"]
    assert "code 5" in results.record["broken_metrics"]["lethal"]
    assert not results.ok


def test_files_in_two_folders_each_get_their_own_helper(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    for name, cost in {"A": 2.0, "B": 3.0}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "helper.py").write_text(f"COST = {cost}")
        (tmp_path / name / "idea.py").write_text(
            "from helper import COST\nfrom wqbench_models.baselines.naive import Persistence\n"
            f"class {name}(Persistence):\n    cost = COST"
        )
    entries = choose("A/idea.py:A,B/idea.py:B,A/idea.py:A", discover(), "forecasting")
    assert [entry.model.cost for entry in entries] == [2.0, 3.0]


@pytest.mark.parametrize(
    ("choice", "message"),
    [("idea.py", "Name the class"), ("no.py:A", "no file"), ("idea.py:Idae", "mean 'Idea'")],
)
def test_a_wrong_file_or_class_is_bad_input(tmp_path, choice, message):
    (tmp_path / "idea.py").write_text("class Idea: pass")
    with pytest.raises(wqbench.InputError, match=message):
        choose(choice, discover(), "forecasting")

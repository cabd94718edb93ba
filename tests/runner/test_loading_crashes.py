"""A plugin that crashes or hangs before any job starts fails alone, and is named."""

import sys
from pathlib import Path

import pytest

import wqbench
from plugins.installing import MODEL
from runner.support import run
from wqbench.plugins import rehearsal

pytestmark = pytest.mark.rehearsed

SEGFAULT = "import ctypes; ctypes.string_at(0)"
HANG = "import time; time.sleep(600)"
IN_METHOD = "class Odd(Plugin):\n    def {}(self, *_):\n        {}\n"


def in_file(name, code):
    Path(f"{name.lower()}.py").write_text(f"{MODEL}{code}\n{name} = globals().get('Odd', Plugin)")
    return f"{name.lower()}.py:{name}"


def test_a_crash_anywhere_in_loading(install):
    install("hooked", "", "hooked", hooks=SEGFAULT)
    install("imported", SEGFAULT, "imported")
    install("measured", SEGFAULT, "measured", kind="metric")
    models = ["hooked", "imported", in_file("Quits", "import os; os._exit(0)")]
    models += [
        in_file(name, IN_METHOD.format(method, SEGFAULT))
        for name, method in [("Made", "__init__"), ("Builds", "builds_on"), ("Asked", "declines")]
    ]
    results = run([*models, "climatology"], jobs=1)

    board = results.leaderboard.set_index("model")
    assert set(board.index[board["status"] == "ranked"]) == {"persistence", "climatology"}
    for name in ("hooked", "imported", "Made", "Builds", "Asked"):
        assert "Segmentation fault" in board["note"][name]
    assert "exit code 0" in board["note"]["Quits"]
    assert "Segmentation fault" in results.record["broken_metrics"]["measured (measured)"]


def test_a_hang_at_import(monkeypatch):
    monkeypatch.setattr(rehearsal, "LEAST_PATIENCE", 0)
    with pytest.raises(wqbench.InputError, match=r"Stuck cannot be used.*hung for 0\.5 s"):
        wqbench.forecast(in_file("Stuck", HANG), "synthetic[length=400]", timeout=0.5)


def test_a_crash_in_declines_does_not_take_a_forecast_down():
    model = in_file("Asked", IN_METHOD.format("declines", SEGFAULT))
    with pytest.raises(wqbench.InputError, match=r"Asked cannot be used.*Segmentation fault"):
        wqbench.forecast(model, "synthetic[length=400]")


def test_check_survives_a_crash_in_loading(install):
    install("imported", SEGFAULT, "imported")
    for plugin in ("imported", in_file("Made", IN_METHOD.format("__init__", SEGFAULT))):
        with pytest.raises(wqbench.ContractError, match=r"fails 'import'.*Segmentation fault"):
            wqbench.check(plugin)


def test_what_follows_a_hang_is_still_tried():
    def hang():
        exec(HANG)

    actions = [int, hang, lambda: 1 / 0, lambda: sys.exit(4), lambda: exec(SEGFAULT), int]
    endings = [ending and ending.split()[0] for ending in rehearsal.rehearse(actions, 2)]
    assert endings == [None, "hung", None, None, "crashed", None]


def test_a_model_that_builds_on_a_pretrained_one_is_marked():
    code = """
class Learned(Plugin):
    pretrained = True

class Odd(Plugin):
    def builds_on(self):
        return [Learned()]
"""
    board = run(in_file("Stacked", code)).leaderboard.set_index("model")
    assert board["pretrained"].to_dict() == {"Stacked": True, "persistence": False}

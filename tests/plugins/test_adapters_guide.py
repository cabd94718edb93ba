"""Runs docs/adapters.md from top to bottom, in one process."""

import re
from functools import partial
from pathlib import Path

import wqbench

GUIDE = (Path(__file__).parents[2] / "docs/adapters.md").read_text("utf-8")


def test_every_example_works(monkeypatch):
    skills = {}

    def run(*arguments, real=wqbench.run, **options):
        results = real(*arguments, **options | {"jobs": 0, "only_fold": 1})
        assert results.ok, results.leaderboard["note"]
        skills.update(results.leaderboard.set_index("model")["skill"])
        return results

    monkeypatch.setattr(wqbench, "run", run)
    monkeypatch.setattr(wqbench, "check", partial(wqbench.check, in_process=True))
    notebook = {"__name__": "__main__"}
    for code in re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL):
        exec(code, notebook)
    assert min(skills["Linear"], skills["Trees"], skills["Perceptron"]) > 0
    wqbench.check(notebook["Perceptron"])

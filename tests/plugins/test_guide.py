"""Follows docs/plugins.md from top to bottom, on less data and with fewer workers."""

import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

from typer.testing import CliRunner

import wqbench
from plugins.installing import PIP_INSTALL
from wqbench.cli import app

GUIDE = (Path(__file__).parents[2] / "docs/plugins.md").read_text("utf-8")
SMALLER = ["--dataset", "synthetic[length=400]", "--horizons", "1", "--jobs", "0"]


def type_in(line, monkeypatch):
    program, *words = shlex.split(line)
    if program == "pip":
        subprocess.run([*PIP_INSTALL, words[-1]], check=True)
        monkeypatch.syspath_prepend("site")
    else:
        result = CliRunner().invoke(app, words + SMALLER * (words[0] == "run"))
        assert result.exit_code == 0, (line, result.output, result.exception)


def test_every_example_works(monkeypatch):
    def run(*arguments, real=wqbench.run, **options):
        results = real(*arguments, **options | {"jobs": 0})
        assert results.ok, results.leaderboard["note"]
        return results

    monkeypatch.setattr(wqbench, "run", run)
    monkeypatch.setattr(wqbench, "check", partial(wqbench.check, in_process=True))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    blocks, notebook = re.findall(r"```(\w*)\n(.*?)```", GUIDE, re.DOTALL), {"__name__": "__main__"}
    assert {language for language, _ in blocks} == {"python", "sh"}
    for language, code in blocks:
        if language == "sh":
            for line in code.splitlines():
                type_in(line, monkeypatch)
        elif named := re.match(r"# (\w+\.py)\n", code):
            Path(named[1]).write_text(code)
        else:
            exec(code, notebook)
    assert notebook["wqbench_models"]()[0].api_version == wqbench.API_VERSION

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from toys import river, samples
from wqbench import InputError, run
from wqbench.cli import app
from wqbench.cli import run as command


def wqbench(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def launched(*words, flags=()):
    """The command as a process of its own."""
    command = [sys.executable, *flags, "-m", "wqbench", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"], ["list"]])
def test_help_and_list_import_nothing_heavy(words):
    done = launched(*words, flags=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "typer" in imported
    assert not imported & {"torch", "pyro", "sklearn", "pandas", "numpy", "scipy"}


def test_list_gives_every_kind_as_json_and_all_built_ins_import():
    rows = json.loads(wqbench("list", "--json", "--verify").stdout)
    assert {row["kind"] for row in rows} == {"model", "dataset", "metric", "protocol"}
    assert {row["status"] for row in rows} == {"ok"}
    assert {row["task"] for row in rows if row["name"] == "bayes-cnn"} == {
        "forecasting",
        "classification",
    }


def test_a_run_on_a_csv_with_gaps_logs_cleanly_and_can_be_reproduced():
    river(gaps=0.1).drop(river().index[300:310]).to_csv("my logger.csv")
    done = launched("run", "--models", "climatology", "--dataset", "my logger.csv", "--folds", "2")
    assert done.returncode == 0, done.stderr
    assert "\x1b" not in done.stdout + done.stderr
    assert "climatology fold 1" in done.stderr
    [folder] = Path("runs").iterdir()
    command = (
        "wqbench run --models climatology --dataset 'my logger.csv' --protocol standard --folds 2"
    )
    assert command in (folder / "leaderboard.md").read_text()
    assert 'id="charts"' in (folder / "report.html").read_text("utf-8")
    assert "<svg" in (folder / "figures/skill.svg").read_text("utf-8")


def test_the_recorded_command_gives_the_same_scores():
    river().rename(columns={"turbidity": "it's murky"}).to_csv("my logger.csv")
    options = {"columns": {"it's murky": "turbidity"}, "below": {"turbidity": 9.5}, "seed": 3}
    options |= {"protocol": "paper", "horizons": ["1-2", "6h"], "only_fold": 1, "stride": 5}
    options |= {"bounds": {"turbidity": (None, 11.5)}}
    first = run("climatology", Path("my logger.csv"), jobs=0, out="first", **options)
    done = wqbench(
        *shlex.split(first.record["command"])[1:], "--jobs", "0", "--out", "second", "--fresh"
    )
    assert done.exit_code == 0, done.stderr
    assert Path("first/scores.csv").read_text() == Path("second/scores.csv").read_text()


@pytest.mark.parametrize("width", [60, 80, 120])
def test_the_leaderboard_keeps_a_model_to_a_line(width, monkeypatch, capsys):
    samples().to_csv("lab.csv", index=False)
    results = run("decision-tree", "lab.csv", label="kind", protocol="paper", jobs=0)
    monkeypatch.setattr("wqbench.cli.terminal.PIPED_WIDTH", width)
    command.show_leaderboard(results)
    assert "decision-tree ★" in capsys.readouterr().out


def test_bad_input_exits_with_2_and_no_traceback():
    done = launched("run", "--dataset", "synthetik")
    assert (done.returncode, done.stderr) == (
        2,
        "Error: No dataset is named 'synthetik'. Did you mean 'synthetic'?\n",
    )


def test_forecast_writes_a_table_and_a_chart_but_never_over_its_input():
    river().to_csv("river.csv")
    words = [
        "forecast",
        "--model",
        "persistence",
        "--dataset",
        "river.csv",
        "--below",
        "dissolved_oxygen=8",
    ]
    done = wqbench(*words, "--out", "next.csv")
    assert done.exit_code == 0, done.stderr
    assert "P(below 8)" in done.stdout
    assert pd.read_csv("next.csv")["p_below_8"].between(0, 1).sum() == 24
    assert "<svg" in Path("next.chart.svg").read_text()
    with pytest.raises(InputError, match="overwrite the input"):
        wqbench(*words, "--out", "river.csv")


def test_an_alert_on_a_dead_sensor_exits_with_1_after_writing_the_rest():
    frame = river()
    frame.iloc[-200:, 1] = float("nan")
    frame.to_csv("river.csv")
    words = "--model persistence --dataset river.csv --below dissolved_oxygen=5 --out next.csv"
    done = launched("forecast", *words.split(), "--bounds", "turbidity=0:")
    assert done.returncode == 1
    assert "No chance of dissolved_oxygen below 5" in done.stderr
    assert "P(below 5)" not in done.stdout
    for shown in (done.stdout, Path("next.chart.svg").read_text()):
        assert "no forecast, the sensor is dead" in shown
    numbers = pd.read_csv("next.csv").groupby("status")[["median", "upper", "p_below_5"]].count()
    assert numbers.T.to_dict("list") == {"dead": [0, 0, 0], "stale": [24, 24, 0]}


def test_classify_gives_the_bayesian_intervals():
    samples().to_csv("known.csv", index=False)
    samples(5, seed=1).drop(columns="kind").to_csv("new.csv", index=False)
    words = [
        "--dataset",
        "known.csv",
        "--label",
        "kind",
        "--samples",
        "new.csv",
        "--protocol",
        "quick",
    ]
    done = wqbench("classify", *words, "--out", "scored.csv")
    assert "safe to drink" in done.stdout, done.stderr
    scored = pd.read_csv("scored.csv")
    assert scored.eval("0 <= lower_safe < p_safe < upper_safe <= 1").sum() == 5

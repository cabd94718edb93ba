"""What a released wqbench stored opens whole. `format-1/` was written by version 0.1.0."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from wqbench.cli import app
from wqbench.reports.publishing import write_index

FORMAT_1 = Path(__file__).with_name("format-1")


def assert_opens_whole(original):
    folder = Path(shutil.copytree(original, "run", copy_function=shutil.copyfile))
    folder.chmod(0o755)
    results = wqbench.Results.load(folder)
    tables = {"leaderboard": results.leaderboard, "scores": results.scores}
    tables |= {"comparisons": results.comparisons} | results.details
    assert tables.keys() == {path.stem for path in folder.rglob("*.csv")}
    for path in folder.rglob("*.csv"):
        stored = pd.read_csv(path).select_dtypes("float").dropna(axis=1, how="all")
        pd.testing.assert_frame_equal(tables[path.stem][stored.columns].astype(float), stored)

    CliRunner().invoke(app, ["report", str(folder)], catch_exceptions=False)
    page = (folder / "report.html").read_text("utf-8")
    assert all(model in page for model in results.leaderboard["model"])
    assert 'id="charts"' in page
    assert f"{results.leaderboard['skill'][0]:.1%}" in (folder / "leaderboard.md").read_text(
        "utf-8"
    )
    assert json.loads((folder / "run.json").read_bytes()) == results.record


@pytest.mark.parametrize("task", ["forecasting", "classification"])
def test_a_run_folder_loads_and_rebuilds_its_report(task):
    assert_opens_whole(FORMAT_1 / task)


@pytest.mark.parametrize("task", ["forecasting", "classification"])
def test_larger_run_folders_do_too(shared, task):
    assert_opens_whole(shared / "released/format-1" / task)


def test_a_board_stays_in_the_index():
    folder = Path(shutil.copytree(FORMAT_1 / "boards", "boards"))
    write_index(folder, [])
    verdict = json.loads((folder / "river/summary.json").read_bytes())["outcome"]["verdict"]
    assert verdict[:20] in (folder / "README.md").read_text("utf-8")


def test_a_new_run_may_replace_an_old_one():
    shutil.copytree(FORMAT_1 / "forecasting", "run")
    wqbench.Results.load(FORMAT_1 / "classification").save("run")
    assert wqbench.Results.load("run").record["task"] == "classification"
    assert not Path("run/details/overview.csv").exists()

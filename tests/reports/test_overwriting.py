"""No input is overwritten, nor any file that wqbench did not write, and charts come last."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from runner.support import run
from wqbench.cli import app
from wqbench.reports import drawing
from wqbench.results.own_files import require_replaceable
from wqbench.results.run_folder import FILES

pytestmark = pytest.mark.usefixtures("no_audit")

MINE = "the user's own work\n"
SMALL = ["--horizons=1", "--targets=ph"]


def command(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def write(path, text=MINE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def logger_file(path):
    write(path, wqbench.inspect("synthetic[length=400]").data.to_frame().to_csv())
    return Path(path).read_bytes()


@pytest.mark.parametrize("name", [*FILES, "details/overview.csv", "figures/skill.svg", "vega.js"])
def test_a_run_spares_the_users_file_of_the_same_name(name):
    write(f"out/{name}")
    with pytest.raises(wqbench.InputError, match="wqbench did not write it"):
        run("persistence", out="out")
    assert [p.read_text() for p in Path("out").rglob("*") if p.is_file()] == [MINE]


@pytest.mark.parametrize("quoted", ["> a caution   \n\n", "> "])
def test_a_page_of_many_quoted_lines_is_known_by_what_follows_them(quoted):
    """A pattern that could split these lines in several ways would never finish."""
    page, beginning = Path("leaderboard.md"), f"# River (quick protocol)\n\n{quoted * 500}\n"
    write(page, beginning + "## Leaderboard")
    require_replaceable([page])
    write(page, beginning + MINE)
    with pytest.raises(wqbench.InputError, match="wqbench did not write it"):
        require_replaceable([page])


@pytest.mark.figure_files
def test_a_run_replaces_its_own_output_but_not_what_the_user_put_in_its_place():
    results = run("persistence", out="out")
    run("climatology", out="out", folds=2)
    assert "climatology" in Path("out/report.html").read_text("utf-8")
    write("out/report.html")
    for attempt in (lambda: results.save("out"), lambda: command("report", "out")):
        with pytest.raises(wqbench.InputError, match=r"report\.html exists"):
            attempt()
    assert Path("out/report.html").read_text() == MINE


def test_a_run_spares_its_input_even_if_wqbench_wrote_that():
    class Scores(wqbench.Dataset):
        def load(self):
            pd.read_csv("out/scores.csv")
            return wqbench.inspect("synthetic[length=400]").data

    run("persistence", out="out")
    with pytest.raises(wqbench.InputError, match="would overwrite the input"):
        run("persistence", dataset=Scores(), out="out")


def test_results_stay_out_of_a_folder_of_logger_files():
    logger_file("logger/may.csv")
    with pytest.raises(wqbench.InputError, match="holds the data"):
        run("persistence", dataset="logger", out="logger")


@pytest.mark.parametrize("name", ["README.md", "river/scores.csv", "river/skill.svg"])
def test_boards_spare_the_users_files(name):
    write("config.yaml", "river: {dataset: 'synthetic[length=600]', models: persistence}")
    write(name)
    assert CliRunner().invoke(app, ["leaderboards", "config.yaml", "--jobs=0"]).exit_code
    assert Path(name).read_text() == MINE


@pytest.mark.figure_files
def test_a_chart_engine_that_aborts_costs_only_the_charts(monkeypatch):
    monkeypatch.setattr(drawing, "PROGRAM", "import os; os.abort()")
    results = run("climatology", out="out")
    assert len(wqbench.Results.load("out").scores) == len(results.scores)
    page = Path("out/report.html").read_text("utf-8")
    assert "This page has no charts" in page
    assert "climatology" in page


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on virtual memory")
def test_a_run_under_a_clusters_memory_limit_with_windows_output():
    words = ["--models=climatology", "--dataset=synthetic[length=3000]", "--jobs=0", "--out=out"]
    limited = ["sh", "-c", 'ulimit -v 6000000 && exec "$0" "$@"']
    finished = subprocess.run(
        [*limited, sys.executable, "-m", "wqbench", "run", *words, *SMALL],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert finished.returncode == 0, finished.stderr
    assert b" * " in finished.stdout
    assert "★" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("dataset", "out", "cause"),
    [
        ("site.yaml", "logger/may.csv", "wqbench did not write it"),
        ("logger", "logger/may.csv", "holds the data"),
        ("logger", "logger/next.csv", "holds the data"),
        ("link.csv", "logger/may.csv", "would overwrite the input"),
        ("site.yaml", "site.yaml", "written as CSV"),
        ("site.yaml", "next.xlsx", "written as CSV"),
        ("site.yaml", "mine.csv", r"mine\.chart\.svg exists"),
    ],
)
def test_a_forecast_spares_the_users_files(dataset, out, cause):
    logger_file("logger/may.csv")
    Path("link.csv").symlink_to("logger/may.csv")
    write("site.yaml", "data: logger/may.csv")
    write("mine.chart.svg")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(wqbench.InputError, match=cause):
        command("forecast", "--model=persistence", f"--dataset={dataset}", f"--out={out}")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_forecast_replaces_its_own_and_survives_its_chart(monkeypatch):
    words = ["--model=persistence", "--dataset=synthetic[length=400]", "--out=next.csv"]
    for _ in range(2):
        assert command("forecast", *words, *SMALL).exit_code == 0
    assert Path("next.chart.svg").exists()
    monkeypatch.setattr(drawing, "PROGRAM", "import os; os.abort()")
    finished = command("forecast", *words, "--horizons=2", "--targets=ph")
    assert (finished.exit_code, "No chart could be drawn" in finished.stdout) == (0, True)
    assert pd.read_csv("next.csv")["horizon"].tolist() == [2]
    assert not Path("next.chart.svg").exists()


def test_classes_replace_their_own_but_not_the_samples():
    table = wqbench.inspect("synthetic-potability").data
    pd.DataFrame(table.features[:3], columns=table.columns).to_csv("new.csv", index=False)
    words = ["classify", "--model=majority", "--dataset=synthetic-potability", "--out=out.csv"]
    for _ in range(2):
        assert command(*words, "--samples=new.csv").exit_code == 0
    with pytest.raises(wqbench.InputError, match="would overwrite the input"):
        command(*words, "--samples=out.csv")

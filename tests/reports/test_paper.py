"""What a paper needs: the table, the figures as files, and the version to cite."""

import shutil
import subprocess
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import wqbench
from reports.oddities import AWKWARD
from runner.support import run as small_run
from wqbench.reports import drawing, latex
from wqbench.reports.figures import figures
from wqbench.results.run_folder import FIGURE_FILES

ROOT = Path(__file__).parents[2]
HOSTILE = [*AWKWARD, "\\input{x}%", "a&b_c^d~e#f", "*", "a--b", "`Køge' Åå é ç µ 水 😀\x00"]


def test_latex_text():
    assert latex.text("gh_mdn[k=50%] & é--水") == r"gh\_mdn{[}k=50\%] \& \'{e}-{}-{[}U+6C34]"
    assert latex.text("\\input{x}") == r"\textbackslash{}input\{x\}"
    assert all(latex.text(name).isascii() for name in HOSTILE)


def test_the_table_has_a_row_for_each_model(run):
    results, folder = run("awkward")
    source = (folder / "leaderboard.tex").read_text("ascii")
    rows = [row.split(" & ") for row in source.split("\\midrule\n")[1].splitlines()[:-3]]
    skills = [float(row[2].replace("$", "").removesuffix("\\%")) for row in rows]
    assert skills == pytest.approx(100 * results.leaderboard["skill"], abs=0.051)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_the_tables_compile(run):
    names = ("awkward", "many classes", "stations")
    body = [(run(name)[1] / "leaderboard.tex").read_text("ascii") for name in names]
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    lines = [start, *body, *map(latex.text, HOSTILE), r"\end{document}"]
    Path("paper.tex").write_text("\n".join(lines))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    finished = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert finished.returncode == 0, finished.stdout[-1000:]


def test_every_figure_of_the_report_is_a_file(each_run):
    results, folder = each_run
    drawn = figures(results)
    expected = {FIGURE_FILES[f.title] for f in drawn.in_order if f.still(drawn.picked)}
    assert len(expected) >= len(drawn.in_order) - (folder.name == "sparse")
    assert {path.name for path in folder.glob("figures/*")} == expected
    for path in folder.glob("figures/*"):
        assert ElementTree.parse(path).getroot().tag.endswith("svg")


@pytest.mark.figure_files
def test_a_repeat_draws_nothing_and_a_failure_leaves_no_stale_figure(monkeypatch, cli):
    small_run("climatology", out="first")
    monkeypatch.setattr(drawing, "PROGRAM", "import os; os.abort()")
    small_run("climatology", out="again")
    first, again = (
        {p.name: p.read_bytes() for p in Path().glob(f"{name}/figures/*")}
        for name in ("first", "again")
    )
    assert "skill.svg" in first
    assert first == again

    small_run("seasonal-naive", out="again")
    assert not list(Path("again/figures").iterdir())
    assert 'id="charts"' in Path("again/report.html").read_text("utf-8")
    assert "again has no figures" in cli("report", "again").output


def test_one_version_everywhere(cli):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == version
    assert wqbench.__version__ == version
    assert cli("--version").output == f"wqbench {version}\n"

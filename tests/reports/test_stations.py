"""The pages of a board across stations, and those with stored scores."""

import re
import shutil
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import wqbench
from reports import oddities as odd
from wqbench.reports import prose
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures
from wqbench.reports.publishing import write_board, write_index
from wqbench.results.combining import combine

FORMAT_1 = Path(__file__).with_name("format-1")
OLD_RUN = {"folds": 2, "horizons": 1, "targets": "ph", "jobs": 0}


def links(page):
    found = re.findall(r'(?:href|src)="([^"#]+)"|(?<!\\)\]\((.+?)\)', without_scripts(page))
    return [page.parent / unquote(html or markdown) for html, markdown in found]


def without_scripts(page):
    return re.sub(r"(?s)<script (type|id).*?</script>", "", page.read_text("utf-8"))


def board_of(station, ratios):
    """Copies of a station, where `Gated` has these ratios to persistence, by target."""
    runs = []
    for number, by_target in enumerate(ratios):
        own = station.scores.query("model == 'persistence'")
        gated = own.assign(model="Gated", value=own["value"] * own["target"].map(by_target))
        board = station.leaderboard.copy()
        board.loc[board["model"] == "Gated", "skill"] = 1 - np.mean(list(by_target.values()))
        data = station.record["dataset"] | {"name": f"s{number}", "hash": str(number)}
        scores = pd.concat([own, gated], ignore_index=True).assign(dataset=data["name"])
        record = station.record | {"dataset": data}
        runs.append(replace(station, record=record, leaderboard=board, scores=scores))
    return combine("rivers", runs)


def test_the_top_says_what_is_missing(run):
    contents = Contents.of(run("stations")[0])
    assert contents.verdict.startswith("This board is partial: 1 of 7 stations could not be run.")
    assert contents.cautions[0].startswith("missing.csv is missing. There is no file")
    assert contents.ranking.set_index("Model").loc["Choosy", "Stations"] == "5 of 6"
    assert contents.data_table["Station"].tolist() == odd.AWKWARD
    by_variable = contents.sections[0][-1]
    assert list(by_variable) == ["Model", "ph (6)", "turbidity (5)"]


@pytest.mark.parametrize(
    ("stations", "ratios", "words"),
    [
        (5, (0.5, 0.5), "Too few stations to tell: Gated leads on average"),
        (6, (0.5, 0.5), "Gated is the best on average"),
        (6, (0.99, 0.99), "its lead over persistence is too small to matter"),
        (8, (0.25, 1.25), "significantly better, by up to 20.0%, for ph at 1h and 6h"),
    ],
)
def test_the_verdict_across_stations(run, stations, ratios, words):
    by_target = dict(zip(("turbidity", "ph"), ratios, strict=True))
    assert words in prose.verdict(board_of(run("gappy")[0], [by_target] * stations))


def test_stations_where_nothing_is_ranked_still_get_a_page(run):
    stuck, _ = run("stuck")
    other = replace(
        stuck, record=stuck.record | {"dataset": stuck.record["dataset"] | {"name": "b"}}
    )
    wqbench.Results(**vars(combine("ponds", [stuck, other]))).save("out")
    page = Path("out/report.html").read_text("utf-8")
    assert "No model could be ranked" in page
    assert "has no charts" not in page


def test_the_heat_map_holds_each_stations_own_skill(run):
    results, _ = run("stations")
    (figure,) = (f for f in figures(results).ranking if f.title == "Skill at each station")
    cells = figure.panels[0].charts[0]["data"].set_index(["station", "model"])["skill"]
    assert cells[odd.AWKWARD[0], "Choosy"] == "declined"
    own = results.stations[odd.AWKWARD[2]].leaderboard.set_index("model")["skill"]
    assert cells[odd.AWKWARD[2], "Choosy"] == f"{own['Choosy']:.1%}"


def test_no_link_is_dead(run, cli):
    results, original = run("stations")
    folder = Path(shutil.copytree(original, "run"))
    pages = [*folder.rglob("report.html"), folder / "leaderboard.md"]
    assert len(links(folder / "report.html")) == len(links(folder / "leaderboard.md")) == 6
    assert all(link.is_file() for page in pages for link in links(page))

    shutil.rmtree(links(folder / "report.html")[0].parent)
    cli("report", folder)
    assert [link.is_file() for link in links(folder / "report.html")] == [True] * 5

    write_board(results, Path("boards/rivers"))
    write_index(Path("boards"), [])
    published = links(Path("boards/rivers/leaderboard.md"))
    assert [link.name for link in published] == ["skill.svg", "stations.svg", "cost.svg"]
    assert all(link.is_file() for link in published)
    index = Path("boards/README.md").read_text("utf-8")
    assert "## Across stations\n\n- **[rivers](rivers/leaderboard.md)** (forecasting, 7 st" in index


def test_another_run_leaves_nothing_of_the_stations_but_the_users_files(run):
    folder = Path(shutil.copytree(run("stations")[1], "run"))
    mine = next(folder.glob("stations/*")) / "notes.txt"
    mine.write_text("kept")
    run("alone")[0].save(folder)
    assert [path for path in folder.glob("stations/**/*") if path.is_file()] == [mine]
    assert not [*folder.glob("vega.js"), *folder.glob("figures/stations.svg")]


def test_stored_models_are_marked_and_never_called_close_without_a_test():
    results = wqbench.run("seasonal-naive", against=FORMAT_1 / "boards/river", out="out", **OLD_RUN)
    contents = Contents.of(results)
    assert contents.verdict.startswith("Not tested: seasonal-naive leads on average")
    assert "climatology (stored)" in contents.ranking["Model"].tolist()
    assert "climatology" not in figures(results).picked
    assert "has no charts" not in Path("out/report.html").read_text("utf-8")
    assert Path("out/figures/skill.svg").exists()

    # As if the record were long enough to test the run's own models.
    board = results.leaderboard.copy()
    board.loc[board["model"] == "persistence", "p_leader"] = 0.01
    verdict = prose.verdict(replace(results, leaderboard=board))
    assert "lead over climatology cannot be tested from the stored scores" in verdict
    assert "best" not in verdict

"""The pages of a board across stations, and those with stored scores."""

import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest

import wqbench
from reports import oddities as odd
from wqbench.evaluation.ranking import across
from wqbench.evaluation.significance.sign_flip import sign_flip
from wqbench.reports import prose
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures, ranks
from wqbench.reports.publishing import write_board, write_index
from wqbench.reports.verdict import verdict
from wqbench.results.combining import combine

pytestmark = pytest.mark.usefixtures("no_audit")

FORMAT_1 = Path(__file__).with_name("format-1")
OLD_RUN = {"folds": 2, "horizons": 1, "targets": "ph", "jobs": 0}


def links(page):
    found = re.findall(r'(?:href|src)="([^"#]+)"|(?<!\\)\]\((.+?)\)', without_scripts(page))
    return [page.parent / unquote(html or markdown) for html, markdown in found]


def station_pages(folder):
    return [link for link in links(folder / "report.html") if link.suffix == ".html"]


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
    assert words in verdict(board_of(run("gappy")[0], [by_target] * stations))


@pytest.mark.parametrize(("models", "groups"), [(2, 6), (5, 9), (20, 13), (57, 16), (58, None)])
def test_a_board_says_when_even_a_win_in_every_group_would_not_be_significant(models, groups):
    def could_differ(count):
        return sign_flip(np.ones(count), 0.05).p_value * models * (models - 1) / 2 < 0.05

    for count in (5, 6, 8, 9, 12, 13, 15, 16, 18):
        assert could_differ(count) == (groups is not None and count >= groups)
        assert could_differ(count) == (not across.why_undecidable(models, count, 0.05))


def test_the_verdict_on_too_many_models(run):
    results = board_of(run("gappy")[0], [{"turbidity": 0.5, "ph": 0.5}] * 6)
    many = replace(results, leaderboard=results.leaderboard.iloc[[0] + [1] * 57])
    assert verdict(many).startswith("Too many models to tell")
    assert any("Run fewer models" in note for note in prose.notes(many))


@dataclass
class Drifting(wqbench.Forecaster):
    """The reading of a day before, moved by `shift`."""

    shift: float = 0.0
    unused: int = 0

    def fit(self, past):
        self.targets = past.targets

    def predict(self, history, origins):
        yesterday = history.select(self.targets).filled(7.0)[origins - 23, None]
        return wqbench.PointForecast(yesterday + self.shift)


@pytest.mark.parametrize("seeds", [[1], [1, 2]])
def test_a_sweeps_leader_is_called_flattered_and_a_tuned_row_is_not(seeds):
    options = {"folds": 1, "horizons": 1, "targets": "temperature", "jobs": 0}
    datasets = [f"synthetic[length=400,seed={seed}]" for seed in seeds]
    tuned, sweep = (f"{__file__}:Drifting[shift={values}]" for values in ("tune(0,1)", "[0,1]"))
    alone = wqbench.run(tuned, datasets, **options)
    assert alone.leaderboard["model"][0] == "Drifting[shift=tune(0,1)]"
    assert "picked on the test data" not in verdict(alone)
    assert any("chose shift=0" in note for note in prose.notes(alone))

    swept = wqbench.run([tuned, sweep], datasets, **options)
    assert "picked on the test data from 3 settings" in verdict(swept)
    assert "tune(...)" in verdict(swept)
    assert ranks.sweeps(swept).panels[0].charts[0]["data"]["value"].tolist() == ["0", "1"]


def test_under_cold_start_the_span_is_that_of_the_windows():
    options = {"protocol": "cold-start", "folds": 1, "horizons": 1, "targets": "ph", "jobs": 0}
    results = wqbench.run("persistence", "synthetic[length=3000,seed=1]", **options)
    first, last = re.findall(r"[\d-]{10} \d\d:\d\d", prose.data_summary(results)[0])
    assert pd.Timestamp(last) - pd.Timestamp(first) == pd.Timedelta(days=14 + 28, hours=-1)
    span = Contents.of(combine("one", [results])).data_table["Span"].item()
    assert span == f"{first[:10]} to {last[:10]}"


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


@pytest.mark.figure_files
def test_no_link_is_dead(run, cli):
    results, original = run("stations")
    folder = Path(shutil.copytree(original, "run"))
    pages = [*folder.rglob("report.html"), folder / "leaderboard.md"]
    assert len(station_pages(folder)) == len(links(folder / "leaderboard.md")) == 6
    assert all(link.is_file() for page in pages for link in links(page))

    shutil.rmtree(station_pages(folder)[0].parent)
    cli("report", folder)
    assert [link.is_file() for link in station_pages(folder)] == [True] * 5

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


@pytest.mark.figure_files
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
    said = verdict(replace(results, leaderboard=board))
    assert "lead over climatology cannot be tested from the stored scores" in said
    assert "best" not in said

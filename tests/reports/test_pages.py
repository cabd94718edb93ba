"""A run's folder, and the pages that are rebuilt from it."""

import csv
import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from reports.oddities import AWKWARD
from wqbench import InputError, Results
from wqbench.reports import html
from wqbench.reports.contents import Contents
from wqbench.reports.fan import fan_chart, write_charts
from wqbench.reports.figures import figures
from wqbench.reports.pages import write_pages
from wqbench.results.run_folder import PAGES
from wqbench.tasks.forecasting.outlook.chances import Chance


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_pages_are_rebuilt_unchanged_from_the_folder_alone(each_run, cli, tmp_path):
    _, folder = each_run
    assert cli("report", folder, "--out", "again").exit_code == 0
    for name in PAGES:
        same = (tmp_path / "again" / name).read_bytes() == (folder / name).read_bytes()
        assert same, name


def test_the_report_links_only_to_itself_and_its_tables_wherever_it_is_written(run, cli):
    results, folder = run("mixed")
    cli("report", folder, "--out", "again")
    links = Page(Path("again/report.html").read_text("utf-8")).links
    files = {link for link in links if not link.startswith("#")}
    assert files == {"leaderboard.csv", "scores.csv", "comparisons.csv"}
    for name in files:
        pd.testing.assert_frame_equal(pd.read_csv(f"again/{name}"), pd.read_csv(folder / name))
    other = shutil.copytree(run("alone")[1], "other")
    with pytest.raises(InputError, match="holds another run"):
        write_pages(results, Path(other))


def test_the_reliability_of_alerts_is_that_of_the_exported_chances(run):
    results, _ = run("alerts")
    marks = figures(results).of_alerts[0].panels[0].charts[0]["data"].query("model == 'Gated'")
    rows = results.details["predictions"].query("model == 'Gated' and target == 'ph_min_12h'")
    low = rows.dropna(subset="truth").query("p_below_7 <= 0.1")
    first = marks.sort_values("chance").iloc[0]
    assert first["forecasts"] == len(low) > 0
    assert first["came_true"] == pytest.approx((low["truth"] < 7).mean())


@pytest.mark.parametrize("name", ["awkward", "many classes"])
def test_names_stay_text(run, name):
    _, folder = run(name)
    report = Page((folder / "report.html").read_text("utf-8"))
    source = (folder / "leaderboard.md").read_text("utf-8")
    rendered = Page(MarkdownIt().enable(["table", "strikethrough"]).render(source))
    for page in (report, rendered):
        assert all(text in "".join(page.texts) for text in AWKWARD)
    assert report.tags.count("script") == 4
    assert not {"script", "a", "em", "img"} & set(rendered.tags)
    for path in folder.rglob("*.csv"):
        cells = {cell for row in csv.reader(path.read_text("utf-8").splitlines()) for cell in row}
        assert not any(cell.startswith("=") for cell in cells), path.name


def test_a_huge_sweep_stays_under_five_megabytes(run):
    results, _ = run("mixed")
    rng, names = np.random.default_rng(0), [f"Gated[width={k}]" for k in range(1, 301)]

    def swept(table):
        if "model" not in table:
            return table
        one = table[table["model"] == "Gated[width=2]"]
        many = one.iloc[np.tile(np.arange(len(one)), len(names))]
        many = many.assign(model=np.repeat(names, len(one)))
        for column in many.select_dtypes("float"):
            many[column] = (many[column] * rng.uniform(0.9, 1, len(many))).round(5)
        return pd.concat([table[table["model"] == "persistence"], many], ignore_index=True)

    details = {n: swept(rows) for n, rows in results.details.items() if n != "predictions"}
    board, scores = swept(results.leaderboard), swept(results.scores)
    huge = replace(results, leaderboard=board, scores=scores, details=details)
    page = html.report(Contents.of(huge), html.charts_of(lambda: figures(huge)))
    assert len(page.encode()) < 5e6
    assert "room for the best models only" in page


def test_skill_by_horizon_averages_to_the_leaderboard(run):
    results, _ = run("mixed")
    mean_over_targets = figures(results).of_models[0].panels[0].charts[0]["data"]
    found = mean_over_targets.groupby("model")["skill"].mean().to_dict()
    assert found == pytest.approx(
        results.leaderboard.set_index("model")["skill"].dropna().to_dict()
    )


def test_the_matrix_says_who_is_better(run):
    results, _ = run("mixed")
    cells = figures(results).ranking[1].panels[0].charts[0]["data"].query("sign != ''")
    row, column = (cells[side].str.partition(".")[0].astype(int) for side in ("row", "column"))
    assert len(cells)
    assert ((cells["sign"] == "+") == (row < column)).all()


def _cut(path):
    path.write_text("\n".join(path.read_text("utf-8").splitlines()[:-1]), "utf-8")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "run.json").unlink(), "holds no run.json"),
        (lambda folder: _cut(folder / "run.json"), "is damaged"),
        (lambda folder: _cut(folder / "scores.csv"), "scores.csv has lost"),
        (lambda folder: (folder / "details/pit.csv").unlink(), "pit.csv"),
        (lambda folder: (folder / "run.json").write_text("[]"), "is damaged"),
        (lambda f: (f / "run.json").write_text(json.dumps({"format_version": 9})), "newer"),
    ],
)
def test_a_damaged_folder_is_refused(run, tmp_path, damage, message):
    folder = shutil.copytree(run("alone")[1], tmp_path / "copy")
    damage(folder)
    with pytest.raises(InputError, match=message):
        Results.load(folder)


@pytest.mark.figure_files
def test_saving_again_keeps_logs_and_the_users_files_but_nothing_of_another_run(run, tmp_path):
    folder = shutil.copytree(run("mixed")[1], tmp_path / "copy")
    (folder / "details/mine.csv").write_text("kept")
    before = set(folder.rglob("*"))
    assert set(Results.load(folder).save(folder).rglob("*")) == before
    run("alone")[0].save(folder)
    assert (folder / "details/mine.csv").exists()
    assert not [*folder.glob("logs/*"), *folder.glob("details/event_mixtures.csv")]


@pytest.mark.parametrize("steps", [1, 3])
@pytest.mark.parametrize("bands", [{}, {"lower": 0, "upper": 4, "lower_50": 1, "upper_50": 3}])
def test_the_fan_chart(tmp_path, steps, bands):
    times = pd.date_range("2024-01-01", periods=5 + steps, freq="h")
    recent = pd.DataFrame(dict.fromkeys(AWKWARD, (1, np.nan, 2, 3, 2)), times[:5])
    table = pd.MultiIndex.from_product([times[5:], AWKWARD], names=["time", "target"])
    table = table.to_frame(index=False).assign(median=2.0, status="ok", **bands)
    table["unit"] = np.where(table["target"] == "$x$", "mg/L", "")
    table = table.assign(dataset="river", model="Gated", issued=times[4])
    chance = Chance("river", "a|b", "above", 9, None, 0.2, "ok", times[4], times[5])
    drawing = fan_chart(recent, table, [chance], 0.9, times[1] - times[0])
    write_charts({tmp_path / "fan.svg": drawing})
    texts = set(ElementTree.parse(tmp_path / "fan.svg").getroot().itertext())
    assert set(AWKWARD) - {"$x$"} | {"$x$ (mg/L)"} <= texts
    assert any("90% intervals" in text for text in texts) == bool(bands)

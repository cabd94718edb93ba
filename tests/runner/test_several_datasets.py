"""Runs of several datasets, and `--against`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import wqbench
from runner.support import model, run
from wqbench.cli import app
from wqbench.cli.progress import Log
from wqbench.data.collection import collect
from wqbench.execution.progress import SharedProgress
from wqbench.plugins.discovery import discover
from wqbench.protocols.options import Options
from wqbench.reports.publishing import write_board
from wqbench.results.boards import board_texts
from wqbench.results.run_writing import write_run

pytestmark = pytest.mark.usefixtures("no_audit")

RIVERS = [f"synthetic[length=400,seed={seed}]" for seed in range(1, 7)]
FORMAT_1 = Path(__file__).parents[1] / "reports/format-1"


class Rivers(wqbench.Suite):
    protocol = "standard"

    def datasets(self):
        return RIVERS


class Choosy(wqbench.Forecaster):
    """Declines the rivers of one length, and repeats the last reading on the others."""

    def declines(self, past):
        return "it is too long" if len(past.series) > 220 else None

    def fit(self, past):
        self.targets = past.targets

    def predict(self, history, origins):
        return wqbench.PointForecast(history.select(self.targets).filled(7.0)[origins, None])


def board(results):
    return results.leaderboard.set_index("model")


def river_file(path, seed, columns=("ph", "temperature")):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data = wqbench.inspect(f"synthetic[length=400,seed={seed}]").data
    data.select(columns).to_frame().to_csv(path)


def test_repeated_options_all_count_and_each_station_keeps_its_own_results():
    words = ["--models=climatology", "--models=seasonal-naive", "--folds=1", "--horizons=1"]
    words += [*(f"--dataset={name}" for name in RIVERS[:2]), "--targets=ph", "--jobs=0"]
    finished = CliRunner().invoke(app, ["run", *words, "--out=out"], catch_exceptions=False)
    assert finished.exit_code == 0
    results = wqbench.Results.load("out")
    alone = [run("climatology,seasonal-naive", dataset=name) for name in RIVERS[:2]]

    ratios = np.array([1 - board(each)["skill"]["climatology"] for each in alone])
    assert board(results)["skill"]["climatology"] == pytest.approx(1 - np.sqrt(ratios.prod()))
    expected = pd.concat([each.scores for each in alone], ignore_index=True)
    pd.testing.assert_frame_equal(results.scores, expected, check_dtype=False)
    assert list(results.stations) == RIVERS[:2]
    assert results.stations[RIVERS[1]].details.keys() == alone[1].details.keys()

    run("climatology", out="out")
    assert not list(Path("out").glob("stations/*"))


def test_a_station_fails_alone_and_a_model_is_not_ranked_on_fewer():
    datasets = [RIVERS[0], "missing.csv", "synthetic[length=500]"]
    results = run([Choosy, "climatology"], dataset=datasets)
    assert (results.ok, results.missing_stations) == (False, ["missing.csv"])
    assert board(results)["stations"].to_dict() == {"persistence": 2, "climatology": 2, "Choosy": 1}
    choosy = board(results).loc["Choosy"]
    assert (choosy["status"], pd.isna(choosy["skill"])) == ("declined", True)
    assert "1 of 2 stations" in choosy["note"]
    with pytest.raises(wqbench.InputError, match="No dataset could be run"):
        run("climatology", dataset=["missing.csv", "absent.csv"])
    with pytest.raises(wqbench.InputError, match="cannot be ranked together"):
        wqbench.run("majority", ["synthetic-potability", RIVERS[0]], folds=2, jobs=0)


def test_a_yaml_file_lists_datasets_with_groups_and_overrides():
    river_file("site/up/sonde.csv", 1)
    river_file("site/down/sonde.csv", 2, ["ph"])
    listing = """
    name: valley
    datasets:
      - {dataset: up/sonde.csv, group: ouse, water: river, step: 2h}
      - {dataset: down/sonde.csv, group: ouse}
      - "synthetic[length=400,seed=3]"
    """
    Path("site/all.yaml").write_text(listing)
    results = run("climatology", dataset="site/all.yaml", targets="ph,temperature", seeds=2)
    found = [(d["name"], d["group"], d["step"], d["targets"]) for d in results.record["datasets"]]
    assert found[:2] == [
        ("sonde", "ouse", "2h", ["ph", "temperature"]),
        ("sonde-2", "ouse", "1h", ["ph"]),
    ]
    own = 1 - results.details["stations"].query("model == 'climatology'")["skill"].to_numpy()
    expected = 1 - np.sqrt(np.sqrt(own[0] * own[1]) * own[2])
    assert board(results)["skill"]["climatology"] == pytest.approx(expected)
    assert set(results.details["scores_by_seed"]["seed"]) == {0, 1}
    assert set(results.details["by_horizon"]["ahead"]) == {"1h", "2h"}

    Path("site/all.yaml").write_text(listing.replace("group:", "gruop:"))
    with pytest.raises(wqbench.InputError, match="dataset 1: 'gruop' is unknown"):
        run("climatology", dataset="site/all.yaml")


def members_of(listing):
    Path("site").mkdir(exist_ok=True)
    Path("site/all.yaml").write_text(listing)
    return collect("site/all.yaml", Options(), discover()).members


def test_a_list_may_go_by_name_and_its_names_stay_as_written():
    members = members_of("datasets: {07010000: synthetic, 1.10: {dataset: synthetic, group: NO}}")
    assert [(each.name, each.group) for each in members] == [("07010000", ""), ("1.10", "NO")]
    with pytest.raises(wqbench.InputError, match="Did you mean 'datasets'"):
        members_of("dataset: [synthetic]")


def test_a_lists_paths_start_from_its_folder_alone_and_folders_hide_no_dataset():
    river_file("weir.csv", 1)
    river_file("site/synthetic/sonde.csv", 1)
    weir, named, folder = members_of("[weir.csv, synthetic, ./synthetic]")
    with pytest.raises(wqbench.InputError, match=r"no file or folder 'site.weir\.csv'"):
        weir.open()
    assert [len(each.open().load()) == 400 for each in (named, folder)] == [False, True]


@pytest.mark.parametrize("level", ["[{}]", "{{<<: [{}]}}"])
def test_a_list_of_aliases_that_explode_is_refused(level):
    lines = [f"a{k + 1}: &a{k + 1} {level.format(', '.join([f'*a{k}'] * 9))}" for k in range(12)]
    with pytest.raises(wqbench.InputError, match="fewer aliases"):
        members_of("\n".join(["a0: &a0 {x: 1}", *lines, "datasets: [{dataset: x, data: *a12}]"]))


def test_what_no_station_has_is_refused_before_any_training():
    river_file("acid.csv", 1, ["ph"])
    datasets = ["missing.csv", "acid.csv", RIVERS[1]]
    for typo in ({"targets": "ph,turbidty"}, {"above": "turbidty=5"}):
        with pytest.raises(wqbench.InputError, match=r"'turbidty'\. Did you mean 'turbidity'"):
            run(model("Segfaults"), dataset=datasets, **typo)
    with pytest.raises(wqbench.InputError, match="acid has no oracle"):
        run([model("Segfaults"), "oracle"], dataset=datasets[::-1])


def test_a_suite_that_cannot_be_made_is_bad_input():
    with pytest.raises(wqbench.InputError, match="The suite 'Suite' failed"):
        run("climatology", dataset=wqbench.Suite)


def test_a_station_that_never_started_is_logged_without_a_time(capsys):
    SharedProgress(Log(), 2).failed("weir", "No file.")
    assert "weir: failed. No file." in capsys.readouterr().err


def test_against_needs_no_dataset_unless_it_is_a_file_and_says_what_differs():
    write_run(run("climatology", dataset=RIVERS[:2]), Path("both"))
    assert list(run("persistence", dataset=None, against="both").stations) == RIVERS[:2]

    river_file("weir.csv", 3)
    listed = {"a": RIVERS[0], "b": RIVERS[1], "weir": "weir.csv"}
    write_run(run("climatology", dataset=listed | {"weir": "typo.csv"}), Path("partial"))
    with pytest.raises(wqbench.InputError, match="does not say where to find 'a'"):
        run("persistence", dataset=None, against="partial")
    del listed["b"]
    notes = " ".join(run("persistence", dataset=listed, against="partial").record["notes"])
    assert "has 1 of the 2 stations of partial" in notes
    assert "no scores at weir" in notes


def test_against_refuses_a_damaged_board_before_any_training():
    write_run(run("climatology", dataset=RIVERS[:2]), Path("folder"))
    whole = board_texts(wqbench.Results.load("folder"), "")
    Path("board").mkdir()
    as_retyped = {
        "scores.csv": whole["scores.csv"].replace(",climatology,", ",,", 1),
        "folds.csv": whole["folds.csv"].replace(",0,crps,", ",0.0,crps,"),
        "models.csv": whole["models.csv"].replace(",False,-", ",False,\N{MINUS SIGN}"),
    }
    for name in ("scores.csv", "folds.csv", "models.csv"):
        cut = "".join(whole[name].splitlines(keepends=True)[:-1])
        for damaged in (cut, whole[name].replace("model", "x", 1), as_retyped[name]):
            for file, text in (whole | {name: damaged}).items():
                Path("board", file).write_text(text, "utf-8")
            with pytest.raises(wqbench.InputError, match="board is damaged"):
                run(model("Segfaults"), dataset=RIVERS[:2], against="board")


def test_one_phase_of_progress_and_no_stations_figures_in_memory():
    heard = []

    class Listener(wqbench.Progress):
        def phase(self, name, total):
            heard.append(name)

        def revised(self, total):
            self.total = total

        def finished(self, label, status, reason):
            heard.append(label)

    listener = Listener()
    results = run("climatology", dataset=RIVERS[:3], progress=listener)
    assert heard[0] == "3 datasets"
    assert len(heard) - 1 == listener.total == 12
    assert set(results.details) == {"stations", "by_variable", "by_horizon", "by_water"}


def test_against_a_suite_trains_only_mine_and_ranks_as_one_run_would():
    published = run("climatology,seasonal-naive", dataset=Rivers)
    write_run(published, Path("folder"))
    write_board(published, Path("board"))
    mine = model("Healthy")
    compared = [run(mine, dataset=Rivers, against=against) for against in ("folder", "board")]
    together = board(run([mine, "climatology", "seasonal-naive"], dataset=Rivers))
    columns = ["rank", "skill", "win_rate", "p_leader", "picp", "stations"]
    assert together["p_leader"].notna().any()
    for results in compared:
        assert {job["model"] for job in results.record["jobs"]} == {"Healthy", "persistence"}
        pd.testing.assert_frame_equal(board(results)[columns], together[columns], rtol=1e-4)


def test_against_refuses_what_is_not_comparable_before_any_training(monkeypatch):
    write_board(run("persistence", dataset=Rivers), Path("board"))

    def refused(reason, **options):
        with pytest.raises(wqbench.InputError, match=reason):
            run(model("Segfaults"), **({"dataset": Rivers, "against": "board"} | options))

    refused(r"different protocols \(stride: 1 and 5\)", stride=5)
    refused("other targets", targets="ph,turbidity")
    refused("no data like", dataset=[*RIVERS, "synthetic[length=401]"])
    refused("neither a run's folder nor a board", against=".")
    summary = json.loads(Path("board/summary.json").read_bytes())
    summary["datasets"][RIVERS[-1]]["hash"] = "0" * 32
    Path("board/summary.json").write_text(json.dumps(summary))
    refused("different data under the name")
    monkeypatch.setattr(Rivers, "version", 2)
    refused("version 1 of the suite")


def test_against_one_dataset_tests_over_folds():
    options = {"dataset": "synthetic[length=3000]", "folds": 4}
    whole = run("climatology,seasonal-naive", **options)
    write_board(whole, Path("board"))
    results = run("climatology", against="board", out="out", **options)
    pd.testing.assert_series_equal(board(results)["skill"], board(whole)["skill"], rtol=1e-4)

    crps = whole.scores.query("metric == 'crps' and fold != 'all'")
    totals = (crps["value"] * crps["n"]).groupby(crps["model"]).agg(list)
    expected = stats.ttest_rel(totals["climatology"], totals["seasonal-naive"]).pvalue
    pair = "model_a == 'climatology' and model_b == 'seasonal-naive'"
    assert results.comparisons.query(pair)["p_value"].item() == pytest.approx(expected, rel=1e-3)
    assert "tested on their folds" in Path("out/leaderboard.md").read_text("utf-8")


def test_against_a_board_of_format_1_ranks_without_tests():
    shutil.copytree(FORMAT_1 / "boards/river", "board")
    results = run("seasonal-naive", dataset=None, against="board", folds=2)
    stored = json.loads(Path("board/summary.json").read_bytes())["outcome"]["skill"]
    assert board(results)["skill"]["climatology"] == pytest.approx(stored["climatology"], abs=1e-4)
    assert "ranked but not tested" in results.record["notes"][-1]


def test_tables_are_ranked_together_and_against_stored_scores():
    tables = [f"synthetic-potability[seed={seed}]" for seed in (1, 2)]
    options = {"protocol": "quick", "jobs": 0}
    whole = wqbench.run("logistic", tables, out="out", **options)
    assert board(whole)["rank"].to_dict() == {"logistic": 1, "majority": 2}
    again = wqbench.run("majority", tables[0], against="out", **options)
    columns = ["skill", "p_leader"]
    expected = board(whole.stations[tables[0]])[columns]
    pd.testing.assert_frame_equal(board(again)[columns], expected, rtol=0.01)

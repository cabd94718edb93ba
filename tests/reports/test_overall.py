"""`wqbench report` on several folders."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wqbench import InputError, Results
from wqbench.results.gathering import gather

FORMAT_1 = Path(__file__).with_name("format-1")


def skills(results):
    return results.leaderboard.set_index("model")["skill"].dropna().to_dict()


def changed(results, **facts):
    return replace(results, record=results.record | {"dataset": results.record["dataset"] | facts})


def renamed(results, names):
    tables = {name: getattr(results, name) for name in ("leaderboard", "scores")}
    return replace(results, **{k: rows.replace({"model": names}) for k, rows in tables.items()})


def test_folders_rank_as_one_run_of_their_datasets_would(run):
    whole, _ = run("stations")
    ((board,), cautions) = gather(whole.stations, mix=False)
    columns = ["rank", "model", "skill", "win_rate", "p_leader", "stations"]
    pd.testing.assert_frame_equal(board.leaderboard[columns], whole.leaderboard[columns])
    assert cautions == []


def test_a_folder_across_stations_is_taken_apart_and_stays_partial(run):
    whole, folder = run("stations")
    last = list(whole.stations)[-1]
    ((board,), _) = gather({"all": Results.load(folder), "one": whole.stations[last]}, mix=False)
    assert skills(board) == pytest.approx(skills(whole))
    assert len(board.station_records) == len(whole.stations)
    assert board.missing_stations == ["missing.csv"]


def test_runs_on_the_same_data_count_once(run):
    river, _ = run("gappy")
    copy = changed(renamed(river, {"Gated": "Other"}), name="a copy")
    ((board,), _) = gather({"x": river, "y": copy}, mix=False)
    assert len(board.station_records) == 1
    assert skills(board) == pytest.approx(skills(river) | skills(copy))


def other_protocol(results):
    return replace(
        results, record=results.record | {"protocol": results.record["protocol"] | {"seed": 9}}
    )


def other_scores(results):
    return replace(results, leaderboard=results.leaderboard.eval("skill = skill / 2"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (other_protocol, "seed: 0 and 9"),
        (lambda results: changed(results, hash="0"), "different data under one name"),
        (lambda results: changed(results, targets=["ph"]), "different targets"),
        (other_scores, "give Gated different scores"),
    ],
)
def test_unlike_runs_are_refused_or_mixed_with_a_caution(run, change, message):
    runs = {"x": run("gappy")[0], "y": change(run("gappy")[0])}
    with pytest.raises(InputError, match=message):
        gather(runs, mix=False)
    (board,), (caution,) = gather(runs, mix=True)
    assert message in caution
    assert [data["name"] for data in board.station_records] == ["x", "y"]


def test_a_folder_of_format_1_joins_in(run):
    old, new = Results.load(FORMAT_1 / "forecasting"), run("gappy")[0]
    ((board,), _) = gather({"old": old, "new": renamed(new, {"Gated": "climatology"})}, mix=True)
    ratios = (1 - skills(old)["climatology"]) * (1 - skills(new)["Gated"])
    assert skills(board)["climatology"] == pytest.approx(1 - np.sqrt(ratios))


@pytest.mark.figure_files  # it redraws the shared runs' folders
def test_the_command_keeps_tasks_apart_and_refuses_another_protocol(run, cli, tmp_path):
    folders = [run(name)[1] for name in ("gappy", "mixed", "two classes")]
    for _ in range(2):
        assert "Too few stations to tell" in cli("report", *folders, "--out", "all").output
    table = pd.read_csv(tmp_path / "all/overall.csv").dropna(subset="rank")
    assert table.groupby("task")["model"].agg(list).to_dict() == {
        "forecasting": ["persistence"],
        "classification": ["Unsure", "majority"],
    }
    page = (tmp_path / "all/overall.html").read_text("utf-8")
    assert ("Win rate" in page, page.count("<h3>Skill at each station")) == (True, 2)
    with pytest.raises(InputError, match="standard and paper"):
        cli("report", run("mixed")[1], run("awkward")[1])

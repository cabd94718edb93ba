from dataclasses import replace

import pandas as pd
import pytest

from wqbench import InputError
from wqbench.reports.overall import Outcome, Overall


def outcome(dataset, **skill):
    return Outcome(dataset, "forecasting", {"name": "standard", "folds": 5}, dataset, [], "", skill)


RIVER = outcome("river", a=0.3, b=0.1, c=0.0, partial=0.9)
BAY = outcome("bay", a=0.1, b=0.5, c=0.1)


def test_skill_and_win_rate_by_hand():
    ((_, standing, skill),) = Overall.of({"x": RIVER, "y": BAY}).scores()
    assert list(standing.index) == ["b", "a", "c", "partial"]
    assert standing["skill"][:3].tolist() == pytest.approx([0.3, 0.2, 0.05])
    assert standing["win_rate"][:3].tolist() == [3 / 4, 2.5 / 4, 0.5 / 4]
    assert standing.loc["partial"].isna().all()
    assert skill.loc["partial", "river"] == 0.9


def test_runs_on_the_same_data_count_once():
    more = replace(RIVER, dataset="a copy", skill={"c": 0.0, "d": 0.2})
    ((_, _, skill),) = Overall.of({"x": RIVER, "y": more}).scores()
    assert skill.to_dict() == {"river": RIVER.skill | {"d": 0.2}}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (replace(BAY, protocol={"name": "standard", "folds": 2}), "folds: 5 and 2"),
        (replace(BAY, dataset="river"), "different data under one name"),
        (replace(RIVER, targets=["ph"]), "different targets"),
        (outcome("river", a=0.4), "give a different scores"),
    ],
)
def test_unlike_runs_are_refused_or_mixed_with_a_caution(other, message):
    runs = {"x": RIVER, "y": other}
    with pytest.raises(InputError, match=message):
        Overall.of(runs)
    blocks = list(Overall.of(runs, mix=True).markdown_blocks())
    assert message in blocks[0]
    assert "| On x | On y |" in blocks[2]


def test_the_command_keeps_tasks_apart_and_refuses_another_protocol(run, cli, tmp_path):
    folders = [run(name)[1] for name in ("gappy", "mixed", "two classes")]
    assert "Win rate" in cli("report", *folders, "--out", "all").output
    table = pd.read_csv(tmp_path / "all/overall.csv").dropna(subset="rank")
    assert table.groupby("task")["model"].agg(list).to_dict() == {
        "forecasting": ["persistence"],
        "classification": ["Unsure", "majority"],
    }
    assert "Win rate" in (tmp_path / "all/overall.html").read_text("utf-8")
    with pytest.raises(InputError, match="standard and paper"):
        cli("report", run("mixed")[1], run("awkward")[1])

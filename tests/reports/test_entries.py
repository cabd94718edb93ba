"""Outside entries, tried as a contributor would: from `new-plugin` to a row on a board."""

import json
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml

import wqbench
from wqbench import InputError
from wqbench.api.leaderboards.environment import Environment

STATIONS = ["synthetic[length=600,seed=1]", "synthetic[length=600,seed=2]"]
RULES = {"targets": "ph", "protocol": "quick", "horizons": "1", "jobs": 0}
ENTRY = {
    "repository": "nowhere",
    "commit": "1" * 40,
    "model": "drift[spread=1.5]",
    "link": "https://example.org/drift",
    "pretrained_on": "nothing",
    "boards": ["rivers"],
}


@pytest.fixture(autouse=True)
def board(monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_NO_BUILD_ISOLATION", "0")  # pip reads this one the other way round
    Path("leaderboards").mkdir()
    config = {"rivers": RULES | {"dataset": STATIONS, "models": "climatology"}}
    Path("leaderboards/config.yaml").write_text(yaml.safe_dump(config))


def enter(**entries):
    Path("leaderboards/entries.yaml").write_text(yaml.safe_dump(entries))


def committed(folder):
    git = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "First"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    return {"repository": folder.resolve().as_uri(), "commit": commit}


def published(column):
    rows = pd.read_csv("leaderboards/rivers/models.csv").drop_duplicates("model")
    return rows.set_index("model")[column]


def pending(cli):
    return [job["entry"] for job in json.loads(cli("leaderboards", "--pending").stdout)["entries"]]


def test_from_a_new_plugin_to_a_row(cli, monkeypatch):
    assert cli("new-plugin", "model", "drift", "--dir", "mine").exit_code == 0
    [package] = Path("mine").iterdir()
    good = ENTRY | committed(package)
    [source] = package.glob("*/model.py")
    direct = wqbench.run(f"{source}:DriftModel[spread=1.5]", STATIONS[0], **RULES).leaderboard
    source.write_text("raise SystemExit('Only what was committed may run.')")
    enter(lost=good | {"commit": "1" * 40}, ours=good)

    assert cli("leaderboards").exit_code == 1
    assert published("status").to_dict() == {
        **dict.fromkeys(["ours", "persistence", "climatology"], "ranked"),
        "lost": "failed",
    }
    skill = direct.query("model != 'persistence'")["skill"].item()
    assert published("skill")["ours"] == pytest.approx(skill, abs=1e-4)
    assert published("predict_seconds")["ours"] > 0
    assert "Its commit is not in its repository" in published("note")["lost"]
    assert find_spec("wqbench_drift") is None
    texts = [path.read_text("utf-8") for path in Path("leaderboards/rivers").rglob("*.*")]
    assert not any(str(Path.cwd()) in text for text in texts)
    assert pending(cli) == ["lost"]

    # New wording needs no run, and the files that an entry's job wrote speak for it alone.
    monkeypatch.setattr(Environment, "__init__", lambda *_: pytest.fail("It was run again."))
    enter(ours=good | {"pretrained_on": "Other <b>rivers"})
    assert cli("leaderboards").exit_code == 0
    page = Path("leaderboards/rivers/leaderboard.md").read_text("utf-8")
    assert (
        "(pretrained)" in page and "Other &lt;b&gt;rivers" in page and good["commit"][:10] in page
    )
    for table in Path("leaderboards/rivers/entries/ours").glob("*.csv"):
        table.write_text(table.read_text().replace(",ours,", ",rival,"))
    assert cli("leaderboards", "--stored-entries").exit_code == 1
    assert "rival" not in published("status") and published("status")["ours"] == "failed"


def test_scores_of_another_commit_model_or_protocol_are_not_used(cli, monkeypatch):
    def results(self, listed_in):
        return self._under_its_name(wqbench.run("seasonal-naive", STATIONS, **RULES))

    monkeypatch.setattr("wqbench.api.leaderboards.entries.Contestant._results", results)
    enter(ours=ENTRY)
    assert cli("leaderboards", "--entry", "ours").exit_code == 0
    assert not Path("leaderboards/rivers/leaderboard.md").exists()
    assert pending(cli) == []
    config = Path("leaderboards/config.yaml")
    written = config.read_text()
    for old, new in [("quick", "standard"), ("seed=2", "seed=3")]:
        config.write_text(written.replace(old, new))
        assert pending(cli) == ["ours"]
    config.write_text(written)
    for change in ({"commit": "2" * 40}, {"model": "drift"}):
        enter(ours=ENTRY | change)
        assert pending(cli) == ["ours"]
    assert cli("leaderboards", "--stored-entries").exit_code == 0
    assert published("status")["ours"] == "unranked"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a", {"commit": "main"}, "a branch or tag can move"),
        ("a", {"model": "drift[spread=[1,2]]"}, "name one model"),
        ("a", {"model": "all"}, "name one model"),
        ("a", {"folder": "../other"}, "from the top of the repository"),
        ("a", {"boards": "river"}, "Did you mean 'rivers'"),
        ("a", {"skill": 0.9}, "'skill' is unknown"),
        ("XGBoost", {}, "another model is named"),
        ("../a", {}, "letters, digits"),
    ],
)
def test_a_bad_entry_is_refused_before_any_work(cli, name, change, message):
    enter(**{name: ENTRY | change})
    with pytest.raises(InputError, match=message):
        cli("leaderboards")

"""Outside entries, tried as a contributor would: from `new-plugin` to a row on a board."""

import json
import re
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest
import yaml

import wqbench
from plugins.installing import install  # noqa: F401 (a fixture)
from wqbench import InputError
from wqbench.api.leaderboards.entries import Contestant
from wqbench.api.leaderboards.environment import EntryFailed, Environment

pytestmark = pytest.mark.usefixtures("no_audit")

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
    configure()


@pytest.fixture
def run_here(monkeypatch):
    """`run_here(model)` makes every entry this model, with no package to install or figures."""
    monkeypatch.setattr("wqbench.reports.publishing.figures", lambda _: [])

    def use(model):
        def results(self, listed_in):
            options = self.question.board.model_dump(exclude_unset=True) | {"models": model}
            return self._under_its_name(wqbench.run(**options))

        monkeypatch.setattr(Contestant, "_results", results)

    return use


def configure(**options):
    config = {"rivers": RULES | {"dataset": STATIONS, "models": "climatology"} | options}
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


def page():
    return Path("leaderboards/rivers/leaderboard.md").read_text("utf-8")


def pending(cli):
    return [job["entry"] for job in json.loads(cli("leaderboards", "--pending").stdout)["entries"]]


@pytest.mark.figure_files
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
    assert all(t in page() for t in ("(pretrained)", "Other &lt;b&gt;rivers", good["commit"][:10]))
    for table in Path("leaderboards/rivers/entries/ours").glob("*.csv"):
        table.write_text(table.read_text().replace(",ours,", ",rival,"))
    assert cli("leaderboards", "--stored-entries").exit_code == 1
    assert "rival" not in published("status") and published("status")["ours"] == "failed"


def test_scores_of_another_commit_model_or_protocol_are_not_used(cli, run_here):
    run_here("seasonal-naive")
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


def test_a_board_keeps_its_own_tests_when_its_only_entry_fails(cli, run_here):
    configure(dataset="synthetic[length=2400]")
    enter(lost=ENTRY)
    assert cli("leaderboards").exit_code == 1
    assert published("status")["lost"] == "failed"
    assert "Diebold-Mariano" in page() and "scored on" not in page()
    [job] = json.loads(cli("leaderboards", "--pending").stdout)["entries"]
    assert job == {"board": "rivers", "entry": "lost", "failed_before": True}

    # The page gives the options to compare with it, and the entry is no failure of that run.
    options = re.search(r"wqbench (run .*)", page())[1].replace("'", "").split()
    assert cli(*options, "--against", "leaderboards/rivers", "--jobs", 0).exit_code == 0


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("scores.csv", ",1,all,crps,", ",2,all,crps,"),
        ("scores.csv", r"(,all,crps,.*,)\d+", r"\g<1>7"),
        ("scores.csv", ",all,crps,", ",all,crps,-"),
        ("scores.csv", r"(,all,crps,)[\d.]+", r"\1"),
        ("folds.csv", ",1,0,crps,", ",1,1,crps,"),
        ("models.csv", r"[\d.e-]+,False\n", "soon,False\n"),
        ("models.csv", ",ranked,", ",reference,"),
        ("entry.json", "{", "<<<"),
    ],
    ids=["cell", "cases", "negative", "blank", "fold", "cost", "status", "record"],
)
def test_an_entry_with_damaged_scores_fails_alone(cli, run_here, file, old, new):
    configure(dataset=STATIONS[0], models="persistence")
    run_here("seasonal-naive")
    enter(ours=ENTRY)
    cli("leaderboards", "--entry", "ours")
    path = Path("leaderboards/rivers/entries/ours", file)
    path.write_text(re.sub(old, new, path.read_text()))
    assert cli("leaderboards", *["--stored-entries"] * (file != "entry.json")).exit_code == 1
    assert published("status")["persistence"] == "ranked"
    assert published("status")["ours"] in ("failed", "unranked")


class Shy(wqbench.Forecaster):
    def declines(self, past):
        return "Too long." if len(past.series) > 500 else None

    def fit(self, past):
        self.targets = past.targets

    def predict(self, history, origins):
        return wqbench.PointForecast(history.select(self.targets).filled(7.0)[origins, None])


def test_an_entry_that_declines_a_station_is_neither_ranked_nor_run_again(cli, run_here):
    configure(dataset=[STATIONS[0], "synthetic[length=1200]"])
    run_here(Shy)
    enter(ours=ENTRY)
    assert cli("leaderboards").exit_code == 0
    assert "ours is not ranked (declined). It was scored at 1 of 2 stations." in page()
    assert pending(cli) == []


def test_the_board_shows_the_entry_and_nothing_else_of_its_package(cli, run_here, install):  # noqa: F811
    """A contributor has their package installed, where it may have changed since the commit."""
    install("drifting", "", "ours")
    configure(dataset=STATIONS[0], models="ours")
    run_here("seasonal-naive")
    enter(ours=ENTRY | {"link": "https://example.org/?at=/a/b/c", "pretrained_on": "Nothing."})
    cli("leaderboards", "--entry", "ours")
    scores = Path("leaderboards/rivers/entries/ours/scores.csv")
    scores.write_text(scores.read_text().replace(",bias,", ",own_metric,"))
    assert cli("leaderboards").exit_code == 0
    assert published("skill")["ours"] == pd.read_csv(scores.with_name("models.csv"))["skill"][0]
    assert "own_metric" not in Path("leaderboards/rivers/scores.csv").read_text()
    assert "example.org/?at=/a/b/c" in page() and "(pretrained)" not in page()


def test_a_removed_entry_leaves_nothing_behind(cli, run_here):
    run_here("seasonal-naive")
    enter(kept=ENTRY, gone=ENTRY)
    for name in ("gone", "kept"):
        cli("leaderboards", "--entry", name)
    folder = Path("leaderboards/rivers/entries")
    assert len(list(folder.iterdir())) == 2
    enter(kept=ENTRY)
    assert cli("leaderboards").exit_code == 0
    assert [path.name for path in folder.iterdir()] == ["kept"] and "gone" not in page()


def test_a_board_without_its_data_does_not_stop_the_plan(cli):
    configure(dataset="missing.csv")
    enter(ours=ENTRY)
    result = cli("leaderboards", "--pending")
    assert json.loads(result.stdout) == {"boards": ["rivers"], "entries": []}
    assert "missing.csv" in result.stderr


def test_the_steps_of_an_entry_share_its_hours(tmp_path):
    environment = Environment(tmp_path)
    environment.deadline -= 5 * 3600
    with pytest.raises(EntryFailed, match="5 hours were over"):
        environment.wqbench("Its run failed", ["--version"])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("a", {"commit": "main"}, "a branch or tag can move"),
        ("a", {"model": "drift[spread=[1,2]]"}, "name one model"),
        ("a", {"model": "all"}, "name one model"),
        ("a", {"model": "XGBoost[rate=0.1]"}, "not a built-in or a file"),
        ("a", {"model": "elsewhere.py:Drift"}, "not a built-in or a file"),
        ("a", {"pretrained_on": " "}, "printable characters"),
        ("a", {"link": "https://example.org/\ud800"}, "printable characters"),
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

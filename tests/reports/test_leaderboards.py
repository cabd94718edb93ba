"""Makes small leaderboards by the route of the published ones, and checks them."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
import yaml

from reports import oddities as odd
from wqbench import InputError
from wqbench.api.leaderboards.config import read_config, read_entries
from wqbench.plugins.discovery import discover
from wqbench.reports.publishing import write_board
from wqbench.results.boards import FILES

pytestmark = pytest.mark.usefixtures("no_audit")

SMALL = {"models": "climatology", "targets": "ph", "protocol": "quick", "jobs": 0}


def configure(**boards):
    Path("leaderboards").mkdir(exist_ok=True)
    Path("leaderboards/config.yaml").write_text(yaml.safe_dump(boards, sort_keys=False))


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in Path(folder).iterdir()}


@pytest.mark.figure_files
def test_boards_and_their_index(cli, tmp_path):
    odd.series().to_frame().to_csv("bay.csv")
    configure(
        bay=SMALL | {"dataset": str(tmp_path / "bay.csv")},
        river=SMALL | {"dataset": "synthetic[length=600]"},
    )
    assert cli("leaderboards", "--runs", "whole").exit_code == 0
    bay = contents("leaderboards/bay")
    images = re.findall(r"^!\[\w+\]\((.+?)\)", bay["leaderboard.md"], re.MULTILINE)
    assert len(images) == 3
    assert set(bay) == {"leaderboard.md", "leaderboard.tex", *FILES, *images}
    assert all(ElementTree.fromstring(bay[name]).tag.endswith("svg") for name in images)
    assert not any(str(tmp_path) in text for text in bay.values())
    whole = pd.read_csv("whole/bay/scores.csv").query("fold == 'all'")
    published = pd.read_csv("leaderboards/bay/scores.csv")
    assert published["value"].tolist() == pytest.approx(whole["value"].tolist(), rel=1e-5)
    index = Path("leaderboards/README.md").read_text("utf-8")
    assert re.findall(r"\]\((.+?)\)", index) == ["bay/leaderboard.md", "river/leaderboard.md"]

    assert cli("leaderboards", "--only", "river").exit_code == 0
    assert "bay/leaderboard.md" in Path("leaderboards/README.md").read_text("utf-8")

    Path("bay.csv").unlink()
    Path("leaderboards/README.md").unlink()
    assert cli("leaderboards", "--index").exit_code == 0
    assert Path("leaderboards/README.md").read_text("utf-8") == index

    Path("leaderboards/river/scores.csv").unlink()
    failed = cli("leaderboards")
    assert failed.exit_code == 1
    assert "The board bay is left as it was" in failed.output
    assert contents("leaderboards/bay") == bay
    assert Path("leaderboards/river/scores.csv").exists()


def test_a_preview_leaves_the_published_boards_alone(cli):
    configure(river=SMALL | {"dataset": "synthetic[length=600]"})
    with pytest.raises(InputError, match="--out"):
        cli("leaderboards", "--protocol", "paper")
    assert cli("leaderboards", "--protocol", "paper", "--out", "preview").exit_code == 0
    assert "paper protocol" in contents("preview/river")["leaderboard.md"]
    assert list(contents("leaderboards")) == ["config.yaml"]


def test_a_failure_is_published_without_its_folders(run, tmp_path):
    write_board(run("mixed")[0], tmp_path)
    page = (tmp_path / "leaderboard.md").read_text("utf-8")
    assert "&lt;/script&gt; in model.py" in page
    assert "github.com/Nehmimed/GH_MDN" in page


@pytest.mark.parametrize("name", ["awkward", "many classes"])
@pytest.mark.figure_files
def test_names_stay_text_in_figures(run, tmp_path, name):
    write_board(run(name)[0], tmp_path)
    drawings = [ElementTree.parse(path).getroot() for path in tmp_path.glob("*.svg")]
    assert len(drawings) == 3
    assert not any(part.tag.endswith("script") for root in drawings for part in root.iter())
    assert any("$x$" in text for root in drawings for text in root.itertext())


def test_a_run_without_ranks_is_not_published(run, tmp_path):
    with pytest.raises(InputError, match="Nothing could be ranked"):
        write_board(run("stuck")[0], tmp_path / "board")
    assert not (tmp_path / "board").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "must map"),
        ("a: [", "not valid YAML"),
        ("../up: {}", "letters, digits"),
        ("a: {protcol: quick}", "Did you mean 'protocol'"),
        ("a: quick", "board a"),
        ("rivers:", "Did you mean 'rivers'"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(cli, config, message):
    Path("config.yaml").write_text(config)
    with pytest.raises(InputError, match=message):
        cli("leaderboards", "config.yaml", "--only", "river")


def test_the_published_config_names_installed_datasets():
    config = Path(__file__).parents[2] / "leaderboards/config.yaml"
    boards = read_config(config)
    assert all(entry.link.startswith("https://") for entry in read_entries(config, boards).values())
    installed = {plugin.spec.name for plugin in discover().of("dataset")}
    assert {board.dataset for board in boards.values()} <= installed
    assert boards["synthetic-paper"].protocol == "paper"

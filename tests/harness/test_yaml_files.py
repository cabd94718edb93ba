import pytest

from wqbench import InputError
from wqbench.api.leaderboards.config import read_config
from wqbench.data.listing import entries, read_listing


def test_a_board_keeps_its_values_as_written(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_text("no: {station: 07010000, bounds: {ph: 6:9}, folds: 2, export: true}")
    board = read_config(path)["no"]
    assert (board.station, board.bounds) == ("07010000", {"ph": (6, 9)})
    assert (board.folds, board.export) == (2, True)


def test_a_key_may_override_one_that_is_merged_in(tmp_path):
    path = tmp_path / "list.yaml"
    path.write_text("- &weir {dataset: a.csv, group: ouse}\n- {<<: *weir, dataset: b.csv}")
    listed = entries(read_listing(path), path)
    assert [(each.dataset, each.group) for each in listed] == [("a.csv", "ouse"), ("b.csv", "ouse")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("datasets:\n  weir: a.csv\n  weir: b.csv", "line 3: 'weir' is given twice"),
        ("datasets: [a.csv]\ndatasets: [b.csv]", "line 2: 'datasets' is given twice"),
        ("datasets:\n\t- a.csv", "line 2: .* Indent with spaces"),
        ("datasets: [{name: weir}]", "'dataset' is missing"),
    ],
)
def test_a_mistake_in_a_list_is_named(tmp_path, text, message):
    path = tmp_path / "list.yaml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        entries(read_listing(path), path)

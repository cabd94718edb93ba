import numpy as np
import pandas as pd
import pytest

from wqbench import InputError, Table
from wqbench_datasets.tables.file import TableFile
from wqbench_datasets.tables.potability import Potability
from wqbench_datasets.tables.synthetic import SyntheticPotability, best_probability

ROWS = 60
LABELS = np.repeat([0, 1], ROWS // 2)


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    ph, solids = rng.normal(7, 1, ROWS).round(2), rng.integers(100, 900, ROWS)
    return pd.DataFrame({"pH": ph, "Solids": solids, "Potable": LABELS})


def load(frame, label="potable", **options):
    return TableFile(frame, label, **options).load()


def labelled(frame, names, column="Result", **options):
    cells = np.resize(np.array(names, object), ROWS)
    return load(frame.drop(columns="Potable").assign(**{column: cells}), column, **options)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame, path: frame.to_csv(path, index=False),
        lambda frame, path: frame.to_csv(path),
        lambda frame, path: frame.to_csv(path, sep=";", decimal=",", encoding="utf-16"),
        lambda frame, path: frame.astype(float).to_csv(path, sep=";", decimal=",", index=False),
        lambda frame, path: path.write_text("Survey 2024\n\n" + frame.to_csv(index=False) + ",,\n"),
        lambda frame, path: frame.to_excel(path, index=False, startrow=2),
        lambda frame, path: frame.to_parquet(path),
    ],
)
def test_any_way_of_saving_gives_the_same_table(frame, tmp_path, save):
    save(frame, tmp_path / "table.xlsx")
    table = load(tmp_path / "table.xlsx")
    assert (table.columns, table.classes, table.safe) == (("pH", "Solids"), ("0", "1"), "1")
    np.testing.assert_array_equal(table.features, frame[["pH", "Solids"]])
    np.testing.assert_array_equal(table.labels, LABELS)


def test_spellings_of_a_label_are_one_class(frame):
    table = labelled(frame, ["Safe", "Not safe", " ＳAFE ", "not_safe.", "Safe", "Not  safe"])
    assert table.classes == ("Not safe", "Safe")
    assert table.labels.tolist() == [1, 0] * 30


@pytest.mark.parametrize(
    ("column", "names", "classes", "safe"),
    [
        ("Result", ["safe", "unsafe"], ("unsafe", "safe"), "safe"),
        ("Result", ["Potable", "Non-potable"], ("Non-potable", "Potable"), "Potable"),
        ("Result", ["safe", "marginal", "unsafe"], ("marginal", "safe", "unsafe"), "safe"),
        ("is_safe", [True, False], ("False", "True"), "True"),
        ("SafeToDrink", ["Y", "N"], ("N", "Y"), "Y"),
        ("Non-potable", [0, 1], ("0", "1"), "0"),
        ("contaminated", ["yes", "no"], ("no", "yes"), "no"),
        ("safety_violation", [0, 1], ("0", "1"), None),
        ("Grade", [10, 2, 1.0], ("1", "2", "10"), None),
        ("Grade", ["A", "A-", "A+"], ("A", "A+", "A-"), None),
        ("Pollution", ["none", "high"], ("high", "none"), None),
        ("Coliforms", ["+", "-"], ("-", "+"), None),
    ],
)
def test_the_positive_and_the_safe_class(frame, column, names, classes, safe):
    table = labelled(frame, names, column)
    assert (table.classes, table.safe) == (classes, safe)


def test_the_user_names_the_safe_class(frame):
    assert labelled(frame, ["Good", "Poor"], safe="GOOD").classes == ("Poor", "Good")
    with pytest.raises(InputError, match="Did you mean 'Good'"):
        labelled(frame, ["Good", "Poor"], safe="god")


def test_unlabelled_rows_are_left_out_and_counted(frame):
    table = labelled(frame, ["a", "b", None, "N/A", "unknown", -999])
    assert table.classes == ("a", "b")
    assert table.source_rows[:4].tolist() == [0, 1, 6, 7]
    np.testing.assert_array_equal(table.features[:, 0], frame["pH"][table.source_rows])
    assert "left out: 40, the first on line 3." in table.summary.notes[-1]


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("SampleID", np.arange(ROWS) ** 2, "identifies"),
        ("Station code", LABELS * 3 + np.arange(ROWS) % 3, "identifies"),
        ("k", np.arange(ROWS)[::-1] * 10, "identifies"),
        ("k", np.random.default_rng(0).permutation(ROWS + 9)[:ROWS], "identifies"),
        ("Sample date", 20240101 + np.arange(ROWS) // 3, "times"),
        ("Source", ["well", "river"] * 30, "text"),
        ("Verdict", 5 - LABELS, "repeats the label"),
        ("Verdict", np.where(LABELS, "yes", "no"), "repeats the label"),
        ("Depth", 1.5, "does not vary"),
        ("Lead", np.nan, "empty"),
    ],
)
def test_columns_that_are_no_measurement_are_left_out(frame, name, cells, reason):
    table = load(frame.assign(**{name: cells}))
    assert table.columns == ("pH", "Solids")
    assert any(f"'{name}'" in note and reason in note for note in table.summary.notes)


@pytest.mark.parametrize("name", ["Fluoride", "Acid", "NO", "Contact time", "Langelier index"])
def test_measurements_are_not_taken_for_identifiers(frame, name):
    assert name in load(frame.assign(**{name: frame["pH"] * 2})).columns


def test_a_footnote_under_the_labels_is_no_class(frame, tmp_path):
    text = frame[["Potable", "pH", "Solids"]].to_csv(index=False)
    (path := tmp_path / "table.csv").write_text(text + "Source: county laboratory,,\n")
    assert load(path).classes == ("0", "1")


def test_yes_and_no_are_numbers(frame):
    table = load(frame.assign(Chlorinated=["Yes", "no", "NA"] * 20))
    np.testing.assert_array_equal(table.features[:3, 2], [1, 0, np.nan])


def test_groups_ignore_case_and_a_blank_is_a_group_of_one(frame):
    groups = load(
        frame.assign(Well=["A", "a", "1-11", "11-1", None, None] * 10), group="well"
    ).groups
    assert groups[0] == groups[1] == groups[6]
    assert len(set(groups)) == 3 + 20


def test_copied_rows_stay_together_but_chance_matches_do_not(frame):
    assert load(frame).groups is None
    groups = load(pd.concat([frame, frame])).groups
    assert groups.tolist() == [*range(ROWS)] * 2
    assert load(frame.assign(pH=frame["pH"] > 7, Solids=frame["Solids"] > 500)).groups is None


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"label": "potabel"}, "Did you mean 'Potable'"),
        ({}, {"label": "pH"}, "too many to be classes"),
        ({}, {"label": None}, "--label"),
        ({}, {"group": "Potable"}, "both"),
        ({"Potable": 1}, {}, "only one class"),
        ({"pH": "acid", "Solids": "many"}, {}, "no column of measurements"),
        ({"pH": 7, "Solids": range(ROWS)}, {}, "'Solids' is left out"),
    ],
)
def test_bad_input_names_its_cause(frame, change, options, message):
    with pytest.raises(InputError, match=message):
        load(frame.assign(**change), **options)


def test_new_samples_are_matched_by_name(tmp_path):
    (path := tmp_path / "new.csv").write_text("Site;SOLIDS;ph\nA;510;7,25\nB;;6,5\n")
    new = TableFile().read_samples(path, ["pH", "Solids"])
    assert list(new) == ["pH", "Solids"]
    np.testing.assert_array_equal(new, [[7.25, 510], [6.5, np.nan]])
    with pytest.raises(InputError, match="no column 'Lead'"):
        TableFile().read_samples(path, ["Lead"])
    with pytest.raises(InputError, match="holds text"):
        TableFile().read_samples(path, ["site"])


def test_new_samples_keep_a_frames_rows_and_index():
    given = pd.DataFrame({"ph": [7.0, np.nan, 8.0]}, index=[5, 3, 9])
    pd.testing.assert_series_equal(
        TableFile().read_samples(given, ["pH"])["pH"], given["ph"].rename("pH")
    )


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"pH": "acid"}, {}, "must be numbers"),
        ({"Potable": [0, 1, None] * 20}, {}, "a label in every row"),
        ({}, {"safe": "yes"}, "no class 'yes'"),
        ({}, {"group": "site"}, "no column 'site'"),
    ],
)
def test_a_plugins_table_is_checked(frame, change, options, message):
    with pytest.raises(InputError, match=message):
        Table.from_frame(frame.assign(**change), "Potable", **options)


def test_potability_has_the_papers_rows_and_gaps(shared, monkeypatch):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(shared / "data" / "original"))
    table = Potability().load()
    assert (table.features.shape, table.labels.sum(), table.safe) == ((3276, 9), 1278, "1")
    assert np.isnan(table.features).sum(0).tolist() == [491, 0, 0, 0, 781, 0, 0, 162, 0]
    assert table.groups is None


def test_the_generators_probabilities_match_its_labels():
    table = SyntheticPotability(rows=100_000, seed=1).load()
    best, gaps = best_probability(table.features), np.isnan(table.features).any(1)
    samples = pd.DataFrame({"best": best, "label": table.labels})
    bins = samples.groupby([gaps, best // 0.2]).agg(["mean", "sem"])
    assert (abs(bins["best", "mean"] - bins["label", "mean"]) < 4 * bins["label", "sem"]).all()
    assert f"accuracy {np.mean((best > 0.5) == table.labels):.3f}" in table.summary.notes[0]


def test_the_generator_follows_its_seed():
    first, again, other = (SyntheticPotability(seed=seed).load() for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.features, again.features)
    assert (first.labels != other.labels).any()

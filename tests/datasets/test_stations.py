"""Real exports, the public datasets, and the paper's two private stations."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wqbench
from datasets.station_files import kenyan_file, vub_file
from wqbench_datasets.catalogue import datasets
from wqbench_datasets.stations import private, public


def test_real_exports_read_as_expected(shared):
    for entry in json.loads((shared / "formats/expected.json").read_bytes()):
        facts = wqbench.inspect(shared / "formats" / entry["file"]).to_dict()
        found = facts | next(c for c in facts["columns"] if c["source"] == entry["column"])
        for key in ("rows", "first", "last", "n", "mean"):
            assert found[key] == pytest.approx(entry[key], abs=1e-6), (entry["file"], key)


@pytest.mark.parametrize(
    ("name", "dataset", "inputs"),
    [
        ("synthetic-paper", public.SyntheticPaper, []),
        ("st-louis", datasets.StLouis, ["flow"]),
        ("apalachicola", datasets.Apalachicola, ["rainfall"]),
    ],
)
def test_public_datasets_match_their_hourly_copies(shared, monkeypatch, name, dataset, inputs):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(shared / "data/original"))
    series = dataset().load()
    copy = pd.read_csv(shared / f"data/hourly/{name}.csv", index_col=0, parse_dates=True)
    assert list(series.times) == list(copy.index)
    np.testing.assert_allclose(series.select(list(copy)).values, copy, atol=1e-4)
    assert [variable.name for variable in series.variables if variable.role == "input"] == inputs


@pytest.mark.parametrize("dataset", [private.Kenya, private.Vub])
def test_without_a_copy_the_private_datasets_say_whom_to_ask(dataset):
    with pytest.raises(wqbench.InputError, match=r"not public. Ask Ehmimed.*--data"):
        dataset().load()


def test_kenya_is_found_in_the_data_folder_and_cleaned(tmp_path, monkeypatch):
    kenyan_file(tmp_path)
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(tmp_path))
    series = private.Kenya().load()
    targets = [variable.name for variable in series.variables if variable.role == "target"]
    assert targets == ["ph", "temperature", "conductivity", "dissolved_oxygen"]
    missing = np.isnan(series.select(targets).values)
    assert (len(series), missing.sum(), missing[100:103].all()) == (800, 12, True)


def test_a_daily_vub_file_stays_daily(tmp_path):
    series = private.Vub(vub_file(tmp_path)).load()
    assert (len(series), series.step) == (730, pd.Timedelta(days=1))
    assert "from later readings" in series.summary.notes[-1]


def test_an_outlier_is_hidden_but_scored_and_the_rule_uses_only_the_past(tmp_path):
    frame = pd.read_csv(kenyan_file(tmp_path))
    frame.loc[400, "temperature"] = 45
    series = private.Kenya(frame).load()
    at = (400, series.names.index("temperature"))
    assert (series.values[at], np.isnan(series.for_models().values[at])) == (45, True)
    later = replace(series, values=np.vstack([series.values[:401], 50 * series.values[401:]]))
    np.testing.assert_array_equal(private.outliers(later)[:401], series.doubted[:401])

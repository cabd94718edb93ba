"""The catalogue of stations: its entries, the rule for targets, the cache and the suites."""

import hashlib
import json
import pickle
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter
from typer.testing import CliRunner

import wqbench
from wqbench.cli import app
from wqbench.fingerprint.keys import digest
from wqbench_datasets.catalogue import datasets, hourly_cache
from wqbench_datasets.catalogue.entries import Entry, Provider, read_catalogue
from wqbench_datasets.catalogue.suites import DevStations, Stations
from wqbench_datasets.download import PublicFile
from wqbench_datasets.stations.overrides import Overrides

ROOT = Path(__file__).parents[2]
ENTRIES = {entry.id: entry for entry in read_catalogue()}
HOURS = 400


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes an entry for half-hourly columns. Each is given as the share of it that has values."""
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(tmp_path))

    def entry(**shares):
        rows = np.arange(2 * HOURS)
        times = pd.date_range("2021-01-01 00:30", periods=len(rows), freq="30min", tz="-05:00")
        values = 7 + rows % 9 / 10
        columns = {n: np.where(rows < s * len(rows), values, np.nan) for n, s in shares.items()}
        content = pd.DataFrame(columns, times.rename("time")).to_csv().encode()
        (tmp_path / "mill.csv").write_bytes(content)
        sha256 = {"data/mill.csv": hashlib.sha256(content).hexdigest()}
        provider = Provider("The miller", "No licence is stated.")
        return Entry("mill", "Mill", "mills", "dale", "river", provider, "a/b", "c", sha256, {})

    return entry


def load(entry, step=None):
    return datasets.dataset_class(entry)(step).load()


def with_role(series, role):
    return {variable.name for variable in series.variables if variable.role == role}


def test_targets_are_the_water_quality_variables_with_half_their_hours(publish):
    series = load(publish(ph=1, chlorophyll=0.5, turbidity=0.49, flow=0.2, wind_speed=1, depth=1))
    assert with_role(series, "target") == {"ph", "chlorophyll"}
    assert with_role(series, "input") == {"flow", "wind_speed"}
    assert with_role(series, "other") == {"turbidity", "depth"}


@pytest.mark.parametrize(("share", "target"), [(1, "conductivity"), (0.3, "salinity")])
def test_salinity_stands_in_for_conductivity(publish, share, target):
    assert with_role(load(publish(conductivity=share, salinity=1)), "target") == {target}


def test_another_step_is_made_from_the_originals_and_keeps_the_targets(publish):
    entry = publish(ph=1)
    fine = load(entry, "10min")  # of which two steps in three are empty
    assert (np.isfinite(fine.values).sum(), with_role(fine, "target")) == (2 * HOURS, {"ph"})
    assert len(load(entry)) == HOURS


def test_a_station_conforms_and_carries_its_credit(publish):
    cls = datasets.dataset_class(publish(ph=1))
    assert {finding.status for finding in wqbench.check(cls, in_process=True)} == {"passed"}
    assert (cls.station_group, cls.water_body) == ("dale", "river")
    assert all(part in cls.credit for part in ("The miller", "a/b", "No licence is stated."))


def test_a_second_load_is_the_same_and_needs_no_original(publish, monkeypatch):
    entry = publish(ph=1, flow=0.7)
    read = datasets._read(entry, "1h")
    first = load(entry)
    monkeypatch.setattr(PublicFile, "fetch", lambda _: pytest.fail("read it again"))
    again = load(entry)
    assert digest(again) == digest(first)
    assert (again.summary, again.variables) == (read.summary, read.variables)
    pd.testing.assert_frame_equal(again.to_frame(), read.to_frame())


def test_the_cache_follows_the_files_and_the_entry(publish):
    assert load(publish(ph=1)).names == ("ph",)
    entry = publish(ph=1, flow=1)
    assert load(entry).names == ("ph", "flow")
    assert load(replace(entry, overrides={"variables": ["ph"]})).names == ("ph",)


def test_the_cache_follows_the_readers_code(publish, tmp_path, monkeypatch):
    assert {"rows.py", "grid.py"} <= {
        file.name for folder in hourly_cache.CODE_FOLDERS for file in folder.rglob("*.py")
    }
    monkeypatch.setattr(hourly_cache, "CODE_FOLDERS", [tmp_path])
    monkeypatch.setattr(hourly_cache, "_reader_version", hourly_cache._reader_version.__wrapped__)
    entry, reads = publish(ph=1), []
    series = load(entry)
    for code in ("STEP = 1", "STEP = 1", "STEP = 2"):
        (tmp_path / "reader.py").write_text(code)
        hourly_cache.cached(entry, lambda code=code: reads.append(code) or series)
    assert reads == ["STEP = 1", "STEP = 2"]


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-50], lambda b: b[:900] + b[908:]])
def test_a_damaged_cache_is_replaced(publish, damage):
    entry = publish(ph=1)
    first = load(entry)
    (stored,) = wqbench.cache_dir().rglob("*.npz")
    stored.write_bytes(damage(stored.read_bytes()))
    assert digest(load(entry)) == digest(first)


def test_a_cache_that_cannot_be_written_is_no_obstacle(publish):
    wqbench.cache_dir().write_text("a file, where the folder should be")
    assert len(load(publish(ph=1))) == HOURS


def test_every_entry_is_valid_and_documented():
    page = (ROOT / "docs/stations.md").read_text("utf-8")
    for entry in ENTRIES.values():
        assert entry.overrides.keys() <= vars(TypeAdapter(Overrides).validate_python({})).keys()
        TypeAdapter(Overrides).validate_python(entry.overrides)
        assert entry.water in ("river", "estuary", "coast", "lake")
        assert f"`{entry.id}`" in page
        assert entry.provider.credit in page
        assert entry.provider.licence in page


def test_the_suites_share_no_group():
    scored, tuned = (
        Counter(ENTRIES[name].group for name in suite().datasets())
        for suite in (Stations, DevStations)
    )
    assert (scored.total(), len(scored), tuned.total()) == (20, 18, 15)
    assert not scored.keys() & tuned.keys()


def test_a_station_can_be_sent_to_a_worker():
    station = datasets.StLouis(step="1d")
    assert pickle.loads(pickle.dumps(station)) == station


def test_the_overview_names_the_stations_and_the_list_of_datasets_describes_them():
    overview, described = (CliRunner().invoke(app, a).output for a in ("list", "list datasets"))
    assert all(name in overview and name in described for name in ENTRIES)
    assert ("Kongsfjorden" in overview, "Kongsfjorden" in described) == (False, True)


def test_the_entries_have_the_published_addresses_and_groups(shared):
    for given in json.loads((shared / "data/stations/catalogue.json").read_bytes()):
        entry = ENTRIES[given["id"]]
        files = [[entry.repository, entry.commit, *file] for file in entry.sha256.items()]
        assert files == [list(original.values()) for original in given["originals"]]
        assert entry.group == given["group"]
        assert entry.suite == {"test": "stations", "dev": "stations-dev"}[given["split"]]


@pytest.mark.parametrize(
    "name",
    [
        "desoto-buoy-209",
        "logan-tony-grove",
        "nerrs-marmb",
        "niwot-green-lake-4",
        "qld-plane-creek-sucrogen",
        "usgs-14206950",
    ],
)
def test_a_station_agrees_with_its_hourly_copy(shared, monkeypatch, name):
    monkeypatch.setenv("WQBENCH_DATA_DIR", str(shared / "data/original"))
    compare = runpy.run_path(ROOT / "benchmarks/station_agreement.py")["compare"]
    series, copy = load(ENTRIES[name]), shared / f"data/stations/{name}.csv.gz"
    assert {row.suffices for row in compare(series, copy)} == {True}
    late = replace(series, start=series.start + series.step)
    assert {row.suffices for row in compare(late, copy)} == {False}

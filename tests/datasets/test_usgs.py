import json
import logging
import random
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import dataretrieval
import numpy as np
import pandas as pd
import pytest
from dataretrieval.waterdata import WaterdataConfiguration
from typer.testing import CliRunner

import wqbench
from usgs_service import GAUGE, WaterData, interval
from wqbench import InputError
from wqbench.cli import app
from wqbench.results.provenance import data_hash
from wqbench_datasets.usgs import mirror
from wqbench_datasets.usgs.gauge import Gauge

NAME = f"usgs:{GAUGE}"
KEY = "s3cret-key-0123456789"
BUSY = (429, {"Retry-After": 0}, {"code": "OVER_RATE_LIMIT"})
NOTHING = (200, {}, {"type": "FeatureCollection", "features": []})


@pytest.fixture
def start_service():
    started = []

    def start():
        started.append(service := WaterData())
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        return service

    yield start
    for service in started:
        service.shutdown()
        service.server_close()


@pytest.fixture(autouse=True)
def service(start_service, monkeypatch, tmp_path):
    """Every test has the stand-in's address, so that none can reach the real service."""
    service = start_service()
    monkeypatch.setenv("WQBENCH_USGS_URL", service.address)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("API_USGS_RETRIES", "1")
    monkeypatch.delenv("API_USGS_PAT", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))  # where dataretrieval looks for its settings
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # or each request would load all certificates
    monkeypatch.setattr(random, "uniform", min)  # its waits between retries are random
    return service


def warmth(count):
    return (12 + 3 * np.sin(np.arange(count) / 3.82) + np.arange(count) % 7 / 10).round(1)


def load(settings="", **options):
    return wqbench.inspect(NAME + settings, **options).data


def temperature(settings=""):
    return load(settings).to_frame()["temperature"]


def cli(*words):
    return CliRunner().invoke(app, list(words), catch_exceptions=False)


def test_unsorted_pages_become_one_series_in_standard_units(service):
    service.page_size = 40
    service.add("heat", "00010", "2024-03-01", warmth(100))
    service.add("rain", "00045", "2024-03-01T00:15", [0.01] * 96, hours=0.25)
    series = load()
    frame = series.to_frame()
    assert frame.index[0] == pd.Timestamp("2024-03-01")
    np.testing.assert_allclose(frame["temperature"], warmth(100))
    np.testing.assert_allclose(frame["rainfall"][1:25], 4 * 0.254)
    assert [variable.role for variable in series.variables] == ["target", "input"]
    assert sum("cursor" in request for request in service.requests) == 4


def test_the_primary_series_is_fetched_and_filtered_flow_is_not(service):
    service.add("a", "00010", "2024-01-01", [5] * 99, primary=None, sublocation_identifier="Bottom")
    service.add("b", "00010", "2024-01-01", [9] * 48, sublocation_identifier="Top")
    service.add("c", "00010", "2024-01-01", [7] * 9, daily="00003")
    service.add("filtered", "72137", "2024-01-01", [100] * 48)
    series = load()
    assert series.names == ("temperature",)
    assert set(series.values.flat) == {9}
    assert {request.get("time_series_id") for request in service.requests} == {None, "b"}
    assert "Bottom" in series.summary.notes[1]
    assert set(temperature("[sublocation=bottom]")) == {5}
    with pytest.raises(InputError, match=r"no sublocation 'Botom'.*Bottom"):
        load("[sublocation=Botom]")


def test_a_series_is_joined_to_the_one_that_it_replaced(service):
    service.add("old", "00010", "2024-01-01", [5] * 36)
    service.add("new", "00010", "2024-01-02T12:00", [6] * 60)
    assert list(temperature()) == [5] * 36 + [6] * 60


def test_salinity_nitrate_and_chlorophyll_are_fetched(service):
    for code, value in {"00480": 21.5, "99133": 1.25, "32316": 8.5}.items():
        service.add(code, code, "2024-01-01", [value] * 24)
    series = load()
    means = {column.source: column.mean for column in series.summary.columns}
    assert means == {"salinity 00480": 21.5, "nitrate 99133": 1.25, "chlorophyll 32316": 8.5}
    standard = {"salinity": 21.5, "nitrate": 1.25, "chlorophyll": 8.5}
    assert series.to_frame().mean().to_dict() == standard


def test_daily_means_stand_in_where_water_quality_is_not_continuous(service):
    service.add("flow", "00060", "2024-01-01", [900] * 48)
    service.add("highest", "00010", "2024-01-01", warmth(30) + 2, daily="00001")
    service.add("mean", "00010", "2024-01-01", warmth(30), daily="00003")
    found = temperature()
    assert list(found.index) == list(pd.date_range("2024-01-01", periods=30))
    np.testing.assert_allclose(found, warmth(30))


def test_the_default_span_ends_with_the_water_quality_record(service):
    service.add("heat", "00010", "2010-01-01", warmth(1826), hours=24)
    service.add("flow", "00060", "2014-01-01", [900] * 2000, hours=24)
    series = load()
    assert series.start == pd.Timestamp("2014-12-31") - pd.Timedelta(days=999)
    assert series.times[-1] == pd.Timestamp("2015-01-30")


def test_a_long_span_is_split_and_can_be_widened(service):
    values = warmth(2557)
    service.add("heat", "00010", "2015-01-01", values, hours=24)
    np.testing.assert_allclose(temperature("[start=2016-01-01,end=2016-12-31]"), values[365:731])
    np.testing.assert_allclose(temperature("[start=1900-01-01]"), values)
    assert service.sent == len(values) + 1  # the latest day kept is always fetched again
    service.forget_requests()
    np.testing.assert_allclose(temperature("[start=1900-01-01]"), values)
    assert service.sent == 1


def test_the_next_call_asks_only_for_what_is_new_or_revised(service):
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
    start = today - timedelta(days=60)
    service.add("heat", "00010", start.isoformat(), warmth(59 * 24))
    expected = temperature()
    for time, value in {start + timedelta(days=9): 20.5, today: 7.5}.items():
        service.put("heat", time.isoformat(), value)
        expected[time] = value
    service.forget_requests()
    assert temperature().dropna().to_dict() == expected.to_dict()
    assert service.sent == (24 + 1) + (1 + 24)  # the latest day and the new; the revised, its day
    service.forget_requests()
    assert temperature().dropna().to_dict() == expected.to_dict()
    assert (len(service.requests), service.sent) == (3, 1)


def test_readings_that_are_blanked_flagged_or_deleted_go(service):
    service.add("heat", "00010", "2024-01-01", warmth(30 * 24))
    assert temperature().notna().all()
    gone = ["2024-01-03T05:00", "2024-01-03T06:00", "2024-01-15T07:00", "2024-01-30T08:00"]
    service.put("heat", gone[0], None)
    service.delete("heat", gone[1])
    service.put("heat", gone[2], 11, qualifier=["EQUIP"])
    service.put("heat", "2024-01-16T07:00", 11, qualifier=["ESTIMATED", "EQUIP"])
    service.delete("heat", gone[3])
    found = temperature()
    assert list(found.index[found.isna()]) == list(map(pd.Timestamp, gone))
    assert found["2024-01-16T07:00"] == 11  # an estimate stays


def test_provisional_days_are_fetched_again_after_a_week(service, monkeypatch):
    service.add("heat", "00010", "2024-01-01", warmth(30 * 24))
    service.put("heat", "2024-01-05T05:00", 30, status="Provisional")
    assert any("Provisional" in note for note in load().summary.notes)
    service.delete("heat", "2024-01-05T05:00")
    next_week = mirror._now() + pd.Timedelta(days=8)
    monkeypatch.setattr(mirror, "_now", lambda: next_week)
    service.forget_requests()
    assert np.isnan(temperature()["2024-01-05T05:00"])
    assert service.sent == 23 + 24


def test_the_copy_agrees_with_the_service_whatever_the_spans_revisions_and_failures(service):
    rng = np.random.default_rng(0)
    truth = pd.Series(warmth(90), pd.date_range("2024-01-01", periods=90))
    service.add("heat", "00010", "2024-01-01", truth, hours=24)
    compared = 0
    for _ in range(10):
        for day in rng.choice(truth.index, 3):
            truth[day] = rng.integers(30)
            service.put("heat", pd.Timestamp(day).isoformat(), truth[day])
        first, last = truth.index[[rng.integers(40), rng.integers(50, 90)]]
        service.forget_requests()
        service.faults = {int(rng.integers(1, 12)): (400, {}, {})}
        try:
            found = Gauge(GAUGE, first.date(), last.date()).load()
        except InputError:
            continue
        np.testing.assert_allclose(found.values[:, 0], truth[first:last])
        compared += 1
    assert 3 <= compared < 10


@pytest.mark.parametrize("fault", [BUSY, (503, {"Retry-After": 0}, b"")], ids=["429", "503"])
@pytest.mark.parametrize("request_number", [1, 2], ids=["first page", "later page"])
def test_a_busy_service_is_asked_again(service, fault, request_number):
    service.page_size, service.faults = 30, {request_number: fault}
    service.add("heat", "00010", "2024-01-01", warmth(48))
    np.testing.assert_allclose(temperature(), warmth(48))


@pytest.mark.parametrize(
    ("fault", "message", "requests"),
    [
        (BUSY, "429 Too Many Requests.*API_USGS_PAT", 2),
        ((429, {"Retry-After": 3600}, {}), "429 Too Many Requests", 1),
        ((500, {}, b"<html>"), "500 Internal Server Error", 2),
        ((403, {}, {}), "403 Forbidden.*API key", 1),
        ((200, {}, b""), "could not be read", 1),
    ],
)
def test_an_error_names_the_status_after_few_attempts(service, fault, message, requests):
    service.faults = dict.fromkeys(range(9), fault)
    with pytest.raises(InputError, match=message):
        load()
    assert len(service.requests) == requests


def test_a_service_that_is_down_is_named(service):
    service.shutdown()
    service.server_close()
    with pytest.raises(InputError, match=r"127.0.0.1:\d+ could not be reached"):
        load()


def test_a_failure_loses_nothing_that_was_fetched(service):
    service.add("heat", "00010", "2015-01-01", warmth(1400), hours=24)
    service.faults = {3: BUSY, 4: BUSY}
    with pytest.raises(InputError, match="429"):
        load("[start=2015-01-01]")
    kept_from = interval(service.requests[2]["time"])[0]
    service.forget_requests()
    np.testing.assert_allclose(temperature("[start=2015-01-01]"), warmth(1400))
    assert service.sent == (kept_from.date() - datetime(2015, 1, 1).date()).days + 1


def test_an_empty_reply_is_explained_and_not_taken_for_a_gap(service):
    service.add("heat", "00010", "2024-01-01", warmth(48))
    service.faults = {1: NOTHING}
    with pytest.raises(InputError, match=f"no readings of the gauge {GAUGE} from 2024-01-01"):
        load()
    np.testing.assert_allclose(temperature(), warmth(48))


def test_an_empty_reply_for_one_series_leaves_the_others(service):
    service.add("heat", "00010", "2024-01-01", warmth(48))
    service.add("flow", "00060", "2024-01-01", [900] * 48)
    service.faults = {2: NOTHING}
    assert load().names == ("temperature",)


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("usgs:99999999", "no time series for the gauge 99999999"),
        ("usgs:4024000", "leading zero"),
        ("usgs:../04024000", "8 to 15 digits"),
        ("usgs", "needs a value for 'gauge'"),
        (f"{NAME}[start=2024-02-01,end=2024-01-01]", "after the end"),
        (f"{NAME}[end=0001-01-01]", "record runs from 2024-01-01 to 2024-01-02"),
        (f"{NAME}[start=9999-01-01]", "record runs from 2024-01-01 to 2024-01-02"),
        (f"{NAME}[start=yesterday]", "cannot take start"),
    ],
)
def test_a_wrong_gauge_or_span_is_explained(service, dataset, message):
    service.add("heat", "00010", "2024-01-01", warmth(48))
    with pytest.raises(InputError, match=message):
        wqbench.inspect(dataset)


def test_a_missing_extra_has_a_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "dataretrieval", None)
    with pytest.raises(InputError, match=r"pip install '.\[usgs\]'"):
        load()


def test_the_reading_options_apply(service):
    service.add("heat", "00010", "2024-01-01", warmth(48))
    service.add("flow", "00060", "2024-01-01", [900] * 48)
    series = load(step="2h", zone="America/Chicago", roles={"flow": "target"})
    assert (series.start, series.step) == (pd.Timestamp("2023-12-31 18:00"), pd.Timedelta("2h"))
    assert {variable.role for variable in series.variables} == {"target"}


def test_each_address_has_its_own_copy(service, start_service):
    other = start_service()
    service.add("heat", "00010", "2024-01-01", [5] * 72)
    other.add("heat", "00010", "2024-01-01", [6] * 72)
    assert set(temperature()) == {5}
    with dataretrieval.configure(WaterdataConfiguration(base_url=other.address)):
        assert set(temperature()) == {6}


@pytest.mark.parametrize("damaged", ["readings.parquet", "days.parquet"])
def test_a_damaged_copy_is_fetched_anew(service, damaged):
    service.add("heat", "00010", "2024-01-01", warmth(72))
    load()
    (file,) = (wqbench.cache_dir() / "downloads").rglob(damaged)
    file.write_bytes(file.read_bytes()[:99])
    np.testing.assert_allclose(temperature(), warmth(72))


def test_two_loads_at_once_share_one_download(service):
    service.add("heat", "00010", "2024-01-01", warmth(240))
    with ThreadPoolExecutor(2) as pool:
        for series in pool.map(Gauge.load, [Gauge(GAUGE), Gauge(GAUGE)]):
            np.testing.assert_allclose(series.values[:, 0], warmth(240))
    assert service.sent == 240 + 24


def test_inspect_shows_the_gauge(service):
    service.add("heat", "00010", "2024-01-01", warmth(48))
    facts = json.loads(cli("inspect", NAME, "--json").stdout)
    assert facts["columns"][0]["mean"] == pytest.approx(warmth(48).mean())
    assert f"U.S. Geological Survey gauge {GAUGE}" in facts["credit"]


def test_forecast_starts_from_the_latest_reading(service):
    service.add("heat", "00010", "2024-01-01", warmth(1200))
    service.put("heat", "2024-02-20T00:00", 12.5)  # after the listed end
    words = ["--model", "persistence", "--horizons", "1", "--out", "next.csv"]
    result = cli("forecast", "--dataset", NAME, *words)
    assert result.exit_code == 0, result.output
    assert "2024-02-20 01:00" in Path("next.csv").read_text().replace("T", " ")


@pytest.fixture
def with_key(service, monkeypatch, caplog):
    """dataretrieval sends the key to the real host alone, so the stand-in is made to pass as it."""
    monkeypatch.setenv("API_USGS_PAT", KEY)
    for module in (dataretrieval.credentials, dataretrieval.transport.http):
        monkeypatch.setattr(module, "accepts_api_key", lambda _: True)
    caplog.set_level(logging.DEBUG)
    yield
    assert {request["key"] for request in service.requests} == {KEY}
    assert not [record for record in caplog.get_records("call") if KEY in record.getMessage()]


def test_a_run_records_the_span_the_hash_and_the_credit_but_not_the_key(
    service, with_key, tmp_path
):
    service.add("heat", "00010", "2024-01-01", warmth(1200))
    words = ["--models", "persistence", "--protocol", "quick", "--jobs", "0", "--out", "run"]
    result = cli("run", "--dataset", NAME, *words)
    assert result.exit_code == 0, result.output
    recorded = json.loads(Path("run/run.json").read_text())["dataset"]
    assert (recorded["first"][:16], recorded["last"][:16]) == (
        "2024-01-01T00:00",
        "2024-02-19T23:00",
    )
    assert "[start=2024-01-01,end=2024-02-19]" in recorded["notes"][0]
    assert recorded["hash"] == data_hash(load("[start=2024-01-01,end=2024-02-19]"))
    assert "U.S. Geological Survey" in recorded["credit"]
    service.put("heat", "2024-01-09T00:00", 25)
    assert recorded["hash"] != data_hash(load())
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if KEY.encode() in bytes(path) + path.read_bytes()]
    assert KEY not in result.output


@pytest.mark.parametrize("request_number", [1, 2], ids=["first page", "later page"])
def test_a_reply_that_repeats_the_key_is_not_shown(service, with_key, request_number):
    service.page_size = 30
    service.add("heat", "00010", "2024-01-01", warmth(48))
    service.faults = {request_number: (403, {}, {"description": f"The key {KEY} is not valid"})}
    with pytest.raises(InputError, match="403") as caught:
        load()
    assert KEY not in "".join(traceback.format_exception(caught.value))

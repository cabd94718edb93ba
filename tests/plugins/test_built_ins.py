import socket

import pooch
import pytest

import wqbench
from wqbench.plugins.discovery import discover
from wqbench.plugins.registry import BUILT_IN
from wqbench_datasets.catalogue.entries import read_catalogue

# The catalogue's stations need downloads, and share one class that is checked on a small file.
STATIONS = {entry.id for entry in read_catalogue()}
NAMES = sorted({p.spec.name for p in discover().plugins if p.package == BUILT_IN} - STATIONS)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(pooch, "retrieve", lambda *_, **__: pytest.skip("needs a download"))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("used the network"))


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_conforms(name):
    findings = wqbench.check(name, in_process=True)
    if all(finding.status == "skipped" for finding in findings):
        pytest.skip(findings[0].message)
    assert "passed" in {finding.status for finding in findings}


@pytest.mark.parametrize(
    ("version", "members", "message"),
    [
        ("1.0", ["synthetic"], "whole number"),
        (1, [], "one or more"),
        (1, "synthetic", "a list"),
        (1, ["synthetic", "synthetic"], "twice"),
        (1, ["synthetic", "st-luois"], "Did you mean 'st-louis'"),
        (1, ["synthetic[lenght=900]"], "Did you mean 'length'"),
        (1, ["stations-dev"], "is a suite"),
    ],
)
def test_a_faulty_suite_is_told_what_to_change(version, members, message):
    faulty = type("Faulty", (wqbench.Suite,), {"version": version, "datasets": lambda _: members})
    with pytest.raises(wqbench.ContractError, match=message):
        wqbench.check(faulty, in_process=True)


def test_a_gauge_is_not_checked_without_its_number():
    (finding,) = wqbench.check("usgs", in_process=True)
    assert finding.status == "skipped"
    assert "gauge" in finding.message


def test_the_file_reader_conforms_on_a_file(tmp_path):
    rows = (f"2024-01-{1 + k // 24:02} {k % 24:02}:00,{7 + k % 5 / 10}" for k in range(240))
    (tmp_path / "log.csv").write_text("\n".join(["time,pH", *rows]))
    cls = discover().find("dataset", "file", "forecasting").load()
    findings = wqbench.check(cls(data=tmp_path / "log.csv"), in_process=True)
    assert {finding.status for finding in findings} == {"passed"}

import socket

import pooch
import pytest

import wqbench
from wqbench.plugins.registry import BUILT_IN, discover

NAMES = dict.fromkeys(p.spec.name for p in discover().plugins if p.package == BUILT_IN)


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

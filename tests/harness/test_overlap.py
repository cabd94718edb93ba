"""A board marks a model that was pretrained on the data that it scores."""

from dataclasses import dataclass

import pytest

import toys
import wqbench
from wqbench.data.collection import collect
from wqbench.data.overlap import overlaps
from wqbench.plugins.discovery import discover
from wqbench.protocols.options import Options
from wqbench.reports import prose, tables

SMALL = {"protocol": "quick", "jobs": 0, "horizons": [1]}


@dataclass
class Taught(toys.Last):
    trained_on = ("bay",)


@dataclass
class Pupil(toys.Last):
    def builds_on(self):
        return [Taught()]


@pytest.mark.parametrize(
    ("trained_on", "scored", "expected"),
    [
        ("stations", "st-louis", True),
        ("stations-dev", "st-louis", False),
        ("nerrs-gtmpc", "nerrs-gtmss", True),  # one group
        ("nerrs-gtmpc", "nerrs-kachd", False),
        ("synthetic[seed=3]", "Synthetic[length=600]", True),
        ("a corpus that wqbench does not know", "synthetic", False),
    ],
)
def test_suites_and_groups_count(trained_on, scored, expected):
    registry = discover()
    [member] = collect(scored, Options(), registry).members
    assert overlaps([trained_on], member, registry) is expected


def test_the_mark_names_the_stations_and_outlasts_storing():
    stations = {"bay": toys.series(), "lake": toys.series(seed=1)}
    wqbench.run([Pupil, toys.Last], stations, out="first", **SMALL)
    results = wqbench.run("climatology", stations, against="first", **SMALL)

    assert results.leaderboard.query("overlap")["model"].tolist() == ["Pupil"]
    assert not results.stations["lake"].leaderboard["overlap"].any()
    assert any("Pupil was pretrained on bay," in note for note in prose.notes(results))
    assert tables.ranking(results)["Model"].str.contains("pretrained on this data").sum() == 1

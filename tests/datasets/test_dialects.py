"""Each dialect, on a made-up file, and the misreadings that real files once showed."""

import json
import re
from pathlib import Path

import pytest

import wqbench
import wqbench_datasets
from datasets.dialect_samples import SAMPLES
from datasets.station_files import load, notes, readings
from wqbench_datasets.reading.dialects.table import DIALECTS


@pytest.mark.parametrize("name", SAMPLES)
def test_a_dialects_sample_reads_rightly(name):
    sample = SAMPLES[name]
    series = load(sample.text)
    assert {variable: readings(series, variable) for variable in sample.readings} == sample.readings
    assert series.summary.first.isoformat() == f"2021-07-14T10:00:00{sample.offset}"
    assert sample.note in notes(series)


def test_every_dialect_has_a_sample():
    assert {name.partition(":")[0] for name in SAMPLES} == {dialect.name for dialect in DIALECTS}


def test_the_reader_names_no_agency_or_vendor_outside_the_table():
    package = Path(wqbench_datasets.__file__).parent
    names = [dialect.name.split()[0] for dialect in DIALECTS if dialect.name[0].isupper()]
    named = re.compile(rf"\b({'|'.join(set(names) - {'Water'})}|Portal|Solinst|HOBO|YSI|RDB)\b")
    credits = ("public.py", "__init__.py")  # of the built-in datasets
    files = [*package.glob("reading/**/*.py"), *package.glob("stations/**/*.py")]
    naming = [file.name for file in files if named.search(file.read_text("utf-8"))]
    assert [name for name in naming if name not in credits] == ["table.py"]


def test_files_that_were_misread_are_read_as_expected(shared):
    folder = shared / "faults/reading"
    for name, entry in json.loads((folder / "expected.json").read_bytes()).items():
        options = {"label": entry["args"][1]} if "args" in entry else {}
        facts = wqbench.inspect(folder / name, **options).to_dict()
        if "stations" in entry:
            assert len(facts["stations"]) == entry["stations"], name
            continue
        found = facts | next(c for c in facts["columns"] if c["variable"] == entry["variable"])
        for key in entry.keys() & {"first", "last", "n", "mean"}:
            assert found[key] == pytest.approx(entry[key]), (name, key)
        assert entry.get("note_contains", "") in " ".join(facts["notes"]), name
        targets = {row["variable"] for row in facts.get("coverage", ()) if row["role"] == "target"}
        assert not targets & set(entry.get("never_targets", ())), name

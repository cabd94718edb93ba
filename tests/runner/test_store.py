import errno
import json
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from runner.support import model, run, statuses
from wqbench.cli import app
from wqbench.core.files import write_together
from wqbench.execution.store import Store, Stored

pytestmark = pytest.mark.usefixtures("no_audit")

ENTRY = Stored({"seconds": 1.5}, {"file": np.arange(6.0), "a/b": np.array(2)})


@pytest.fixture
def fill_disk(monkeypatch):
    """From then on, files with `mark` in their path get half their bytes and then an error."""

    def fill(mark):
        real_open = Path.open

        def opened(path, mode="r", *arguments, **keywords):
            file = real_open(path, mode, *arguments, **keywords)
            if "w" in mode and mark in str(path):
                with file:
                    file.write(b"half")
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return file

        monkeypatch.setattr(Path, "open", opened)
        return lambda: monkeypatch.setattr(Path, "open", real_open)

    return fill


def test_no_damaged_byte_or_lost_end_gives_a_wrong_entry():
    store = Store()
    store.put("fits", "key", ENTRY)
    path = store.path("fits", "key")
    whole = path.read_bytes()
    assert store.get("fits", "key", with_arrays=False).record == ENTRY.record
    for k in range(0, len(whole), 3):
        for damaged in (whole[:k], whole[:k] + bytes([whole[k] ^ 4]) + whole[k + 1 :]):
            path.write_bytes(damaged)
            if found := store.get("fits", "key"):
                np.testing.assert_equal(found[:2], ENTRY[:2])


@pytest.mark.parametrize("damage", ["emptied", "flipped"])
def test_damaged_entries_are_recomputed(damage):
    first = run(model("Slow"))
    for path in Store().root.rglob("*.npz"):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 255
        path.write_bytes(b"" if damage == "emptied" else content)
    pd.testing.assert_frame_equal(run(model("Slow")).scores, first.scores)
    assert all(Store().get("forecasts", job["key"]) for job in first.record["jobs"])


def test_a_cached_run_reads_no_forecast(monkeypatch):
    run("persistence")
    monkeypatch.delattr(Store, "get_stamped")
    assert statuses(run("persistence")) == {"persistence": "cached"}


def test_a_failure_is_not_cached():
    assert [statuses(run(model("Raises")))["Raises"] for _ in range(2)] == ["failed"] * 2
    assert len(list(Store().root.glob("forecasts/*"))) == 1


def test_a_full_cache_stops_the_run_and_keeps_what_was_done(fill_disk):
    run("persistence")
    make_room = fill_disk("cache")
    with pytest.raises(wqbench.InputError, match="No space left"):
        run(model("Slow"))
    make_room()
    assert not list(Store().root.rglob("*.partial"))
    assert list(statuses(run(model("Slow"))).values()) == ["done", "cached"]


def test_a_full_disk_replaces_none_of_several_files(tmp_path, fill_disk):
    paths = [tmp_path / name for name in ("first", "second", "third")]
    write_together(dict.fromkeys(paths, "old"))
    fill_disk("third")
    with pytest.raises(wqbench.InputError, match="No space left"):
        write_together(dict.fromkeys(paths, "new"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 3


def cache(*words):
    return CliRunner().invoke(app, ["cache", *words], catch_exceptions=False).stdout


def test_pruning_goes_by_last_use_and_spares_other_files():
    store, keys = Store(), [digit * 32 for digit in "0123"]
    for key, days in zip(keys, (100, 100, 10, 5), strict=True):
        store.put("fits", key, ENTRY)
        os.utime(store.path("fits", key), (time.time() - days * 86_400,) * 2)
    (store.root / "fits" / "thesis.npz").write_text("not ours")
    store.get("fits", keys[0])

    def kept():
        return [key[0] for key in keys if store.path("fits", key).exists()]

    assert json.loads(cache("--json"))["fits"]["files"] == 5
    assert "Removed 1 " in cache("prune")
    assert kept() == ["0", "2", "3"]
    cache("prune", "--max-size", str(2.5e-9 * store.path("fits", keys[0]).stat().st_size))
    assert kept() == ["0", "3"]
    cache("prune", "--all")
    assert [path.name for path in store.root.glob("fits/*")] == ["thesis.npz"]
    assert str(store.root) in cache()
    with pytest.raises(wqbench.InputError):
        cache("prune", "--older-than", "-1")


def test_a_runs_folder_needs_no_cache():
    results = run("persistence")
    folder = results.save("out")
    cache("prune", "--all")
    assert list(wqbench.Results.load(folder).scores["value"]) == list(results.scores["value"])

import os
import subprocess
import sys
import time

import numpy as np
import pytest

import wqbench
from runner.support import run, statuses
from wqbench.execution.cache_limit import using_cache
from wqbench.execution.store import Store, Stored

KEYS = [digit * 32 for digit in "012"]


@pytest.fixture
def kept(monkeypatch):
    """Three fits of a megabyte, the oldest first, in a cache that has room for one."""
    monkeypatch.setenv("WQBENCH_CACHE_GB", "0.0015")
    store = Store()
    for age, key in enumerate(reversed(KEYS), start=1):
        store.put("fits", key, Stored({}, {"weights": np.zeros(125_000)}))
        os.utime(store.path("fits", key), (time.time() - 60 * age,) * 2)
    return lambda: [key for key in KEYS if store.path("fits", key).exists()]


def test_a_run_leaves_the_cache_within_its_limit_and_other_files_alone(kept):
    root = Store().root
    others = [root / "downloads" / f"{'9' * 32}.npz", root / "fits" / "thesis.npz"]
    for path in others:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(bytes(2_000_000))
    run("persistence")
    assert kept() == KEYS[2:]
    assert all(path.exists() for path in others)
    assert statuses(run("persistence")) == {"persistence": "cached"}
    assert not list(root.glob("locks/*.running"))


def test_a_run_that_exceeds_the_limit_keeps_its_own_work(kept, monkeypatch):
    monkeypatch.setenv("WQBENCH_CACHE_GB", "0")
    run("persistence")
    assert kept() == []
    assert statuses(run("persistence")) == {"persistence": "cached"}


def test_one_oversized_result_does_not_take_the_older_ones_with_it(kept):
    Store().put("scores", "f" * 32, Stored({}, {"export": np.zeros(250_000)}))
    os.utime(Store().path("scores", "f" * 32), (time.time() - 30,) * 2)
    with using_cache():
        pass
    assert kept() == KEYS[2:]
    assert not Store().path("scores", "f" * 32).exists()


def test_the_last_command_to_end_does_the_removing(kept):
    with using_cache():
        run("persistence")
        assert kept() == KEYS
    assert kept() == KEYS[2:]


def test_an_interrupted_run_keeps_its_work(kept):
    with pytest.raises(KeyboardInterrupt), using_cache():
        raise KeyboardInterrupt
    assert kept() == KEYS


def test_a_killed_run_holds_nothing_back(kept):
    dying = "import os, wqbench.execution.cache_limit as c\nwith c.using_cache(): os._exit(0)"
    subprocess.run([sys.executable, "-c", dying], check=True)
    with using_cache():
        assert len(list(Store().root.glob("locks/*.running"))) == 2
    assert kept() == KEYS[2:]


@pytest.mark.parametrize("limit", ["-1", "nan", "2GB"])
def test_a_bad_limit_is_refused_before_the_work(monkeypatch, limit):
    monkeypatch.setenv("WQBENCH_CACHE_GB", limit)
    with pytest.raises(wqbench.InputError, match="WQBENCH_CACHE_GB"):
        run("persistence")
    assert not list(Store().root.glob("forecasts/*"))

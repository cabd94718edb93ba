import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pandas as pd
import psutil
import pytest
from filelock import FileLock
from typer.testing import CliRunner

import wqbench
from runner.support import NOWHERE, all_gone, arguments, family_in, model, run, start, wait_until
from wqbench.cli import app
from wqbench.execution.store import Store
from wqbench.execution.workers.backends import Work, WorkFailed
from wqbench.execution.workers.pool import Pool
from wqbench.execution.workers.resources import container_limit, memory_budget
from wqbench.fingerprint.keys import fingerprint
from wqbench.results.run_folder import log_name

FAILURES = {
    "Raises": ("failed", "the pump is broken"),
    "ReturnsNan": ("failed", "NaN"),
    "Hangs": ("timeout", "in fit"),
    "Hoards": ("memory", "GiB"),
    "Segfaults": ("crashed", "in fit"),
    "Exits": ("crashed", "code 3"),
}


@dataclass(frozen=True, eq=False)
class Call(Work):
    function: object

    def __call__(self):
        return self.function()


def call(pool, function):
    return pool.call(Call(function, versions=fingerprint(function).versions, owner=""))


@pytest.mark.rehearsed
def test_every_kind_of_failure_fails_alone(tmp_path, monkeypatch, install):
    monkeypatch.setenv("WQBENCH_MEMORY_GIB", "0.5")
    install("unimportable", "import a_package_that_is_missing", "unimportable")
    install("outdated", "", "outdated", api_version=0)
    install("twin", "", "persistence")
    install("explosive", "", "explosive", hooks="raise OSError('no licence server')")
    names = [*map(model, [*FAILURES, "Vandal", "Healthy"]), "unimportable", "outdated"]
    finished = CliRunner().invoke(app, arguments(names, timeout=10, out="out"))

    assert finished.exit_code == 1, finished.output
    board = pd.read_csv("out/leaderboard.csv", index_col="model")
    expected = {name: status for name, (status, _) in FAILURES.items()}
    expected |= dict.fromkeys(["persistence", "Healthy", "Vandal"], "ranked")
    expected |= dict.fromkeys(["unimportable", "outdated"], "broken")
    assert board["status"].to_dict() == expected
    logs = {path.name.partition("-")[0]: path.read_text() for path in tmp_path.glob("out/logs/*")}
    for name, (_, evidence) in FAILURES.items():
        assert evidence in logs[name]
    assert "some words before the end" in logs["Raises"]
    assert "Traceback" in logs["Raises"]


def test_no_worker_is_started_to_ask_a_model_that_cannot_decline(monkeypatch):
    owners = []
    monkeypatch.setattr(Pool, "call", lambda _, work: owners.append(work.owner) or work())
    assert run(model("Healthy"), jobs=1).ok
    assert len([owner for owner in owners if owner]) == 1  # its one fold


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_nothing_stays_behind_a_stopped_run(tmp_path, how):
    process = start([model("Stuck[report=family]")])
    family = family_in(tmp_path / "family") + psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    output = process.communicate()[0]
    assert all_gone(family)
    assert "crashed" not in output and "Traceback" not in output
    assert process.returncode == (130 if how == signal.SIGINT else -how)


def test_imports_and_waiting_are_off_the_clock(tmp_path, monkeypatch):
    (tmp_path / "sluggish.py").write_text("import time; time.sleep(2.2)")
    monkeypatch.syspath_prepend(tmp_path)
    arrived = tmp_path / "arrived"

    def work():
        import sluggish  # noqa: F401

        arrived.touch()
        with Store().claim("key"):
            return "finished"

    with ThreadPoolExecutor() as threads, Pool(1, timeout=2) as pool:
        with FileLock(Store().root / "locks" / "key"):
            result = threads.submit(call, pool, work)
            wait_until(lambda: arrived.exists() or result.done())
            time.sleep(2.2)
        assert result.result() == "finished"


def test_a_death_is_noticed_though_a_child_holds_the_pipes(tmp_path):
    def work():
        if child := os.fork():
            (tmp_path / "child").write_text(str(child))
            os._exit(7)
        time.sleep(120)

    with Pool(1, None) as pool:
        assert call(pool, lambda: print("noise" * 100_000)) is None
        with pytest.raises(WorkFailed, match="code 7") as failure:
            call(pool, work)
    assert len(failure.value.log) < 100_000
    child = int((tmp_path / "child").read_text())
    assert not psutil.pid_exists(child) or all_gone([psutil.Process(child)])


def test_of_two_jobs_only_the_larger_fails_for_memory(tmp_path):
    def hold(megabytes):
        (tmp_path / str(megabytes)).touch()
        while not (tmp_path / "10").exists():
            time.sleep(0.02)
        held = b"x" * (megabytes * 2**20)
        while not (tmp_path / "over").exists():
            time.sleep(0.02)
        return len(held)

    with ThreadPoolExecutor() as threads, Pool(2, None, memory=600 * 2**20) as pool:
        small, large = (threads.submit(call, pool, lambda n=n: hold(n)) for n in (10, 600))
        assert large.exception(120).status == "memory"
        (tmp_path / "over").touch()
        assert small.result() == 10 * 2**20


@pytest.mark.parametrize(
    ("membership", "limits"),
    [
        ("0::/", {"memory.max": "2000"}),
        ("0::/pod/task", {"pod/memory.max": "2000", "pod/task/memory.max": "max"}),
        ("4:memory:/docker/1\n1:cpu:/", {"memory/memory.limit_in_bytes": "2000"}),
    ],
)
def test_a_containers_limit_is_found(tmp_path, membership, limits):
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | {"proc/self/cgroup": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert container_limit(tmp_path) == 2000


def test_the_budget_stays_within_a_containers_limit(monkeypatch):
    limit = psutil.Process().memory_info().rss + 2**29
    monkeypatch.setattr("wqbench.execution.workers.resources.container_limit", lambda: limit)
    assert 2**28 < memory_budget() < 2**29
    monkeypatch.setenv("WQBENCH_MEMORY_GIB", "lots")
    with pytest.raises(wqbench.InputError, match="positive number"):
        memory_budget()


@pytest.mark.parametrize("option", [{"timeout": 5}, {"scheduler": NOWHERE}])
def test_in_process_refuses_what_needs_workers(option):
    with pytest.raises(wqbench.InputError, match="--jobs 0 has none"):
        run("persistence", **option)


def test_every_failed_row_has_a_log_of_its_own():
    results = run(model("Raises[scale=[1,-1,+1,1e3,1E3]]"))
    assert len({log_name(label).lower() for label in results.logs}) == 5

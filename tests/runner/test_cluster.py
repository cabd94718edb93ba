import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import wqbench
from runner.support import (
    NOWHERE,
    all_gone,
    assert_resumes_after_a_kill_within_a_station,
    family_in,
    model,
    run,
    start,
    wait_until,
)

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    """On loopback only, and with no dashboard."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    with distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def workers(scheduler, tmp_path_factory):
    """Two workers, each with a folder and a cache of its own."""
    command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
    command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
    command += ["--nthreads=1", "--no-nanny"]
    processes = []
    for _ in range(2):
        home = tmp_path_factory.mktemp("worker")
        environment = os.environ | {"WQBENCH_CACHE_DIR": str(home)}
        processes.append(subprocess.Popen(command, cwd=home, env=environment))
    try:
        wait_until(lambda: len(scheduler.scheduler.workers) == 2)
        yield {process.pid: process for process in processes}
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def address(scheduler, workers):
    return scheduler.scheduler_address


def test_scores_equal_local_ones_though_a_worker_is_killed(address, workers, tmp_path, monkeypatch):
    diary, gate = tmp_path / "diary", tmp_path / "gate"
    models = [model(f"Slow[diary={diary},gate={gate}]"), "climatology"]
    with ThreadPoolExecutor() as threads:
        remote = threads.submit(run, models, folds=4, scheduler=address, jobs=None)
        try:
            wait_until(lambda: remote.done() or (diary.exists() and diary.read_text()))
            assert not remote.done(), remote.result().logs
            victim = workers[int(diary.read_text().split()[0])]
            victim.kill()
            victim.wait()
        finally:
            gate.touch()
        remote = remote.result()
    assert remote.ok
    assert len(diary.read_text().split()) == 5
    monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path / "local"))
    pd.testing.assert_frame_equal(remote.scores, run(models, folds=4).scores, check_exact=True)


def test_a_run_of_several_stations_resumes_on_a_cluster(address, tmp_path):
    assert_resumes_after_a_kill_within_a_station(tmp_path, scheduler=address, jobs=1)


def test_failures_stay_alone_on_a_cluster(address):
    results = run([model("Hangs"), model("Exits")], scheduler=address, jobs=None, timeout=5)
    statuses = results.leaderboard.set_index("model")["status"].to_dict()
    assert statuses == {"persistence": "ranked", "Hangs": "timeout", "Exits": "crashed"}


def test_a_worker_with_other_plugin_code_is_refused(address, install):
    install("only_here", "", "only-here")
    with pytest.raises(wqbench.InputError, match=r"Refusing .* module only_here\.model"):
        run("only-here", scheduler=address, jobs=None)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_nothing_running_on_the_cluster(address, tmp_path, how, status):
    process = start([model(f"Stuck[report={tmp_path / 'family'}]")], scheduler=address)
    family = family_in(tmp_path / "family")
    process.send_signal(how)
    output = process.communicate(timeout=120)[0]
    assert all_gone(family)
    assert process.returncode == status and "Traceback" not in output, output


def test_a_scheduler_that_does_not_answer_is_bad_input(monkeypatch):
    monkeypatch.setattr("wqbench.execution.workers.cluster.CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for address in (f"tcp://127.0.0.1:{silent.getsockname()[1]}", NOWHERE):
            with pytest.raises(wqbench.InputError, match="No Dask scheduler answers"):
                run("persistence", scheduler=address, jobs=None)


def test_the_extra_is_named_when_dask_is_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(wqbench.InputError, match=r"pip install '\.\[cluster\]'"):
        run("persistence", scheduler=NOWHERE, jobs=None)

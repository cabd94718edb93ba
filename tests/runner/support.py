"""What the tests of the runner share."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil

import wqbench

SABOTEURS = Path(__file__).with_name("saboteurs.py")
NOWHERE = "pigeon://loft"  # no such protocol, so nothing is ever contacted
SMALL = {"dataset": "synthetic[length=400]", "folds": 1, "horizons": 1, "targets": "ph"}


def model(name):
    return f"{SABOTEURS}:{name}"


def assert_resumes_after_a_kill_within_a_station(folder, **options):
    """The run dies while a fit of its first station is under way, and others are finished."""
    diary, gate = folder / "diary", folder / "gate"
    models = [model(f"Slow[diary={diary},gate={gate}]"), "climatology"]
    stations = {"dataset": [f"synthetic[length=400,seed={seed}]" for seed in (1, 2)], "folds": 2}
    run("climatology", **stations)
    process = start(models, **stations | options)
    wait_until(lambda: process.poll() is not None or (diary.exists() and diary.read_text()))
    process.kill()
    output = process.communicate()[0]
    assert process.returncode == -signal.SIGKILL, output
    gate.touch()
    resumed = run(models, **stations | options)
    assert statuses(resumed)["climatology"] == "cached"
    undisturbed = run(models, fresh=True, **stations)
    pd.testing.assert_frame_equal(resumed.scores, undisturbed.scores, check_exact=True)


def run(models, **options):
    return wqbench.run(models, **(SMALL | {"jobs": 0} | options))


def arguments(models, **options):
    options = SMALL | {"models": ",".join(models), "jobs": 1} | options
    lists = {name: value if isinstance(value, list) else [value] for name, value in options.items()}
    return ["run", *(f"--{name}={value}" for name, values in lists.items() for value in values)]


def start(models, **options):
    """`wqbench run` as a process of its own."""
    command = [sys.executable, "-m", "wqbench", *arguments(models, **options)]
    # A shell's background job ignores Ctrl-C, and the run would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def statuses(results):
    """Each model's job status: `done` if it was computed, and `cached` if not."""
    return {job["model"]: job["status"] for job in results.record["jobs"]}


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def family_in(report):
    """The processes that a `Stuck` model wrote down."""
    pids = wait_until(lambda: report.exists() and report.read_text().split())
    return [psutil.Process(int(pid)) for pid in pids]


def all_gone(processes):
    def gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_until(lambda: all(map(gone, processes)), 30)

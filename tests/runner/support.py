"""What the tests of the runner share."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

import wqbench

SABOTEURS = Path(__file__).with_name("saboteurs.py")
NOWHERE = "pigeon://loft"  # no such protocol, so nothing is ever contacted
SMALL = {"dataset": "synthetic[length=400]", "folds": 1, "horizons": 1, "targets": "ph"}


def model(name):
    return f"{SABOTEURS}:{name}"


def run(models, **options):
    return wqbench.run(models, **(SMALL | {"jobs": 0} | options))


def start(models, **options):
    """`wqbench run` as a process of its own."""
    options = SMALL | {"models": ",".join(models), "jobs": 1} | options
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [sys.executable, "-m", "wqbench", "run", *flags]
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

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil

from runner.support import (
    all_gone,
    assert_resumes_after_a_kill_within_a_station,
    model,
    run,
    start,
    wait_until,
)
from wqbench.plugins.loose import class_in_file
from wqbench.results.csv_text import csv_text

KILLS = int(os.environ.get("WQBENCH_TEST_KILLS", "2"))
MODELS = [model("Slow[seconds=0.1,scale=[1,2]]"), "climatology"]
OPTIONS = {"folds": 2 + KILLS // 2, "dataset": f"synthetic[length={300 + 50 * KILLS}]", "jobs": 2}


def entries(cache):
    return len(list(Path(cache).glob("*/*.npz")))


def kill_after(process, goal, seconds):
    main = psutil.Process(process.pid)
    wait_until(lambda: entries("other") >= goal and (main.children() or Path("resumed").exists()))
    time.sleep(seconds)
    family = main.children(recursive=True)
    process.kill()
    process.communicate()
    assert all_gone(family)
    return process.returncode < 0


def test_a_run_killed_at_random_moments_resumes_to_the_same_scores(monkeypatch):
    undisturbed = run(MODELS, **OPTIONS | {"jobs": 0})
    total = entries("cache")
    monkeypatch.setenv("WQBENCH_CACHE_DIR", "other")
    rng = random.Random(0)
    # Going by progress, not by time, spreads the kills over the run on any machine.
    killed = [
        kill_after(start(MODELS, out="resumed", **OPTIONS), goal, rng.uniform(0, 0.1))
        for goal in sorted(rng.sample(range(1, total), KILLS))
    ]
    print(f"{sum(killed)} of {KILLS} runs were killed before their end")
    assert killed[0]
    assert run(MODELS, out="resumed", **OPTIONS).ok
    assert Path("resumed/scores.csv").read_text("utf-8") == csv_text(undisturbed.scores)


def test_two_runs_share_a_cache_and_each_fit():
    slow = class_in_file(model("Slow"))(seconds=1, diary="fits")
    with ThreadPoolExecutor() as threads:  # each run has a worker process of its own
        first, second = threads.map(lambda _: run(slow, folds=2, jobs=1), range(2))
    assert first.ok and second.ok
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    assert len(Path("fits").read_text().split()) == 2


def test_a_run_of_several_stations_resumes(tmp_path):
    assert_resumes_after_a_kill_within_a_station(tmp_path, jobs=1)

import os
import random
import time
from pathlib import Path

import psutil

from runner.support import all_gone, model, start, wait_until

KILLS = int(os.environ.get("WQBENCH_TEST_KILLS", "2"))
MODELS = [model("Slow[seconds=0.1,scale=[1,2]]"), "climatology"]
OPTIONS = {"folds": 2 + KILLS // 2, "dataset": f"synthetic[length={300 + 50 * KILLS}]", "jobs": 2}


def finish(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output


def entries(cache):
    return len(list(Path(cache).glob("*/*.npz")))


def kill_after(process, goal, seconds):
    run = psutil.Process(process.pid)
    wait_until(lambda: entries("other") >= goal and (run.children() or Path("resumed").exists()))
    time.sleep(seconds)
    family = run.children(recursive=True)
    process.kill()
    process.communicate()
    assert all_gone(family)
    return process.returncode < 0


def test_a_run_killed_at_random_moments_resumes_to_the_same_scores(monkeypatch):
    finish(start(MODELS, out="undisturbed", **OPTIONS))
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
    finish(start(MODELS, out="resumed", **OPTIONS))
    assert Path("resumed/scores.csv").read_bytes() == Path("undisturbed/scores.csv").read_bytes()


def test_two_runs_share_a_cache_and_each_fit():
    models = [model("Slow[seconds=1,diary=fits]")]
    for process in [start(models, out=out, folds=2) for out in "ab"]:
        finish(process)
    assert Path("a/scores.csv").read_bytes() == Path("b/scores.csv").read_bytes()
    assert len(Path("fits").read_text().split()) == 2

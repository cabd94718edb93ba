"""Which jobs get a GPU, and how they share it. The GPU is a pretence."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest
import torch

import wqbench
from runner.support import run
from wqbench.execution.workers.backends import Work
from wqbench.execution.workers.pool import Pool

MODEL = """
from pathlib import Path
import numpy as np
import {library}
from wqbench import Forecaster, PointForecast

class Noted(Forecaster):
    {declaration}

    def fit(self, past):
        Path({diary!r}).write_text(past.device)
        self.version = {library}.__version__

    def predict(self, history, origins):
        return PointForecast(np.zeros((len(origins), 1, 1)))
"""


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


@pytest.mark.parametrize(
    ("library", "declaration", "wanted", "expected"),
    [
        ("torch", "", "auto", "cuda"),
        ("torch", "gains_from_gpu = False", "auto", "cpu"),
        ("scipy", "", "auto", "cpu"),
        ("scipy", "gains_from_gpu = True", "auto", "cuda"),
        ("torch", "gains_from_gpu = True", "cpu", "cpu"),
        ("scipy", "gains_from_gpu = False", "cuda", "cuda"),
    ],
)
def test_a_model_gets_the_gpu_if_it_may_gain(gpu, tmp_path, library, declaration, wanted, expected):
    file, diary = tmp_path / "noted.py", tmp_path / "diary"
    file.write_text(MODEL.format(library=library, declaration=declaration, diary=str(diary)))
    results = run(f"{file}:Noted", device=wanted)
    assert diary.read_text() == expected
    mixed = (wanted, expected) == ("auto", "cuda")  # persistence stays on the CPU
    assert results.record["device"] == ("cpu and cuda" if mixed else expected)


def test_the_built_in_networks_stay_on_the_cpu(gpu):
    results = run("lstm[baseline_epochs=1]")
    assert results.record["device"] == "cpu"
    assert set(results.leaderboard["status"]) == {"ranked"}


@dataclass(frozen=True, eq=False)
class TakesGpuMemory(Work):
    """Like a CUDA context, a file named after the process stands for memory until that ends."""

    card: Path
    on_gpu = True

    def __call__(self):
        (self.card / str(os.getpid())).touch()
        time.sleep(0.05)
        return sum(psutil.pid_exists(int(holder.name)) for holder in self.card.iterdir())


def test_one_worker_at_a_time_holds_gpu_memory(tmp_path):
    works = [TakesGpuMemory(tmp_path, versions={}, owner=owner) for owner in "aab"]
    with Pool(slots=3, timeout=None) as pool:
        assert pool.each(pool.call, works) == [1, 1, 1]


def test_a_bad_number_of_gpu_jobs_is_refused(monkeypatch):
    monkeypatch.setenv("WQBENCH_GPU_JOBS", "0")
    with pytest.raises(wqbench.InputError, match="WQBENCH_GPU_JOBS"):
        Pool(slots=1, timeout=None)

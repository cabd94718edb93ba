"""Models that go wrong in every way a stranger's code can. Runs load them as `file.py:Class`."""

import ctypes
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import wqbench


@dataclass
class Healthy(wqbench.Forecaster):
    scale: float = 1.0

    def fit(self, past):
        self.targets, self.steps = past.targets, len(past.horizons)

    def predict(self, history, origins):
        last = history.select(self.targets).filled(0.0)[origins, None].repeat(self.steps, 1)
        return wqbench.MixtureForecast.normal(last, self.scale)


@dataclass
class Slow(Healthy):
    """Random, and with a fit to cache, so that a resumed run has something to get wrong."""

    seconds: float = 0.0
    diary: str = os.devnull
    gate: str = os.devnull

    def fit(self, past):
        with Path(self.diary).open("a") as diary:
            print(os.getppid(), file=diary)
        while not Path(self.gate).exists():
            time.sleep(0.02)
        time.sleep(self.seconds)
        self.restore(past, {"scale": self.scale * np.random.uniform(1, 2, ())})

    def state(self):
        return {"scale": np.array(self.scale)}

    def restore(self, past, state):
        super().fit(past)
        self.scale = float(state["scale"])


class Raises(Healthy):
    def fit(self, past):
        print("some words before the end")
        raise RuntimeError("the pump is broken")


class ReturnsNan(Healthy):
    def predict(self, history, origins):
        return wqbench.PointForecast(super().predict(history, origins).mean() * np.nan)


class Hangs(Healthy):
    def fit(self, past):
        ctypes.PyDLL(None).sleep(300)  # C code that does not let go of the GIL


class Hoards(Healthy):
    def fit(self, past):
        self.hoard = np.ones(2**29, np.uint8)
        time.sleep(300)


class Segfaults(Healthy):
    def fit(self, past):
        ctypes.string_at(0)


class Exits(Healthy):
    def fit(self, past):
        os._exit(3)


class Vandal(Healthy):
    """Works, but breaks its process for whoever comes next."""

    def fit(self, past):
        wqbench.Series.resolution = None  # scoring needs it
        super().fit(past)


@dataclass
class Stuck(Hangs):
    """Starts children, writes the family's process ids to `report`, and hangs."""

    report: str = ""

    def fit(self, past):
        sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(300)"]
        children = [subprocess.Popen(sleeper, start_new_session=away) for away in (False, True)]
        Path(self.report).write_text(" ".join(map(str, [os.getpid(), *(c.pid for c in children)])))
        super().fit(past)

"""Quick models and data of every kind that a page must cope with, under awkward names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import wqbench

AWKWARD = ["<script>alert(1)</script>", "=1+1", "$x$", "a|b", "[red]", "back\\slash\"quote'.dot"]


@dataclass
class Gated(wqbench.Forecaster):
    """The last reading inside two Gaussians, with a gate that opens on a jump."""

    width: float = 1.0
    wide_share: float = 0.1

    def fit(self, past):
        self.targets, self.horizons = past.targets, np.array(past.horizons)
        changes = np.diff(past.series.select(self.targets).values, axis=0)
        self.step = np.nanmean(np.abs(changes), axis=0) + 1e-6

    def predict(self, history, origins):
        known = history.select(self.targets).filled(0.0)
        last = known[origins, None].repeat(len(self.horizons), 1)
        jump = np.abs(last - known[origins - 1, None]) / self.step
        gate = jump / (jump + 8)
        scale = self.width * self.step * np.sqrt(self.horizons)[:, None] * (1 + 2 * gate)
        return wqbench.MixtureForecast(
            np.array([1 - self.wide_share, self.wide_share]),
            last[..., None],
            scale[..., None] * [1, 4],
            diagnostics={"event_probability": gate},
        )


@dataclass
class Point(Gated):
    def predict(self, history, origins):
        return wqbench.PointForecast(super().predict(history, origins).mean())


@dataclass
class Pretrained(Gated):
    width: float = 0.7
    pretrained = True


@dataclass
class Failing(Gated):
    def fit(self, past):
        raise RuntimeError("<script>alert(2)</script> in /home/someone/secret/model.py")


@dataclass
class Declining(Gated):
    def declines(self, past):
        return "It needs <b>rain</b>."


@dataclass
class Choosy(Gated):
    def declines(self, past):
        return "It needs turbidity." if "turbidity" not in past.targets else None


@dataclass
class Unsure(wqbench.Classifier):
    """The nearest class centre, with a spread of draws."""

    def fit(self, examples):
        rows = [examples.labels == k for k in range(len(examples.classes))]
        self.centres = np.array([examples.features[own].mean(0) for own in rows])

    def predict(self, features):
        distance = ((features[:, None] - self.centres) ** 2).sum(-1)
        odds = np.exp(-(distance - distance.min(1, keepdims=True))[..., None] * [0.2, 0.4, 0.6])
        return wqbench.ClassProbabilities.from_draws(odds / odds.sum(1, keepdims=True))


def named(name, width):
    return type(name, (Gated,), {"__module__": __name__})(width)


def series(names=("turbidity", "ph"), steps=700, seed=0):
    """Random walks with a gap at steps 300 to 339, and a spike of 500 at step 500."""
    values = np.random.default_rng(seed).normal(size=(steps, len(names))).cumsum(0) / 10 + 7
    values[300:340], values[500, 0] = np.nan, 500
    frame = pd.DataFrame(values, pd.date_range("2024-03-01", periods=steps, freq="h"), list(names))
    return wqbench.Series.from_frame(frame)


def river(name, seed):
    """A dataset of this name. The first has no turbidity."""
    data = series(("turbidity", "ph") if seed else ("ph",), seed=seed)
    return type(name, (wqbench.Dataset,), {"__module__": __name__, "load": lambda _: data})()


def stuck():
    times = pd.date_range("2024-03-01", periods=400, freq="D")
    return wqbench.Series.from_frame(pd.DataFrame({"ph": 7.0}, times))


def table(classes=("0", "1"), rows=300):
    rng = np.random.default_rng(0)
    labels = np.arange(rows) % len(classes)
    frame = pd.DataFrame(rng.normal(size=(rows, 2)) + labels[:, None], columns=AWKWARD[:2])
    return wqbench.Table.from_frame(frame.assign(kind=np.array(classes)[labels]), "kind")

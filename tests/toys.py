"""Small series, tables and models that the harness's tests share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import wqbench


def river(length=700, seed=0, gaps=0.0):
    """Two autoregressive variables with a daily cycle."""
    rng = np.random.default_rng(seed)
    noise = pd.DataFrame(rng.normal(size=(length, 2))).ewm(alpha=0.3).mean().to_numpy()
    daily = np.sin(2 * np.pi * np.arange(length) / 24)[:, None]
    values = np.round([10, 8] + noise + daily * [1, 0.5], 3)
    values[rng.random(values.shape) < gaps] = np.nan
    times = pd.date_range("2024-01-01", periods=length, freq="h", name="time")
    return pd.DataFrame(values, times, ["turbidity", "dissolved_oxygen"])


def lately(frame, hours_ago=0):
    """The same hourly readings, ending that long before now."""
    end = pd.Timestamp.now().floor("h") - pd.Timedelta(hours=hours_ago)
    return frame.set_axis(pd.date_range(end=end, periods=len(frame), freq="h", name="time"))


def series(**options):
    return wqbench.Series.from_frame(river(**options))


def samples(count=200, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(count, 3)), columns=["a", "b", "c"])
    frame["kind"] = np.where(frame["a"] + 0.5 * rng.normal(size=count) > 0.3, "safe", "unsafe")
    return frame


@dataclass
class Last(wqbench.Forecaster):
    """The last reading, with Gaussian noise of a given size."""

    sd: float = 1.0

    def fit(self, past):
        self.targets, self.horizons = past.targets, past.horizons
        self.usual = np.nanmean(past.series.select(past.targets).values, axis=0)

    def centre(self, history, origins):
        return history.filled(self.usual)[origins]

    def predict(self, history, origins):
        centre = self.centre(history.select(self.targets), origins)
        return wqbench.MixtureForecast.normal(
            centre[:, None].repeat(len(self.horizons), 1), self.sd
        )


def pooled(results, metric, model):
    scores = results.scores.query("fold == 'all' and metric == @metric and model == @model")
    return scores.set_index(["target", "horizon"])

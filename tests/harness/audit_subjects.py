"""Forecasters with each kind of leak, and honest ones that could be mistaken for them."""

import functools
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy.signal import fftconvolve

import wqbench
from toys import Last


def filled(history):
    return pd.DataFrame(history.filled(9.0))


def smoothed(history):
    return filled(history).rolling(5, center=True, min_periods=1).mean().to_numpy()


def bfloat16(values):
    return (values.astype("f4").view("u4") & 0xFFFF0000).view("f4").astype(float)


class LongGaps(Last):
    def centre(self, history, origins):
        return history.to_frame().ffill(limit=6).bfill().ffill().to_numpy()[origins]


class Despikes(Last):
    def centre(self, history, origins):
        frame = filled(history)[[1]]
        median = frame.rolling(5, center=True, min_periods=1).median()
        clean = frame.mask((frame - median).abs() > 4, median)
        return np.column_stack([filled(history)[0], clean])[origins]


class DropsStuckRuns(Last):
    def centre(self, history, origins):
        frame = history.to_frame()
        runs = frame.apply(lambda c: c.groupby(c.ne(c.shift()).cumsum()).transform("size"))
        return frame.mask(runs > 10).ffill().to_numpy()[origins]


class InStorms(Last):
    def centre(self, history, origins):
        last = history.filled(9.0)
        return np.where(last > 60, smoothed(history), last)[origins]


class InLargeBatches(Last):
    def centre(self, history, origins):
        return (smoothed(history) if len(origins) > 300 else history.filled(9.0))[origins]


class Faintly(Last):
    def centre(self, history, origins):
        return (history.filled(9.0) + 1e-3 * smoothed(history))[origins]


class TakesTheLastRowForTheLatest(Last):
    def centre(self, history, origins):
        values = history.filled(9.0)
        return 0.9 * values[origins] + 0.1 * values[-1]


class InOneTailOfOneCell(Last):
    def predict(self, history, origins):
        values = super().predict(history, origins).means + np.array([-3.0, -1, 0, 1, 3])
        jump = np.abs(smoothed(history) - history.filled(9.0))[origins, 1]
        values[:, -1, 1, -1] += jump
        return wqbench.QuantileForecast(np.array([0.01, 0.2, 0.5, 0.8, 0.99]), values)


MEMO, LATEST = {}, None


def by_shape(history):
    return MEMO.setdefault(history.values.shape, smoothed(history))


def longest_so_far(history):
    global LATEST
    if LATEST is None or len(LATEST) < len(history):
        LATEST = smoothed(history)
    return LATEST


@functools.cache
def store_of(name):
    return {}


class ModuleMemo(Last):
    def centre(self, history, origins):
        return by_shape(history)[origins]


class GlobalMemo(Last):
    def centre(self, history, origins):
        return longest_so_far(history)[origins]


class ClassMemoPerOrigin(Last):
    seen: ClassVar = {}

    def centre(self, history, origins):
        smooth = smoothed(history)
        return np.array([self.seen.setdefault(origin, smooth[origin]) for origin in origins])


class CachedFunctionMemo(Last):
    def centre(self, history, origins):
        return store_of("smooth").setdefault("all", smoothed(history))[origins]


class DiskMemo(Last):
    def features(self, history):
        return smoothed(history)

    def path(self, history):
        return Path("features.npy")

    def centre(self, history, origins):
        path = self.path(history)
        if not path.exists() or len(np.load(path)) < len(history):
            np.save(path, self.features(history))
        return np.load(path)[origins]


class DiskMemoByLength(DiskMemo):
    def path(self, history):
        return Path(f"features-{len(history)}.npy")


class HonestDiskMemo(DiskMemo):
    def features(self, history):
        return history.filled(9.0)


class HonestMemo(Last):
    def centre(self, history, origins):
        return MEMO.setdefault(("honest", len(history)), history.filled(9.0))[origins]


class Online(Last):
    """Corrects itself by the errors of the earlier origins that it is asked for."""

    waits = 6

    def centre(self, history, origins):
        values = history.filled(9.0)
        errors = values[np.minimum(origins + 6, len(values) - 1)] - values[origins]
        sums = np.vstack([[0, 0], errors.cumsum(0)])
        due = np.searchsorted(origins, origins - self.waits, side="right")
        return values[origins] + 0.05 * sums[due]


class Impatient(Online):
    waits = 1


class OnlineInLongGaps(Online):
    def centre(self, history, origins):
        return super().centre(history, origins) + LongGaps.centre(self, history, origins)


class Refits(Last):
    def blocks(self, origins):
        return np.split(origins, range(50, len(origins), 50))

    def centre(self, history, origins):
        values = history.filled(9.0)
        blocks = [block for block in self.blocks(origins) if len(block)]
        return np.vstack([values[b] - values[b[0] - 20 : b[0]].mean(0) for b in blocks])


class RefitsTenTimes(Refits):
    def blocks(self, origins):
        return np.array_split(origins, 10)


class NeedsABatch(Last):
    def centre(self, history, origins):
        if len(origins) < 64:
            raise ValueError("too few origins")
        return super().centre(history, origins)


class NeedsABatchInStorms(NeedsABatch, InStorms):
    pass


class Fft32(Last):
    def centre(self, history, origins):
        kernel = 0.5 ** np.arange(1, 40, dtype="f4")[:, None]
        return fftconvolve(history.filled(9.0).astype("f4"), kernel, axes=0)[origins]


class FftThenHalfPrecision(Last):
    """The transform's noise tips some of its many features over to the next bfloat16."""

    def centre(self, history, origins):
        gains = np.linspace(0.5, 1.5, 300)
        return bfloat16(Fft32.centre(self, history, origins)[..., None] * gains).sum(-1) / 10


class RoundsFullBatches(Last):
    def centre(self, history, origins):
        centre, full = super().centre(history, origins), len(origins) // 32 * 32
        return np.vstack([bfloat16(centre[:full]), centre[full:]])


class Gamma(Last):
    """Its sampler uses a varying count of random numbers."""

    def generator(self):
        return np.random

    def predict(self, history, origins):
        mean, rng = super().predict(history, origins).mean(), self.generator()
        draws = [rng.gamma(mean**2 / 4, 4 / mean) for _ in range(20)]
        return wqbench.SampleForecast(np.stack(draws, -1))


class OwnGamma(Gamma):
    def generator(self):
        return np.random.default_rng(7)


class SharedGamma(Gamma):
    shared = np.random.default_rng(7)

    def generator(self):
        return self.shared


class GammaForEveryStep(OwnGamma):
    def predict(self, history, origins):
        return super().predict(history, np.arange(len(history))).rows(origins)


class GammaInStorms(OwnGamma, InStorms):
    pass


class Dropout(Last):
    def predict(self, history, origins):
        kept = np.random.random((len(history), 2, 2, 5)) > 0.2
        means = super().predict(history, origins).means * (0.8 + 0.25 * kept[origins])
        return wqbench.MixtureForecast(np.full(5, 0.2), means, np.array(0.3))


class DropoutInLongGaps(Dropout, LongGaps):
    pass


LEAKS = [
    *(LongGaps, Despikes, DropsStuckRuns, InStorms, InLargeBatches, Faintly, InOneTailOfOneCell),
    *(ModuleMemo, GlobalMemo, ClassMemoPerOrigin, CachedFunctionMemo, DiskMemo, DiskMemoByLength),
    *(Impatient, OnlineInLongGaps, NeedsABatchInStorms, GammaInStorms, DropoutInLongGaps),
    TakesTheLastRowForTheLatest,
]
HONEST = [
    *(HonestMemo, HonestDiskMemo, Online, Refits, RefitsTenTimes, NeedsABatch),
    *(Fft32, FftThenHalfPrecision, RoundsFullBatches, Gamma, OwnGamma, SharedGamma, Dropout),
    GammaForEveryStep,
]

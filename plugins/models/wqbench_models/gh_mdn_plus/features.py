"""What the network is told at each origin, nearly all of it relative to recent errors.

Features come in pairs of lists: signed ones, which change sign if the series is turned upside
down, and plain ones. None is a level or a date, which a network would learn by heart.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase
from wqbench_models.gh_mdn_plus.rounding import sensor_grid
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import clock, lagged, squash

LONGEST_SPELL = 24
"""Steps beyond which one gap or excursion is as long as another, to the network."""
Parts = dict[str, Floats]
Index = tuple[Ints, Ints]


class Features(NamedTuple):
    """Arrays by name. `station…` are (origin, feature), `own…` are (origin, target, feature),
    and the others (origin, horizon, target) or that with a feature axis.

    `inputs` go to the network, and in its units a reading is `base + scale × label`.
    """

    inputs: Parts
    base: Floats
    scale: Floats
    labels: Floats


def features(
    signals: Signals, baselines: Iterable[Baseline], origins: Ints, horizons: Ints
) -> Features:
    """For each baseline's target, at the `horizons` wanted at each origin: (origin, horizon)."""
    each = [_target(signals, baseline, origins, horizons) for baseline in baselines]
    parts = {
        name: np.stack([part[name] for part in each], axis=1 if name.startswith("own") else 2)
        for name in each[0]
    }
    base, scale, labels = (parts.pop(name) for name in ("base", "scale", "labels"))
    return Features(parts | _station(signals, origins), base, scale, labels)


def _station(signals: Signals, origins: Ints) -> Parts:
    """The time of day, and the main facts about every variable."""
    level, day = signals.level, signals.cycle * signals.series.step
    signed = [
        signals.change / signals.volatility,
        (level - lagged(level, 4)) / signals.volatility / 3,
        signals.to_medians[0] / signals.slow / 4,
    ]
    plain = [np.log(signals.fast / signals.slow), clock(signals.series, day, day / 2)]
    return {
        "station_signed": squash(np.hstack(signed)[origins]),
        "station": squash(np.hstack(plain)[origins]),
    }


def _target(signals: Signals, baseline: Baseline, origins: Ints, horizons: Ints) -> Parts:
    column, at = baseline.column, (origins[:, None], np.searchsorted(baseline.horizons, horizons))
    unit = signals.units.change[column]
    base = unit * (signals.now[origins, column, None] + baseline.expected[at])
    scale = unit * baseline.scale[at]
    grid = sensor_grid(baseline.series.values[:, 0])
    own_signed, own = _own(signals, column, baseline, grid / unit)
    return _ahead(signals, column, baseline, at) | {
        "own_signed": _table([feature[origins] for feature in own_signed]),
        "own": _table([feature[origins] for feature in own]),
        "grid": grid[origins, None] / scale,
        "last_signed": (baseline.series.filled(signals.units.centre[column])[origins] - base)
        / scale,
        "base": base,
        "scale": scale,
        "labels": baseline.errors[at] / baseline.scale[at],
    }


def _own(
    signals: Signals, column: int, baseline: Baseline, grid: Floats
) -> tuple[list[Floats], list[Floats]]:
    """The target's recent path, errors, gaps and rounding."""
    level, change, age, now, volatility, slow = (
        values[:, column]
        for values in (
            signals.level,
            signals.change,
            signals.age,
            signals.now,
            signals.volatility,
            signals.slow,
        )
    )
    shocks, noise = np.nan_to_num(baseline.shocks), baseline.noise
    steps, moved = np.arange(len(level)), np.abs(change) > 1e-9
    last_move = np.maximum.accumulate(np.where(moved, steps, 0))
    windows = (pd.Series(level).rolling(days * signals.cycle, min_periods=1) for days in (1, 7))
    ranges = [(window.min().to_numpy(), window.max().to_numpy()) for window in windows]
    anomaly = now - recent(now, 1000)
    length, _, depth = signals.excursion
    signed = [
        *(lagged(change, lag) / volatility for lag in range(3)),
        *((level - lagged(level, lag)) / volatility / lag**0.5 for lag in (6, 12, signals.cycle)),
        *(lagged(shocks, lag) / noise for lag in range(3)),
        *(recent(shocks, half_life) / noise * half_life**0.5 for half_life in (3, 12)),
        *((recent(level, half_life) - level) / volatility for half_life in (2, 6)),
        *(distance[:, column] / volatility / 2 for distance in signals.to_medians),
        *(3 * (2 * level - high - low) / (high - low + volatility) for low, high in ranges),
        np.sign(change[last_move]),
        depth[:, column] / 3,
    ]
    plain = [
        *(np.log((high - low) / volatility + 1) - 2 for low, high in ranges),
        *(2 * np.log(size / noise) for size in baseline.shock_sizes),
        *np.log([volatility / noise, volatility / slow, noise]),
        np.log(np.abs(now) / noise + 1) / 2 - 2,
        anomaly / (slow + recent(np.abs(anomaly), 1000)),
        np.minimum(age, LONGEST_SPELL),
        3 * recent(1.0 * (age > 0), 12),
        np.log1p(steps - last_move),
        2 - 2 * recent(1.0 * moved, 12),
        grid / noise,
        2.0 * (length[:, column] > 0),
        np.minimum(length[:, column], LONGEST_SPELL) / 2,
        np.abs(np.delete(depth, column, axis=1)).max(axis=1, initial=0) / 10,
    ]
    return signed, plain


def _ahead(signals: Signals, column: int, baseline: Baseline, at: Index) -> Parts:
    """Rival forecasts (`anchors`) and scales (`rulers`) to lean towards, and how all have fared."""
    origins, horizons = at[0], baseline.horizons[at[1]]
    expected, scale = baseline.expected[at], baseline.scale[at]
    level, profile = signals.level[:, column], signals.profiles[-1][:, column]
    same_phase = (origins - -horizons % signals.cycle).clip(0)
    seasonal = profile[same_phase] - profile[(origins - signals.cycle).clip(0)]
    # Where the usual move dwarfs the error, persistence is too far away to be a steady anchor.
    damping = np.maximum(1, recent(np.abs(baseline.expected), 24)[at] / scale)
    length, height = signals.excursion.length[origins, column], baseline.height[origins]
    away = length > 0
    to_day, to_median = (each[origins, column] - expected for each in signals.to_medians[:2])
    anchors = [
        baseline.short[at] - baseline.long[at],
        -expected / damping,
        to_day + seasonal,
        to_median + seasonal,
        away * (to_median + height),  # the excursion goes on
        away * (to_median + seasonal),  # it ends
    ]
    noise = baseline.noise[origins]
    rulers = [
        np.log(baseline.calm[origins] / noise),
        np.log(baseline.shock_sizes[0][origins] / noise),
        away * np.log(np.abs(height) / noise + 0.3),
    ]
    day_before = level[same_phase] - level[(same_phase - horizons).clip(0)]
    errors = baseline.matured((baseline.errors / baseline.scale).clip(-4, 4))
    missed = baseline.miss(baseline.expected, 24)[at]
    signed = [
        *(change / scale for change in (*anchors, expected, day_before - expected)),
        np.nan_to_num(errors[at]),
        3 * recent(errors, 48)[at],
    ]
    plain = [
        np.log(missed),
        np.log(baseline.miss(0, 24)[at] / missed),
        4 * np.log(baseline.miss(baseline.short, 100)[at] / baseline.miss(baseline.long, 100)[at]),
        recent_at_phase(np.abs(errors) - 1, signals.cycle, 5)[same_phase, at[1]],
        np.log(baseline.growth[at] / np.sqrt(horizons)),
        np.log(horizons) - 1.5,
        2.0 * away,
        np.minimum(length, LONGEST_SPELL) / 3,
        rulers[0],
    ]
    return {
        "rulers": np.stack([np.broadcast_to(ruler, scale.shape) for ruler in rulers], axis=-1),
        "anchors_signed": np.stack(signed[: len(anchors)], axis=-1),
        "ahead_signed": _table(signed),
        "ahead": _table(plain),
    }


def _table(columns: list[Floats]) -> Floats:
    return squash(np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32))

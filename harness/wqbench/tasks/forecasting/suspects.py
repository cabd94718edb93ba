"""The origins at which a look ahead would most likely show."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats, Ints
from wqbench.core.series import Series

FEWEST, MOST = 7, 16
STEPS_REPLAYED = 45_000
"""A replay's cost grows with the history, so a long one gets fewer suspects."""
RECENT_STEPS = 12
SPIKE_WINDOW = 5


def choose_suspects(
    history: Series,
    origins: Ints,
    targets: Sequence[str],
    horizons: Sequence[int],
    means: Floats,
    staleness: int,
    rng: np.random.Generator,
) -> Ints:
    """Rising origins: the best by each criterion, and random ones for the rest.

    `means` are the model's forecasts from `origins`.
    """
    readings, missing = history.filled(), np.isnan(history.values)
    moves = np.nan_to_num(np.abs(np.diff(readings, axis=0, prepend=readings[:1])))
    unit = moves.mean(0) + 1e-12
    readings, moves, columns = readings / unit, moves / unit, history.positions(targets)

    truth = history.select(targets).ahead(horizons)[origins] / unit[columns]
    last = readings[origins][:, None, columns]
    gain = np.nan_to_num(np.abs(truth - last) - np.abs(truth - means / unit[columns]))
    unrest = pd.DataFrame(moves[:, columns]).ewm(span=RECENT_STEPS).mean().to_numpy()[origins]
    foresight = (gain / (1 + unrest[:, None]) / np.sqrt(horizons)[:, None]).max(1)

    long_gap, *other_gaps = (score[origins] for score in _in_gaps(history, staleness, rng))
    spike, extreme, *other_events = (
        score[origins] for score in _at_events(readings, moves, columns, rng)
    )
    foresight_in_gap = foresight.max(1) * missing[origins].any(1)
    always = [gain.max((1, 2)), foresight.max(1), long_gap, foresight_in_gap, spike, extreme]
    in_turn = [foresight[:, rng.integers(len(targets))], *other_gaps, *other_events]
    in_turn.append(_before_sticking(history.values[:, columns])[origins])
    count = int(np.clip(STEPS_REPLAYED // len(history), FEWEST, MOST))
    return origins[_best_of_each([*always, *rng.permutation(in_turn)], count, rng)]


def _best_of_each(criteria: list[Floats], count: int, rng: np.random.Generator) -> Ints:
    """Rising positions, of which at least one is random. The last has no later data to use."""
    free = np.arange(len(criteria[0])) < len(criteria[0]) - 1
    chosen: list[int] = []
    for score in criteria:
        merit = np.nan_to_num(score) * free
        if merit.max() > 0 and len(chosen) < count - 1:
            chosen.append(rng.choice(np.flatnonzero(merit == merit.max())))
            free[chosen[-1]] = False
    others = rng.permutation(np.flatnonzero(free))[: count - len(chosen)]
    return np.sort([*chosen, *others])


def _in_gaps(history: Series, staleness: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Filling from a gap's far end may be limited to long gaps, or to a gap's end or start."""
    age, following = history.age(), history.to_frame().bfill().to_numpy()
    bridged = (age > 0) & np.isfinite(age) & ~np.isnan(following)
    age = np.where(bridged, age, 0)
    across = np.nan_to_num(np.abs(following - history.filled()))
    across /= across.max(0) + 1e-12
    yield (age * (age < staleness) * (1 + across)).sum(1)
    yield (age * (np.roll(age, -1, axis=0) == 0)).max(1)
    yield (across / np.maximum(age, 1) ** 2).sum(1)
    yield (bridged * rng.random(age.shape) / (1 + bridged.sum(0))).max(1)


def _before_sticking(values: Floats) -> Floats:
    """At the second of equal readings, how many there will be. Cleaning often drops such runs."""
    lengths = np.zeros(len(values))
    for column in values.T:
        starts = np.flatnonzero(np.diff(column, prepend=np.nan) != 0)
        sizes = np.diff(starts, append=len(column))
        second = starts[sizes > 1] + 1
        lengths[second] = np.maximum(lengths[second], sizes[sizes > 1])
    return lengths


def _at_events(
    readings: Floats, moves: Floats, targets: list[int], rng: np.random.Generator
) -> Iterator[Floats]:
    """Spikes, extremes, jumps and the step before one. Readings are in units of a mean move."""
    frame = pd.DataFrame(readings)
    around = frame.rolling(SPIKE_WINDOW, center=True, min_periods=1).median()
    spike = np.nan_to_num(np.abs(frame - around))
    level = np.nan_to_num(np.abs(frame - frame.mean()))
    any_variable = rng.integers(readings.shape[1], size=2)
    yield spike[:, targets].max(1)
    yield level[:, targets].max(1)
    yield spike[:, any_variable[0]]
    yield moves[:, targets].max(1)
    yield np.roll(moves, -1, axis=0)[:, targets].max(1)
    yield level[:, any_variable[1]]

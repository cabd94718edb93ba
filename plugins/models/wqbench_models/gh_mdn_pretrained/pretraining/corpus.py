"""Records to learn from: stretches of real stations, some of them altered, and synthetic rivers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator

from wqbench import Ints, Series, Variable
from wqbench_models.gh_mdn_plus.screening import Screen
from wqbench_models.gh_mdn_plus.signals import Signals, Units
from wqbench_models.gh_mdn_pretrained.pretraining import augmentation
from wqbench_models.gh_mdn_pretrained.pretraining.rivers import River, log_uniform

SOURCES = {"real": 0.35, "altered": 0.35, "synthetic": 0.3}
YOUNG_SHARE = 0.5  # of the records, which are so short that they hold a sixth of the steps
YOUNG_STEPS, MATURE_STEPS = 1000, 5000
FEWEST_READINGS = 300
UNNAMED_SHARE = 0.15  # of the targets lose their name, so that any variable can be forecast
DROPPED_SHARE = 0.2  # of the other variables
FORESEEN_SHARE = 0.4  # of the records with weather
WEATHER = ("air_temperature", "radiation", "rainfall")
STALENESS = 24
FIRST_ORIGIN = 36  # so that three days of readings are within what the network has seen
ORIGIN_SHARE = 0.35  # neighbouring origins are much alike


class Record(NamedTuple):
    """`origins` are those to learn from, for each target's column among the signals' variables."""

    signals: Signals
    origins: dict[int, Ints]
    horizons: Ints


def records(stations: Sequence[Series], seed: int, numbers: Iterable[int]) -> Iterator[Record]:
    """Each has a generator of its own, so a change to one leaves the others alone."""
    frames = [station.for_models().to_frame().reset_index(drop=True) for station in stations]
    for number in numbers:
        rng = np.random.default_rng([seed, number])
        steps = YOUNG_STEPS if rng.random() < YOUNG_SHARE else MATURE_STEPS
        match rng.choice(list(SOURCES), p=list(SOURCES.values())):
            case "real":
                frame = _stretch(frames, steps, rng)
            case "altered":
                frame = _altered(frames, steps, rng)
            case _:
                frame = _synthetic(steps, rng)
        if record := _record(frame, rng):
            yield record


def _stretch(frames: list[pd.DataFrame], steps: int, rng: Generator) -> pd.DataFrame:
    """Long records are drawn more often, but not in proportion: variety matters more."""
    chances = np.sqrt([len(frame) for frame in frames])
    frame = frames[rng.choice(len(frames), p=chances / chances.sum())]
    start = rng.integers(max(1, len(frame) - steps))
    return frame[start : start + steps].reset_index(drop=True)


def _altered(frames: list[pd.DataFrame], steps: int, rng: Generator) -> pd.DataFrame:
    frame, other = _stretch(frames, steps, rng), _stretch(frames, 2 * steps, rng)
    if rng.random() < 0.3:
        other = augmentation.as_tides(other)
    elif rng.random() < 0.3:
        other = River(rng, steps).frame()
    for name in frame.columns.difference(WEATHER):
        readings = frame[name]
        if name in other and rng.random() < 0.6:
            readings = augmentation.mixed(readings, other[name], rng)
        elif rng.random() < 0.3:
            readings = augmentation.mixed(readings, other[rng.choice(other.columns)], rng)
        if rng.random() < 0.3:
            readings = augmentation.bent(readings, rng)
        readings = augmentation.through_a_sensor(readings, rng)
        if rng.random() < 0.04:
            frame[f"{name}_extreme"] = augmentation.window_extreme(readings, rng)
        frame[name] = readings
    return frame


def _synthetic(steps: int, rng: Generator) -> pd.DataFrame:
    frame = River(rng, steps).frame()
    for name in frame.columns.difference(WEATHER):
        frame[name] = augmentation.through_a_sensor(frame[name], rng)
    return frame.drop(columns=[name for name in ("stage", *WEATHER) if rng.random() < 0.55])


def _record(frame: pd.DataFrame, rng: Generator) -> Record | None:
    """None if nothing in the frame can be forecast."""
    trained = round(len(frame) * rng.uniform(0.1, 0.7))
    usable = (frame.count() >= FEWEST_READINGS) & (frame[:trained].nunique() > 1)
    frame = frame.loc[:, usable & (rng.random(frame.shape[1]) > DROPPED_SHARE)]
    lead = int(rng.choice([6, 24, 24, 24, 48])) if rng.random() < FORESEEN_SHARE else 0
    variables: list[Variable] = []
    for name in frame.columns:
        variable = Variable.named(name)
        if name in WEATHER:
            frame[name], variable = frame[name].shift(-lead), replace(variable, lead=lead)
        elif rng.random() < UNNAMED_SHARE:
            variable = Variable(f"unnamed_{len(variables)}")
        variables.append(variable)
    columns = [n for n, variable in enumerate(variables) if variable.role == "target"]
    if not columns:
        return None
    series = Series(frame.to_numpy(), tuple(variables), pd.Timestamp(0), pd.Timedelta(hours=1))
    series = Screen.of(series.head(trained)).apply(series)
    signals, horizons = Signals(series, Units.of(series.head(trained)), 0), _horizons(rng)
    return Record(signals, {n: _origins(signals, n, rng) for n in columns}, horizons)


def _origins(signals: Signals, column: int, rng: Generator) -> Ints:
    scored = np.flatnonzero(signals.age[:, column] < STALENESS)[FIRST_ORIGIN:]
    return scored[rng.random(len(scored)) < ORIGIN_SHARE]


def _horizons(rng: Generator) -> Ints:
    """A near, a middle and a far one. Half of the time they are the usual 6 and 24."""
    middle = 6 if rng.random() < 0.5 else round(log_uniform(rng, 1.6, 8.4))
    far = 24 if rng.random() < 0.5 else round(log_uniform(rng, 9, rng.choice([30, 48, 168])))
    return np.array([1, middle, far])

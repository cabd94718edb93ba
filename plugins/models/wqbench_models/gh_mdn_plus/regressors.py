"""The terms of the linear forecast of a target's change. Each is an array over the steps."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus import waves
from wqbench_models.gh_mdn_plus.analogs import Analogs
from wqbench_models.gh_mdn_plus.filters import recent
from wqbench_models.gh_mdn_plus.foresight import KnownInput
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import DAY, lagged

YEAR = 365.25 * DAY
LATEST_STEPS = 3
EARLIER_DAYS = ((1,), (2, 3), (4, 5, 6, 7))  # each group is averaged into one term
MEAN_HALF_LIVES = (6, 24, 96)
AMPLITUDE_HALF_LIVES = (3, 24)

Groups = list[tuple[float, Iterable[Floats]]]
"""Terms, with the relative strength of their ridge penalty. The less a group is likely to tell,
the more evidence its slopes need."""


def own_terms(target: Signals, analogs: Analogs) -> Groups:
    """From the target alone, so that every hourly station has the same ones."""
    return [
        (0.1, _latest_changes(target)),
        (1, _earlier_changes(target)),
        (1, _ways_to_usual_levels(target)),
        (1, _coming_daily_moves(target)),
        (1, _calendar(target)),
        (0.5, _moves_after_analogs(analogs)),
        (1, _stronger_daily_moves(target)),
        (2, _slopes_by_hour(target)),
        (2, _slopes_by_tide(target)),
        (2, _bends(target)),
        (2, _earlier_tides(target)),
        (4, _waves(target)),
    ]


def terms_of_others(signals: Signals, column: int) -> Groups:
    target = signals.of_variable(column)
    others = map(signals.of_variable, signals.companions(column))
    hour = _harmonic(target, target.cycle)
    return [(4, _moves_of_another(target, other, hour)) for other in others]


def terms_known_ahead(inputs: list[KnownInput], horizons: Ints) -> Groups:
    return [(0.5, known.terms(horizons)) for known in inputs]


def _latest_changes(target: Signals) -> Iterator[Floats]:
    for lag in range(LATEST_STEPS):
        yield lagged(target.level, lag) - lagged(target.level, lag + 1)


def _earlier_changes(target: Signals) -> Iterator[Floats]:
    """Changes over each twelfth of the last day, and step by step around a day ago."""
    cycle = target.cycle
    twelfths = (cycle * twelfth // 12 for twelfth in range(3, 12))
    lags = {LATEST_STEPS, LATEST_STEPS + 1, *twelfths, *range(cycle - 2, cycle + 3)}
    for near, far in pairwise(sorted(lag for lag in lags if lag >= LATEST_STEPS)):
        yield lagged(target.level, near) - lagged(target.level, far)


def _ways_to_usual_levels(target: Signals) -> Iterator[Floats]:
    """To the level at this hour on earlier days, to means that skip excursions, and to medians."""
    for days in EARLIER_DAYS:
        same_hour = [lagged(target.level, day * target.cycle) for day in days]
        yield np.mean(same_hour, axis=0) - target.level
    calm_level = target.deseasonalised + target.in_excursion * target.to_4_day_median
    for half_life in MEAN_HALF_LIVES:
        yield recent(calm_level, half_life) - target.deseasonalised
    yield from (target.to_day_median, target.to_4_day_median, target.to_12_day_median)


def _coming_daily_moves(target: Signals) -> Iterator[Floats]:
    for profile in (target.recent_profile, target.usual_profile):
        for lead in _leads(target.cycle):
            yield _coming_move(profile, lead, target.cycle)


def _moves_after_analogs(analogs: Analogs) -> Iterator[Floats]:
    """What followed the analogs, what led up to them, and how much higher they stood."""
    at_analogs = analogs.mean(analogs.path)
    for lead in (*_leads(analogs.cycle), -1, -min(3, analogs.cycle)):
        yield analogs.mean(analogs.path, lead) - at_analogs
    yield analogs.mean(analogs.swing) - analogs.swing


def _stronger_daily_moves(target: Signals) -> Iterator[Floats]:
    """The usual moves, times how much stronger than usual the cycle has been: sun or cloud."""
    profile, cycle = target.usual_profile, target.cycle
    usual = lagged(profile, cycle) - lagged(profile, cycle + 1)
    excess = target.without_spikes(target.change) - usual
    floor = 0.3 * recent(usual**2, 48) + 0.1 * target.volatility**2  # for the cycle's flat hours
    for half_life in AMPLITUDE_HALF_LIVES:
        strength = recent(excess * usual, half_life) / (recent(usual**2, half_life) + floor)
        for lead in _leads(cycle)[:-1]:
            yield strength.clip(-2, 2) * _coming_move(profile, lead, cycle)


def _slopes_by_hour(target: Signals) -> Iterator[Floats]:
    """A rise that is unusual means one thing at dawn and another at noon."""
    calm = target.deseasonalised
    moves = [calm - lagged(calm, steps) for steps in (1, 3, 8)]
    yield from _by_phase([*moves, target.to_day_median], _harmonic(target, target.cycle))


def _slopes_by_tide(target: Signals) -> Iterator[Floats]:
    moves = [target.change, target.level - lagged(target.level, 3), target.to_day_median]
    yield from _by_phase(moves, waves.phase(waves.tidal_wave(target, 2), target))


def _bends(target: Signals) -> Iterator[Floats]:
    """Let a small move differ from a large one, and a rise from a fall."""
    yield target.change.clip(-target.volatility, target.volatility)
    yield from map(np.abs, (target.change, target.to_day_median, target.to_4_day_median))
    yield target.volatility


def _earlier_tides(target: Signals) -> Iterator[Floats]:
    """The moves that followed this point of the tide, one and two lunar days ago."""
    lunar_day = 2 * waves.LUNAR_TIDE * waves.steps_per_hour(target)

    def level_before(steps: float) -> Floats:
        whole, part = divmod(max(steps, 0), 1)
        near, far = (lagged(target.level, int(whole) + extra) for extra in (0, 1))
        return near + part * (far - near)

    yield level_before(2 * lunar_day) - target.level
    for lag in (lunar_day, 2 * lunar_day):
        for lead in (1, max(2, target.cycle // 4)):
            yield level_before(lag - lead) - level_before(lag)


def _calendar(target: Signals) -> Iterator[Floats]:
    """Harmonics of the day, the half day and the year, and a constant, all sized by volatility."""
    periods = [target.cycle, target.cycle / 2, YEAR / target.series.step]
    for period in periods:
        yield from _by_phase([target.slow_volatility], _harmonic(target, period))
    yield target.slow_volatility


def _waves(target: Signals) -> Iterator[Floats]:
    """The daily and tidal waves lately seen in the changes, each as a cosine and a sine."""
    for wave in (
        waves.daily_wave(target, 2),
        waves.tidal_wave(target, 2),  # from neaps to springs
        waves.tidal_wave(target, 10),
        waves.tidal_wave(target, 10, waves.DAILY_TIDE),
        waves.tidal_wave(target, 4, waves.OVERTIDE),
    ):
        yield from (wave.real, wave.imag)


def _moves_of_another(target: Signals, other: Signals, hour: waves.Phasors) -> Iterator[Floats]:
    """Another variable's moves, and its ways to its usual levels.

    The way back from an excursion is left out: it would dwarf the volatility, which is calm again.
    """
    in_target_units = np.sqrt(
        target.volatility / other.volatility * target.slow_volatility / other.slow_volatility
    )
    in_excursion, calm = 1.0 * other.in_excursion, other.deseasonalised
    for level, steps in ((other.level, 1), (calm, 1), (other.level, target.cycle)):
        came_back = lagged(in_excursion, steps) > in_excursion
        yield in_target_units * np.where(came_back, 0, level - lagged(level, steps))
    yield in_target_units * other.to_day_median
    yield in_target_units * other.to_4_day_median
    # Water that warms unusually fast in the morning tells of sun, and so of oxygen to come.
    to_mean = in_target_units * (recent(calm, half_life=3) - calm)
    yield to_mean
    yield from _by_phase([to_mean], hour)


def _leads(cycle: int) -> list[int]:
    """The next step, and the next eighth, quarter, half and whole day."""
    return sorted({1, *(max(1, cycle // part) for part in (8, 4, 2, 1))})


def _coming_move(profile: Floats, lead: int, cycle: int) -> Floats:
    return lagged(profile, cycle - lead) - lagged(profile, cycle)


def _harmonic(target: Signals, period: float) -> waves.Phasors:
    steps = target.first + np.arange(len(target.series))
    return np.exp(2j * np.pi * steps / period)


def _by_phase(terms: list[Floats], phase: waves.Phasors) -> Iterator[Floats]:
    for term in terms:
        yield from (term * phase.real, term * phase.imag)

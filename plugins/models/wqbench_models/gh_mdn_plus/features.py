"""What the network is told, by name. benchmarks/feature_importance.py measures what each earns.

Nearly every feature is relative to recent changes or errors. None is a level or a date, which a
network would learn by heart. The factors and offsets only bring a feature to about unit size near
zero. A number in a name is a count of steps: a lag, a span or a half-life.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus import waves
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase
from wqbench_models.gh_mdn_plus.foresight import KnownInput
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import clock, lagged

LONGEST_SPELL = 24  # steps beyond which one gap or excursion is as long as another
LEAST_MOVE = 1e-9  # less is the arithmetic's rounding, not the sensor's
SEASON_HALF_LIFE = 1000
LARGEST_SHOCK = 10  # in units of the noise
SAME_HOUR_DAYS = 5  # the half-life of errors at one time of day
HABIT_HALF_LIFE = 400  # of what is typical of a target, such as the side on which it spikes
FARTHEST_HORIZON = 168  # steps beyond which one horizon is as far as another
MATURE_RECORD = 3000  # steps; the baseline gains little from more

KINDS = {
    "is_temperature": ("temperature",),
    "is_oxygen": ("dissolved_oxygen",),
    "is_ph": ("ph",),
    "is_salt": ("conductivity", "salinity"),
    "is_particles": ("turbidity", "chlorophyll"),
}

Named = dict[str, Floats]


class Features(NamedTuple):
    """`signed` ones change sign if the series is turned upside down, and `unsigned` ones do not."""

    signed: Named
    unsigned: Named


def station_features(signals: Signals) -> Features:
    """The main facts about every variable, and the clock. Each is shaped (step, column)."""
    level, volatility = signals.level, signals.volatility
    day = signals.cycle * signals.series.step
    signed: Named = {
        # Each variable's latest change.
        "all_change": signals.change / volatility,
        # Each variable's change over four steps.
        "all_change_over_4": (level - lagged(level, 4)) / volatility / 3,
        # Each variable's way back to its median of the last day.
        "all_to_day_median": signals.to_day_median / signals.slow_volatility / 4,
    }
    unsigned: Named = {
        # How much livelier than usual each variable is.
        "all_liveliness": np.log(signals.fast_volatility / signals.slow_volatility),
        # Sines and cosines of the day and the half day.
        "time_of_day": clock(signals.series, day, day / 2),
    }
    return Features(signed, unsigned)


def target_features(signals: Signals, baseline: Baseline, grid: Floats) -> Features:
    """One target's recent path, errors, gaps and rounding step. Each is shaped (step,)."""
    target = baseline.signals
    level, change, volatility = target.level, target.change, target.volatility
    shocks, noise = np.nan_to_num(baseline.shocks), baseline.noise
    steps, moved = np.arange(len(level)), np.abs(change) > LEAST_MOVE
    last_move = np.maximum.accumulate(np.where(moved, steps, 0))
    day_low, day_high = _range(level, target.cycle)
    week_low, week_high = _range(level, 7 * target.cycle)
    day_range, week_range = day_high - day_low, week_high - week_low
    anomaly = target.reading - recent(target.reading, SEASON_HALF_LIFE)
    usual_anomaly = target.slow_volatility + recent(np.abs(anomaly), SEASON_HALF_LIFE)
    daily_wave, tide = waves.daily_wave(target, 5), waves.tidal_wave(target, 2)
    day_phase, tide_phase = waves.phase(daily_wave, target), waves.phase(tide, target)
    relative_shocks = (baseline.shocks / lagged(noise, 1)).clip(-LARGEST_SHOCK, LARGEST_SHOCK)
    readings_seen = target.first + np.cumsum(target.age == 0)
    usual_shock = recent(np.abs(baseline.shocks), HABIT_HALF_LIFE) + 0.02

    def change_over(span: int) -> Floats:
        return (level - lagged(level, span)) / volatility / span**0.5

    def mean_shock(half_life: int) -> Floats:
        return recent(shocks, half_life) / noise * half_life**0.5

    signed: Named = {
        # The latest change, and the two before it.
        "change": change / volatility,
        "change_lag_1": lagged(change, 1) / volatility,
        "change_lag_2": lagged(change, 2) / volatility,
        # The change over a longer span, against a random walk's.
        "change_over_6": change_over(6),
        "change_over_12": change_over(12),
        "change_over_day": change_over(target.cycle),
        # The baseline's latest one-step error, and the two before it.
        "shock": shocks / noise,
        "shock_lag_1": lagged(shocks, 1) / noise,
        "shock_lag_2": lagged(shocks, 2) / noise,
        # The side on which the large ones usually fall.
        "shock_skew": recent(relative_shocks * np.abs(relative_shocks), HABIT_HALF_LIFE),
        # Where the target is in its own daily cycle and tide, whatever the clock's zone.
        "day_phase_cos": day_phase.real,
        "day_phase_sin": day_phase.imag,
        "tide_phase_cos": tide_phase.real,
        "tide_phase_sin": tide_phase.imag,
        # Whether those errors have lately been on one side.
        "mean_shock_3": mean_shock(3),
        "mean_shock_12": mean_shock(12),
        # The way back to the mean of the last few steps.
        "to_mean_6": (recent(level, 6) - level) / volatility,
        # The way back to a trailing median, without the daily cycle.
        "to_day_median": target.to_day_median / volatility / 2,
        "to_twelve_day_median": target.to_12_day_median / volatility / 2,
        # Where the level stands between the week's lowest and highest.
        "place_in_week_range": 3 * (2 * level - week_high - week_low) / (week_range + volatility),
        "place_in_day_range": 2 * (2 * level - day_high - day_low) / (day_range + volatility),
        # Which way the sensor last moved; a coarse one tends to flicker back.
        "last_move_direction": np.sign(change[last_move]),
    }
    unsigned: Named = {
        # How far apart the lowest and the highest level are.
        "day_range": np.log(day_range / volatility + 1) - 2,
        "week_range": np.log(week_range / volatility + 1) - 2,
        # The size of one-step errors by two memories, against the noise.
        "fast_noise": 2 * np.log(baseline.fast_noise / noise),
        "medium_noise": 2 * np.log(baseline.medium_noise / noise),
        # How much of the movement the baseline explains.
        "predictability": np.log(volatility / noise),
        # How much livelier than usual the target is.
        "liveliness": np.log(volatility / target.slow_volatility),
        # The size of one-step errors, against the training span's typical change.
        "noise": np.log(noise),
        # How far the reading is from zero, which many variables cannot pass.
        "distance_from_zero": np.log(np.abs(target.reading) / noise + 1) / 2 - 2,
        # How high the reading is for the season. Unsigned, as high water is the wilder.
        "seasonal_anomaly": anomaly / usual_anomaly,
        # Steps since the last reading.
        "age": np.minimum(target.age, LONGEST_SPELL),
        # The share of recent steps without a reading.
        "share_missing": 3 * recent(1.0 * (target.age > 0), half_life=12),
        # Steps since the sensor last moved.
        "steps_unmoved": np.log1p(steps - last_move),
        # The share of recent steps at which it did not move.
        "share_unmoved": 2 - 2 * recent(1.0 * moved, half_life=12),
        # The sensor's rounding step.
        "coarseness": grid / baseline.unit / noise,
        # How much of the movement is a daily wave, and how much a tide.
        "day_strength": 3 * np.abs(daily_wave) / target.slow_volatility,
        "tide_strength": 3 * np.abs(tide) / target.slow_volatility,
        # How unlike every earlier day and tide the last hours are.
        "novelty": np.log(baseline.analogs.distance.clip(max=100 * noise) / noise),
        # How far large shocks usually stand out, and how large shocks usually are.
        "shock_tails": np.log(recent(relative_shocks**2, HABIT_HALF_LIFE) + 0.1),
        "usual_noise": np.log(usual_shock / noise),
        # How little the baseline has had to learn from.
        "youth": np.log(MATURE_RECORD / readings_seen.clip(1, MATURE_RECORD)),
    }
    name = baseline.series.names[0]
    kind = {kind: np.full(len(level), 1.0 * (name in names)) for kind, names in KINDS.items()}
    return Features(signed, unsigned | kind | _surroundings(signals, baseline.column))


def _surroundings(signals: Signals, column: int) -> Named:
    """The other variables, summed up so that any station has the same features: (step,)."""
    variables = signals.series.variables
    others = [n for n, variable in enumerate(variables) if n != column and not variable.lead]
    liveliness = np.log(signals.fast_volatility[:, others] / signals.slow_volatility[:, others])
    water = [n for n in others if variables[n].name in ("flow", "stage")][:1]
    rain = [n for n in others if variables[n].accumulates]

    def rise(columns: list[int], span: int) -> Floats:
        level, usual = signals.deseasonalised[:, columns], signals.slow_volatility[:, columns]
        return ((level - lagged(level, span)) / usual).sum(axis=1) / span

    return {
        # The deepest excursion among them: how a warning such as rain gets through.
        "other_excursion_depth": np.abs(signals.excursion_depth[:, others]).max(1, initial=0) / 10,
        # How much livelier than usual they are, at most and on average.
        "most_liveliness": liveliness.max(axis=1, initial=0),
        "mean_liveliness": liveliness.sum(axis=1) / max(len(others), 1),
        # How fast the flow or stage is rising, and how high it stands.
        "water_rise": rise(water, 1),
        "water_rise_over_4": rise(water, 4),
        "water_height": -signals.excursion_depth[:, water].sum(axis=1) / 3,
        # The rain of the last few steps.
        "rain": recent(signals.reading[:, rain].sum(axis=1), half_life=3) / 5,
    }


class Cells:
    """The origins and horizons at which one target is forecast. Results are (origin, horizon)."""

    def __init__(self, baseline: Baseline, origins: Ints, horizons: Ints) -> None:
        self.baseline, self.origins, self.horizons = baseline, origins[:, None], horizons
        self.columns = np.searchsorted(baseline.horizons, horizons)
        self.expected, self.scale = self.pick(baseline.expected), self.pick(baseline.scale)
        # The latest step, up to the origin, at the time of day that is being forecast.
        self.same_hour = (self.origins - np.negative(horizons) % baseline.signals.cycle).clip(0)

        analogs = baseline.analogs
        # These are (analog, origin, horizon). An analog is followed to the same time of day.
        lags, self.analog_weights = (each[..., None] for each in analogs.closest(origins))
        starts = (self.origins - lags).clip(0)
        ends = (self.origins - lags + (horizons - 1) % baseline.signals.cycle + 1).clip(0)
        self.analog_moves = analogs.path[ends] - analogs.path[starts]
        self.analog_slopes = np.diff(analogs.path, prepend=0)[ends]
        errors = baseline.relative_errors[starts, self.columns]
        matured = starts + horizons <= self.origins
        self.analog_errors = np.where(matured, errors, np.nan)

    def over_analogs(self, values: Floats) -> Floats:
        """Their weighted mean, in which a gap counts as 0."""
        return (self.analog_weights * np.where(np.isnan(values), 0, values)).sum(axis=0)

    def pick(self, values: Floats) -> Floats:
        """From one of the baseline's arrays, shaped (step, horizon)."""
        return values[self.origins, self.columns]


def mean_anchors(cells: Cells) -> Named:
    """Rival forecasts that the mixture's means can lean towards, as errors of the baseline."""
    baseline, target, origins = cells.baseline, cells.baseline.signals, cells.origins
    profile, in_excursion = target.usual_profile, target.in_excursion[origins]
    daily_move = profile[cells.same_hour] - profile[(origins - target.cycle).clip(0)]
    to_day_median = target.to_day_median[origins] - cells.expected
    to_4_day_median = target.to_4_day_median[origins] - cells.expected
    # Where the usual move dwarfs the error, persistence is too far away to be a steady anchor.
    usual_move = cells.pick(recent(np.abs(baseline.expected), half_life=24))
    damping = np.maximum(1, usual_move / cells.scale)
    anchors = {
        # More or less of what the other variables say.
        "other_variables": cells.pick(baseline.from_others),
        # What followed the analogs, and the baseline's errors after them.
        "like_the_analogs": cells.over_analogs(cells.analog_moves) - cells.expected,
        "analog_error": cells.over_analogs(cells.analog_errors) * cells.scale,
        # The regression with the short memory, against that with the long one.
        "short_memory": cells.pick(baseline.by_short_memory) - cells.pick(baseline.by_long_memory),
        # No change.
        "persistence": -cells.expected / damping,
        # A return to a trailing median, and the usual daily cycle from there.
        "back_to_day_median": to_day_median + daily_move,
        "back_to_four_day_median": to_4_day_median + daily_move,
        # The two futures of an excursion. The network expects these last.
        "excursion_goes_on": in_excursion * (to_4_day_median + baseline.excursion_height[origins]),
        "excursion_ends": in_excursion * (to_4_day_median + daily_move),
    }
    return {name: error / cells.scale for name, error in anchors.items()}


def scale_anchors(cells: Cells) -> Named:
    """Rival sizes that the mixture's scales can lean towards, as logs of their ratio to noise."""
    baseline, origins = cells.baseline, cells.origins
    noise, in_excursion = baseline.noise[origins], baseline.signals.in_excursion[origins]
    height = np.abs(baseline.excursion_height[origins])
    return {
        # The size of errors outside excursions.
        "calm_noise": np.log(baseline.calm_noise[origins] / noise),
        # The size of the last few errors.
        "fast_noise": np.log(baseline.fast_noise[origins] / noise),
        # The excursion's height, with a floor for one that is near zero on average.
        "excursion_height": in_excursion * np.log(height / noise + 0.3),
    }


def horizon_features(
    cells: Cells, means: Named, scales: Named, known: list[KnownInput]
) -> Features:
    """The anchors, and how forecasts this far ahead have fared. Each is (origin, horizon)."""
    baseline, target = cells.baseline, cells.baseline.signals
    origins, horizons, same_hour = cells.origins, cells.horizons, cells.same_hour
    move_a_day_ago = target.level[same_hour] - target.level[(same_hour - horizons).clip(0)]
    errors = baseline.matured(baseline.relative_errors)
    analog_departures = cells.analog_moves - cells.over_analogs(cells.analog_moves)
    forecast = target.level[origins] + cells.expected
    low, high = (edge[origins] for edge in _range(target.level, 3 * target.cycle))
    room_above, room_below = (
        np.arcsinh(room / cells.scale) for room in (high - forecast, forecast - low)
    )
    day_angle = 2 * np.pi * horizons / target.cycle
    surprises = [known_input.surprise(origins, horizons) for known_input in known]
    excess_by_hour = recent_at_phase(np.abs(errors) - 1, target.cycle, SAME_HOUR_DAYS)
    miss = cells.pick(baseline.recent_miss(baseline.expected, half_life=24))
    persistence_miss = cells.pick(baseline.recent_miss(0, half_life=24))
    signed = means | {
        # The baseline's forecast of the change.
        "expected_change": cells.expected / cells.scale,
        # The error if the same hours of the day before repeat themselves.
        "like_a_day_ago": (move_a_day_ago - cells.expected) / cells.scale,
        # The error of the forecast this far ahead that has just come due.
        "latest_error": np.nan_to_num(cells.pick(errors)),
        # Whether such errors have lately been on one side.
        "mean_error": 3 * cells.pick(recent(errors, half_life=48)),
        # The side on which most of them usually fall, and the side of the large ones.
        "error_side": 5 * cells.pick(recent(np.sign(errors), HABIT_HALF_LIFE)),
        "error_skew": cells.pick(recent(errors * np.abs(errors), HABIT_HALF_LIFE)),
        # How the analogs were moving at the horizon.
        "analog_slope": cells.over_analogs(cells.analog_slopes) / baseline.noise[origins],
        # Whether the forecast is nearer the lowest or the highest level of three days.
        "room_to_rise": room_above - room_below,
    }
    unsigned: Named = {
        # The recent size of those errors.
        "recent_miss": np.log(miss),
        # How much worse persistence has done.
        "persistence_miss": np.log(persistence_miss / miss),
        # How much larger than usual errors are at the time of day that is being forecast.
        "miss_at_this_hour": excess_by_hour[same_hour, cells.columns],
        # How much larger than usual they were after the analogs, and how far those disagree.
        "miss_after_analogs": 2 * cells.over_analogs(np.abs(cells.analog_errors) - 1),
        "analog_spread": np.log(cells.over_analogs(np.abs(analog_departures)) / cells.scale + 0.1),
        # How far apart that lowest and highest level are.
        "room": (room_above + room_below) / 2 - 1.5,
        # How large a move is forecast.
        "expected_size": np.log(np.abs(cells.expected) / cells.scale + 0.3),
        # The most unusual of the inputs that are known ahead, if there are any.
        "foreseen_surprise": np.max([0 * cells.scale, *surprises], axis=0),
        # How errors grow with the horizon, against a random walk's.
        "error_growth": np.log(cells.pick(baseline.growth) / np.sqrt(horizons)),
        # How far ahead the forecast is.
        "horizon": np.log(horizons.clip(max=FARTHEST_HORIZON)) - 1.5,
        "horizon_cos": np.cos(day_angle),
        "horizon_sin": np.sin(day_angle),
        # Whether the target is in an excursion, and for how many steps.
        "in_excursion": 2.0 * target.in_excursion[origins],
        "excursion_length": np.minimum(target.excursion_length[origins], LONGEST_SPELL) / 3,
        # The size of errors outside excursions.
        "calm_noise": scales["calm_noise"],
    }
    return Features(signed, unsigned)


def _range(level: Floats, steps: int) -> tuple[Floats, Floats]:
    trailing = {"size": steps, "mode": "nearest", "origin": (steps - 1) // 2}
    return minimum_filter1d(level, **trailing), maximum_filter1d(level, **trailing)

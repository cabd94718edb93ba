"""Further features: the shape of the last day, and where a forecast lies among earlier levels.

One station has too few examples to learn from them, so only the pretrained network is told them.
They follow the conventions of features.py, and are for hourly steps.
"""

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.features import HABIT_HALF_LIFE, Cells, Features, Named
from wqbench_models.gh_mdn_plus.filters import recent, recent_at_phase

PATH_LAGS = np.array([1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 21, 22, 23, 24, 25, 26])
CALM_SPANS = (2, 4, 8, 48)
FORTNIGHT_LAGS = np.arange(0, 14 * 24, 7)  # a sample that falls on every hour of the day


def target_shapes(cells: Cells) -> Features:
    """Each is shaped (origin,)."""
    baseline, target, origins = cells.baseline, cells.baseline.signals, cells.origins[:, 0]
    level, calm, volatility = target.level, target.deseasonalised, target.volatility[origins]

    def before(values: Floats, lag: int | Ints) -> Floats:
        return values[(origins - lag).clip(0)]

    path = before(level, PATH_LAGS[:, None]) - level[origins]
    path *= 3 / (np.ptp(path, axis=0) + volatility)
    signed: Named = {
        # The way back to each level of the last day, against their range.
        **{f"path_{lag}": way for lag, way in zip(PATH_LAGS, path, strict=True)},
        # Changes without the daily cycle, against a random walk's.
        **{
            f"calm_change_over_{span}": (calm[origins] - before(calm, span))
            / volatility
            / span**0.5
            for span in CALM_SPANS
        },
        # The baseline's forecast of the next step, whatever the horizon.
        "expected_next": baseline.expected[origins, 0] / baseline.noise[origins],
        "to_four_day_median": target.to_4_day_median[origins] / volatility / 2,
        # How high the usual daily cycle stands at this hour.
        "usual_swing": before(target.usual_profile, target.cycle) / volatility / 2,
    }
    turns, moves, swings = (
        recent(np.abs(values), half_life=24)[origins] + 0.02
        for values in (np.diff(target.change, prepend=0), target.change, target.usual_profile)
    )
    shocks = (np.nan_to_num(baseline.shocks) / baseline.noise).clip(-4, 4)
    unsigned: Named = {
        # How jagged the path is: smooth movement goes on, and noise comes back.
        "roughness": 3 * np.log(turns / moves),
        # How large the daily cycle is.
        "cycle_size": np.log(swings / volatility + 0.1),
        # Whether one-step errors have lately come in runs.
        "shock_runs": 3 * recent(shocks * np.append(0, shocks[:-1]), half_life=24)[origins],
    }
    return Features(signed, unsigned)


def horizon_shapes(cells: Cells) -> Features:
    """Each is shaped (origin, horizon)."""
    baseline, target = cells.baseline, cells.baseline.signals
    origins, same_hour, cycle = cells.origins, cells.same_hour, cells.baseline.signals.cycle
    forecast = target.level[origins] + cells.expected

    def sorted_levels(latest: Ints, lags: Ints) -> Floats:
        return np.sort(target.level[(latest[..., None] - lags).clip(0)])

    def band(levels: Floats, rank: int) -> tuple[Floats, Floats]:
        """The way to the middle of the levels without `rank` at either end, and their spread."""
        low, high = (
            np.arcsinh((levels[..., n] - forecast) / cells.scale) for n in (rank, -1 - rank)
        )
        return (low + high) / 2, high - low - 1

    def at_this_hour(values: Floats, half_life_days: int) -> Floats:
        return 2 * recent_at_phase(values, cycle, half_life_days)[same_hour, cells.columns]

    day = sorted_levels(origins, np.arange(cycle))
    fortnight = sorted_levels(origins, FORTNIGHT_LAGS)
    week_at_this_hour = sorted_levels(same_hour, cycle * np.arange(7))
    bands = {
        "day_extremes": band(day, 0),
        "day_quartiles": band(day, cycle // 4),
        "fortnight_extremes": band(fortnight, 2),
        "fortnight_quartiles": band(fortnight, len(FORTNIGHT_LAGS) // 4),
        "week_at_this_hour": band(week_at_this_hour, 1),
    }
    errors = baseline.matured(baseline.relative_errors)
    signed: Named = {
        **{f"to_{name}": middle for name, (middle, _) in bands.items()},
        # The way to the latest level at the time of day that is being forecast.
        "to_this_hour": (target.level[same_hour] - forecast) / cells.scale,
        # How high the usual daily cycle stands then, and the side of the last days' errors then.
        "usual_swing_then": target.usual_profile[same_hour] / cells.scale,
        "error_at_this_hour": at_this_hour(errors, half_life_days=2),
    }
    unsigned: Named = {
        **{f"spread_of_{name}": spread for name, (_, spread) in bands.items()},
        # The size of errors by long memories, and how far large ones stand out.
        "usual_miss_at_this_hour": at_this_hour(np.abs(errors) - 1, half_life_days=25),
        "usual_miss": 2 * np.log(cells.pick(baseline.recent_miss(baseline.expected, 120))),
        "error_tails": 2 * np.log(cells.pick(recent(errors**2, HABIT_HALF_LIFE)) + 0.1),
    }
    return Features(signed, unsigned)


def shape_anchors(cells: Cells) -> Named:
    """A further rival for the mixture's means: the forecast by other stations' slopes alone."""
    return {
        "like_other_stations": (cells.pick(cells.baseline.by_prior) - cells.expected) / cells.scale
    }

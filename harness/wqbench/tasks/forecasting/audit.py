"""The look-ahead audit: forecasts up to a cut must not change when all after it is corrupted."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import Series
from wqbench.tasks.audit import AuditError, Question, ask_a_copy, copy_fitted
from wqbench.tasks.base import TimedPrediction

if TYPE_CHECKING:
    from wqbench.tasks.forecasting.trial import ForecastTrial


def audited_prediction(trial: "ForecastTrial", model: Any, seed: int) -> TimedPrediction:
    untouched = copy_fitted(model)
    timed = trial.predict(model, seed)
    audit(untouched, trial.question[0], trial.targets, trial.test_origins, trial.horizons, seed)
    return timed


def audit(
    model: Any,
    history: Series,
    targets: Sequence[str],
    origins: Ints,
    horizons: Sequence[int],
    seed: int,
) -> None:
    """Raise `AuditError` if the model looks ahead. It is an audit, not a sandbox."""
    rng, noise = np.random.default_rng(seed), _noise(history.select(targets))
    cuts = _well_observed(history, origins)
    for gap in (False, True):
        cut = int(rng.choice(cuts))
        answer = partial(_answer, model, seed, history, _probes(cut, origins, max(horizons)), cut)
        try:
            looks_ahead = _question(history.values, cut, gap, rng).changes(answer, noise)
        except Exception as error:
            if isinstance(error, AuditError) or not gap:
                raise
            continue  # it cannot take the planted gap, so it does not interpolate it
        if looks_ahead:
            advice = (
                "Fill gaps from the past only: interpolation uses the next reading."
                if gap
                else "Use only history.values[: origin + 1], and compute scalers in fit."
            )
            raise AuditError(
                f"Look-ahead: forecasts up to {history.times[cut]} changed with later data. "
                f"{advice}"
            )


def _noise(targets: Series) -> Floats:
    """Single-precision noise at each target's size, plus a thousandth of its mean step."""
    values = targets.filled(0)
    return 1e-6 * np.abs(values).mean(0) + 1e-3 * np.abs(np.diff(values, axis=0)).mean(0)


def _well_observed(history: Series, origins: Ints) -> Ints:
    """The middle half of the origins at which most variables were read."""
    room = origins[origins < origins[-1] - 1]
    room = room if len(room) else origins[:1]
    observed = (~np.isnan(history.values[room])).sum(1)
    best = room[observed == observed.max()]
    return best[len(best) // 4 : len(best) * 3 // 4 + 1]


def _probes(cut: int, origins: Ints, longest: int) -> Ints:
    """A few origins about the cut. Online learners get errors that have and have not matured."""
    offsets = np.array([-longest - 2, -longest + 1, -5, -1, 0, 1, 5])
    return np.unique(np.append(cut + offsets, origins[-1]).clip(origins[0], origins[-1]))


def _question(values: Floats, cut: int, gap: bool, rng: np.random.Generator) -> Question:
    end, honest = cut + 1, values.copy()
    if gap:  # one step long, because many models interpolate only short gaps
        honest[cut] = np.nan
    # Far above every reading, so that they move any scaler and still have a logarithm.
    far_out = (np.abs(np.nan_to_num(values)).max(0) + 1) * rng.uniform(50, 100, values.shape)
    shuffled = rng.permutation(values)
    return Question(honest, *(np.vstack([honest[:end], v[end:]]) for v in (far_out, shuffled)))


def _answer(
    model: Any, seed: int, history: Series, probes: Ints, cut: int, values: Floats
) -> Floats:
    """The centre and the spread of the forecasts issued up to the cut, in the targets' units."""
    forecast: Forecast = ask_a_copy(model, seed, replace(history, values=values), probes)
    forecast = forecast.rows(probes <= cut)
    return np.stack([forecast.mean(), forecast.crps(forecast.mean())])

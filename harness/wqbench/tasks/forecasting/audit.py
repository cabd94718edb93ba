"""The look-ahead audit: forecasts up to a cut must not change when all after it is corrupted."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import Series
from wqbench.tasks.base import NOT_REPEATABLE, AuditError, agree, ask_a_copy

GAP = 3  # steps on either side of a cut


def audit(model: Any, history: Series, origins: Ints, horizons: Sequence[int], seed: int) -> None:
    """Raise `AuditError` if the model looks ahead. It is an audit, not a sandbox."""
    rng = np.random.default_rng(seed)
    for cut, planted in _cuts(history, origins, rng):
        honest = history.values.copy()
        if planted:
            honest[cut - GAP + 1 : cut + GAP + 1] = np.nan
        corrupted = honest.copy()
        start = cut + 1 + (GAP if planted else 0)
        corrupted[start:] = _far_out(history.values, rng)[start:]

        probes = _probes(cut, origins, max(horizons))
        expected = _answer(model, seed, replace(history, values=honest), probes, cut)
        if agree(expected, _answer(model, seed, replace(history, values=corrupted), probes, cut)):
            continue
        if not agree(expected, _answer(model, seed, replace(history, values=honest), probes, cut)):
            raise AuditError(NOT_REPEATABLE)
        advice = (
            "Fill gaps from the past only: interpolation uses the next reading."
            if planted
            else "Use only history.values[: origin + 1], and compute scalers in fit."
        )
        raise AuditError(
            f"Look-ahead: forecasts up to {history.times[cut]} changed with later data. {advice}"
        )


def _cuts(history: Series, origins: Ints, rng: np.random.Generator) -> Iterator[tuple[int, bool]]:
    """Two cuts among well-observed origins, the second with a gap planted across it."""
    room = origins[origins < origins[-1] - 2 * GAP]
    room = room if len(room) else origins[:1]
    observed = (~np.isnan(history.values[room])).sum(1)
    best = room[observed == observed.max()]
    for planted in (False, True):
        yield int(rng.choice(best[len(best) // 4 : len(best) * 3 // 4 + 1])), planted


def _probes(cut: int, origins: Ints, longest: int) -> Ints:
    """A few origins about the cut. Online learners get errors that have and have not matured."""
    offsets = np.array([-longest - 2, -longest + 1, -5, -1, 0, 1, GAP + 2])
    return np.unique(np.append(cut + offsets, origins[-1]).clip(origins[0], origins[-1]))


def _far_out(values: Floats, rng: np.random.Generator) -> Floats:
    """Values far above every reading, so that they move any scaler and still have a logarithm."""
    size = np.abs(np.nan_to_num(values)).max(0) + 1
    return size * rng.uniform(50, 100, values.shape)


def _answer(model: Any, seed: int, history: Series, probes: Ints, cut: int) -> Floats:
    """The arrays of the forecasts issued up to the cut, as one vector."""
    forecast: Forecast = ask_a_copy(model, seed, history, probes)
    return np.concatenate([a.ravel() for a in forecast.rows(probes <= cut).to_arrays().values()])

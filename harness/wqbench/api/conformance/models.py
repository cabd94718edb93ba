"""The checks of a forecaster or a classifier."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wqbench.api.conformance import samples
from wqbench.api.conformance.base import Candidate, Check, NotApplicable, Symptom
from wqbench.core.errors import ContractError
from wqbench.core.forecasts.base import Forecast, Prediction
from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.store import Store, Stored
from wqbench.plugins.discovery import discover
from wqbench.plugins.faults import require_model_traits
from wqbench.plugins.parameters import settings_of
from wqbench.tasks.audit.replay import copy_fitted
from wqbench.tasks.base import Task, Trial
from wqbench.tasks.forecasting.trial import ForecastTrial

EFFORT = 0.01
SEED = 0
COSTLY = 100
"""A model of this `cost` may take a second for each origin, so it is asked for fewer."""
STRIDE_IF_COSTLY = 23


def _fit(candidate: Candidate, trial: Trial, folder: Path | None = None) -> Any:
    """Fit as a run does, or restore the fit that an earlier check left in the folder."""
    stage = Stage.plan(candidate.make(), discover(), str(candidate.task))
    training = replace(trial.training, effort=EFFORT)
    if reason := stage.declines(training):
        raise NotApplicable(f"It declines this data: {reason}")
    return Fitter(training, Store(folder or candidate.folder)).fit(stage)


def _trial(candidate: Candidate, sample: Callable[[str], Task] = samples.ordinary) -> Trial:
    trial = sample(str(candidate.task)).trials[0]
    if not isinstance(trial, ForecastTrial) or candidate.make().cost < COSTLY:
        return trial
    rules = trial.protocol.forecasting.model_copy(update={"stride": STRIDE_IF_COSTLY})
    return replace(trial, protocol=trial.protocol.model_copy(update={"forecasting": rules}))


def _predict(trial: Trial, model: Any) -> Prediction:
    prediction = trial.predict(copy_fitted(model), SEED).prediction
    if isinstance(prediction, Forecast):
        with np.errstate(all="ignore"):
            ends = np.stack([*prediction.interval(0.99), prediction.crps(prediction.mean())])
        if not np.isfinite(ends).all():
            raise ContractError("Its intervals or its CRPS overflow. Bound its means and scales.")
    return prediction


def output(candidate: Candidate) -> None:
    settings_of(unfitted := candidate.make())
    require_model_traits(unfitted)
    trial = _trial(candidate)
    model = _fit(candidate, trial)
    first = Stored({}, _predict(trial, model).to_arrays())
    Store(candidate.folder).put("forecasts", "first", first)
    # `wqbench forecast` asks for one origin, and `wqbench classify` perhaps for one sample.
    *history, asked = trial.question
    copies: list[Any] = [copy_fitted(model), copy_fitted(model)]
    shape = copies[0].predict(*history, asked[-1:]).shape
    if shape != (1, *copies[1].predict(*history, asked[-2:]).shape[1:]):
        raise ContractError(f"Asked for one row, it gives the shape {shape}. Avoid `squeeze()`.")


def _as_at_first(candidate: Candidate, trial: Trial, model: Any) -> bool:
    first, again = Store(candidate.folder).get("forecasts", "first"), _predict(trial, model)
    assert first
    arrays = again.to_arrays()
    return arrays.keys() == first.arrays.keys() and all(
        values.shape == arrays[name].shape
        and np.allclose(values, arrays[name], rtol=1e-6, atol=1e-6, equal_nan=True)
        for name, values in first.arrays.items()
    )


def repeatability(candidate: Candidate) -> None:
    trial = _trial(candidate)
    with tempfile.TemporaryDirectory(dir=candidate.folder) as empty:
        model = _fit(candidate, trial, Path(empty))
    if not _as_at_first(candidate, trial, model):
        raise ContractError(
            "Two fits with one seed predict differently. Seed each random generator from the "
            "`seed` given to `fit`, draw nothing in the constructor, and keep no global state."
        )


def cached_fit(candidate: Candidate) -> None:
    if not (candidate.folder / "fits").exists():
        raise NotApplicable("It has no `state`, so its fits are not cached.")
    trial = _trial(candidate)
    if not _as_at_first(candidate, trial, _fit(candidate, trial)):
        raise ContractError(
            "After `restore` it predicts differently than after `fit`. Put all that `fit` "
            "learned into `state`, or else remove both methods."
        )


def look_ahead(candidate: Candidate) -> None:
    trial = _trial(candidate)
    model = _fit(candidate, trial)
    trial.audited_prediction(copy_fitted(model), SEED)
    gappy = _trial(candidate, samples.with_gaps)
    try:
        model = _fit(candidate, gappy)
        _predict(gappy, model)
    except Exception:
        return  # the check of gaps reports that
    gappy.audited_prediction(model, SEED)


def copes_with(sample: Callable[[str], Task], candidate: Candidate) -> None:
    trial = _trial(candidate, sample)
    model = _fit(candidate, trial)
    try:
        _predict(trial, model)
    except ContractError as error:  # the check's advice names the likely cause
        raise Symptom(error) from error


GAPS = "Readings can be NaN: leave those out in `fit`, and use `history.filled(...)` in `predict`."
CHECKS = [
    Check("shapes, finite and ordered output", output, "It must fit and predict on ordinary data."),
    Check("repeatability", repeatability, "It must be possible to fit it twice in one process."),
    Check("cached fit", cached_fit, "`restore` must set every attribute that `fit` sets."),
    Check("gaps", partial(copes_with, samples.with_gaps), GAPS),
    Check(
        "constant data",
        partial(copes_with, samples.constant),
        "A variable may never change: give every scale and divisor a floor above zero.",
    ),
    Check(
        "short data",
        partial(copes_with, samples.short),
        "Cope with 50 steps of one variable, or 12 rows, or return a reason from `declines`.",
    ),
    Check("look-ahead", look_ahead, f"The audit plants gaps and huge values. {GAPS}"),
]

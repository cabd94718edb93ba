"""Fitting a model in this process, without the harness, to look inside it."""

from dataclasses import replace
from typing import TypeVar, cast

from wqbench import Forecaster, Past, derive_seed

M = TypeVar("M", bound=Forecaster)


def fitted(model: M, past: Past, fits: dict[str, tuple[Forecaster, Past]] | None = None) -> M:
    """Fit `model` and the models that it builds on, once each, with the seeds of a run.

    `fits` keeps each of them and what it was given, so that several calls can share them.
    """
    fits = {} if fits is None else fits
    if repr(model) not in fits:
        upstream = tuple(fitted(cast(Forecaster, part), past, fits) for part in model.builds_on())
        given = replace(past, upstream=upstream, seed=derive_seed(past.seed, type(model).__name__))
        model.fit(given)
        fits[repr(model)] = model, given
    return cast(M, fits[repr(model)][0])

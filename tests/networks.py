"""Fitting a network and the stages that it builds on, without the harness."""

from dataclasses import replace

from wqbench import Past, derive_seed


def past_of(series, targets=None, horizons=(1, 3), **settings):
    return Past(
        series=series,
        targets=targets or series.names,
        horizons=horizons,
        validation_start=len(series) * 4 // 5,
        **settings,
    )


def fitted(model, past, fits=None):
    """`fits` keeps each stage and what it was given, so that several models share them."""
    fits = {} if fits is None else fits
    if repr(model) not in fits:
        upstream = tuple(fitted(stage, past, fits) for stage in model.builds_on())
        given = replace(past, upstream=upstream, seed=derive_seed(past.seed, type(model).__name__))
        model.fit(given)
        fits[repr(model)] = model, given
    return fits[repr(model)][0]

"""Fitting a network and the models that it builds on, without the harness."""

from wqbench import Past
from wqbench_models.neural.standalone import fitted

__all__ = ["fitted", "past_of"]


def past_of(series, targets=None, horizons=(1, 3), **settings):
    return Past(
        series=series,
        targets=targets or series.names,
        horizons=horizons,
        validation_start=len(series) * 4 // 5,
        **settings,
    )

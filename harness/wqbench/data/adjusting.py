"""What `--bounds` and `--step` do to a series that has been loaded."""

from contextlib import suppress
from dataclasses import replace
from math import inf

import numpy as np

from wqbench.core.errors import InputError, suggest
from wqbench.core.series import Series
from wqbench.data.inspection import summarise
from wqbench.protocols.validation import Ranges


def find_variable(series: Series, name: str) -> str:
    """The variable that the user means, by its own name or the file's, in any letter case."""
    columns = series.summary.columns if series.summary else ()
    known = {c.source.casefold(): c.variable for c in columns if c.variable in series.names}
    known |= {variable.casefold(): variable for variable in series.names}
    found = name if name in series.names else known.get(name.strip().casefold())
    if found is None:
        raise InputError(f"The data has no variable '{name}'. {suggest(name, series.names)}")
    return found


def has_variable(series: Series, name: str) -> bool:
    with suppress(InputError):
        return bool(find_variable(series, name))
    return False


def within_bounds(series: Series, bounds: Ranges) -> Series:
    """Give variables their bounds, and drop the values outside them."""
    given = {
        find_variable(series, name): (-inf if low is None else low, inf if high is None else high)
        for name, (low, high) in bounds.items()
    }
    variables = tuple(replace(v, bounds=given.get(v.name, v.bounds)) for v in series.variables)
    low, high = np.array([given.get(name, (-inf, inf)) for name in series.names]).T
    outside = (series.values < low) | (series.values > high)
    summary = series.summary or summarise(series)
    notes = [
        f"Steps of {name} outside its bounds are dropped: {count:,}."
        for name, count in zip(series.names, outside.sum(0), strict=True)
        if count
    ]
    return replace(
        series,
        values=np.where(outside, np.nan, series.values),
        variables=variables,
        summary=replace(summary, notes=(*summary.notes, *notes)),
    )


def resampled(series: Series, step: str) -> Series:
    """The series on another grid. A step is doubted if any reading in it is."""
    if series.leads.any():
        raise InputError("A lead counts steps, so --step would change it. Give it with --known.")
    moved = Series.from_frame(series.to_frame(), series.variables, step)
    moved = replace(moved, summary=series.summary or summarise(series))
    if series.doubted is None:
        return moved
    marks = replace(series, values=np.where(np.isnan(series.values), np.nan, series.doubted))
    return replace(moved, doubted=Series.from_frame(marks.to_frame(), step=step).values > 0)

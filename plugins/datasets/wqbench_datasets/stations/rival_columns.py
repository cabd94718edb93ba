"""Where several columns measure one variable: which are joined, and which is chosen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sheet import distinct
from wqbench_datasets.stations.columns import Column, own_name, within_bounds
from wqbench_datasets.stations.names import conversion
from wqbench_datasets.stations.times.date_order import Times

ORDER = (
    *("turbidity", "ph", "temperature", "conductivity", "dissolved_oxygen"),
    *("flow", "stage", "rainfall"),
    *("salinity", "nitrate", "chlorophyll", "air_temperature", "radiation", "wind_speed"),
)


def choose(columns: Sequence[Column], times: Times) -> tuple[list[Column], list[str]]:
    """Give each variable its best column. The rest stay available under their own names."""
    rest, notes = _in_one_unit(columns, times)
    chosen = []
    for variable in ORDER:
        rivals = [c for c in rest if c.merit and c.variable.name == variable]
        if not rivals:
            continue
        best, *others = sorted(rivals, key=_rank, reverse=True)
        rest.remove(best)
        for other in others:
            if _continues(best, other, times):
                notes.append(f"'{other.source}' continues '{best.source}', so they are joined.")
                best = _joined(best, other)
                rest.remove(other)
        if unused := [f"'{other.source}'" for other in others if other in rest]:
            notes.append(
                f"For {variable}, '{best.source}' is chosen over {', '.join(unused)}: specific "
                "before raw conductivity, corrected before raw, then one with a unit, the fuller, "
                "the first (--column)."
            )
        chosen.append(best)
    wanted = [own_name(c.source) if c.merit else c.variable.name for c in rest]
    names = distinct([*ORDER, *wanted])[len(ORDER) :]
    for column, name in zip(rest, names, strict=True):
        chosen.append(replace(column, variable=replace(column.variable, name=name, role="other")))
    return chosen, notes


def _in_one_unit(columns: Sequence[Column], times: Times) -> tuple[list[Column], list[str]]:
    """One parameter in convertible units is one column, in the unit of most of its readings."""
    joined: dict[Column, Column] = {}
    notes = []
    for column in sorted(columns, key=lambda column: (not column.merit, -column.numbers.n)):
        factors = {first: _factor(column, first) for first in joined if first.stem == column.stem}
        first = next((first for first in factors if factors[first]), None)
        if first is None:
            joined[column] = column
            continue
        numbers = replace(column.numbers, values=column.numbers.values * (factors[first] or 1))
        taken = np.isin(times, times[~np.isnan(joined[first].numbers.values)])
        numbers = numbers.without(taken, "given in another unit too")
        converted = within_bounds(replace(column, numbers=numbers), first.variable.bounds)
        joined[first] = _joined(joined[first], converted)
        notes.append(f"'{column.source}' is '{first.source}' in another unit, so they are joined.")
    return [joined[column] for column in columns if column in joined], notes


def _factor(column: Column, wanted: Column) -> float | None:
    """A reading without a unit could be in any, unless its variable has none."""
    same = column.variable.name == wanted.variable.name and column.states_unit == wanted.states_unit
    return conversion(column.variable.unit, wanted.variable) if same or not column.merit else None


def _rank(column: Column) -> tuple[int, ...]:
    # A few more readings must not outweigh the order of the columns.
    fullness = round(10 * column.numbers.n / len(column.numbers.values))
    return column.numbers.n > 0, *column.merit, column.states_unit, fullness


def _continues(one: Column, other: Column, times: Times) -> bool:
    """Equals that follow each other, as when a sensor was swapped, rather than run side by side."""
    alike = one.merit == other.merit and one.variable == other.variable and other.numbers.n > 0
    alike &= one.stem != other.stem  # one parameter's columns are joined by their units alone
    first, second = ~np.isnan(one.numbers.values), ~np.isnan(other.numbers.values)
    if not alike or (first & second).any():
        return False
    turns = first[first | second][np.argsort(times[first | second], kind="stable")]
    return int(np.count_nonzero(np.diff(turns))) <= max(2, min(one.numbers.n, other.numbers.n))


def _joined(one: Column, other: Column) -> Column:
    first, second = one.numbers, other.numbers
    numbers = Numbers(
        np.fmax(first.values, second.values),
        dict(Counter(first.dropped) + Counter(second.dropped)),
        first.censored + second.censored,
    )
    return replace(one, numbers=numbers, notes=one.notes + other.notes)

"""A sheet's columns as readings: recognised, masked and converted."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from wqbench import ColumnSummary, Variable
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.numbers import MISSING, Numbers
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.reading.words import split_at_capitals, words
from wqbench_datasets.stations import flags
from wqbench_datasets.stations.names import (
    ELSEWHERE,
    HOLDS_THE_FUTURE,
    HOUSEKEEPING,
    Rule,
    Unit,
    recognise,
)
from wqbench_datasets.stations.overrides import Overrides

Mask = Callable[[str, Numbers], Numbers]
"""A source's own masking, given a variable's name and its readings in the file's unit."""

MILLISIEMENS = Unit("", "µS/cm", 1000)
MOST_OXYGEN = 25  # mg/L; a column that is usually above this is in percent
LONE_CODES = (99, 99.9, 99.99, 999, 999.9, 999.99, -777, -888)  # fills that could be readings
BRACKETED = r"[(\[]([^()\[\]]*[^\d()\[\]][^()\[\]]*)[)\]]"


@dataclass(frozen=True, eq=False)
class Column:
    """`variable` is what it measures, and columns with one `stem` hold it in different units.

    Only a standard variable's column has a `merit`, which ranks it among the others of that one.
    An `ancillary` column is about the readings: a code, a coordinate or the battery's voltage.
    """

    source: str
    stem: str
    variable: Variable
    numbers: Numbers
    merit: tuple[bool, ...] = ()
    notes: tuple[str, ...] = ()
    states_unit: bool = False
    ancillary: bool = False
    holds_the_future: bool = False

    @property
    def is_reading(self) -> bool:
        return self.numbers.n > 0 and not self.ancillary

    def summary(self) -> ColumnSummary:
        variable, numbers = self.variable, self.numbers
        return ColumnSummary(
            self.source, variable.name, variable.unit, numbers.n, numbers.mean, numbers.dropped
        )


def read_columns(
    sheet: Sheet, dialects: Dialects, overrides: Overrides | None = None, mask: Mask | None = None
) -> list[Column]:
    """The numeric ones."""
    overrides = overrides or Overrides()
    said = {sheet.find(name): meaning for name, meaning in (overrides.columns or {}).items()}
    rejected = {sheet.find(name): grades for name, grades in (overrides.reject or {}).items()}
    missing = {sheet.find(name): codes for name, codes in (overrides.missing or {}).items()}
    graded = {f: g for f, g in flags.find_flags(sheet, dialects).items() if f not in said}
    graded = dict.fromkeys(rejected, sheet.names) | graded  # any column may serve as a flag of all
    # A zero that is said to mark gaps cannot be told from a dry hour's rain, so it stays.
    stated_fills = [*filter(None, map(float, dialects.stated("fill", sheet.preamble)))]
    columns = []
    for name in (name for name in sheet.names if name not in graded):
        numbers, told = sheet.numbers(name), said.get(name)
        stated = sheet.units.get(name) or numbers.unit
        heading = f"{dialects.spell_out(sheet.stem(name))} {words(stated)}".strip()
        rule = _rule_told(told) if told else recognise(heading)
        if not (numbers.is_numeric or told or (rule and numbers.n)):
            continue
        if fills := [*stated_fills, *dialects.fills(name), *missing.get(name, ())]:
            numbers = numbers.without(np.isin(numbers.values, fills), "sentinel")
        for flag in (flag for flag in graded if name in graded[flag]):
            numbers = flags.graded_by(sheet.cells[flag], numbers, dialects, rejected.get(flag, ()))
        column = _unknown(sheet, name, heading, numbers, told)
        if rule and (told or not _is_another_quantity(rule, heading, stated, numbers)):
            numbers = _without_lone_codes(numbers)
            column = replace(column, numbers=mask(rule.variable, numbers) if mask else numbers)
            unit, notes = _unit(sheet, dialects, column, rule, heading, told)
            column = _standard(replace(column, notes=notes), rule, unit)
            column = replace(column, merit=(told is not None, *rule.merit(heading)))
        columns.append(column)
    return columns


def own_name(source: str) -> str:
    """Without commas, which separate names on the command line."""
    return source.split(",")[0].strip() or source


def _without_lone_codes(numbers: Numbers) -> Numbers:
    """A code that recurs, while no other reading comes to half its size, is a fill value."""
    values = numbers.values
    for extreme in (np.fmin, np.fmax):
        if (code := extreme.reduce(values, initial=0)) in LONE_CODES:
            coded = values == code
            if 1 < coded.sum() < numbers.n and not (values[~coded] / code > 0.5).any():
                numbers = numbers.without(coded, "sentinel")
    return numbers


def _rule_told(told: str) -> Rule | None:
    """A name like `nitrate_lab` or `upstream_ph` is the user's own, and stays as it is."""
    if re.search(ELSEWHERE, words(told)):
        return None
    rule = recognise(words(told))
    own = rule and rule.on_request and told.casefold().split()[0] != rule.variable
    return None if own else rule


def _unknown(sheet: Sheet, name: str, heading: str, numbers: Numbers, told: str | None) -> Column:
    """The column under its own name, as if it were no standard variable."""
    bracketed = re.search(BRACKETED, re.sub(r"\([^()]*S/N.*", "", name))
    unit = sheet.units.get(name) or numbers.unit or (bracketed[1] if bracketed else "")
    return Column(
        name,
        sheet.stem(name),
        Variable(told or own_name(name), unit, role="other"),
        numbers,
        ancillary=not told and _is_ancillary(sheet, name),
        holds_the_future=bool(re.search(HOLDS_THE_FUTURE, heading)),
    )


def _is_ancillary(sheet: Sheet, name: str) -> bool:
    if sheet.parameters:
        return not sheet.is_parameter(name)
    if words(name) in ("x", "y"):  # alone, either is a usual name for a series
        return {"x", "y"} <= set(map(words, sheet.names))
    return any(re.search(HOUSEKEEPING, words(n)) for n in (name, split_at_capitals(name)))


def _is_another_quantity(rule: Rule, heading: str, stated: str, numbers: Numbers) -> bool:
    """In a unit that this variable cannot have, or oxygen that is more than water can hold."""
    is_ratio = "/" in stated and not re.fullmatch(MISSING, stated)
    if is_ratio and any(unit.factor != 1 for unit in rule.units):
        return rule.variable != "rainfall" and not rule.unit(words(stated))
    unstated = rule.variable == "dissolved_oxygen" and not rule.unit(heading)
    return bool(unstated and numbers.n and np.nanmedian(numbers.values) > MOST_OXYGEN)


def _unit(
    sheet: Sheet, dialects: Dialects, column: Column, rule: Rule, heading: str, told: str | None
) -> tuple[Unit | None, tuple[str, ...]]:
    """The user's; or the one beside the values, or in the heading, unless salinity belies it."""
    if unit := rule.unit(words(told or "")):
        return unit, ()
    name = column.source
    beside = rule.unit(words(sheet.units.get(name) or column.numbers.unit))
    # Only the whole heading tells `mg/l` of nitrate from `mg/l` of its nitrogen.
    unit = rule.unit(heading) if not beside or beside.shown == "mg/L" else beside
    doubtful = rule.variable == "conductivity" and not (unit and unit.factor > 1)
    if doubtful and (salinity := _salinity_in_proportion(sheet, dialects, column.numbers, unit)):
        why = f"the only unit that agrees with '{salinity}'"
        return MILLISIEMENS, (f"'{name}' is taken to be in mS/cm, {why}.",)
    usual = Variable.named(rule.variable).unit
    matters = usual and any(known.factor != 1 for known in rule.units)
    if not unit and matters and column.numbers.n and name != rule.variable:
        return None, (f"'{name}' states no unit, and is taken to be in {usual} (--column).",)
    return unit, ()


def _salinity_in_proportion(
    sheet: Sheet, dialects: Dialects, conductivity: Numbers, stated: Unit | None
) -> str | None:
    """A salinity column which shows that this conductivity is in mS/cm.

    To overrule a `stated` unit, it needs a unit of its own.
    """
    for name in sheet.names:
        heading = f"{dialects.spell_out(name)} {words(sheet.units.get(name, ''))}"
        rule = recognise(heading.strip())
        if rule and rule.variable == "salinity" and (rule.unit(heading) or not stated):
            salinity = sheet.numbers(name).values
            if sheet.is_parameter(name) and np.isfinite(salinity).any():  # on rows of its own
                salinity = np.full(len(salinity), np.nanmedian(salinity))
            both = (salinity > 0.05) & (salinity < 70) & (conductivity.values > 0)
            enough = both.sum() > min(conductivity.n, np.isfinite(salinity).sum()) / 2
            # Salt water has about 1.7 mS/cm for each unit of salinity.
            if enough and 0.7 < np.median(conductivity.values[both] / salinity[both]) < 3:
                return name
    return None


def _standard(column: Column, rule: Rule, unit: Unit | None) -> Column:
    variable, numbers, notes = Variable.named(rule.variable), column.numbers, column.notes
    if unit:
        variable = replace(variable, unit=unit.shown)
    if unit and (unit.factor, unit.zero) != (1, 0):
        numbers = replace(numbers, values=((numbers.values - unit.zero) * unit.factor).round(9))
        notes += (f"'{column.source}' is converted to {unit.shown}.",)
    if rule.on_request:
        variable = replace(variable, role="other")
    column = replace(column, variable=variable, numbers=numbers, notes=notes, ancillary=False)
    return within_bounds(replace(column, states_unit=unit is not None), variable.bounds)


def within_bounds(column: Column, bounds: tuple[float, float]) -> Column:
    values = column.numbers.values
    numbers = column.numbers.without((values < bounds[0]) | (values > bounds[1]), "impossible")
    return replace(column, variable=replace(column.variable, bounds=bounds), numbers=numbers)

"""A sheet's columns as readings: masked, converted, and one chosen for each variable."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wqbench import ColumnSummary, Variable
from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sheet import Sheet, distinct
from wqbench_datasets.stations import flags
from wqbench_datasets.stations.names import Rule, Unit, recognise, spell_out, words
from wqbench_datasets.stations.orders import Times

Screen = Callable[[str, Numbers], Numbers]
"""A source's own masking, given a variable's name and its readings in the file's unit."""

ORDER = (
    "turbidity",
    "ph",
    "temperature",
    "conductivity",
    "dissolved_oxygen",
    "flow",
    "stage",
    "rainfall",
)
MILLISIEMENS = Unit("", "µS/cm", 1000)
BRACKETED = r"[(\[]([^()\[\]]*[^\d()\[\]][^()\[\]]*)[)\]]"


@dataclass(frozen=True, eq=False)
class Column:
    """`variable` is what it measures. `merit` ranks it among columns that measure the same."""

    source: str
    variable: Variable
    numbers: Numbers
    merit: tuple[bool, ...] = ()
    notes: tuple[str, ...] = ()
    states_unit: bool = False

    def summary(self) -> ColumnSummary:
        variable, numbers = self.variable, self.numbers
        return ColumnSummary(
            self.source, variable.name, variable.unit, numbers.n, numbers.mean, numbers.dropped
        )


def read_columns(
    sheet: Sheet, names: Sequence[str], mapping: Mapping[str, str], screen: Screen | None
) -> list[Column]:
    """The numeric ones among the named columns. `mapping` is the user's word on what they are."""
    told = {sheet.find(source): meaning for source, meaning in mapping.items()}
    graded = {f: g for f, g in flags.find_flags(sheet, names).items() if f not in told}
    columns = []
    for name in (name for name in names if name not in graded):
        numbers = sheet.numbers(name)
        heading = spell_out(f"{name} {_said_of(sheet, name)} {numbers.unit}")
        rule = recognise(words(told[name]) if name in told else heading)
        if not (numbers.is_numeric or name in told or (rule and numbers.n)):
            continue
        for flag in (flag for flag in graded if name in graded[flag]):
            numbers = numbers.without(flags.rejected(sheet, flag), "rejected by flag")
        if rule and (name in told or not _is_saturation(rule, heading, numbers)):
            numbers = screen(rule.variable, numbers) if screen else numbers
            columns.append(_standard(sheet, name, rule, heading, numbers, told.get(name)))
        else:
            columns.append(_other(sheet, name, numbers, told.get(name)))
    return columns


def _said_of(sheet: Sheet, name: str) -> str:
    """The unit row's entry, and preamble lines such as Solinst's and Aquarius's."""
    pattern = rf"(?im)^#? ?{re.escape(name)}\s(?:units?|parameter): *(.+)"
    return " ".join([sheet.units.get(name, ""), *re.findall(pattern, "\n".join(sheet.preamble))])


def _is_saturation(rule: Rule, heading: str, numbers: Numbers) -> bool:
    """Oxygen without a unit is in percent if it is usually more than water can hold."""
    unstated = rule.variable == "dissolved_oxygen" and not rule.unit(heading)
    return bool(unstated and numbers.n and np.nanmedian(numbers.values) > 25)


def _standard(
    sheet: Sheet, name: str, rule: Rule, heading: str, numbers: Numbers, told: str | None
) -> Column:
    variable = Variable.named(rule.variable)
    unit = rule.unit(words(told or ""))
    notes = []
    if not unit and rule.variable == "conductivity" and (why := _milli(sheet, name, numbers)):
        unit = MILLISIEMENS
        notes.append(f"'{name}' is taken to be in mS/cm, {why}.")
    unit = unit or rule.unit(heading)
    if unit:
        variable = replace(variable, unit=unit.shown)
    elif numbers.n and name != variable.name and any(known.factor != 1 for known in rule.units):
        notes.append(f"'{name}' states no unit, and is taken to be in {variable.unit} (--column).")
    if unit and (unit.factor, unit.zero) != (1, 0):
        numbers = replace(numbers, values=((numbers.values - unit.zero) * unit.factor).round(9))
        notes.append(f"'{name}' is converted to {unit.shown}.")
    low, high = variable.bounds
    numbers = numbers.without((numbers.values < low) | (numbers.values > high), "impossible")
    merit = (told is not None, *rule.merit(heading))
    return Column(name, variable, numbers, merit, tuple(notes), states_unit=unit is not None)


def _milli(sheet: Sheet, name: str, numbers: Numbers) -> str | None:
    """Why conductivity is in mS/cm, whatever its heading says."""
    headings = {words(other): other for other in sheet.names}
    if re.fullmatch("sp ?cond", words(name)) and f"f {words(name)}" in headings:
        return "as in all NERRS files"
    for heading, other in headings.items():
        if re.fullmatch(r"sal(inity)? (psu|ppt)", heading):
            # Salt water has about 1.7 mS/cm for each unit of salinity.
            salinity = sheet.numbers(other).values
            both = (salinity > 0.05) & (salinity < 70) & (numbers.values > 0)
            if (
                both.sum() > numbers.n / 2
                and 0.7 < np.median(numbers.values[both] / salinity[both]) < 3
            ):
                return f"the only unit that agrees with '{other}'"
    return None


def _other(sheet: Sheet, name: str, numbers: Numbers, told: str | None) -> Column:
    bracketed = re.search(BRACKETED, re.sub(r"\([^()]*S/N.*", "", name))
    unit = sheet.units.get(name) or numbers.unit or (bracketed[1] if bracketed else "")
    return Column(name, Variable(told or _own_name(name), unit, role="other"), numbers)


def _own_name(source: str) -> str:
    """Without commas, which separate names on the command line."""
    return source.split(",")[0].strip() or source


def choose(columns: Sequence[Column], times: Times) -> tuple[list[Column], list[str]]:
    """Give each variable its best column. The rest stay available under their own names."""
    chosen, rest, notes = [], list(columns), []
    for variable in ORDER:
        rivals = [c for c in columns if c.merit and c.variable.name == variable]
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
    wanted = [_own_name(c.source) if c.merit else c.variable.name for c in rest]
    names = distinct([*ORDER, *wanted])[len(ORDER) :]
    for column, name in zip(rest, names, strict=True):
        chosen.append(replace(column, variable=replace(column.variable, name=name, role="other")))
    return chosen, notes


def _rank(column: Column) -> tuple[int, ...]:
    # A few more readings must not outweigh the order of the columns.
    fullness = round(10 * column.numbers.n / len(column.numbers.values))
    return column.numbers.n > 0, *column.merit, column.states_unit, fullness


def _continues(one: Column, other: Column, times: Times) -> bool:
    """Equals that follow each other, as when a sensor was swapped, rather than run side by side."""
    alike = one.merit == other.merit and one.variable == other.variable and other.numbers.n > 0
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

"""Columns in which a provider grades its readings, and what the grades do to those."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wqbench import Bools
from wqbench_datasets.reading.dialects.matching import Dialects
from wqbench_datasets.reading.numbers import TEXT, Numbers
from wqbench_datasets.reading.sheet import Sheet, distinct
from wqbench_datasets.reading.words import words
from wqbench_datasets.stations.names import recognise

ANY_READING = ("", "data", "result", "value", "qa", "qc", "quality")  # as in "data flag"
# Grades that mean the same in every dialect.
REJECTS = r".*\b(bad|fail(ed|ure)?|reject(ed)?|invalid|erroneous|unusable|faulty)\b.*"
CENSORS = r"(.*[ :,'\[])?[<>]=?([ :,'\]].*)?"


def with_marks_named(sheet: Sheet) -> Sheet:
    """A column without a name, of marks such as # and *, is the flag of the one before it."""
    names = sheet.names
    for place, name in enumerate(names):
        unnamed = place and re.fullmatch(r"column \d+", name)
        if unnamed and sheet.sample[name].dropna().str.fullmatch(r"[#*?~@!]+").all():
            names[place] = f"{names[place - 1]} flag"
    if names == sheet.names:
        return sheet
    return replace(sheet, cells=sheet.cells.set_axis(distinct(names), axis=1))


def find_flags(sheet: Sheet, dialects: Dialects) -> dict[str, list[str]]:
    """Each flag column and those it grades: its namesake, the one before it or, if alone, all.

    In a long table, a flag without a namesake grades the value in its row.
    """
    names = sheet.names
    heading = "|".join(flag.heading for flag in dialects.flags)
    flags = [name for name in names if re.search(heading, _plain(name)) and _grades(sheet, name)]
    readings = [name for name in names if name not in flags]
    values = [name for name in readings if sheet.is_parameter(name)]
    subjects = {flag: re.sub(heading, "", _plain(flag)).strip() for flag in flags}
    general = [flag for flag in flags if subjects[flag] in ANY_READING]
    graded = {}
    for flag in flags:
        fitting = readings if flag in general else _namesakes(subjects[flag], readings)
        before = [name for name in names[: names.index(flag)] if name in fitting]
        nearest = [sheet.stem(name) for name in before[-1:] or fitting[:1]]
        if general == [flag]:
            graded[flag] = readings
        elif values and (flag in general or not fitting):
            graded[flag] = values
        else:
            graded[flag] = [name for name in readings if sheet.stem(name) in nearest]
    return graded


def graded_by(
    flag: pd.Series, numbers: Numbers, dialects: Dialects, also_rejected: Sequence[str]
) -> Numbers:
    """Without the readings that the flag rejects, and with those that it censors counted."""
    rules = [rule for rule in dialects.flags if re.search(rule.heading, _plain(str(flag.name)))]
    codes, found = pd.factorize(flag, use_na_sentinel=False)
    grades = pd.Series(found).astype(TEXT).fillna("").str.strip().str.removesuffix(".0")

    def rows(*patterns: str) -> Bools:
        pattern = re.compile("|".join(patterns), re.IGNORECASE)
        return np.array([bool(pattern.fullmatch(grade)) for grade in grades], bool)[codes]

    rejects = [REJECTS, *(rule.rejects for rule in rules), *map(re.escape, also_rejected)]
    numbers = numbers.without(rows(*rejects), "rejected by flag")
    censored = numbers.values[rows(CENSORS, *(rule.censors for rule in rules))]
    return replace(numbers, censored=max(numbers.censored, int(np.isfinite(censored).sum())))


def _namesakes(subject: str, readings: list[str]) -> list[str]:
    """Those of that very name; or else of its variable, as `Temperature` is of `temp`."""
    same = [name for name in readings if words(name) == subject]
    longer = [name for name in readings if words(name).startswith(subject + " ")]
    rule = recognise(subject)
    alike = [name for name in longer or readings if rule and recognise(words(name)) is rule]
    return same or alike or longer


def _plain(name: str) -> str:
    return words(re.sub(r" \(\d+\)$", "", name))


def _grades(sheet: Sheet, name: str) -> bool:
    """A column like `temp_qc` that holds decimals is a checked reading, not a grade."""
    return not sheet.sample[name].str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").any()

"""Columns in which a provider grades its readings, and the grades that reject one."""

import re
from collections.abc import Sequence

import pandas as pd

from wqbench import Bools
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.stations.names import recognise, words

FLAG_NAME = (
    r"^(f|flag|qc|qf|qual(ity)?) (?!index)| ?(final ?)?qf$| ?flags?( ?id)?$|\bqartod.*|\bqc agg.*"
    r"|\b(qual|qualifiers?|(?<!water )quality( code)?|qc|qa|qaqc|grade|status)$| cd$"
    r"|statusidentifier$"
)
ANY_READING = ("", "data", "result", "value", "qa", "qc", "quality")  # as in "data flag"
# Which grades reject a reading, in flag columns whose name matches.
REJECTIONS = (
    ("", r"<-\d+>.*|.*\b(bad|fail(ed|ure)?|reject(ed)?|invalid|erroneous|unusable|faulty)\b.*"),
    ("^f |flag", r"-[1-5](\.0)?"),  # NERRS, without its brackets
    ("cd$|qualifier", r".*(\b(eqp|equip|mnt|maint|ice)\b|\*\*\*).*"),  # USGS
    ("qartod|qc", r"[49](\.0)?"),  # QARTOD and OceanSITES
    ("qf$", r"1(\.0)?"),  # NEON
    ("^flag ", "f"),  # EPA ContDataQC
)


def find_flags(sheet: Sheet, names: Sequence[str]) -> dict[str, list[str]]:
    """Each flag column and those it grades: its namesake, the one before it or, if alone, all."""
    flags = [name for name in names if _is_flag(sheet, name)]
    readings = [name for name in names if name not in flags]
    stems = {flag: re.sub(FLAG_NAME, "", _plain(flag)).strip() for flag in flags}
    general = [flag for flag in flags if stems[flag] in ANY_READING]
    graded = {}
    for flag in flags:
        fitting = readings if flag in general else _namesakes(stems[flag], readings)
        before = [name for name in names[: names.index(flag)] if name in fitting]
        graded[flag] = readings if general == [flag] else before[-1:] or fitting[:1]
    return graded


def _namesakes(stem: str, readings: list[str]) -> list[str]:
    """Those of that very name; or else of its variable, as `Temperature` is of `temp`."""
    same = [name for name in readings if words(name) == stem]
    longer = [name for name in readings if words(name).startswith(stem + " ")]
    rule = recognise(stem)
    alike = [name for name in longer or readings if rule and recognise(words(name)) is rule]
    return same or alike or longer


def rejected(sheet: Sheet, flag: str) -> Bools:
    pattern = "|".join(grades for name, grades in REJECTIONS if re.search(name, _plain(flag)))
    codes, grades = pd.factorize(sheet.cells[flag], use_na_sentinel=False)
    text = pd.Series(grades).astype(TEXT).str.lower()
    return text.str.fullmatch(f"(?:{pattern})").to_numpy(bool, na_value=False)[codes]


def _plain(name: str) -> str:
    return words(re.sub(r" \(\d+\)$", "", name))


def _is_flag(sheet: Sheet, name: str) -> bool:
    """A column like `temp_qc` that holds decimals is a checked reading, not a grade."""
    if not re.search(FLAG_NAME, _plain(name)):
        return False
    return not sheet.sample[name].str.fullmatch(r"-?\d+[.,]\d*[1-9]\d*").any()

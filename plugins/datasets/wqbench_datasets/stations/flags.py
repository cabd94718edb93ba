"""Columns in which a provider grades its readings, and the grades that reject one."""

import re
from collections.abc import Sequence

import pandas as pd

from wqbench import Bools
from wqbench_datasets.reading.numbers import TEXT
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.stations.names import words

FLAG_NAME = (
    r"^(f|flag|qc|qf|qual(ity)?) (?!index)| ?(final ?)?qf$| ?flags?$|\bqartod.*|\bqc agg.*"
    r"|\b(cd|qual|qualifiers?|quality( code)?|qc|qa|qaqc|grade|status|remarks?)$"
)
# Which grades reject a reading, in flag columns whose name matches.
REJECTIONS = (
    ("", r"<-\d+>.*|.*\b(bad|fail(ed|ure)?|reject(ed)?|invalid|erroneous|unusable|faulty)\b.*"),
    ("^f |flag", r"-[1-5](\.0)?"),  # NERRS, without its brackets
    ("cd$|qualifier", r".*(\b(eqp|mnt|ice)\b|\*\*\*).*"),  # USGS
    ("qartod|qc", r"[49](\.0)?"),  # QARTOD and OceanSITES
    ("qf$", r"1(\.0)?"),  # NEON
    ("^flag ", "f"),  # EPA ContDataQC
)


def find_flags(sheet: Sheet, names: Sequence[str]) -> dict[str, list[str]]:
    """Each flag column and those it grades: its namesake, the one before it or, if alone, all."""
    flags = [name for name in names if _is_flag(sheet, name)]
    readings = [name for name in names if name not in flags]
    graded = {}
    for flag in flags:
        stem = re.sub(FLAG_NAME, "", _plain(flag)).strip()
        if stem:
            same = [name for name in readings if words(name) == stem]
            graded[flag] = same or [n for n in readings if words(n).startswith(stem + " ")][:1]
        elif len(flags) == 1:
            graded[flag] = readings
        else:
            graded[flag] = [n for n in names[: names.index(flag)] if n in readings][-1:]
    return graded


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

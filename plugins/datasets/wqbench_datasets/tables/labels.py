"""A column of labels as people type it, to classes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench import InputError, Ints, suggest
from wqbench_datasets.reading.numbers import MISSING, SENTINELS, TEXT
from wqbench_datasets.reading.words import split_at_capitals, words

MOST_CLASSES = 50
YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}
SAFE = r"safe|potable|potability|drinkable|drinkability|fit|compliant|pass|passed"
UNSAFE = rf"(un|no[nt] ?)({SAFE})|contaminated|polluted"
FILLER = r"\b(is|water|to|for|drink|drinking|label|class|flag|status)\b"


class Classes(NamedTuple):
    """`labels` index `names`, and are -1 in rows that have no label."""

    labels: Ints
    names: tuple[str, ...]
    safe: str | None


def name_words(name: str) -> str:
    """`SampleID`, `sample_id` and `Sample-ID` all give `sample id`."""
    return words(split_at_capitals(name))


def tidy(cells: pd.Series) -> pd.Series:
    """Text with single spaces, in which `1.0` and `1,00` are `1`."""
    text = cells.astype(TEXT).str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.strip()
    return text.str.replace(r"^([-+]?\d+)[.,]0+$", r"\1", regex=True)


def _key(cells: pd.Series) -> pd.Series:
    """What spellings of one label share."""
    text = tidy(cells).str.casefold().str.removesuffix(".")
    return text.str.replace(r"([^\d ])[ _-](\w)", r"\1\2", regex=True)


def read_classes(cells: pd.Series, safe: str | None) -> Classes:
    """Each class takes its most common spelling. `safe` is the user's word for the safe one."""
    column, text = str(cells.name), tidy(cells)
    keys = _key(text.mask(_says_unknown(text)))
    _require_classes(keys.nunique(), int(keys.count()), column)
    spellings = text.groupby(keys.to_numpy()).agg(lambda alike: alike.mode().iloc[0]).to_dict()
    names = list(spellings.values())
    if safe is None:
        safe = _obviously_safe(column, names)
    elif (wanted := _key(pd.Series([safe])).iloc[0]) in spellings:
        safe = spellings[wanted]
    else:
        raise InputError(f"Column '{column}' has no class '{safe}'. {suggest(safe, names)}")
    names = _in_order(names, safe)
    labels = keys.map({k: names.index(name) for k, name in spellings.items()})
    return Classes(labels.to_numpy(float, na_value=-1).astype(np.int64), tuple(names), safe)


def _says_unknown(text: pd.Series) -> pd.Series:
    """`none` may well be a level of pollution, and `-` the opposite of `+`."""
    codes = [f"{code}" for code in SENTINELS if code < 0]
    unknown = text.str.fullmatch(f"{MISSING}|unknown").fillna(False) | text.isin(codes)
    meant = ["none", "nil", *(["-"] if text.isin(["+"]).any() else [])]
    return unknown & ~text.str.lower().isin(meant)


def _require_classes(count: int, rows: int, column: str) -> None:
    if count < 2:
        raise InputError(
            f"Column '{column}' holds {'only one class' if count else 'no labels'}. "
            "Give --label a column with two or more classes."
        )
    if count > min(MOST_CLASSES, max(2, rows / 2)):
        raise InputError(
            f"Column '{column}' has {count:,} different values in {rows:,} rows, too many to be "
            f"classes. Give --label a column with up to {MOST_CLASSES} values that repeat."
        )


def _is_yes_or_no(names: Sequence[str]) -> bool:
    return len(names) == 2 and {YES_OR_NO.get(name.lower()) for name in names} == {0, 1}


def _means(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, " ".join(re.sub(FILLER, "", name_words(name)).split())))


def _obviously_safe(column: str, names: Sequence[str]) -> str | None:
    """A class with a name like `safe`, or the right answer to a column with such a name."""
    if _is_yes_or_no(names):
        answer = 1 if _means(SAFE, column) else 0 if _means(UNSAFE, column) else None
        found = [name for name in names if YES_OR_NO[name.lower()] == answer]
    else:
        found = [name for name in names if _means(SAFE, name)]
    return found[0] if len(found) == 1 else None


def _in_order(names: Sequence[str], safe: str | None) -> list[str]:
    """Of two classes the second is the positive one: `yes` or `1`, or else the safe one."""
    if _is_yes_or_no(names):
        return sorted(names, key=lambda name: YES_OR_NO[name.lower()])
    if all(re.fullmatch(r"[-+]?\d+", name) for name in names):
        return sorted(names, key=int)
    ordered = sorted(names, key=str.casefold)
    return sorted(ordered, key=lambda name: name in (safe, "+")) if len(names) == 2 else ordered

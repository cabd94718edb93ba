"""Which columns of a table are measurements that a classifier may learn from."""

import re

import numpy as np
import pandas as pd

from wqbench import Floats, Ints
from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.tables.labels import YES_OR_NO, name_words, tidy

THING = r"(sample|row|record|serial|site|station|well|bottle|lab)"
IDENTIFIER = (
    rf"(.+ )?(id|uuid)|id .+|{THING} ?(id|no|nr|num|number|code)?|(s|sl|sr) ?no|index|unnamed \d+"
)
TIME = r"(.+ )?(date|datetime|timestamp)|((sample|sampling|collection) )?time"
FEWEST_TO_TELL = 20
"""With fewer rows, a real measurement could look like a row number or the label by chance."""


def measured(sheet: Sheet, name: str) -> Numbers:
    """A column's numbers. Yes and no count as 1 and 0."""
    numbers = sheet.numbers(name)
    if numbers.is_numeric:
        return numbers
    answers = tidy(sheet.cells[name]).str.lower().map(YES_OR_NO).to_numpy(float, na_value=np.nan)
    every_word_is_one = np.isfinite(answers).sum() == numbers.words + numbers.n
    return Numbers(answers) if every_word_is_one else numbers


def why_unusable(name: str, numbers: Numbers, labels: Ints) -> str | None:
    """The reason to leave a column out, if there is one. `labels` is -1 in unlabelled rows."""
    known = (labels >= 0) & ~np.isnan(numbers.values)
    values = numbers.values[known]
    if re.fullmatch(TIME, name_words(name)):
        return "it holds times"
    if re.fullmatch(IDENTIFIER, name_words(name)) or _counts_rows(values):
        return "it identifies samples"
    if not numbers.is_numeric:
        return "it holds text"
    if len(np.unique(values)) < 2:
        return "it does not vary" if len(values) else "it is empty"
    return "it repeats the label" if _repeats(values, labels[known]) else None


def _counts_rows(values: Floats) -> bool:
    """Whole numbers that never repeat, and are evenly spaced or fill half of their range.

    In a file sorted by class, a row number would give the label away.
    """
    if len(values) < FEWEST_TO_TELL or (values % 1).any():
        return False
    gaps = np.diff(np.sort(values))
    return bool(gaps.min() > 0 and (gaps.min() == gaps.max() or gaps.mean() <= 2))


def _repeats(values: Floats, labels: Ints) -> bool:
    pairs = pd.DataFrame({"value": values, "label": labels}).drop_duplicates()
    return len(values) >= FEWEST_TO_TELL and pairs["value"].is_unique and pairs["label"].is_unique


def copies(features: Floats) -> Ints | None:
    """A number for each row, shared by its exact copies. None unless there are such copies.

    Rows count as copies only if the features vary too finely for a match by chance.
    """
    frame = pd.DataFrame(features)
    numbers = frame.groupby(list(frame.columns), dropna=False, sort=False).ngroup().to_numpy()
    chance_of_match = np.prod(
        [(frame[c].value_counts(normalize=True, dropna=False) ** 2).sum() for c in frame]
    )
    has_copies = numbers.max() + 1 < len(frame)
    return numbers if has_copies and chance_of_match * len(frame) < 0.1 else None

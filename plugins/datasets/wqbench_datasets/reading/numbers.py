"""Cells to numbers, with a count of every cell that does not become one."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wqbench import Bools, Floats, InputError

TEXT = pd.StringDtype("pyarrow")

SENTINELS = (
    *(sign * code for code in (6999, 7999) for sign in (1, -1)),
    *(sign * int("9" * digits) for digits in range(4, 10) for sign in (1, -1)),
    *(-99, -99.9, -99.99, -888.88, -999, -999.9, -999.99, -9999.9, -9999.99, 9999.9, 9999.99),
    *(-32767, -32768, 32767, 65535, 6553.5),
)
OVERFLOW = 1e30
MISSING = r"(?i)na|n/a|#n/a|nan|null|none|nil|missing|-+|\.|\?"
MOST_CODES = 8  # text codes that are counted by name

RESPELLINGS = (
    ("[−–]", "-"),
    (r'^(="|[<>≤≥]=? *|\+)|"$', ""),
    (r"[ '’]([0-9]{3})", r"\1"),
    (r"^\(([0-9.,]+)\)$", r"-\1"),
    (r"^([0-9.,]+)-$", r"-\1"),
)

# Each spelling shows its decimal mark. In 1,234 and 1.234 the mark may group thousands instead.
POINT = r"\d*\.\d+|\d+\.?|[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d*)?"
COMMA = r"\d*,\d+|[1-9]\d{0,2}(\.\d{3})+(,\d*)?"
EITHER = r"[1-9]\d{0,2}[.,]\d{3}"
EXPONENT = r"([eE][-+]?\d+)?"
UNIT = r"[\d.](?: ?([%°µμ][^\d]*|[A-Za-z]+/[A-Za-z]+)| ([A-Za-z]+))$"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's values, NaN where there is none, and the cells that were `dropped`, by cause.

    `censored` counts cells like `<0.02`, which are kept at their limit. `unit` is one that the
    cells themselves carry. `words` counts text cells other than the usual marks for "missing".
    """

    values: Floats
    dropped: dict[str, int] = field(default_factory=dict)
    censored: int = 0
    unit: str = ""
    words: int = 0

    @cached_property
    def n(self) -> int:
        return len(self.values) - int(np.count_nonzero(np.isnan(self.values)))

    @property
    def mean(self) -> float | None:
        return float(self.values.sum(where=~np.isnan(self.values))) / self.n if self.n else None

    @property
    def is_numeric(self) -> bool:
        """False for a column of names or remarks."""
        return self.n >= self.words

    def without(self, unwanted: Bools, cause: str) -> "Numbers":
        count = int(np.count_nonzero(~np.isnan(self.values[unwanted])))
        if not count:
            return self
        dropped = self.dropped | {cause: self.dropped.get(cause, 0) + count}
        return replace(self, values=np.where(unwanted, np.nan, self.values), dropped=dropped)


def to_numbers(cells: pd.Series, file_mark: str | None = None) -> Numbers:
    """`file_mark` is the decimal mark to assume where the column itself does not show one."""
    if pd.api.types.is_numeric_dtype(cells):
        numbers = Numbers(_widened(cells))
    else:
        numbers = _from_text(cells.astype(TEXT), file_mark)
    return numbers.without(_sentinels(numbers.values), "sentinel")


def decimal_mark(cells: pd.Series) -> str | None:
    """The mark of most cells that can be read in only one way."""
    digits = cells.dropna().str.lstrip("<>+- ")
    telling = digits[digits.str.contains("[.,]") & ~_is(digits, EITHER)]
    points, commas = _is(telling, POINT).sum(), _is(telling, COMMA).sum()
    return None if points == commas else "." if points > commas else ","


def unambiguous(cells: pd.Series, mark: str) -> pd.Series:
    """Respell cells like 1,234, so that they can join those of a file with another mark."""
    text = cells.str.replace(rf"^(-?[1-9]\d{{0,2}})[{mark}](\d{{3}})$", r"\1.\2e0", regex=True)
    return text.str.replace(r"^(-?[1-9]\d{0,2})[.,](\d{3})$", r"\1\2", regex=True)


def _is(cells: pd.Series, pattern: str) -> Bools:
    matches = pc.match_substring_regex(pa.array(cells), f"^(?:{pattern})$")
    return np.array(matches.fill_null(False))


def _widened(cells: pd.Series) -> Floats:
    if cells.dtype == np.float64:
        return cells.to_numpy()  # without a copy
    if str(cells.dtype).lower() == "float32":  # by way of text, so that -999.9 stays -999.9
        return pa.array(cells).cast(pa.string()).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return cells.to_numpy(float, na_value=np.nan)


def _from_text(cells: pd.Series, file_mark: str | None) -> Numbers:
    if file_mark == ".":
        with suppress(pa.ArrowInvalid):
            values = pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
            if np.isnan(values).sum() == cells.isna().sum():
                return Numbers(values)
    # Sensors repeat themselves, so reading each distinct cell once is far quicker.
    codes, uniques = pd.factorize(cells, use_na_sentinel=False)
    text = pd.Series(uniques, dtype=TEXT, name=cells.name).fillna("").str.strip()
    uses = np.bincount(codes, minlength=len(text)) * ~_is(text, "")
    values = _parse(text, file_mark)
    unit = _unit(text[np.isnan(values)], uses[np.isnan(values)], uses[~np.isnan(values)].sum())
    if unit:
        values = _parse(text.str.removesuffix(unit).str.strip(), file_mark)
    unread = np.isnan(values) & ~_is(text, "")
    return Numbers(
        values[codes],
        _by_code(text[unread], uses[unread]),
        censored=int(uses[~unread & _is(text, "[<>≤≥].*")].sum()),
        unit=unit,
        words=int(uses[unread & ~_is(text, MISSING)].sum()),
    )


def _parse(text: pd.Series, file_mark: str | None) -> Floats:
    text = pd.Series(pc.utf8_normalize(pa.array(text), "NFKC"), dtype=TEXT, name=text.name)
    for pattern, replacement in RESPELLINGS:
        text = text.str.replace(pattern, replacement, regex=True)
    point, comma = (_is(text, f"-?({form}){EXPONENT}") for form in (POINT, COMMA))
    if (either := _is(text, f"-?{EITHER}")).any():
        mark = decimal_mark(text) or file_mark
        if mark is None:
            _refuse_either(text, either)
        point &= ~either | (mark != ",")
    comma &= ~point
    values = np.full(len(text), np.nan)
    values[point] = text[point].str.replace(",", "").astype("float64[pyarrow]")
    pointed = text[comma].str.replace(".", "").str.replace(",", ".")
    values[comma] = pointed.astype("float64[pyarrow]")
    return values


def _refuse_either(text: pd.Series, either: Bools) -> None:
    """1.234 is taken at its word, unless numbers like 987 beside it suggest thousands."""
    hundreds = _is(text, r"[1-9]\d\d").any()
    if (doubtful := text[either & (hundreds | _is(text, ".*,.*"))]).size:
        mark = "comma" if "," in doubtful.iloc[0] else "point"
        raise InputError(
            f"In column '{text.name}', '{doubtful.iloc[0]}' may have a decimal {mark} or a "
            "thousands separator. Save the file with decimal points and no such separators."
        )


def _unit(unread: pd.Series, uses: np.ndarray, bare: int) -> str:
    """The ending of cells like `7.5 mg/L`, if they outnumber the bare numbers."""
    if uses.sum() <= bare:
        return ""
    endings = unread.head(100).str.extract(UNIT).stack().dropna()
    return str(endings.mode().iloc[0]) if len(endings) else ""


def _by_code(codes: pd.Series, uses: np.ndarray) -> dict[str, int]:
    counts: Counter[str] = Counter()
    order = np.argsort(-uses, kind="stable")
    for position in order[:MOST_CODES]:
        counts[f"text '{codes.iloc[position][:20]}'"] += int(uses[position])
    counts["other text"] = int(uses[order[MOST_CODES:]].sum())
    return dict(+counts)


def _sentinels(values: Floats) -> Bools:
    """A counter, such as a record number or a spreadsheet's date, may pass through a code."""
    rows = np.flatnonzero((values <= -99) | (values > 6500))  # only these can be codes
    suspects, before = values[rows], np.where(rows > 0, values[rows - 1], np.nan)
    coded = np.zeros(len(values), bool)
    coded[rows] = np.isin(suspects, SENTINELS) & ((suspects < 0) | (before + 1 != suspects))
    coded[rows] |= np.abs(suspects) >= OVERFLOW
    return coded

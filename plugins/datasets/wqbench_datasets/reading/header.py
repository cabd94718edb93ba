"""Finds a table's header by its content: the row of words that names the columns of values."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import lru_cache
from itertools import zip_longest

from wqbench_datasets.reading.date_grammar import DATE, PART_OF_A_DATE
from wqbench_datasets.reading.dialects.table import DIALECTS
from wqbench_datasets.reading.numbers import MISSING

Row = Sequence[str]
CellKind = Enum("CellKind", "BLANK NUMBER DATE WORD")
VALUES = (CellKind.NUMBER, CellKind.DATE)

NUMBER = re.compile(
    r"[<>]?=? ?[-+−]?[.,]?\d([\d.,']|\s\d{3})*(e[-+]?\d+)?( ?[%°]\w?| [a-zµ]+(/[a-z]+)?)?"
    rf"|{PART_OF_A_DATE}",
    re.IGNORECASE,
)
NUMERIC_NAME = re.compile("|".join(dialect.numeric_name for dialect in DIALECTS))
UNIT = re.compile(
    r"""[(\[].*[)\]] | [%°º].{0,9} | \S{0,5}/\S{1,5}
    | (deg(rees?)?|grad\ )[\ ._]*\w* | celsius | fahrenheit
    | [cfkmv] | [nf][tn]u\+? | [mµμu][sv] | p[ps][mtbui]a? | rfu | qsu | [mc]m | ft | in(ch(es)?)?
    | feet | met(er|re)s? | volts? | [ck]fs | cms | [hk]pa | mbar | mm\ ?hg | percent | s\.?u\.?
    | \w+siemens.* | \w+grams?\ per\ \w+ | knots | mo | dy | mn
    | (ph\ |std\ )?units?:? | unitless | \w{1,3}[.\ ]\w{1,2}-[123] | sat | ts | rn
    | utc | [ymd]+([-/.][ymd]+){2}.* | [ymd]{6,8} | hh?:?mm.*""",
    re.VERBOSE | re.IGNORECASE,
)
DESCRIPTION = re.compile("|".join(dialect.description for dialect in DIALECTS), re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`row` holds the names, and the data starts at row `end`. A higher `fit` is a better one."""

    row: int
    end: int
    names: tuple[str, ...]
    units: tuple[str, ...]
    fit: int = 0


@lru_cache(maxsize=2**14)
def kind(cell: str) -> CellKind:
    if not cell or re.fullmatch(MISSING, cell):
        return CellKind.BLANK
    if len(cell) > 60 or NUMERIC_NAME.fullmatch(cell):
        return CellKind.WORD
    return (
        CellKind.DATE
        if DATE.fullmatch(cell)
        else CellKind.NUMBER
        if NUMBER.fullmatch(cell)
        else CellKind.WORD
    )


def find_header(rows: Sequence[Row]) -> Header | None:
    """The row that names the most columns of values; of equals, the last before the data."""
    kinds = [[kind(cell) for cell in row] for row in rows]
    columns, data_rows = _values(kinds)
    best: tuple[bool, int, bool] | None = None
    chosen = 0
    for number, row in enumerate(rows):
        if number in data_rows and best and best[0] and 2 * best[1] >= len(columns):
            break
        if number in data_rows or len(row) < 2 or _is_setting(row):
            continue
        if not (named := len(set(_words(row, columns)))):
            continue
        rank = (not _describes(row), named, not row[0].startswith("#"))
        if best is None or rank >= best:
            best, chosen = rank, number
    if best is None or chosen > max(data_rows, default=-1):
        return None
    return replace(header_at(rows, chosen, columns), fit=3 * best[1] - len(columns))


def header_at(rows: Sequence[Row], number: int, columns: Collection[int]) -> Header:
    """The names in that row, and the units and further words below it over `columns` of values."""
    names = (rows[number][0].lstrip("#% ") or rows[number][0], *rows[number][1:])
    end, units = number + 1, rows[number - 1] if number and _is_units(rows[number - 1]) else ()
    for position, row in enumerate(rows[end : end + 6], start=end):
        if _describes(row):
            end, units = position + 1, row if _is_units(row) else units
        elif not any(row):
            continue
        elif not row[0] and 2 * len(_words(row, columns)) >= len(columns):
            pairs = zip_longest(names, row, fillvalue="")
            end, names = position + 1, tuple(" ".join(pair).strip() for pair in pairs)
        else:
            break
    return Header(number, end, names, tuple(unit.strip("()[]# ") for unit in units))


def _words(row: Row, columns: Collection[int]) -> list[str]:
    if any(kind(cell) is CellKind.DATE for cell in row):
        return []
    return [row[c] for c in columns if c < len(row) and kind(row[c]) is CellKind.WORD]


def _values(kinds: list[list[CellKind]]) -> tuple[set[int], set[int]]:
    """The columns that usually hold values, and the rows that are surely data."""
    held = [{c for c, k in enumerate(row) if k in VALUES} for row in kinds]
    votes: Counter[int] = Counter()
    dates: Counter[int] = Counter()
    for row, columns in zip(kinds, held, strict=True):
        for column in columns:
            votes[column] += len(columns)
            dates[column] += len(columns) * (row[column] is CellKind.DATE)
    most = max(votes.values(), default=0)
    usual = {column for column, count in votes.items() if 4 * count >= most}
    dated = {column for column in usual if 2 * dates[column] > votes[column]}
    # Some loggers fill only a few of the columns in each row.
    fullest = max((len(columns & usual) for columns in held), default=0)
    return usual, {
        number
        for number, columns in enumerate(held)
        if 2 * len(columns & usual) > fullest
        and (not dated or any(kinds[number][c] is CellKind.DATE for c in dated & columns))
    }


def _is_setting(row: Row) -> bool:
    """A line of a preamble, such as `Serial number = A1` or `Site:,Mill Creek`."""
    cells = [cell for cell in row if cell]
    if any(cell.endswith("=") or re.match('=(?!")', cell) or cell == ":" for cell in cells):
        return True
    return len(cells) == 2 and cells[0].endswith(":") and not cells[1].endswith(":")


def _is_units(row: Row) -> bool:
    cells = [cell for cell in row if kind(cell) is not CellKind.BLANK and cell.lower() != "ph"]
    return _mostly(UNIT, cells)


def _describes(row: Row) -> bool:
    return _is_units(row) or _mostly(DESCRIPTION, [cell for cell in row if cell], share=0.9)


def _mostly(pattern: re.Pattern[str], cells: Row, share: float = 0.5) -> bool:
    matches = sum(bool(pattern.fullmatch(cell)) for cell in cells)
    values = sum(kind(cell) in VALUES for cell in cells)
    return matches > 0 and matches >= share * len(cells) and 4 * values < len(cells)

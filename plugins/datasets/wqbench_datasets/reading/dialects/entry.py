"""What an entry in the table of dialects can say.

Patterns over headings are written for their `words`: `SpCond (µS/cm)` is `spcond us cm`.
Patterns over cells and over the preamble ignore letter case.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wqbench_datasets.reading.words import NOTHING

Purpose = Literal[
    "date", "time", "zone", "station", "parameter", "value", "unit", "series", "fraction"
]
"""What a column is for. The last five belong to long tables, which have a row for each reading.

A `series` column tells one parameter's series apart, as a daily mean from a daily maximum. So does
a `fraction` column (total, dissolved), but only for parameters that are no standard variable.
"""
Fact = Literal["zone", "station", "title", "start", "parameter", "unit", "fill"]
"""What a preamble can state. A `title` is free text that may hold the station's name.

`parameter` and `unit` are those of a column that is headed just `Value`.
"""


class Flag(NamedTuple):
    """Columns that grade readings. What `heading` leaves of such a column's name says which ones.

    A grade that `rejects` drops its reading. One that `censors` marks it as a limit of detection.
    """

    heading: str
    rejects: str = NOTHING
    censors: str = NOTHING


class Declaration(NamedTuple):
    """For files that list their columns in the preamble, and have no row of names.

    Each match of `column` gives a `name` and may give a `unit`. The rows start after `end`, with
    spaces between their cells, and with the `undeclared` columns first.
    """

    column: str
    end: str
    undeclared: tuple[str, ...] = ()


class Elapsed(NamedTuple):
    """A column that counts time in units of so many `seconds`.

    It counts `since` a date, the stated "start", or the "eve" of the year of that start.
    """

    heading: str
    seconds: float
    since: str


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """An entry without `headings` or a `preamble` is a custom so common that it always applies."""

    name: str

    # How it is recognised.
    headings: tuple[str, ...] = ()
    """Each of these is the whole of some heading,"""
    unless: str = NOTHING
    """and this of none;"""
    preamble: str = NOTHING
    """or this is found above the header. A tab stands between the cells of a line there."""

    # Its header. A file's header is found before its dialect, so the first two apply to any file.
    description: str = NOTHING
    """Cells of a row that describes the columns without naming them."""
    numeric_name: str = NOTHING
    """Cells that look like numbers but name a column."""
    declaration: Declaration | None = None
    stated: Mapping[Fact, str] = field(default_factory=dict)
    """Patterns over the preamble, whose first group is the fact."""

    # Its columns.
    columns: Mapping[Purpose, str] = field(default_factory=dict)
    elapsed: tuple[Elapsed, ...] = ()
    series_name: str = NOTHING
    """A parameter cell that names a `station` as well as the `parameter`, as groups."""
    code_digits: int = 0
    """The length of parameter codes, whose leading zeros a spreadsheet drops."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Substitutions, made in order, that put a heading and its unit into plain words."""

    # Its readings.
    flags: tuple[Flag, ...] = ()
    fills: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """The numbers that stand for no reading, under the first pattern that is the whole heading."""

    @property
    def is_general(self) -> bool:
        return not self.headings and self.preamble == NOTHING

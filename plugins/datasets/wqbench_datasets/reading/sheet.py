"""A table of named cells, before anything is known about their meaning."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from wqbench import InputError, suggest
from wqbench_datasets.reading.numbers import TEXT, Numbers, decimal_mark, to_numbers, unambiguous

SAMPLE_ROWS = 500


@dataclass(frozen=True, eq=False)
class Sheet:
    """`cells` hold trimmed text, NA where empty, indexed by line number. No row is wholly empty.

    Cells from Parquet or a DataFrame keep their types. `units` come from a row below the header,
    `preamble` is the lines above it, and `notes` say what was left out. `parameters` are the
    `stem`s of the columns that were made from a long table's values.
    """

    cells: pd.DataFrame
    origin: str
    units: dict[str, str] = field(default_factory=dict)
    preamble: str = ""
    notes: tuple[str, ...] = ()
    parameters: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    @cached_property
    def sample(self) -> pd.DataFrame:
        """Rows from all over the sheet, as text."""
        return self.cells.iloc[:: len(self.cells) // SAMPLE_ROWS | 1].astype(TEXT)

    def find(self, name: str) -> str:
        """The column that the user means by `name`, in any letter case."""
        for column in sorted(self.names, key=lambda column: column != name):
            if column.casefold() == name.strip().casefold():
                return column
        raise InputError(f"{self.origin} has no column '{name}'. {suggest(name, self.names)}")

    def stem(self, name: str) -> str:
        """What the columns share that hold one quantity in different units."""
        return name.removesuffix(f" ({self.units.get(name)})").casefold()

    def is_parameter(self, name: str) -> bool:
        return not self.parameters.isdisjoint([name.casefold(), self.stem(name)])

    def numbers(self, name: str) -> Numbers:
        return to_numbers(self.cells[name], self.decimal_mark)

    @cached_property
    def decimal_mark(self) -> str | None:
        text = self.cells.select_dtypes(exclude=["number", "datetime", "datetimetz", "bool"])
        return decimal_mark(pd.Series(self.sample[text.columns].to_numpy().ravel(), dtype=TEXT))


def distinct(names: Iterable[object]) -> list[str]:
    """Names with plain spacing. Blank ones are named by position and repeated ones numbered."""
    found: list[str] = []
    for position, given in enumerate(names, start=1):
        name = stem = " ".join(str(given).split()) or f"column {position}"
        copy = 1
        while name in found:
            copy += 1
            name = f"{stem} ({copy})"
        found.append(name)
    return found


def join(sheets: Sequence[Sheet], origin: str) -> Sheet:
    """Stack sheets by column name. A name that comes with several units gets a column for each."""
    units_of: dict[str, set[str]] = defaultdict(set)
    for sheet in sheets:
        for name, unit in sheet.units.items():
            units_of[name.casefold()].add(unit)
    frames = []
    units: dict[str, str] = {}
    spellings: dict[str, str] = {}
    mixed_marks = len(sheets) > 1 and {".", ","} <= {sheet.decimal_mark for sheet in sheets}
    for sheet in sheets:
        split = {n: f"{n} ({u})" for n, u in sheet.units.items() if len(units_of[n.casefold()]) > 1}
        wanted = (split.get(name, name) for name in sheet.names)
        spelt = distinct(spellings.get(label.casefold(), label) for label in wanted)
        labels = dict(zip(sheet.names, spelt, strict=True))
        spellings |= {label.casefold(): label for label in spelt}
        cells = sheet.cells
        if mixed_marks and sheet.decimal_mark:
            cells = cells.astype(TEXT).apply(unambiguous, mark=sheet.decimal_mark)
        frames.append(cells.rename(columns=labels))
        units |= {labels[name]: unit for name, unit in sheet.units.items() if name in labels}
    notes = dict.fromkeys(note for sheet in sheets for note in sheet.notes)
    parameters = frozenset().union(*(sheet.parameters for sheet in sheets))
    return Sheet(pd.concat(frames), origin, units, sheets[0].preamble, tuple(notes), parameters)

"""A user's own table of labelled samples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wqbench import Bools, ColumnSummary, Dataset, Floats, InputError, Ints, Summary, Table
from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sheet import Sheet
from wqbench_datasets.reading.sources import Source, read_sheet
from wqbench_datasets.tables.features import copies, measured, why_unusable
from wqbench_datasets.tables.labels import Classes, read_classes, tidy
from wqbench_datasets.tables.totals import without_totals

NO_FEATURES = "There is no column of measurements beside the label in {}. Add one with numbers."


@dataclass
class TableFile(Dataset):
    """Rows that share a value in column `group` stay in one fold. `safe` names a class."""

    data: Path | pd.DataFrame | None = None
    label: str | None = None
    group: str | None = None
    safe: str | None = None

    credit = "Supplied by the user."

    def load(self) -> Table:
        if self.data is None or self.label is None:
            raise InputError(
                "Name the file and its column of classes: --dataset PATH --label NAME."
            )
        sheet = without_totals(read_sheet(self.data))
        label, group = sheet.find(self.label), self.group and sheet.find(self.group)
        if label == group:
            raise InputError(f"Column '{label}' cannot be both --label and --group.")
        others = {name: measured(sheet, name) for name in sheet.names if name not in (label, group)}
        classes = read_classes(sheet.cells[label].where(_has_number(sheet, others)), self.safe)
        columns, left_out = _features(sheet, others, classes)
        features = np.column_stack([numbers.values for numbers in columns.values()])
        kept = (classes.labels >= 0) & ~np.isnan(features).all(axis=1)
        groups = _groups(sheet.cells[group][kept]) if group else copies(features[kept])

        notes = [*sheet.notes, *left_out, _class_note(classes)]
        if len(lines := sheet.cells.index[~kept]):
            notes.append(
                f"Rows without a label or any measurement are left out: {len(lines):,}, "
                f"the first on line {lines[0]}."
            )
        if groups is not None and not group:
            repeated = len(groups) - len(np.unique(groups))
            notes.append(f"Rows that repeat another stay in its fold: {repeated:,}.")
        notes += [
            f"In '{name}', values like <0.5 count as their limit: {numbers.censored:,}."
            for name, numbers in columns.items()
            if numbers.censored
        ]
        described = tuple(
            ColumnSummary(name, name, sheet.units.get(name, c.unit), c.n, c.mean, c.dropped)
            for name, c in columns.items()
        )
        return Table(
            features=features[kept],
            columns=tuple(columns),
            labels=classes.labels[kept],
            classes=classes.names,
            label=label,
            safe=classes.safe,
            groups=groups,
            summary=Summary(len(sheet.cells), described, notes=tuple(notes)),
            source_rows=np.flatnonzero(kept),
        )

    def read_samples(self, source: Source, columns: Sequence[str]) -> pd.DataFrame:
        """The named columns of a table that need have no labels, as numbers and in that order."""
        sheet = read_sheet(source)
        frame = pd.DataFrame({name: _feature(sheet, sheet.find(name)) for name in columns})
        if isinstance(source, pd.DataFrame):
            frame.index = sheet.cells.index - 1
            return frame.reindex(range(len(source))).set_axis(source.index)
        return frame


def _feature(sheet: Sheet, name: str) -> Floats:
    numbers = measured(sheet, name)
    if not numbers.is_numeric:
        raise InputError(f"Column '{name}' of {sheet.origin} holds text. It must hold numbers.")
    return numbers.values


def _has_number(sheet: Sheet, columns: Mapping[str, Numbers]) -> Bools:
    """Tells samples from footnotes, which would otherwise become classes."""
    found = np.any([~np.isnan(numbers.values) for numbers in columns.values()], axis=0)
    if not found.any():
        raise InputError(NO_FEATURES.format(sheet.origin))
    return found


def _features(
    sheet: Sheet, columns: Mapping[str, Numbers], classes: Classes
) -> tuple[dict[str, Numbers], list[str]]:
    """The columns to learn from, and a note on each of the others."""
    reasons = {name: why_unusable(name, c, classes.labels) for name, c in columns.items()}
    notes = [f"Column '{name}' is left out: {why}." for name, why in reasons.items() if why]
    if all(reasons.values()):
        raise InputError(" ".join([NO_FEATURES.format(sheet.origin), *notes[:3]]))
    return {name: c for name, c in columns.items() if not reasons[name]}, notes


def _groups(cells: pd.Series) -> Ints:
    """A row without a group is a group by itself."""
    numbers, found = pd.factorize(tidy(cells).str.casefold())
    return np.where(numbers < 0, len(found) + np.arange(len(numbers)), numbers)


def _class_note(classes: Classes) -> str:
    positive = f"The positive class is '{classes.names[1]}'. " if len(classes.names) == 2 else ""
    if classes.safe is None:
        return f"{positive}No class is known to mean safe; --safe names one."
    return f"{positive}Class '{classes.safe}' means safe."

"""The entries of the table that apply to a file, and what they say together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from wqbench_datasets.reading.dialects.entry import Dialect, Fact, Flag, Purpose
from wqbench_datasets.reading.dialects.table import DIALECTS
from wqbench_datasets.reading.words import words

BY_LINE = re.IGNORECASE | re.MULTILINE


@dataclass(frozen=True)
class Dialects:
    """`entries` are in the table's order, so the general ones come last."""

    entries: tuple[Dialect, ...]

    @classmethod
    def of(cls, headings: Iterable[str], preamble: str = "") -> Self:
        plain = [words(heading) for heading in headings]
        return cls(tuple(entry for entry in DIALECTS if _applies(entry, plain, preamble)))

    def __or__(self, other: "Dialects") -> "Dialects":
        names = {entry.name for entry in self.entries + other.entries}
        return Dialects(tuple(entry for entry in DIALECTS if entry.name in names))

    @property
    def recognised(self) -> "Dialects":
        """Without the entries that apply to any file."""
        return Dialects(tuple(entry for entry in self.entries if not entry.is_general))

    def columns(self, purpose: Purpose, headings: Sequence[str]) -> list[str]:
        """Those that serve a purpose, according to the first entry that finds any."""
        for entry in self.entries:
            pattern = entry.columns.get(purpose)
            if pattern and (found := [h for h in headings if re.fullmatch(pattern, words(h))]):
                return found
        return []

    def column(self, purpose: Purpose, headings: Sequence[str]) -> str | None:
        return next(iter(self.columns(purpose, headings)), None)

    def stated(self, fact: Fact, preamble: str) -> Iterator[str]:
        """Each statement of a fact in the lines above the header."""
        for entry in self.entries:
            if fact in entry.stated:
                for found in re.finditer(entry.stated[fact], preamble, BY_LINE):
                    yield next(filter(None, found.groups()), "").strip()

    def spell_out(self, heading: str) -> str:
        """A heading's words, with codes and abbreviations replaced by their meaning."""
        text = words(heading)
        for entry in self.entries:
            for pattern, meaning in entry.meanings.items():
                text = re.sub(pattern, meaning, text)
        return text

    def fills(self, heading: str) -> tuple[float, ...]:
        fills = (item for entry in self.entries for item in entry.fills.items())
        return next((codes for name, codes in fills if re.fullmatch(name, words(heading))), ())

    @property
    def flags(self) -> list[Flag]:
        return [flag for entry in self.entries for flag in entry.flags]


def _applies(entry: Dialect, headings: list[str], preamble: str) -> bool:
    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, heading) for heading in headings)

    if entry.is_general or re.search(entry.preamble, preamble, BY_LINE):
        return True
    return bool(entry.headings) and all(map(has, entry.headings)) and not has(entry.unless)

"""The files that code may mean by the strings in it. Compiled libraries open files unseen."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath

FILE_NAME = re.compile(r"[^\n\0]{0,1000}[\w~]\.[A-Za-z]\w{0,11}")
DEEPEST_SUBFOLDER = 4


def possible_paths(texts: set[str], folders: set[str]) -> frozenset[str]:
    """Each file name among the texts, in each of the folders and in subfolders that they name.

    So `HERE / "weights" / "trees.json"` and `f"{HERE}/weights/trees.json"` are both found.
    """
    names = set(filter(FILE_NAME.fullmatch, texts))
    if not names:
        return frozenset()
    names |= {PurePath(name).name for name in names}
    words = {word for text in texts for word in re.split(r"[/\\]", text)}
    places = (place for folder in folders for place in _named_within(Path(folder), words))
    return frozenset(str(place / name) for place in places for name in names)


def _named_within(folder: Path, words: set[str], depth: int = 0) -> Iterator[Path]:
    """The folder, and those below it whose names are among the words."""
    yield folder
    if depth < DEEPEST_SUBFOLDER:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in words and entry.is_dir():
                    yield from _named_within(folder / entry.name, words, depth + 1)

"""`leaderboard.md`."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from wqbench.reports import prose, tables
from wqbench.results.results import RunResults

# An underscore inside a word and a `<` before a digit mean nothing in Markdown.
SPECIAL = re.compile(r"[\\`*\[\]|~$&#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")


def text(value: object) -> str:
    """Any text, such that Markdown shows it and does nothing else."""
    escaped = SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"<(?!\d)", "&lt;", escaped).replace(">", "&gt;")


def table(cells: pd.DataFrame) -> str:
    rule = ["---" if heading in tables.WORDS else "--:" for heading in cells]
    lines = [map(text, cells.columns), rule, *(map(text, row) for row in cells.to_numpy())]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(items: list[str]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def code(command: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    return f"{fence}sh\n{command}\n{fence}"


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def leaderboard(results: RunResults, images: Iterable[tuple[str, str]] = ()) -> str:
    """`images` are the file name and the caption of each figure."""
    return document(_blocks(results, images))


def _blocks(results: RunResults, images: Iterable[tuple[str, str]]) -> Iterator[str]:
    yield f"# {text(prose.title(results))}"
    yield f"**{text(prose.verdict(results))}**"
    yield from (f"> {text(caution)}" for caution in prose.cautions(results))
    yield table(tables.ranking(results))
    yield text(prose.method(results))
    if notes := prose.notes(results):
        yield bullets(notes)
    for name, caption in images:
        yield f"![{text(name.partition('.')[0])}]({name})<br>{text(caption)}"
    current = None
    for section, heading, cells in tables.sections(results):
        if section != current:
            yield f"## {(current := section)}"
        if heading:
            yield f"### {text(heading)}"
        yield table(cells)
    yield "## Data"
    yield bullets(prose.data_summary(results))
    yield table(tables.variables(results))
    yield "## Reproduce"
    yield code(results.record["command"])
    yield text(prose.provenance(results))

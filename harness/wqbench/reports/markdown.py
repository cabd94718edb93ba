"""`leaderboard.md`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

import pandas as pd

from wqbench.reports import tables
from wqbench.reports.contents import Contents

# An underscore inside a word and a `<` before a digit mean nothing in Markdown.
SPECIAL = re.compile(r"[\\`*\[\]|~$&#!]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|@")

Images = Iterable[tuple[str, str]]
"""Each figure's file name and caption."""


def text(value: object) -> str:
    """Any text, such that Markdown shows it and does nothing else."""
    escaped = SPECIAL.sub(r"\\\g<0>", " ".join(str(value).split()))
    return re.sub(r"<(?!\d)", "&lt;", escaped).replace(">", "&gt;")


def link(label: str, path: str) -> str:
    return f"[{text(label)}]({quote(path)})"


def table(cells: pd.DataFrame, places: Mapping[str, str] | None = None) -> str:
    """A name in the first column links to the leaderboard in its folder among `places`."""
    lines = [list(map(text, cells.columns))]
    lines.append(["---" if heading in tables.WORDS else "--:" for heading in cells])
    for name, *rest in cells.to_numpy():
        place = (places or {}).get(name)
        first = link(name, f"{place}/leaderboard.md") if place else text(name)
        lines.append([first, *map(text, rest)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {text(item)}" for item in items)


def glossary(terms: Mapping[str, str]) -> str:
    return "\n".join(f"- **{text(term)}**: {text(meaning)}" for term, meaning in terms.items())


def code(command: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    return f"{fence}sh\n{command}\n{fence}"


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def leaderboard(contents: Contents, places: Mapping[str, str] | None = None) -> str:
    """A run's page. `places` are the stations' folders."""
    return _page(contents, body(contents, places))


def published_board(contents: Contents, images: Images = ()) -> str:
    """A board is read for its ranking, so that comes before the answer for each target."""
    ranking, answer = _ranking(contents, "##", images), _answer(contents, "##")
    blocks = [*_cautions(contents), *ranking, "## In plain words", *answer]
    return _page(contents, [*blocks, *_details(contents, "##")])


def body(
    contents: Contents, places: Mapping[str, str] | None = None, level: str = "##"
) -> Iterator[str]:
    """From the answer to the data, with headings of this `level`."""
    yield from _answer(contents, level, _cautions(contents))
    yield from _ranking(contents, level)
    yield from _details(contents, level, places)


def _page(contents: Contents, blocks: Iterable[str]) -> str:
    command, provenance = contents.results.record["command"], contents.provenance
    reproduce = ["## Reproduce", code(command), text(provenance)]
    return document([f"# {text(contents.title)}", *blocks, *reproduce])


def _cautions(contents: Contents) -> list[str]:
    return [f"> {text(caution)}" for caution in contents.cautions]


def _answer(contents: Contents, level: str, cautions: Iterable[str] = ()) -> Iterator[str]:
    yield f"**{text(contents.answer.headline)}**"
    yield from cautions
    yield from (f"**{text(alert.heading)}.** {text(alert.remark)}" for alert in contents.alerts)
    yield bullets(contents.answer.sentences)
    if contents.alert_terms:
        yield f"{level} Alerts within a window"
        for alert in (alert for alert in contents.alerts if len(alert.table)):
            yield from (f"{level}# {text(alert.heading)}", table(alert.table))
        yield glossary(contents.alert_terms)
    if contents.answer.targets:
        yield f"{level} Which model to use"
    for heading, remark, cells in contents.answer.targets:
        yield from (f"{level}# {text(heading)}", text(remark), table(cells))
    yield glossary(contents.answer_terms)


def _ranking(contents: Contents, level: str, images: Images = ()) -> Iterator[str]:
    yield f"{level} Leaderboard"
    yield f"**{text(contents.verdict)}**"
    yield table(contents.ranking)
    yield text(contents.method)
    yield bullets(contents.notes)
    for name, caption in images:
        yield f"![{text(name.partition('.')[0])}]({name})<br>{text(caption)}"


def _details(
    contents: Contents, level: str, places: Mapping[str, str] | None = None
) -> Iterator[str]:
    if models := contents.model_terms:
        yield from (f"{level} The models", glossary(models))
    current = None
    for section, heading, cells in contents.sections:
        if section != current:
            yield f"{level} {(current := section)}"
            yield glossary(contents.section_terms(section))
        if heading:
            yield f"{level}# {text(heading)}"
        yield table(cells)
    yield f"{level} Data"
    yield bullets(contents.data_summary)
    yield table(contents.data_table, places)

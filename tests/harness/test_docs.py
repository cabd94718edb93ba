import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

import wqbench

ROOT = Path(__file__).parents[2]
PLACES = ["*.md", "docs/*.md", "benchmarks/**/*.md", "examples/*/*.md", "leaderboards/**/*.md"]
PAGES = sorted(page for place in PLACES for page in ROOT.glob(place))
API = (ROOT / "docs/api.md").read_text("utf-8")


def test_the_api_reference_names_everything_public():
    assert [name for name in wqbench.__all__ if not re.search(rf"[`.]{name}\b", API)] == []


def test_the_api_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", API, re.DOTALL)[1], {})
    assert "ar-garch" in capsys.readouterr().out


@cache
def tokens(page):
    """Tables are left as paragraphs, which hold the same links and are far quicker to read."""
    return MarkdownIt().parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    found = []
    for opening, content in pairwise(tokens(page)):
        if opening.type == "heading_open":
            words = "".join(part.content for part in content.children).lower()
            found.append(re.sub(r"[^\w\- ]", "", words).replace(" ", "-"))
    return {f"{name}-{k}" if k else name for name in found for k in range(found.count(name))}


def dead_links(page):
    parts = [part for token in tokens(page) for part in token.children or []]
    links = [part.attrs[key] for part in parts for key in ("href", "src") if key in part.attrs]
    return [link for link in links if not leads_somewhere(urlsplit(link), page)]


def leads_somewhere(link, page):
    if link.scheme:
        return True
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    assert dead_links(page) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    good = "[a](#the-run-command) [b](page.md#the-run-command-1)"
    bad = "[c](#comment) ![d](lost.svg) [e](page.md#run)"
    page.write_text("# The `run` command\n" * 2 + f"```\n# comment\n```\n{good} {bad}")
    assert dead_links(page) == ["#comment", "lost.svg", "page.md#run"]

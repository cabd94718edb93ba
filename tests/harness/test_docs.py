import re
from pathlib import Path

import pytest

import wqbench

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("leaderboards/**/*.md")]
API = (ROOT / "docs/api.md").read_text("utf-8")


def test_the_api_reference_names_everything_public():
    assert [name for name in wqbench.__all__ if not re.search(rf"[`.]{name}\b", API)] == []


def test_the_api_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", API, re.DOTALL)[1], {})
    assert "ar-garch" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_between_pages_lead_somewhere(page):
    links = re.findall(r"(?<!\\)\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []

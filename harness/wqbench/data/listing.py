"""A YAML file that lists datasets."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import Field

from wqbench.core.errors import InputError, describe
from wqbench.protocols.options import DataOptions
from wqbench.protocols.validation import Leads, Limits, Names, Strict

MOST_DATASETS = 2000
LARGEST_LIST = 2**20  # bytes
MOST_VALUES = 200_000
"""Counted with each alias spelt out, since a few lines of those can stand for billions."""


class Listed(DataOptions):
    """One entry. Here `group` is the group of stations."""

    dataset: str
    name: str | None = None
    data: str | None = None
    water: str = ""
    targets: Names | None = None
    above: Limits = Field(default_factory=list)
    below: Limits = Field(default_factory=list)
    known: Leads = Field(default_factory=list)


class Listing(Strict):
    name: str | None = None
    protocol: str | None = None
    datasets: Annotated[list[Any], Field(min_length=1, max_length=MOST_DATASETS)]


class _AsWritten(yaml.SafeLoader):
    """YAML would read the station 07010000 as octal, the group NO as false and 0:14 as 14."""


for _kind in ("int", "float", "bool", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def read_listing(path: Path) -> Listing | None:
    """A YAML file with the key `datasets`. Any other describes how to read one station."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return None
    content = _content(path)
    if isinstance(content, list):
        content = {"datasets": content}
    # With `dataset` it is meant as a list too, and checking it names the right key.
    if not (isinstance(content, dict) and content.keys() & {"datasets", "dataset"}):
        return None
    if isinstance(by_name := content.get("datasets"), dict):
        content["datasets"] = [{"name": name} | _keys(item) for name, item in by_name.items()]
    return Listing.checked(content, str(path))


def entries(listing: Listing, path: Path) -> list[Listed]:
    return [
        Listed.checked(_keys(item), f"{path}, dataset {number}")
        for number, item in enumerate(listing.datasets, 1)
    ]


def _keys(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else {"dataset": item}


def _content(path: Path) -> Any:
    if path.stat().st_size > LARGEST_LIST:
        raise InputError(f"{path} is over 1 MB, which is too large for a list of datasets.")
    text = path.read_bytes()
    try:
        values = _values(yaml.compose(text, _AsWritten))
        if not any(islice(values, MOST_VALUES, None)):
            return yaml.load(text, _AsWritten)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML. {describe(error)}") from None
    raise InputError(f"{path} holds over {MOST_VALUES:,} values. Use fewer aliases.")


def _values(root: yaml.Node | None) -> Iterator[yaml.Node]:
    """Each key and value, as often as aliases repeat it."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, yaml.CollectionNode):
            inner = node.value if isinstance(node, yaml.SequenceNode) else [*chain(*node.value)]
            yield from inner
            waiting += inner

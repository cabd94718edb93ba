"""Reading the YAML files that users write, within limits."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from wqbench.core.errors import InputError, describe

MOST_BYTES = 2**20
MOST_VALUES = 200_000
"""Counted with each alias spelt out, since a few lines of those can stand for billions."""


class AsWritten(yaml.SafeLoader):
    """YAML would read the station 07010000 as octal, the group NO as false and 0:14 as 14."""


for _kind in ("int", "float", "bool", "timestamp"):
    AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def read_yaml(path: Path, loader: type[yaml.SafeLoader] = yaml.SafeLoader) -> Any:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over 1 MB, which is too large for a YAML file.")
    text = path.read_bytes()
    try:
        values = _values(yaml.compose(text, loader))
        if not any(islice(values, MOST_VALUES, None)):
            return yaml.load(text, loader)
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

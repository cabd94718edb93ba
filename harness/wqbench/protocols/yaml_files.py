"""Reading the YAML files that users write, within limits."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import yaml

from wqbench.core.errors import InputError, describe

MERGE_KEY = "<<"
MOST_BYTES = 2**20
MOST_VALUES = 200_000
"""Counted with each alias spelt out, since a few lines of those can stand for billions."""


class _AsWritten(yaml.SafeLoader):
    """YAML would read the station 07010000 as octal, the group NO as false and 0:14 as 14."""


for _kind in ("int", "float", "bool", "timestamp"):
    _AsWritten.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda _, node: node.value)


def read_yaml(path: Path) -> Any:
    """Numbers and dates stay text, for the schema to convert."""
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over 1 MB, which is too large for a YAML file.")
    text = path.read_bytes()
    try:
        nodes = list(islice(_nodes(yaml.compose(text, _AsWritten)), MOST_VALUES + 1))
        if len(nodes) > MOST_VALUES:
            raise InputError(f"{path} holds over {MOST_VALUES:,} values. Use fewer aliases.")
        for node in nodes:
            _require_distinct_keys(node, path)
        return yaml.load(text, _AsWritten)
    except InputError:
        raise
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise InputError(f"{path} is not valid YAML. {_problem(error)}") from None


def _nodes(root: yaml.Node | None) -> Iterator[yaml.Node]:
    """Each key and value, as often as aliases repeat it."""
    waiting = [root] if root else []
    while waiting:
        yield (node := waiting.pop())
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            waiting += chain(*node.value)


def _require_distinct_keys(node: yaml.Node, path: Path) -> None:
    """PyYAML would keep the last, and so drop a station or an entry without a word."""
    if not isinstance(node, yaml.MappingNode):
        return
    seen = set()
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode) and key.value != MERGE_KEY:
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{path}, line {line}: '{key.value}' is given twice. Keep one.")
            seen.add(key.value)


def _problem(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return (
            f"At or before line {error.problem_mark.line + 1}: {error.problem}. Indent with "
            "spaces, and put a plain space after each colon."
        )
    return describe(error)

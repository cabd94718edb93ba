"""What a module's source says: its logic, what it imports, and the strings in it."""

import ast
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import resolve_name
from typing import NamedTuple

SENTENCE = re.compile(r"[a-z]+,? [a-z]+,? [a-z]+")


class ParsedModule(NamedTuple):
    digest: str
    imports: frozenset[str] = frozenset()
    texts: frozenset[str] = frozenset()


def read_source(content: bytes, package: str, built_in: bool) -> ParsedModule:
    """The digest leaves out what cannot change a result: layout, comments and messages."""
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):  # a compiled module, or one that cannot run anyway
        return ParsedModule(hashlib.sha256(content).hexdigest())
    # An outside plugin's sentence may be a language model's prompt. Ours are all for people.
    logic = _Logic(sentences_count=not built_in)
    logic.add(tree)
    return ParsedModule(
        hashlib.sha256(repr(logic.tokens).encode()).hexdigest(),
        frozenset(_imports(tree, package)),
        frozenset(logic.texts),
    )


class _Logic:
    """A syntax tree as a flat list, without docstrings and the wording of errors."""

    def __init__(self, sentences_count: bool) -> None:
        self.sentences_count = sentences_count
        self.tokens: list[object] = []
        self.texts: set[str] = set()

    def add(self, node: object, raising: bool = False) -> None:
        if isinstance(node, list):
            for item in node:
                self.add(item, raising)
            self.tokens.append("end")
        elif not isinstance(node, ast.AST):
            self.tokens.append([node])
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            pass  # a docstring
        elif (text := _text(node)) is not None and self._is_message(text, raising):
            self.tokens.append("message")
        else:
            self.tokens.append(type(node).__name__)
            if text:
                self.texts.add(text)
            for field in node._fields:
                self.add(getattr(node, field, None), raising or isinstance(node, ast.Raise))

    def _is_message(self, text: str, raising: bool) -> bool:
        return raising or (not self.sentences_count and SENTENCE.search(text) is not None)


def _text(node: ast.AST) -> str | None:
    """A string's text, or the fixed parts of an f-string."""
    if isinstance(node, ast.JoinedStr):
        return "".join(_text(part) or "" for part in node.values)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    return None


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # a relative import outside a package
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield base
                yield from (f"{base}.{alias.name}" for alias in node.names)
        elif not isinstance(node, ast.expr):
            yield from _imports(node, package)

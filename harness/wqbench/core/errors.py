"""The errors that wqbench reports in a sentence instead of a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input cannot be used. The message gives the cause and the remedy."""


class ContractError(ValueError):
    """A plugin returned something it must not. The message says what to change."""


class ChartError(RuntimeError):
    """A chart could not be drawn. Everything else has been saved."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Name the closest match to a mistyped name, or else list the choices."""
    choices = {choice.lower(): choice for choice in known}
    if close := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{choices[close[0]]}'?"
    return f"Choose from: {', '.join(choices.values())}." if choices else "There are none."


def describe(error: BaseException) -> str:
    """One line for a table or a log."""
    text = " ".join(str(error).split())[:400]
    ours = isinstance(error, InputError | ContractError | ChartError)
    return text if ours else f"{type(error).__name__}: {text}".removesuffix(": ")

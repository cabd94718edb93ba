"""A plugin's parameters are its constructor's arguments, checked against their annotations."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

import yaml
from pydantic import ConfigDict, TypeAdapter, ValidationError

from wqbench.core.errors import ContractError, InputError, suggest

T = TypeVar("T")


def parameters_of(cls: type) -> dict[str, inspect.Parameter]:
    found = inspect.signature(cls).parameters.items()
    return {name: p for name, p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def settings_of(plugin: object) -> dict[str, Any]:
    """The value of each parameter, defaults included."""
    names = parameters_of(type(plugin))
    if missing := [name for name in names if not hasattr(plugin, name)]:
        raise ContractError(
            f"{type(plugin).__name__} must keep its parameter '{missing[0]}' in an attribute of "
            "that name. Make the class a dataclass."
        )
    return {name: getattr(plugin, name) for name in names}


def build(cls: type[T], name: str, settings: Mapping[str, Any]) -> T:
    """Construct a plugin from settings, which may be text from the command line."""
    known = parameters_of(cls)
    for key in settings:
        if key not in known:
            advice = suggest(key, known)
            if key in inspect.get_annotations(cls) and "__init__" not in vars(cls):
                advice = f"To make it one, put @dataclass above {cls.__name__}."
            raise InputError(f"'{name}' has no parameter '{key}'. {advice}")
    for key, parameter in known.items():
        if parameter.default is parameter.empty and key not in settings:
            raise InputError(f"'{name}' needs a value for '{key}': write {name}[{key}=...].")
    return cls(**{key: _checked(cls, name, known[key], value) for key, value in settings.items()})


def _as_yaml(text: str) -> Any:
    """The number, list or the like that the text spells, or else the text itself."""
    try:
        # With aliases, a line of text can stand for billions of items.
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            return text
        return yaml.safe_load(text)
    except Exception:  # PyYAML lets any error through, as from the date 2021-13-45
        return text


def _checked(cls: type, name: str, parameter: inspect.Parameter, value: Any) -> Any:
    annotation = parameter.annotation
    if isinstance(annotation, str):
        annotation = inspect.signature(cls, eval_str=True).parameters[parameter.name].annotation
    if annotation is parameter.empty:
        annotation = float if isinstance(parameter.default, float) else Any
    # The tuple lets the configuration apply whatever the annotation is.
    adapter: TypeAdapter[Any] = TypeAdapter(
        tuple[annotation],  # type: ignore[valid-type]
        config=ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False),
    )
    if isinstance(value, str):
        with suppress(ValidationError):
            return adapter.validate_python([_as_yaml(value)])[0]
    try:
        return adapter.validate_python([value])[0]
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise InputError(f"'{name}' cannot take {parameter.name}={value}. {problem}.") from None

"""What options and YAML files are checked against, and how a mistake in them is worded."""

from math import inf, isinf
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from wqbench.core.errors import InputError, suggest
from wqbench.core.notation import split


def _items(given: Any) -> Any:
    return split(given) if isinstance(given, str) else [given] if isinstance(given, int) else given


def as_pairs(given: Any) -> Any:
    """Accept a mapping, pairs, or `NAME=VALUE` text."""
    items = (
        given.items() if isinstance(given, dict) else [given] if isinstance(given, str) else given
    )
    pairs = [item.rpartition("=")[::2] if isinstance(item, str) else item for item in items]
    if not all(name for name, _ in pairs):
        raise ValueError("write it as NAME=VALUE")
    return pairs


def _as_range(given: Any) -> Any:
    """Accept `LOW:HIGH` or a pair. An end that is empty, None or infinite is open."""
    ends = given.split(":") if isinstance(given, str) else given
    try:
        low, high = ends
        low = -inf if low in ("", None) else float(low)
        high = inf if high in ("", None) else float(high)
    except (TypeError, ValueError):
        raise ValueError("write it as LOW:HIGH, such as 0:100 or 0:") from None
    if not low < high:
        raise ValueError("the lower bound must come first, and be below the upper")
    return tuple(None if isinf(end) else end for end in (low, high))


Names = Annotated[list[str], BeforeValidator(_items), Field(min_length=1)]
Horizon = Annotated[int | str, Field(union_mode="left_to_right")]
Horizons = Annotated[list[Horizon], BeforeValidator(_items), Field(min_length=1)]
_by_name = BeforeValidator(lambda given: dict(as_pairs(given)))
Lookup = Annotated[dict[str, str], _by_name]
Range = Annotated[tuple[float | None, float | None], BeforeValidator(_as_range)]
Ranges = Annotated[dict[str, Range], _by_name]
Limits = Annotated[list[tuple[str, float]], BeforeValidator(as_pairs)]
Lead = Annotated[str, BeforeValidator(str)]  # it may be a number of steps, or a Timedelta
Leads = Annotated[list[tuple[str, Lead]], BeforeValidator(as_pairs)]
CalibrationMethod = Literal["adaptive", "confidence-level", "scale-factor", "none"]
Share = Annotated[float, Field(gt=0, lt=1)]


class Strict(BaseModel):
    """Refuses unknown keys, in a sentence."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    @classmethod
    def checked(cls, given: Any, where: str) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        keys = [key for key in first["loc"] if isinstance(key, str)]
        if first["type"] == "missing" and isinstance(first["loc"][-1], str):
            raise InputError(f"{where}: '{'.'.join(keys)}' is missing. Add it.")
        if first["type"] != "extra_forbidden":
            problem = first["msg"].removeprefix("Value error, ")
            problem = "it must hold keys with values" if first["type"] == "model_type" else problem
            raise InputError(f"{where}: {'.'.join(keys) or 'the content'} is not valid: {problem}.")
        section: Any = cls
        for key in keys[:-1]:
            section = section.model_fields[key].annotation
        name = str(first["loc"][-1])
        raise InputError(f"{where}: '{name}' is unknown. {suggest(name, section.model_fields)}")

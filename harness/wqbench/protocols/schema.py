"""What a protocol file may hold. `standard.yaml` explains each key and gives its default."""

from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from wqbench.core.durations import parse_duration, spell_duration
from wqbench.core.errors import InputError, suggest
from wqbench.protocols import built_in
from wqbench.protocols.validation import CalibrationMethod, Horizons, Share, Strict
from wqbench.protocols.yaml_files import read_yaml


def _spelt_duration(text: str) -> str:
    """In one spelling, so that protocols that say 2w and 14d are equal."""
    duration = parse_duration(text)
    if duration is None or duration < pd.Timedelta(seconds=1):
        raise ValueError("write a length of time with its unit, such as 14d or 36h")
    return spell_duration(duration)


Count = Annotated[int, Field(ge=1, le=100)]
Duration = Annotated[str, AfterValidator(_spelt_duration)]


class ForecastingRules(Strict):
    folds: Count = 5
    horizons: Horizons = [1, 6, 24]  # noqa: RUF012 (pydantic copies it)
    daily_horizons: Horizons | None = [1, 3, 7]  # noqa: RUF012
    stride: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    validation_share: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    train_on_validation: bool = True
    staleness: PositiveInt = 24
    event_share: Annotated[float, Field(gt=0, le=0.5)] = 0.05
    calibration: CalibrationMethod = "adaptive"
    wilcoxon: bool = False
    last_steps: PositiveInt | None = None
    window_training: Duration | None = None
    window_test: Duration | None = None

    @model_validator(mode="before")
    @classmethod
    def _own_horizons_serve_daily_data_too(cls, given: Any) -> Any:
        own = isinstance(given, dict) and "horizons" in given
        return {"daily_horizons": None} | given if own else given

    @model_validator(mode="after")
    def _a_window_has_both_parts(self) -> Self:
        if (self.window_training is None) != (self.window_test is None):
            raise ValueError("give both window_training and window_test, or neither")
        return self


class ClassificationRules(Strict):
    folds: Count = 5
    repeats: Count = 3
    test_share: Share = 0.2
    train_share: Share | None = None


class Protocol(Strict):
    name: str
    version: PositiveInt = 1
    description: str = ""
    effort: PositiveFloat = 1.0
    level: Share = 0.95
    significance: Share = 0.05
    seed: NonNegativeInt = 0
    seeds: Count = 1
    tuning_trials: Count = 12
    only_fold: NonNegativeInt | None = None
    forecasting: ForecastingRules = ForecastingRules()
    classification: ClassificationRules = ClassificationRules()

    def changed(self, task: str, changes: dict[str, Any]) -> "Protocol":
        """Apply options, each to the top level or to the task's section."""
        content = self.model_dump()
        for key, value in changes.items():
            section = content if key in content else content[task]
            if key not in section:
                raise InputError(f"--{key.replace('_', '-')} does not apply to {task}.")
            section[key] = value
        if "horizons" in changes:
            content[task]["daily_horizons"] = None
        return Protocol.checked(content, "Options")


def load_protocol(choice: str | Path) -> Protocol:
    """Read a built-in protocol by its name, or else a YAML file."""
    known = built_in()
    path = known.get(str(choice).lower(), Path(choice).expanduser())
    if not path.is_file():
        raise InputError(f"No protocol or file is named '{choice}'. {suggest(str(choice), known)}")
    content = read_yaml(path)
    named = {"name": path.stem} | content if isinstance(content, dict) else content
    protocol = Protocol.checked(named, str(choice))
    original = known.get(protocol.name.lower(), path)
    if original != path and protocol != load_protocol(original):
        # An edited copy must not pass for the protocol that it was copied from.
        return protocol.model_copy(update={"name": f"{protocol.name}-edited", "description": ""})
    return protocol

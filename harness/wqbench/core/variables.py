"""The measured quantities that wqbench knows by name."""

from dataclasses import dataclass, replace
from math import inf
from typing import Literal

Role = Literal["target", "input", "other"]
"""An "other" variable is neither a default target nor an input, but can be named as a target."""


@dataclass(frozen=True)
class Variable:
    """One column of a series.

    `bounds` enclose every physically possible reading. `event_side` is the direction in which an
    extreme matters. A variable that `accumulates` is summed over a step instead of averaged.

    An input with a `lead` is known that many steps ahead: row t holds its value for time t + lead.
    From the origin t, its value for the time of a horizon h <= lead is thus in row t - lead + h.
    """

    name: str
    unit: str = ""
    bounds: tuple[float, float] = (-inf, inf)
    role: Role = "target"
    event_side: Literal["high", "low"] = "high"
    accumulates: bool = False
    lead: int = 0

    @staticmethod
    def named(name: str) -> "Variable":
        """The standard variable of that name, or else an unbounded target without a unit."""
        return STANDARD.get(name, Variable(name))

    @staticmethod
    def of_column(name: str) -> "Variable":
        """As `named`, but the weather in a frame of one's own is forecast like any other column."""
        variable = Variable.named(name)
        return replace(variable, role="target") if name in WEATHER else variable


WEATHER = ("air_temperature", "radiation", "wind_speed")
STANDARD = {
    variable.name: variable
    for variable in (
        # Sensors read slightly below zero in clear water or in air, and those readings are real.
        Variable("turbidity", "NTU", (-10, inf)),
        Variable("conductivity", "µS/cm", (-5, 300_000), event_side="low"),
        Variable("dissolved_oxygen", "mg/L", (-1, 50), event_side="low"),
        Variable("ph", "", (0, 14), event_side="low"),
        Variable("temperature", "°C", (-30, 100)),
        Variable("salinity", "psu", (-1, 400), event_side="low"),
        Variable("nitrate", "mg/L", (-1, inf)),
        Variable("chlorophyll", "µg/L", (-5, inf)),
        Variable("flow", role="input"),
        Variable("stage", role="input"),
        Variable("rainfall", "mm", (0, inf), role="input", accumulates=True),
        Variable("air_temperature", "°C", (-90, 60), role="input"),
        Variable("radiation", "", (-50, inf), role="input"),
        Variable("wind_speed", "m/s", (0, 120), role="input"),
    )
}

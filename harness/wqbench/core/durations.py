"""Lengths of time as people write them: 15min, 6h, 1d."""

import re

import pandas as pd

UNITS = {"d": 86_400, "h": 3600, "min": 60}


def parse_duration(text: str) -> pd.Timedelta | None:
    """None unless it is a duration with a unit, since pandas reads a bare number as nanoseconds."""
    # pandas wants capitals for days and weeks.
    spelt = re.sub(r"(?<=[\d ])[dw](?![a-z])", lambda unit: unit[0].upper(), text.strip().lower())
    if not re.fullmatch(r"(\d[\d.]* ?[a-zA-Z]+ ?)+([\d:]+)?", spelt):
        return None
    try:
        return pd.Timedelta(spelt)
    except (ValueError, OverflowError):
        return None


def in_steps(text: str, step: pd.Timedelta) -> float:
    """A duration or a bare count, as steps, which need not be whole. Zero if it is neither."""
    return float(text) if text.isdecimal() else (parse_duration(text) or pd.Timedelta(0)) / step


def in_whole_units(duration: pd.Timedelta) -> tuple[float, str]:
    """The duration as a count of the largest unit that divides it."""
    seconds = duration.total_seconds()
    for unit, size in UNITS.items():
        if seconds % size == 0:
            return seconds / size, unit
    return seconds, "s"


def spell_duration(duration: pd.Timedelta) -> str:
    """As `parse_duration` takes it."""
    count, unit = in_whole_units(duration)
    return f"{count:.12g}{unit}"

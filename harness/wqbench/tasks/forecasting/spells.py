"""Warnings judged as an operator would: by spells past the threshold, not by each of their hours.

A spell begins at a reading past the threshold that follows a whole day without one.
"""

from typing import NamedTuple

import numpy as np

from wqbench.core.arrays import Bools, Floats, Ints


class Tally(NamedTuple):
    """Counts for each origin, so that their sum over any span is that span's."""

    hits: Floats
    """Spells whose first reading lay in the window of a warning."""
    misses: Floats
    """Spells whose first reading lay in the windows of forecasts, none of which warned."""
    false_alarms: Floats
    """Runs of warnings with nothing past the threshold from a day before to a day after the window.

    Without that grace, a right warning that came an hour early or was lifted late would count.
    """


def tally(passed: Bools, origins: Ints, warned: Bools, window: int, day: int, end: int) -> Tally:
    """`passed` marks the steps past the threshold, and `warned` the origins that gave a warning.

    `window` and `day` are in steps. Spells that begin at step `end` or later are another fold's.
    """
    steps_past = np.flatnonzero(passed)
    onsets = steps_past[_begins_run(steps_past, day) & (steps_past < end)]
    first, after = np.searchsorted(origins, [onsets - window, onsets])
    warnings_before = np.append(0, warned.cumsum())
    foreseeable, caught = first < after, warnings_before[first] < warnings_before[after]

    earlier, later = np.searchsorted(steps_past, [origins - day, origins + window + day], "right")
    false = np.flatnonzero(warned & (earlier == later))
    false_alarms = false[_begins_run(origins[false], day)]

    counted_at = first[caught], first[foreseeable & ~caught], false_alarms
    return Tally(*(np.bincount(at, minlength=len(origins)).astype(float) for at in counted_at))


def _begins_run(steps: Ints, day: int) -> Bools:
    """Marks each of the rising steps that has none of the others in the day before it."""
    return np.diff(steps, prepend=-np.inf) > day

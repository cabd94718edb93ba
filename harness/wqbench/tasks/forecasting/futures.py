"""The histories that the audit makes up, to see whether their later steps matter."""

from dataclasses import replace

import numpy as np

from wqbench.core.series import Series

FAR = 30
"""A far-out future is about this many times the largest reading."""


def with_another_future(
    history: Series, origin: int, far_out: bool, rng: np.random.Generator
) -> Series:
    """After the origin come readings drawn from before it, or ones far above any."""
    values, later = history.filled(0), len(history) - origin - 1
    if far_out:  # positive, so that they move any scaler and still have a logarithm
        future = (np.abs(values).max(0) + 1) * FAR * rng.uniform(0.5, 1, (later, values.shape[1]))
    else:
        future = rng.choice(history.filled()[: origin + 1], later)
    return replace(history, values=np.vstack([history.values[: origin + 1], future]))


def prolonged(history: Series, steps: int) -> Series:
    """The last readings, repeated for some more steps.

    That leaves a leak alone. But it changes the rounding errors of a Fourier transform, and the
    random numbers of a model that draws for every step.
    """
    more = history.filled()[-1:].repeat(steps, axis=0)
    return replace(history, values=np.vstack([history.values, more]))

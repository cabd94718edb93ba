"""Inputs such as flow and rainfall, whose gauges ice up or fail for weeks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqbench import Past, Series

OUTAGE, EVERY = 48, 288  # steps


def with_outages(past: Past) -> Past:
    """Hide the inputs now and then, so that a network learns to forecast without them."""
    series = past.series
    hidden = np.arange(len(series))[:, None] % EVERY >= EVERY - OUTAGE
    inputs = [v.role == "input" and v.name not in past.targets for v in series.variables]
    values = np.where(hidden & inputs, np.nan, series.values)
    return replace(past, series=replace(series, values=values))


def with_dry_gaps(series: Series, targets: Sequence[str]) -> Series:
    """Missing rainfall counts as none. Holding the last reading would make a shower endless."""
    sums = [v.accumulates and v.name not in targets for v in series.variables]
    return replace(series, values=np.where(np.isnan(series.values) & sums, 0, series.values))

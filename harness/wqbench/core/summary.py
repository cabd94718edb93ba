"""A description of data as it was read: after masking, before resampling."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True)
class ColumnSummary:
    """One column: `source` is the file's own name for it, `dropped` counts readings by cause."""

    source: str
    variable: str
    unit: str
    n: int
    mean: float | None
    dropped: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    """What `wqbench inspect` shows. `notes` state each guess or choice made while reading.

    `utc_offset` is how many hours the grid's clock is ahead of UTC, if the source tells.
    """

    rows: int
    columns: tuple[ColumnSummary, ...]
    first: pd.Timestamp | None = None
    last: pd.Timestamp | None = None
    step: pd.Timedelta | None = None
    stations: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    utc_offset: float | None = None

"""One model's scores, and their form in the cache."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.execution.store import Stored

SCORE_COLUMNS = ["target", "horizon", "fold", "metric", "value", "n"]


@dataclass
class Scorecard:
    """Score rows, per-case losses of the tested metrics, figure data, and metrics that failed."""

    rows: list[Sequence[Any]] = field(default_factory=list)
    losses: dict[str, Floats] = field(default_factory=dict)
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)

    def stored(self) -> Stored:
        tables = {f"table/{name}": _pack(table) for name, table in self.details.items()}
        record = {"rows": self.rows, "losses": list(self.losses), "details": list(self.details)}
        return Stored(record | {"problems": self.problems}, self.losses | tables)

    @classmethod
    def restored(cls, stored: Stored) -> "Scorecard":
        record, arrays = stored.record, stored.arrays
        losses = {name: arrays[name] for name in record["losses"]}
        details = {name: _unpack(arrays[f"table/{name}"]) for name in record["details"]}
        return cls(record["rows"], losses, details, record["problems"])


def _pack(table: pd.DataFrame) -> np.ndarray:
    return np.frombuffer(table.to_parquet(index=False), np.uint8)


def _unpack(packed: np.ndarray) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(packed.tobytes()))

"""What a run found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

HEALTHY = {"ranked", "reference", "declined", "unranked"}


@dataclass(frozen=True, eq=False)
class RunResults:
    """`record` is the content of `run.json`, and `details` hold the data behind the figures."""

    record: dict[str, Any]
    leaderboard: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        """Whether every model and metric worked."""
        return set(self.leaderboard["status"]) <= HEALTHY and not self.record["broken_metrics"]

    def __repr__(self) -> str:
        return repr(self.leaderboard.drop(columns=["note", "pretrained"]))

"""What a run found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

HEALTHY = {"ranked", "reference", "declined", "unranked"}


@dataclass(frozen=True, eq=False)
class RunResults:
    """`record` is the content of `run.json`, and `details` hold the data behind the figures.

    In a run of several datasets, `stations` holds each one's own results, by name.
    """

    record: dict[str, Any]
    leaderboard: pd.DataFrame
    scores: pd.DataFrame
    comparisons: pd.DataFrame
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    logs: dict[str, str] = field(default_factory=dict)
    stations: Mapping[str, "RunResults"] = field(default_factory=dict)

    @property
    def across_stations(self) -> bool:
        return "datasets" in self.record

    @property
    def station_records(self) -> list[dict[str, Any]]:
        """The facts of each dataset that was run, in a run of several."""
        return [data for data in self.record.get("datasets", []) if not data["problem"]]

    @property
    def missing_stations(self) -> list[str]:
        """The datasets that could not be run, which make the board partial."""
        return [data["name"] for data in self.record.get("datasets", []) if data["problem"]]

    @property
    def ok(self) -> bool:
        """Whether every dataset, model and metric worked, apart from the models of `--against`."""
        stored = self.leaderboard["model"].isin(self.record.get("against", {}).get("models", []))
        broken = self.record["broken_metrics"] or self.missing_stations
        return set(self.leaderboard["status"][~stored]) <= HEALTHY and not broken

    def __repr__(self) -> str:
        return repr(self.leaderboard.drop(columns=["note", "pretrained"]))

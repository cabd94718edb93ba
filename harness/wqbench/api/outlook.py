"""What `wqbench.forecast` returns."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from wqbench.core.errors import describe
from wqbench.core.files import write_text
from wqbench.reports.fan import fan_chart, write_charts
from wqbench.results.csv_text import csv_text
from wqbench.results.own_files import require_csv_path, require_replaceable
from wqbench.results.run_folder import slug
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.outlook.chances import Chance
from wqbench.tasks.forecasting.outlook.sensors import Status

LEAST_COLUMNS = [
    "time",
    "horizon",
    "target",
    "unit",
    "median",
    "status",
    "dataset",
    "model",
    "issued",
]


@dataclass(frozen=True, eq=False)
class Outlook:
    """`table` has a row per target and step: the median, the calibrated intervals, and alerts.

    A target that cannot be forecast has rows without numbers, whose `status` says why.
    `fitted_until` is None if no target can. Times are on the data's clock, which is `utc_offset`
    hours ahead of UTC, if that is known.
    """

    table: pd.DataFrame
    model: str
    dataset: str
    origin: pd.Timestamp
    fitted_until: pd.Timestamp | None
    step: pd.Timedelta
    utc_offset: float | None
    level: float
    recent: pd.DataFrame
    alerts: list[Alert]
    chances: list[Chance]
    notes: list[str]
    inputs: Sequence[Path] = ()
    """The files that the data was read from, which saving must not replace."""

    def __repr__(self) -> str:
        return repr(self.table)

    @property
    def statuses(self) -> dict[str, str]:
        """The status of each target."""
        return dict(zip(self.table["target"], self.table["status"], strict=True))

    @property
    def status(self) -> str:
        """`ok` if every target is, and otherwise the status of the first that is not."""
        return next((each for each in self.statuses.values() if each != Status.OK), Status.OK.value)

    @property
    def unanswered(self) -> list[Chance]:
        """The alerts for which no chance can be given."""
        return [chance for chance in self.chances if chance.probability is None]

    @property
    def ok(self) -> bool:
        """Whether something was forecast, and every alert has its chances."""
        return bool(self.table["median"].notna().any()) and not self.unanswered

    def to_dict(self) -> dict[str, Any]:
        """What `wqbench forecast --json` prints."""
        return Outlooks(self.dataset, {self.dataset: self}).to_dict()

    def save(self, path: str | Path) -> Path:
        """Write the table as CSV, and the fan chart beside it. Returns the chart's path.

        If only the chart fails, the table stays and `ChartError` is raised.
        """
        [chart] = Outlooks(self.dataset, {self.dataset: self}, inputs=self.inputs).save(path)
        return chart


class Failure(NamedTuple):
    """Why a station has no forecast, and its alerts, none of which has a probability."""

    error: Exception
    chances: list[Chance]


@dataclass(frozen=True, eq=False)
class Outlooks(Mapping[str, Outlook]):
    """The `Outlook` of each station that has one, by name. The others are in `failures`."""

    name: str
    outcomes: dict[str, Outlook | Failure]
    several: bool = False
    inputs: Sequence[Path] = ()

    def __getitem__(self, name: str) -> Outlook:
        if isinstance(outcome := self.outcomes[name], Failure):
            raise KeyError(f"{name} failed: {describe(outcome.error)}")
        return outcome

    def __iter__(self) -> Iterator[str]:
        return (name for name, each in self.outcomes.items() if isinstance(each, Outlook))

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return repr(self.table)

    def only(self) -> Outlook:
        """The outlook of the one station that was asked for, or else its error."""
        [outcome] = self.outcomes.values()
        if isinstance(outcome, Failure):
            raise outcome.error
        return outcome

    @property
    def failures(self) -> dict[str, str]:
        """The reason for each station that has no outlook."""
        outcomes = self.outcomes.items()
        return {name: describe(each.error) for name, each in outcomes if isinstance(each, Failure)}

    @property
    def ok(self) -> bool:
        return not self.failures and all(outlook.ok for outlook in self.values())

    @property
    def chances(self) -> list[Chance]:
        return [chance for outcome in self.outcomes.values() for chance in outcome.chances]

    @property
    def table(self) -> pd.DataFrame:
        """All stations' rows. One that failed has a row that says so."""
        table = pd.concat([outlook.table for outlook in self.values()] or [pd.DataFrame()])
        if self.failures:
            failed = pd.DataFrame({"dataset": list(self.failures), "status": Status.FAILED.value})
            columns = table.columns if self else LEAST_COLUMNS
            table = pd.concat([table, failed]).reindex(columns=columns).astype({"horizon": "Int64"})
        return table.reset_index(drop=True)

    def to_dict(self) -> dict[str, Any]:
        """What `wqbench forecast --json` prints: plain values, with None for every missing one."""
        alerts: list[dict[str, Any]] = []
        stations, forecasts = [], []
        for name, outcome in self.outcomes.items():
            offset = outcome.utc_offset if isinstance(outcome, Outlook) else None
            alerts += _plain([vars(chance) for chance in outcome.chances], offset)
            stations += _plain([_about(name, outcome)], offset)
            if isinstance(outcome, Outlook):
                forecasts += _plain(outcome.table.to_dict("records"), offset)
        return {"ok": self.ok, "alerts": alerts, "stations": stations, "forecasts": forecasts}

    def save(self, path: str | Path, charts: bool = True) -> list[Path]:
        """Write the table as CSV, and each station's fan chart beside it. Returns their paths.

        If only the charts fail, the table stays and `ChartError` is raised.
        """
        path = Path(path)
        places = self._chart_paths(path)
        require_csv_path(path, "forecast", self.inputs)
        require_replaceable(places.values(), self.inputs)
        write_text(path, csv_text(self.table))
        for place in places.values():
            place.unlink(missing_ok=True)  # an earlier chart must not pass for this table's
        if not charts:
            return []
        drawings = {
            places[name]: fan_chart(each.recent, each.table, each.chances, each.level, each.step)
            for name, each in self.items()
        }
        write_charts(drawings)
        return list(drawings)

    def _chart_paths(self, table: Path) -> dict[str, Path]:
        if not self.several:
            return dict.fromkeys(self.outcomes, chart_beside(table))
        parts: dict[str, str] = {}
        for number, name in enumerate(self.outcomes, 1):
            taken = slug(name).casefold() in map(str.casefold, parts.values())
            parts[name] = f"{slug(name)}={number}" if taken else slug(name)
        return {name: chart_beside(table, f".{part}") for name, part in parts.items()}


def chart_beside(table: Path, station: str = "") -> Path:
    return table.with_name(f"{table.stem}{station}.chart.svg")


def _about(name: str, outcome: Outlook | Failure) -> dict[str, Any]:
    if isinstance(outcome, Failure):
        failed = {"dataset": name, "status": Status.FAILED.value, "error": describe(outcome.error)}
        return {**failed, "model": None, "issued": None, "fitted_until": None, "notes": []}
    return {
        "dataset": name,
        "status": outcome.status,
        "error": None,
        "model": outcome.model,
        "issued": outcome.origin,
        "fitted_until": outcome.fitted_until,
        "notes": outcome.notes,
    }


def _plain(rows: Sequence[Mapping[Any, Any]], utc_offset: float | None) -> list[dict[str, Any]]:
    """Times become ISO 8601 text, with their offset from UTC if it is known."""
    zone = None if utc_offset is None else timezone(timedelta(hours=utc_offset))
    text = json.dumps(rows, default=lambda time: time.tz_localize(zone).isoformat())
    return json.loads(text, parse_constant=lambda _: None)

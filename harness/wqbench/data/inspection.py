"""What a dataset holds, what was dropped from it, and whether it is enough for a benchmark."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from wqbench.core.arrays import Floats
from wqbench.core.durations import spell_duration
from wqbench.core.series import Series
from wqbench.core.summary import ColumnSummary, Summary
from wqbench.core.table import Table
from wqbench.data.correlations import correlations, lead_lag


@dataclass(frozen=True, eq=False)
class Inspection:
    """`summary` describes the source as read, and `tables` the `data` that models would get.

    `obstacle` says what keeps the standard protocol from running, if anything does. `data` is None
    until the user has chosen, for instance, one of several stations.
    """

    name: str
    credit: str
    summary: Summary
    obstacle: str | None
    data: Series | Table | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        """What `wqbench inspect --json` prints."""
        summary = self.summary
        grid = self.data if isinstance(self.data, Series) else None
        return {
            "name": self.name,
            "credit": self.credit,
            **asdict(summary),
            "first": summary.first and summary.first.isoformat(),
            "last": summary.last and summary.last.isoformat(),
            "step": summary.step and spell_duration(summary.step),
            "grid": grid and {"steps": len(grid), "step": spell_duration(grid.step)},
            "ready": self.obstacle is None,
            "obstacle": self.obstacle,
            **{
                name: json.loads(table.to_json(orient="records", date_format="iso"))
                for name, table in self.tables.items()
            },
        }


def tables_of(data: Series | Table) -> dict[str, pd.DataFrame]:
    if isinstance(data, Series):
        return _series_tables(data.without_leads())
    return {"classes": _classes(data)}


def summarise(data: Series | Table) -> Summary:
    """For data that came from no file."""
    if isinstance(data, Table):
        columns = zip(data.columns, data.features.T, strict=True)
        return Summary(len(data), tuple(_column(name, "", values) for name, values in columns))
    variables = zip(data.variables, data.values.T, strict=True)
    described = tuple(_column(v.name, v.unit, values) for v, values in variables)
    return Summary(len(data), described, data.start, data.times[-1], data.step)


def _column(name: str, unit: str, values: Floats) -> ColumnSummary:
    known = values[~np.isnan(values)]
    return ColumnSummary(name, name, unit, len(known), float(known.mean()) if len(known) else None)


def _classes(table: Table) -> pd.DataFrame:
    counts = np.bincount(table.labels, minlength=len(table.classes))
    return pd.DataFrame({"class": table.classes, "rows": counts, "share": counts / len(table)})


def _series_tables(series: Series) -> dict[str, pd.DataFrame]:
    used = series.select([v.name for v in series.variables if v.role != "other"])
    return {
        "coverage": _coverage(used),
        "correlations": correlations(used).reset_index(names="variable", allow_duplicates=True),
        "lead_lag": lead_lag(used),
    }


def _coverage(series: Series) -> pd.DataFrame:
    """The share of steps with a reading, and the runs of steps without one."""
    rows = []
    for variable, missing in zip(series.variables, np.isnan(series.values).T, strict=True):
        starts, ends = np.flatnonzero(np.diff(missing, prepend=0, append=0)).reshape(-1, 2).T
        lengths = ends - starts
        since = series.times[starts[lengths.argmax()]] if len(starts) else pd.NaT
        gaps = (len(lengths), lengths.max(initial=0), since)
        rows.append((variable.name, variable.role, 1 - missing.mean(), *gaps))
    columns = ["variable", "role", "coverage", "gaps", "longest_gap", "longest_gap_from"]
    return pd.DataFrame(rows, columns=columns)

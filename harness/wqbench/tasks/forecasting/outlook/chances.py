"""One number for each alert: what a scheduled job acts on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from wqbench.protocols.options import Options
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.extremes import Extreme
from wqbench.tasks.forecasting.outlook.sensors import Status


@dataclass(frozen=True)
class Chance:
    """That `variable` passes `threshold` at any step `within` a window, which ends at `time`.

    Without a window it is the chance at the likeliest step, `time`. `probability` is None if none
    can be given, and `status` then says why.
    """

    dataset: str
    variable: str
    side: str
    threshold: float
    within: str | None
    probability: float | None
    status: str
    issued: pd.Timestamp | None = None
    time: pd.Timestamp | None = None
    model: str | None = None


def chances_in(
    table: pd.DataFrame, alerts: Sequence[Alert], extremes: Sequence[Extreme]
) -> Iterator[Chance]:
    for alert in alerts:
        windows = {window.name: window.within for window in alert.windows(extremes)}
        for target in windows or [alert.target]:
            rows, column = table[table["target"] == target], f"p_{alert.name}"
            row = rows.sort_values(column, ascending=False, kind="stable").iloc[0]
            answered = pd.notna(row[column])
            yield Chance(
                dataset=row["dataset"],
                variable=alert.target,
                side=alert.side,
                threshold=alert.limit,
                within=windows.get(target),
                probability=float(row[column]) if answered else None,
                status=row["status"],
                issued=row["issued"],
                time=row["time"] if answered else None,
                model=row["model"],
            )


def chances_not_given(dataset: str, options: Options, status: Status) -> list[Chance]:
    """A job must hear of every alert that it asked for, also where nothing was forecast."""
    windows: Sequence[str | None] = list(map(str, options.within)) if options.within else [None]
    return [
        Chance(dataset, variable, side, limit, within, None, status.value)
        for side, limits in {"above": options.above, "below": options.below}.items()
        for variable, limit in limits
        for within in windows
    ]

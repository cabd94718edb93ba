"""How a forecast is worded, in the terminal and in its chart."""

from collections.abc import Iterator, Sequence

import pandas as pd

from wqbench.core.grid import months_in
from wqbench.core.series import DAY
from wqbench.reports import tables
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.outlook.sensors import Status

STATUS_WORDS = {
    Status.SILENT: "widened for a silent sensor",
    Status.CONSTANT: "the sensor has never changed",
    Status.DEAD: "no forecast, the sensor is dead",
    Status.STUCK: "no forecast, the sensor is stuck",
    Status.TOO_FEW_READINGS: "no forecast, too few readings",
}


def when(time: pd.Timestamp, step: pd.Timedelta) -> str:
    """A step's hour, day or month."""
    return time.strftime(
        "%Y-%m" if months_in(step) else "%Y-%m-%d" if step >= DAY else "%Y-%m-%d %H:%M"
    )


def heading(rows: pd.DataFrame) -> str:
    """What one target's rows are of, and what is amiss with its sensor."""
    first = rows.iloc[0]
    text = tables.with_unit(first["target"], first["unit"])
    text += f", {first['statistic']}" if "statistic" in first else ""
    return text if first["status"] == Status.OK else f"{text}: {STATUS_WORDS[first['status']]}"


def terminal_tables(
    table: pd.DataFrame, alerts: Sequence[Alert], level: float, step: pd.Timedelta
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each target's heading and cells. A target without a forecast has no cells."""
    for target, rows in table.groupby("target", sort=False):
        cells = {
            "Time": rows["time"].map(lambda time: when(time, step)),
            "Median": rows["median"].map(tables.number),
        }
        if "lower" in rows:
            lower, upper = rows["lower"].map(tables.number), rows["upper"].map(tables.number)
            cells[f"{tables.level(level)} interval"] = lower + " to " + upper
        of = f"{rows['statistic'].iloc[0]} " if "statistic" in rows else ""
        for alert in alerts:
            if alert.target == target:
                chances = rows[f"p_{alert.name}"].map(tables.chance)
                cells[f"P({of}{alert.side} {alert.limit:g})"] = chances
        yield heading(rows), pd.DataFrame(cells)[rows["median"].notna()]

"""How a forecast is worded, in the terminal and in its chart."""

from collections.abc import Iterator, Sequence
from datetime import timedelta, timezone

import pandas as pd

from wqbench.core.grid import months_in
from wqbench.core.series import DAY
from wqbench.reports import tables
from wqbench.tasks.forecasting.alerts import Alert
from wqbench.tasks.forecasting.outlook.chances import Chance
from wqbench.tasks.forecasting.outlook.sensors import Status

STATUS_WORDS = {
    Status.OK: "ok",
    Status.SILENT: "widened for a silent sensor",
    Status.CONSTANT: "the sensor has never changed",
    Status.DEAD: "no forecast, the sensor is dead",
    Status.STUCK: "no forecast, the sensor is stuck",
    Status.TOO_FEW_READINGS: "no forecast, too few readings",
    Status.STALE: "stale",
}
NO_NUMBER = "none"


def when(time: pd.Timestamp, step: pd.Timedelta) -> str:
    """A step's hour, day or month."""
    return time.strftime(
        "%Y-%m" if months_in(step) else "%Y-%m-%d" if step >= DAY else "%Y-%m-%d %H:%M"
    )


def on_the_clock(utc_offset: float) -> str:
    zone = timezone(timedelta(hours=utc_offset))
    return f"Times are in {zone.tzname(None)}, without daylight saving."


def issue_line(table: pd.DataFrame, step: pd.Timedelta) -> str:
    """Whose forecast a station's table is, and from when."""
    first = table.iloc[0]
    return f"{first['dataset']}, issued {when(first['issued'], step)}"


def heading(rows: pd.DataFrame) -> str:
    """What one target's rows are of, which model made them, and their status."""
    first = rows.iloc[0]
    text = tables.with_unit(first["target"], first["unit"])
    text += f", {first['statistic']}" if "statistic" in first else ""
    status = STATUS_WORDS[first["status"]]
    if first["status"] == Status.STALE and pd.isna(first["median"]):
        status = "no forecast, the readings are stale"
    return f"{text}, by {first['model']}: {status}"


def event(chance: Chance) -> str:
    """What the chance is of, but for the variable's name."""
    span = f"within {chance.within}" if chance.within else "at the likeliest step"
    return f"{chance.side} {chance.threshold:g} {span}"


def percent(chance: Chance) -> str:
    return NO_NUMBER if chance.probability is None else tables.chance(chance.probability)


def terminal_tables(
    table: pd.DataFrame, alerts: Sequence[Alert], level: float, step: pd.Timedelta
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each target's heading and cells. A target without a forecast has no cells."""
    for target, rows in table.groupby("target", sort=False):
        cells = {
            "Time": rows["time"].map(lambda time: when(time, step)),
            "Median": rows["median"].map(tables.number),
        }
        if "lower" in rows and rows["lower"].notna().any():
            lower, upper = rows["lower"].map(tables.number), rows["upper"].map(tables.number)
            cells[f"{tables.level(level)} interval"] = lower + " to " + upper
        of = f"{rows['statistic'].iloc[0]} " if "statistic" in rows else ""
        for alert in alerts:
            if alert.target == target:
                chances = rows[f"p_{alert.name}"].map(tables.chance)
                cells[f"P({of}{alert.side} {alert.limit:g})"] = chances
        title = f"{issue_line(rows, step)}. {heading(rows)}"
        yield title, pd.DataFrame(cells)[rows["median"].notna()]

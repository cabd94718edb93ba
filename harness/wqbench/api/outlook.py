"""What `wqbench.forecast` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from wqbench.core.files import write_text
from wqbench.results.csv_text import csv_text
from wqbench.results.own_files import require_csv_path, require_replaceable
from wqbench.tasks.forecasting.alerts import Alert


@dataclass(frozen=True, eq=False)
class Outlook:
    """`table` has a row per target and step: the median, the calibrated intervals, and alerts.

    A target that cannot be forecast has rows without numbers, whose `status` says why.
    `fitted_until` is None if no target can.
    """

    table: pd.DataFrame
    model: str
    dataset: str
    origin: pd.Timestamp
    fitted_until: pd.Timestamp | None
    step: pd.Timedelta
    level: float
    recent: pd.DataFrame
    alerts: list[Alert]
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
    def unanswered(self) -> list[Alert]:
        """The alerts for which no chance can be given."""
        answered = set(self.table.dropna(subset="median")["target"])
        return [alert for alert in self.alerts if alert.target not in answered]

    @property
    def ok(self) -> bool:
        """Whether something was forecast, and every alert has its chances."""
        return bool(self.table["median"].notna().any()) and not self.unanswered

    def save(self, path: str | Path) -> Path:
        """Write the table as CSV, and the fan chart beside it. Returns the chart's path.

        If only the chart fails, the table stays and `ChartError` is raised.
        """
        from wqbench.reports.fan import write_fan_chart

        path = Path(path)
        chart = require_room_for_outlook(path, self.inputs)
        write_text(path, csv_text(self.table))
        chart.unlink(missing_ok=True)  # an earlier chart must not pass for this table's
        limits = [(alert.target, alert.limit) for alert in self.alerts]
        write_fan_chart(self.recent, self.table, limits, self.level, self.step, chart)
        return chart


def require_room_for_outlook(path: Path, inputs: Sequence[Path] = ()) -> Path:
    """Refuse a name that would cost the user a file. Returns the chart's path."""
    require_csv_path(path, "forecast", inputs)
    chart = path.with_name(f"{path.stem}.chart.svg")
    require_replaceable([chart], inputs)
    return chart

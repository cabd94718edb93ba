"""Small station files made for the tests."""

from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd

from wqbench_datasets.river.dataset import SyntheticRiver
from wqbench_datasets.stations.file import StationFile

PAPER_NAMES = {
    "temperature": "temperature",
    "ph": "ph",
    "conductivity": "electric conductivity",
    "dissolved_oxygen": "disolved oxygen",
}


def write(text, name="station.csv"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(dedent(text).lstrip("\n"), "utf-8")
    return Path(name)


def load(text, **overrides):
    return StationFile(write(text), **overrides).load()


def hourly(header, *cells, start="2021-03-20", spacing="1h"):
    """A CSV with a time column before the given header and rows."""
    times = pd.date_range(start, periods=len(cells), freq=spacing)
    return "\n".join([f"time,{header}", *(f"{t},{c}" for t, c in zip(times, cells, strict=True))])


def readings(series, name):
    return [None if np.isnan(v) else round(v, 6) for v in series.to_frame()[name]]


def column(series, source):
    return next(column for column in series.summary.columns if column.source == source)


def notes(series):
    return "\n".join(series.summary.notes)


def kenyan_file(folder, rows=800):
    """Hourly rows in the Kenyan layout, with the logger's faults in rows 100 to 102."""
    frame = _paper_layout(SyntheticRiver(rows).load().to_frame(), PAPER_NAMES)
    frame.iloc[100:103, :4] = [
        [-1023.4, 0, 0, 6553.5],
        [-999, 15, 100_000, 26],
        [71, -1, 65535, -1],
    ]
    frame.to_csv(path := Path(folder, "station_861513064190226.csv"))
    return path


def vub_file(folder, days=730):
    """Daily rows in the VUB layout."""
    frame = SyntheticRiver(24 * days).load().to_frame().resample("1D").mean().round(2)
    frame = _paper_layout(frame, PAPER_NAMES | {"turbidity": "turbidity"})
    frame.to_csv(path := Path(folder, "cleaned_VUB_Belgian_Data.csv"), index_label="date time")
    return path


def _paper_layout(frame, names):
    battery = np.linspace(4.2, 3.6, len(frame)).round(2)
    return frame[list(names)].rename(columns=names).assign(batteryVoltage=battery)

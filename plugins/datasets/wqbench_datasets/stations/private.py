"""The GH-MDN paper's two real stations, read from the user's own copy."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from wqbench import Bools, InputError, Series
from wqbench_datasets.download import data_dir
from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sources import Source, describe
from wqbench_datasets.stations.file import StationFile

AUTHORS = "Ehmimed, Chkouri and Touhafi, the authors of the GH-MDN paper"
FAULTS = (-9999, -999, -1023, -1023.4, 6553.5, 65535, 100_000)
NEVER_ZERO = ("conductivity", "ph")
LIMITS = {
    "temperature": (-30, 70),
    "ph": (0, 14),
    "conductivity": (0, 100_000),
    "dissolved_oxygen": (0, 25),
    "turbidity": (-10, 4000),
}
WINDOW, DEVIATIONS = 24, 5
FILLED = (
    "A cleaned file's gaps may have been filled from later readings, which flatters every model. "
    "Prefer the raw file, if you can get it."
)


@dataclass
class PrivateStation(StationFile):
    """`data` is the file or its folder; without it, WQBENCH_DATA_DIR is searched."""

    file_names: ClassVar[tuple[str, ...]]

    def load(self) -> Series:
        series = super().load()
        doubted = outliers(series)
        assert series.summary
        note = (
            f"Values over {DEVIATIONS} standard deviations from the {WINDOW} steps before them "
            f"are hidden from models but still scored: {doubted.sum():,}."
        )
        filled = [FILLED] if describe(self._source()).startswith("cleaned_") else []
        summary = replace(series.summary, notes=(*series.summary.notes, note, *filled))
        return replace(series, doubted=doubted, summary=summary)

    def _source(self) -> Source:
        if isinstance(self.data, pd.DataFrame | list) or (self.data and not self.data.is_dir()):
            return self.data
        folder = self.data or data_dir()
        for name in self.file_names:
            if folder and (folder / name).is_file():
                return folder / name
        raise InputError(
            f"This data is not public. Ask {AUTHORS}, for {' or '.join(self.file_names)}; then "
            "give its path with --data, or put it in the folder that WQBENCH_DATA_DIR names."
        )

    def _mask(self, variable: str, numbers: Numbers) -> Numbers:
        values = numbers.values
        faults = np.isin(values, FAULTS) | ((values == 0) & (variable in NEVER_ZERO))
        low, high = LIMITS.get(variable, (-np.inf, np.inf))
        return numbers.without(faults, "sentinel").without(
            (values < low) | (values > high), "impossible"
        )


@dataclass
class Vub(PrivateStation):
    file_names = ("cleaned_VUB_Belgian_Data.csv",)
    credit = f"Vrije Universiteit Brussel's Smart Water network, by way of {AUTHORS}. Not public."


@dataclass
class Kenya(PrivateStation):
    # The raw file comes first: gaps in the cleaned one were filled from later readings.
    file_names = ("station_861513064190226.csv", "cleaned_station_861513064190226.csv")
    credit = f"A river station in Kenya, by way of {AUTHORS}. Not public."


def outliers(series: Series) -> Bools:
    """The paper's rule, on the steps before a value: a window that includes it could never fire."""
    frame = pd.DataFrame(series.values)
    before = frame.shift().rolling(WINDOW, min_periods=WINDOW // 2)
    far = (frame - before.mean()).abs() > DEVIATIONS * before.std() + 1e-9
    return far.to_numpy() & np.isin(series.names, list(LIMITS))

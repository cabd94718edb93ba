"""The `file` dataset: a user's own logger file, folder or DataFrame."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from wqbench import Dataset, InputError, Series, Summary
from wqbench_datasets.reading.numbers import Numbers
from wqbench_datasets.reading.sources import Source
from wqbench_datasets.stations.overrides import Overrides, read_overrides
from wqbench_datasets.stations.record import Record, read_record


@dataclass
class StationFile(Overrides, Dataset):
    """`data` holds the readings, or is a YAML file that names them and any overrides."""

    data: Path | list[Path] | pd.DataFrame | None = None

    credit = "Supplied by the user."

    def load(self) -> Series:
        series = self._record.series()
        del self._record  # the raw readings may be far larger than the grid
        return series

    def survey(self) -> Summary | None:
        return self._record.summary if self._record.refusal() else None

    @cached_property
    def _record(self) -> Record:
        source = self._source()
        if isinstance(source, Path) and source.suffix.lower() in (".yaml", ".yml"):
            return read_record(*read_overrides(source, self), self._mask)
        return read_record(source, self, self._mask)

    def _source(self) -> Source:
        if self.data is None:
            raise InputError("Name the file to read: --dataset PATH.")
        return self.data

    def _mask(self, variable: str, numbers: Numbers) -> Numbers:
        return numbers

"""The base class of dataset plugins."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from wqbench.core.model import Model
from wqbench.core.series import Series
from wqbench.core.summary import Summary
from wqbench.core.table import Table


class Dataset(ABC):
    """A source of data. The constructor's arguments are its parameters: `name[key=value]`."""

    credit = ""
    """Who made the data, and under what licence. Every leaderboard repeats it."""

    station_group = ""
    """Stations that share storms name the same group, which counts once across stations."""

    water_body = ""
    """The kind of water, such as river, estuary or lake, for the tables across stations."""

    @abstractmethod
    def load(self) -> Series | Table:
        """Return the data, or raise `InputError` with the cause and the remedy."""

    def survey(self) -> Summary | None:
        """Describe data that `load` refuses until the user chooses, such as several stations."""
        return None

    def read_samples(self, source: Path | pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
        """The named features of unlabelled samples, as numbers and in that order, for `classify`.

        Define it if new samples come in a format of the dataset's own. Otherwise they are read
        as `--dataset PATH --label COLUMN` reads a table.
        """
        raise NotImplementedError

    def oracle(self) -> Model | None:
        """A generator's own predictive distribution, shown as an unranked reference row."""
        return None

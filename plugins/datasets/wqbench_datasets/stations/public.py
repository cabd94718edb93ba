"""The GH-MDN paper's synthetic river, which goes through the same reader as a user's file."""

from dataclasses import dataclass

from wqbench import Dataset, Series
from wqbench_datasets.download import PublicFile
from wqbench_datasets.stations.overrides import Overrides
from wqbench_datasets.stations.record import read_record

PAPER_RIVER = PublicFile.on_github(
    "Nehmimed/GH_MDN_StackedLSTM",
    "04c86c43db867e8a8fd035422ede88e1093f6a37",
    "synthetic_river_wq_hourly_deep_learning.csv",
    "a6b81a16770af7f6f6d4392f564089238b134df813326af41bd0a15ee72a3932",
)


@dataclass
class SyntheticPaper(Dataset):
    credit = (
        "Ehmimed, Chkouri and Touhafi's synthetic river "
        "(github.com/Nehmimed/GH_MDN_StackedLSTM, MIT)."
    )

    def load(self) -> Series:
        return read_record(PAPER_RIVER.fetch(), Overrides()).series()

"""Public stations. Each goes through the same reader as a user's file."""

from dataclasses import dataclass

from wqbench import Dataset, Series
from wqbench_datasets.download import PublicFile
from wqbench_datasets.reading.sources import read_sheet
from wqbench_datasets.stations.overrides import Overrides
from wqbench_datasets.stations.record import read_record

PAPER_RIVER = PublicFile.on_github(
    "Nehmimed/GH_MDN_StackedLSTM",
    "04c86c43db867e8a8fd035422ede88e1093f6a37",
    "synthetic_river_wq_hourly_deep_learning.csv",
    "a6b81a16770af7f6f6d4392f564089238b134df813326af41bd0a15ee72a3932",
)
ST_LOUIS = PublicFile.on_github(
    "govtmirror/GSqwsr",
    "9279b0cbf1810f91bc235e2234cf08b37862740d",
    "data/StLouisUV.RData",
    "20e2567b3b6701957497cbb77c6675b1200ddb26fc9ab9be928eed6f5b7bf159",
)
SONDE_RECORD = ("2011-04-23 00:00", "2015-04-13 06:02")  # the flow record is longer at both ends
SWMPR = ("fawda123/SWMPr", "a3ae2e9e1b73e18a9d1a0301ba85e77f6a9af461")
CAT_POINT = PublicFile.on_github(
    *SWMPR, "data/apacpwq.RData", "6dd141e27b3b1e7e42f8a98d774b760e923cd0772d3175c5e71a596f6c8d09d8"
)
EAST_BAY = PublicFile.on_github(
    *SWMPR,
    "data/apaebmet.RData",
    "26e377e0369a7cdb1897c4810acd9482065970bb1f31e8ac8b6670e2239cff08",
)


@dataclass
class SyntheticPaper(Dataset):
    credit = (
        "Ehmimed, Chkouri and Touhafi's synthetic river "
        "(github.com/Nehmimed/GH_MDN_StackedLSTM, MIT)."
    )

    def load(self) -> Series:
        return read_record(PAPER_RIVER.fetch(), Overrides()).series()


@dataclass
class StLouis(Dataset):
    step: str | None = None

    credit = (
        "U.S. Geological Survey gauge 04024000, St. Louis River at Scanlon, Minnesota "
        "(public domain), by way of the R package GSqwsr."
    )

    def load(self) -> Series:
        columns = {"Flow_Inst": "flow cfs"}
        overrides = Overrides(step=self.step, zone="UTC", columns=columns, span=SONDE_RECORD)
        return read_record(ST_LOUIS.fetch(), overrides).series()


@dataclass
class Apalachicola(Dataset):
    step: str | None = None

    credit = (
        "NOAA National Estuarine Research Reserve System, System-wide Monitoring Program: "
        "Apalachicola Cat Point and East Bay weather, by way of the R package SWMPr (CC0)."
    )

    def load(self) -> Series:
        rain = read_sheet(EAST_BAY.fetch()).cells[["datetimestamp", "totprcp", "f_totprcp"]]
        frame = read_sheet(CAT_POINT.fetch()).cells.merge(rain, how="left", on="datetimestamp")
        return read_record(frame, Overrides(step=self.step, zone="UTC")).series()

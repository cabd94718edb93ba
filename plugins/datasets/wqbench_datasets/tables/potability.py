"""The table on which Guo reports an accuracy of 0.98."""

from dataclasses import dataclass

from wqbench import Dataset, Table
from wqbench_datasets.download import PublicFile
from wqbench_datasets.tables.file import TableFile

KAGGLE_TABLE = PublicFile.on_github(
    "chililw/dsci_group_project_007",
    "aded84ea565589abf28976ca3dcf134b6b75f517",
    "water_potability.csv",
    "904004bde729bfe3d2e195f46343bceead09e32a0eb95bb8184e7e20e029b2bf",
)


@dataclass
class Potability(Dataset):
    """Nine indicators of 3,276 samples, and whether each is potable."""

    credit = (
        "Aditya Kadiwal, kaggle.com/datasets/adityakadiwal/water-potability. CC0 according to "
        "third parties, one of whom says that the table is synthetic."
    )

    def load(self) -> Table:
        return TableFile(KAGGLE_TABLE.fetch(), label="Potability").load()

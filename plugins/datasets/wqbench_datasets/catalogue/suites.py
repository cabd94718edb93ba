"""The built-in suites. Each station's entry names the one that it belongs to."""

from wqbench import Suite
from wqbench_datasets.catalogue.entries import read_catalogue


class Stations(Suite):
    """For scoring only: nothing is tuned or pretrained on these."""

    version = 1

    def datasets(self) -> list[str]:
        return _members("stations")


class DevStations(Suite):
    version = 1

    def datasets(self) -> list[str]:
        return _members("stations-dev")


def _members(suite: str) -> list[str]:
    return [entry.id for entry in read_catalogue() if entry.suite == suite]

"""A dataset class for each entry of the catalogue, such as `StLouis`."""

from dataclasses import dataclass, replace
from typing import ClassVar

from pydantic import TypeAdapter

from wqbench import Dataset, Series
from wqbench_datasets.catalogue.entries import Entry, read_catalogue
from wqbench_datasets.catalogue.hourly_cache import cached
from wqbench_datasets.catalogue.roles import roles_of, with_roles
from wqbench_datasets.download import PublicFile
from wqbench_datasets.stations.overrides import Overrides
from wqbench_datasets.stations.record import read_record

HOURLY = "1h"


@dataclass
class CatalogueStation(Dataset):
    """Another `step` is made from the original readings, and has the hourly series' targets."""

    step: str | None = None

    entry: ClassVar[Entry]

    def load(self) -> Series:
        hourly = cached(self.entry, lambda: _read(self.entry, HOURLY))
        series = hourly if self.step is None else _read(self.entry, self.step)
        return with_roles(series, roles_of(hourly))


def dataset_class(entry: Entry) -> type[CatalogueStation]:
    attributes = {
        "__module__": __name__,
        "entry": entry,
        "credit": entry.credit,
        "station_group": entry.group,
        "water_body": entry.water,
    }
    return type(entry.class_name, (CatalogueStation,), attributes)


def _read(entry: Entry, step: str) -> Series:
    originals = [
        PublicFile.on_github(entry.repository, entry.commit, path, sha256).fetch()
        for path, sha256 in entry.sha256.items()
    ]
    overrides = TypeAdapter(Overrides).validate_python(entry.overrides | {"step": step})
    record = read_record(originals, overrides)
    notes = tuple(filter(None, [entry.caveat, *record.summary.notes]))
    return replace(record.series(), summary=replace(record.summary, notes=notes))


# Specs and worker processes find a class by its name in this module.
globals().update({entry.class_name: dataset_class(entry) for entry in read_catalogue()})

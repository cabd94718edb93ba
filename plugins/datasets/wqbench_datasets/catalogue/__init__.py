"""Public stations, each an entry in stations.toml, and the suites that they make up."""

from wqbench import Spec
from wqbench_datasets.catalogue.entries import read_catalogue

SPECS = [
    Spec("stations", f"{__name__}.suites:Stations", "The standard suite of real stations"),
    Spec("stations-dev", f"{__name__}.suites:DevStations", "A suite for tuning and pretraining"),
    *(
        Spec(entry.id, f"{__name__}.datasets:{entry.class_name}", f"{entry.name} ({entry.suite})")
        for entry in read_catalogue()
    ),
]

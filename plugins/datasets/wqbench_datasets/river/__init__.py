"""The synthetic river of the GH-MDN paper, and its exact forecast."""

from wqbench import Spec

SPECS = [
    Spec(
        "synthetic",
        "wqbench_datasets.river.dataset:SyntheticRiver",
        "A seeded hourly river with seasons, daily cycles and storms; needs no download",
    )
]

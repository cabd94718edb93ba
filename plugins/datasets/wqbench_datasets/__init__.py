"""The built-in datasets. Each family lists its own, without importing them."""

from wqbench import Spec, hookimpl
from wqbench_datasets import catalogue, river, stations, tables, usgs


@hookimpl
def wqbench_datasets() -> list[Spec]:
    return [*river.SPECS, *stations.SPECS, *usgs.SPECS, *tables.SPECS, *catalogue.SPECS]

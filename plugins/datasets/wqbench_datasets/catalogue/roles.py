"""The one rule for what is forecast at a station of the catalogue."""

from dataclasses import replace

import numpy as np

from wqbench import Series
from wqbench_datasets.stations.overrides import Role

WATER_QUALITY = (
    *("turbidity", "ph", "temperature", "conductivity", "dissolved_oxygen"),
    *("salinity", "nitrate", "chlorophyll"),
)
INPUTS = ("flow", "stage", "rainfall", "air_temperature", "radiation", "wind_speed")
LEAST_SHARE = 0.5  # of the hours, for a target


def roles_of(hourly: Series) -> dict[str, Role]:
    """Of the targets and inputs."""
    shares = dict(zip(hourly.names, np.isfinite(hourly.values).mean(axis=0), strict=True))
    targets = [name for name in WATER_QUALITY if shares.get(name, 0) >= LEAST_SHARE]
    if "conductivity" in targets and "salinity" in targets:
        targets.remove("salinity")  # a sonde computes it from conductivity
    roles: dict[str, Role] = dict.fromkeys(INPUTS, "input")
    return roles | dict.fromkeys(targets, "target")


def with_roles(series: Series, roles: dict[str, Role]) -> Series:
    """A variable without a role is left for the user to ask for."""
    variables = tuple(replace(v, role=roles.get(v.name, "other")) for v in series.variables)
    return replace(series, variables=variables)

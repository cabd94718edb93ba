"""Any gauge of the U.S. Geological Survey, fetched by its number."""

from wqbench import Spec

SPECS = [Spec("usgs", f"{__name__}.gauge:Gauge", "Any USGS gauge by its number: usgs:04024000")]

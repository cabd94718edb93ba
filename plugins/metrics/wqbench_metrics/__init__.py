"""The built-in metrics. Each family lists its own, without importing them."""

from wqbench import Spec, hookimpl
from wqbench_metrics import classification, forecasting


@hookimpl
def wqbench_metrics() -> list[Spec]:
    return [*forecasting.SPECS, *classification.SPECS]

"""The installed metrics, in groups that are scored, cached and fail together."""

from typing import NamedTuple

from wqbench.core.metric import Metric
from wqbench.plugins.faults import located, require_metric_traits
from wqbench.plugins.registry import BUILT_IN, Registry
from wqbench.tasks.base import Task


class Metrics(NamedTuple):
    """The metrics by package, so that each package fails alone, and why the others are broken."""

    by_package: dict[str, dict[str, Metric]]
    broken: dict[str, str]

    def groups(self, task: Task) -> list[dict[str, Metric]]:
        """With those that the task's options call for."""
        built_in = self.by_package.get(BUILT_IN, {}) | task.extra_metrics()
        return [group for group in (self.by_package | {BUILT_IN: built_in}).values() if group]


def choose_metrics(task: str, registry: Registry) -> Metrics:
    metrics = Metrics({}, {})
    for plugin in registry.rehearsed(registry.of("metric", task)):
        try:
            metric = plugin.load()()
            require_metric_traits(metric)
            metrics.by_package.setdefault(plugin.package, {})[plugin.spec.name] = metric
        except (Exception, SystemExit) as error:
            metrics.broken[plugin.label] = located(error)
    return metrics

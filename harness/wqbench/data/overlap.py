"""Whether a model was pretrained on the data that it is scored on."""

from collections.abc import Iterable

from wqbench.data.collection import Member, collect
from wqbench.data.loading import is_registered
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import Options


def overlaps(trained_on: Iterable[str], scored: Member, registry: Registry) -> bool:
    """A station of the same group counts, since it shares the storms."""
    seen = set()
    for name in trained_on:
        seen.add(_without_parameters(name))
        if is_registered(name, registry):
            for member in collect(name, Options(), registry).members:
                seen |= _names(member)
    return not seen.isdisjoint(_names(scored))


def _names(member: Member) -> set[str]:
    """A run may rename a dataset or regroup it, so its own name and group count as well."""
    names = [member.name, member.group]
    if not isinstance(member.source, Exception):
        names += [member.source.name, member.source.dataset.station_group]
    return {_without_parameters(name) for name in names if name}


def _without_parameters(name: str) -> str:
    return name.partition("[")[0].casefold()

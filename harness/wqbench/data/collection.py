"""The datasets of a run: one, several, a suite, or those that a YAML file lists."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

from wqbench.core.errors import ContractError, InputError, describe
from wqbench.core.suite import Suite
from wqbench.data.listing import Listing, entries, read_listing
from wqbench.data.loading import DatasetChoice, Source, is_path, is_registered, open_dataset
from wqbench.plugins.registry import Registry
from wqbench.protocols.options import Options, source_name

OneChoice: TypeAlias = DatasetChoice | Suite | type[Suite]
DatasetsChoice: TypeAlias = OneChoice | Sequence[OneChoice] | Mapping[str, DatasetChoice]


@dataclass(frozen=True)
class Member:
    """One dataset of a run, with the options that apply to it, or the reason that it is missing."""

    name: str
    options: Options
    source: Source | InputError
    group: str = ""
    water: str = ""

    def open(self) -> Source:
        if isinstance(self.source, InputError):
            raise self.source
        return self.source

    @property
    def credit(self) -> str:
        return self.open().dataset.credit


@dataclass(frozen=True)
class Collection:
    """`protocol` is the one to use unless the user names another. Only a suite has a `version`."""

    name: str
    members: list[Member]
    several: bool = True
    protocol: str | None = None
    version: int | None = None


def choices_in(datasets: DatasetsChoice) -> list[Any]:
    if isinstance(datasets, Mapping):
        return list(datasets.values())
    return list(datasets) if isinstance(datasets, list | tuple) else [datasets]


def collect(datasets: DatasetsChoice, options: Options, registry: Registry) -> Collection:
    """Resolve every name and path. No data is read yet."""
    if isinstance(datasets, Mapping):
        members = [replace(_member(d, options, registry), name=str(k)) for k, d in datasets.items()]
        parts = [Collection(member.name, [member], several=False) for member in members]
    else:
        distinct = {c if isinstance(c, str | Path) else id(c): c for c in choices_in(datasets)}
        parts = [_part(choice, options, registry) for choice in distinct.values()]
    if not parts:
        raise InputError("No dataset is named. See `wqbench list datasets`.")
    members = _with_distinct_names([member for part in parts for member in part.members])
    if len(parts) == 1:
        return replace(parts[0], members=members)
    names = [part.name for part in parts]
    name = "+".join(names) if len(names) <= 3 else f"{len(members)} datasets"
    return Collection(name, members, protocol=next(filter(None, (p.protocol for p in parts)), None))


def _part(choice: OneChoice, options: Options, registry: Registry) -> Collection:
    if named := _suite(choice, registry):
        name, given = named
        try:
            suite = given() if isinstance(given, type) else given
            members = [_member(each, options, registry) for each in suite.datasets()]
        except Exception as error:
            raise InputError(f"The suite '{name}' failed: {describe(error)}") from error
        if not members:
            raise InputError(f"The suite '{name}' has no datasets.")
        return Collection(name, members, protocol=suite.protocol, version=suite.version)
    if isinstance(choice, str | Path) and (listing := read_listing(Path(choice).expanduser())):
        path = Path(choice).expanduser()
        members = list(_listed_members(listing, path, options, registry))
        protocol = listing.protocol
        if protocol and Path(protocol).suffix:
            protocol = str(_beside(path, protocol))
        return Collection(listing.name or path.stem, members, protocol=protocol)
    member = _member(choice, options, registry)
    return Collection(member.name, [member], several=False)


def _member(choice: Any, options: Options, registry: Registry) -> Member:
    try:
        source = open_dataset(choice, options, registry)
    except InputError as error:
        return Member(source_name(choice), options, error)
    dataset = source.dataset
    return Member(source.name, options, source, dataset.station_group, dataset.water_body)


def _suite(choice: OneChoice, registry: Registry) -> tuple[str, Suite | type[Suite]] | None:
    if isinstance(choice, type) and issubclass(choice, Suite):
        return choice.__name__, choice
    if isinstance(choice, Suite):
        return type(choice).__name__, choice
    if not isinstance(choice, str):
        return None
    try:
        if is_path(choice, registry):
            return None
        [plugin] = registry.rehearsed([registry.find("dataset", choice)])
        cls = plugin.load()
    except (InputError, ContractError):  # opening it as a dataset will say what is wrong
        return None
    return (plugin.spec.name, cls) if issubclass(cls, Suite) else None


def _listed_members(
    listing: Listing, path: Path, options: Options, registry: Registry
) -> Iterator[Member]:
    for entry in entries(listing, path):
        own = entry.model_dump(exclude_unset=True, exclude={"dataset", "name", "group", "water"})
        if entry.data:
            own["data"] = str(_beside(path, entry.data))
        choice, changed = (
            _listed_choice(entry.dataset, path, registry),
            options.model_copy(update=own),
        )
        if _suite(choice, registry):
            members = _part(choice, changed, registry).members
        else:
            member = _member(choice, changed, registry)
            members = [replace(member, name=entry.name or member.name)]
        for each in members:
            yield replace(each, group=entry.group or each.group, water=entry.water or each.water)


def _listed_choice(name: str, listing: Path, registry: Registry) -> str | Path:
    """As with `--dataset`, a folder named `synthetic` does not take the place of the dataset."""
    path = _beside(listing, name)
    if is_registered(name, registry):
        return path if path.is_file() else name
    return path if path.exists() or Path(name).exists() or path.suffix else name


def _beside(listing: Path, name: str) -> Path:
    """A path in a YAML file starts from that file's folder, never from the working one."""
    return listing.parent / Path(name).expanduser()


def _with_distinct_names(members: Sequence[Member]) -> list[Member]:
    """Files of one name in several folders become `sonde`, `sonde-2` and so on."""
    taken: set[str] = set()
    uses: Counter[str] = Counter()
    distinct = []
    for member in members:
        name = member.name
        while name.casefold() in taken:
            uses[member.name] += 1
            name = f"{member.name}-{uses[member.name] + 1}"
        taken.add(name.casefold())
        distinct.append(replace(member, name=name))
    return distinct

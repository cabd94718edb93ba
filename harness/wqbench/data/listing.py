"""A YAML file that lists datasets."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from wqbench.protocols.options import DataOptions
from wqbench.protocols.validation import Leads, Limits, Names, Strict
from wqbench.protocols.yaml_files import read_yaml

MOST_DATASETS = 2000


class Listed(DataOptions):
    """One entry. Here `group` is the group of stations."""

    dataset: str
    name: str | None = None
    data: str | None = None
    water: str = ""
    targets: Names | None = None
    above: Limits = Field(default_factory=list)
    below: Limits = Field(default_factory=list)
    known: Leads = Field(default_factory=list)


class Listing(Strict):
    name: str | None = None
    protocol: str | None = None
    datasets: Annotated[list[Any], Field(min_length=1, max_length=MOST_DATASETS)]


def read_listing(path: Path) -> Listing | None:
    """A YAML file with the key `datasets`. Any other describes how to read one station."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return None
    content = read_yaml(path)
    if isinstance(content, list):
        content = {"datasets": content}
    # With `dataset` it is meant as a list too, and checking it names the right key.
    if not (isinstance(content, dict) and content.keys() & {"datasets", "dataset"}):
        return None
    if isinstance(by_name := content.get("datasets"), dict):
        content["datasets"] = [{"name": name} | _keys(item) for name, item in by_name.items()]
    return Listing.checked(content, str(path))


def entries(listing: Listing, path: Path) -> list[Listed]:
    return [
        Listed.checked(_keys(item), f"{path}, dataset {number}")
        for number, item in enumerate(listing.datasets, 1)
    ]


def _keys(item: Any) -> dict[str, Any]:
    return item if isinstance(item, dict) else {"dataset": item}

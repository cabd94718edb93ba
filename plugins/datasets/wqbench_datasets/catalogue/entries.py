"""The catalogue's entries. `wqbench list` reads them, so nothing slow is imported here."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

CATALOGUE = Path(__file__).with_name("stations.toml")


@dataclass(frozen=True)
class Provider:
    """`licence` says what is known of it, and what is not."""

    credit: str
    licence: str


@dataclass(frozen=True)
class Entry:
    """`sha256` maps each original file's path, in a GitHub `repository`, to its hash.

    `overrides` are those of a user's YAML file. The `caveat` tells what to know of the readings.
    """

    id: str
    name: str
    suite: str
    group: str
    water: str
    provider: Provider
    repository: str
    commit: str
    sha256: dict[str, str]
    overrides: dict[str, Any]
    caveat: str = ""

    @property
    def class_name(self) -> str:
        return self.id.title().replace("-", "")

    @property
    def credit(self) -> str:
        return (
            f"{self.name}: {self.provider.credit}. From github.com/{self.repository}. "
            f"{self.provider.licence}"
        )


@cache
def read_catalogue(path: Path = CATALOGUE) -> tuple[Entry, ...]:
    content = tomllib.loads(path.read_text("utf-8"))
    providers = {key: Provider(**facts) for key, facts in content["providers"].items()}
    return tuple(
        Entry(key, **facts | {"provider": providers[facts["provider"]]})
        for key, facts in content["stations"].items()
    )

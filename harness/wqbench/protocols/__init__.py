"""The rules of a benchmark, as YAML files. Importing this package reads nothing."""

from pathlib import Path


def built_in() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}

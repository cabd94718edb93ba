"""The installed version, which `pyproject.toml` sets."""

from importlib import metadata

__version__ = metadata.version("wqbench")

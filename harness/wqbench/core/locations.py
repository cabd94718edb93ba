"""Where wqbench keeps files between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_dir() -> Path:
    """The folder of fits, forecasts and downloads. `WQBENCH_CACHE_DIR` moves it."""
    chosen = os.environ.get("WQBENCH_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("wqbench")

"""Where `forecast` and `classify` write their one table."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

Out = Annotated[Path | None, typer.Option(metavar="FILE", help="The CSV. Default: under runs/.")]
RUNS = Path("runs")


def require_place(out: Path | None, datasets: Sequence[str]) -> None:
    """Find out before the work, not after it."""
    from wqbench.core.files import require_writable
    from wqbench.results.own_files import require_outside

    folder = out.parent if out else RUNS
    require_writable(folder)
    for dataset in datasets:
        require_outside(folder, dataset)


def unused_path(description: str) -> Path:
    from wqbench.results.run_folder import slug

    name = slug(description)
    names = (name if k == 1 else f"{name}-{k}" for k in count(1))
    return next(path for found in names if not (path := RUNS / f"{found}.csv").exists())

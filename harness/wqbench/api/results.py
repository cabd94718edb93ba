"""What `wqbench.run` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wqbench.reports.pages import write_pages
from wqbench.results.results import RunResults
from wqbench.results.run_folder import read_run, slug
from wqbench.results.run_writing import write_run


@dataclass(frozen=True, eq=False, repr=False)
class Results(RunResults):
    """A run's results, which can be saved with their pages and loaded again."""

    inputs: Sequence[Path] = ()
    """The files that the data was read from, which saving must not replace."""

    @property
    def default_folder(self) -> Path:
        """A folder under `runs/` that only this very run would use."""
        record = self.record
        parts = (record["dataset"]["name"], record["protocol"]["name"], record["id"][:8])
        return Path("runs", "-".join(map(slug, parts)))

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the run's folder, by default under `runs/`. Returns its path."""
        folder = Path(folder or self.default_folder)
        write_run(self, folder, self.inputs)
        write_pages(self, folder)
        return folder

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        """Read a run's folder."""
        return cls(**vars(read_run(Path(folder))))

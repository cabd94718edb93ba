"""What `wqbench.run` returns."""

from pathlib import Path

from wqbench.reports.pages import pages
from wqbench.results.results import RunResults
from wqbench.results.run_folder import read_run, slug, write_run


class Results(RunResults):
    """A run's results, which can be saved with their pages and loaded again."""

    @property
    def default_folder(self) -> Path:
        """A folder under `runs/` that only this very run would use."""
        record = self.record
        parts = (record["dataset"]["name"], record["protocol"]["name"], record["id"][:8])
        return Path("runs", "-".join(map(slug, parts)))

    def save(self, folder: str | Path | None = None) -> Path:
        """Write the run's folder, by default under `runs/`. Returns its path."""
        folder = Path(folder or self.default_folder)
        write_run(self, folder, pages(self))
        return folder

    @classmethod
    def load(cls, folder: str | Path) -> "Results":
        """Read a run's folder."""
        return cls(**vars(read_run(Path(folder))))

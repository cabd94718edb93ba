"""Public data files: found in WQBENCH_DATA_DIR, or else downloaded once and cached."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pooch

from wqbench import InputError, cache_dir

TIMEOUT_SECONDS = 30


def data_dir() -> Path | None:
    """The user's own folder of data files, if they named one."""
    chosen = os.environ.get("WQBENCH_DATA_DIR")
    return Path(chosen).expanduser() if chosen else None


@dataclass(frozen=True)
class PublicFile:
    url: str
    sha256: str

    @classmethod
    def on_github(cls, repository: str, commit: str, path: str, sha256: str) -> "PublicFile":
        return cls(f"https://raw.githubusercontent.com/{repository}/{commit}/{path}", sha256)

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    def fetch(self) -> Path:
        """The path of a copy whose SHA-256 is right."""
        folder = data_dir()
        if folder and (own := folder / self.name).is_file():
            if pooch.file_hash(str(own)) != self.sha256:
                raise InputError(
                    f"{own} is not the published file: its SHA-256 differs. Replace it with "
                    f"{self.url}, or pass its path as the dataset to read it as it is."
                )
            return own
        return self._download(cache_dir() / "downloads")

    def _download(self, folder: Path) -> Path:
        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=TIMEOUT_SECONDS)
        try:
            return Path(pooch.retrieve(self.url, self.sha256, self.name, folder, None, downloader))
        except OSError as error:
            cause = f"the transfer failed with {type(error).__name__}"
        except ValueError:
            cause = "the reply was corrupt: its SHA-256 differs"
        raise InputError(
            f"Could not download {self.name}: {cause}. Try again, or get {self.url} yourself and "
            f"put it in {data_dir() or folder} (WQBENCH_DATA_DIR names another folder)."
        )

"""Public data files: found in WQBENCH_DATA_DIR, or else downloaded once and cached."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import pooch
import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.util import Retry

from wqbench import InputError, cache_dir

TIMEOUT_SECONDS = 30
CHUNK_BYTES = 2**16
RETRY = Retry(
    total=4,
    connect=1,  # without a network, say so at once
    status_forcelist=[429, *range(500, 600)],
    backoff_factor=1,
    retry_after_max=60,
    raise_on_status=False,  # the last reply comes back, so that its status can be named
)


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
        return cls(f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(path)}", sha256)

    @property
    def name(self) -> str:
        return unquote(self.url.rpartition("/")[2])

    def fetch(self) -> Path:
        """The path of a copy whose SHA-256 is right. Another file of that name is passed over."""
        downloads = cache_dir() / "downloads"
        for path in self._namesakes(data_dir(), downloads):
            if pooch.file_hash(str(path)) == self.sha256:
                return path
        folder = downloads / self.sha256  # two sources may use one name
        pooch.get_logger().setLevel("WARNING")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            return Path(pooch.retrieve(self.url, self.sha256, self.name, folder, None, self._save))
        except requests.HTTPError as error:
            assert error.response is not None
            cause = f"the server answered {error.response.status_code} {error.response.reason}"
        except OSError as error:
            cause = f"the transfer failed with {type(error).__name__}"
        except ValueError:
            cause = "the reply was corrupt: its SHA-256 differs"
        wrong = "".join(
            f" {path} is not the published file: its SHA-256 differs."
            for path in self._namesakes(data_dir())
        )
        raise InputError(
            f"Could not download {self.name}: {cause}.{wrong} Try again, or get {self.url} "
            f"yourself and put it in {data_dir() or downloads} or a subfolder "
            "(WQBENCH_DATA_DIR names another folder)."
        )

    def _namesakes(self, *folders: Path | None) -> Iterator[Path]:
        """The files of this name in the folders, and one level below."""
        for folder in filter(None, folders):
            paths = (place / self.name for place in (folder, *sorted(folder.glob("*/"))))
            yield from filter(os.path.isfile, paths)

    def _save(self, url: str, path: str, _: object) -> None:
        """A downloader for pooch, whose own takes no policy for retries."""
        with requests.Session() as session, Path(path).open("wb") as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=RETRY))
            reply = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
            reply.raise_for_status()
            with tqdm(desc=self.name, unit="B", unit_scale=True, disable=None) as progress:
                for chunk in reply.iter_content(CHUNK_BYTES):
                    progress.update(file.write(chunk))

"""The files that a path stands for: itself, a folder's, or those in an archive once unpacked."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from wqbench import InputError, suggest

MOST_BYTES = 1_000_000_000
MOST_FILES = 20_000
DEEPEST = 3  # archives within archives
ZIP = b"PK\x03\x04"
COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,  # R saves its files with any of these three
    b"BZh": bz2.open,
}
OFFICE_PARTS = {"[Content_Types].xml", "mimetype"}  # a zip with one of these is a document
# What the libraries raise on a file that is cut short, corrupt or encrypted.
DAMAGE = (OSError, EOFError, ValueError, RuntimeError, BadZipFile, zlib.error, lzma.LZMAError)


@dataclass(frozen=True)
class File:
    """`size` is that of the bytes which `open` gives."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, size: int = -1) -> bytes:
        with self.open() as stream:
            return stream.read(size)


def require_within(name: str, size: int, most: int, unit: str = "bytes") -> None:
    if size > most:
        raise InputError(
            f"{name} holds {size:,} {unit}, and the limit is {most:,}. "
            "Save fewer columns or a shorter period."
        )


@contextmanager
def unpacked(paths: Sequence[Path], origin: str) -> Iterator[list[File]]:
    """The files, which can be opened until the block ends. Nothing is written to disk."""
    with ExitStack() as stack:
        files = [file for path in paths for file in _on_disk(path.expanduser())]
        require_within(origin, sum(file.size for file in files), MOST_BYTES)
        unpacker = _Unpacker(origin, stack, alone=len(files) == 1)
        yield [inner for file in files for inner in unpacker.contents(file)]


def matching(files: Sequence[File], patterns: Sequence[str], origin: str) -> list[File]:
    """Those whose name ends in a match of some pattern, such as `*.csv` or `2021/*.csv`."""
    wanted = set()
    for pattern in patterns:
        found = {file for file in files if fnmatch(f"/{file.name}".lower(), f"*/{pattern}".lower())}
        if not found:
            advice = suggest(pattern, [file.name for file in files])
            raise InputError(f"{origin} has no file like '{pattern}'. {advice}")
        wanted |= found
    return [file for file in files if file in wanted]


def _binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _on_disk(path: Path) -> list[File]:
    if not path.exists():
        raise InputError(f"There is no file or folder '{path}'.")
    inside = sorted(path.glob("[!.~]*")) if path.is_dir() else [path]
    return [File(p.name, p.stat().st_size, partial(_binary, p)) for p in inside if p.is_file()]


@dataclass
class _Unpacker:
    """Counts what comes out of archives, and stops as soon as that passes a limit.

    A member's name starts with its archive's, unless that is the source's one file, `alone`.
    """

    origin: str
    stack: ExitStack
    alone: bool
    size: int = 0
    members: int = 0

    def contents(self, file: File, depth: int = 0) -> list[File]:
        try:
            inside = self._inside(file)
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"Cannot open {file.name} ({error}). Get a fresh copy.") from error
        if inside is None:
            self._require_room(file.size)
            self.size += file.size
            return [file]
        if depth == DEEPEST:
            raise InputError(f"{self.origin} has archives within archives. Unpack it first.")
        return [inner for member in inside for inner in self.contents(member, depth + 1)]

    def _inside(self, file: File) -> list[File] | None:
        """None for a file that is no archive."""
        start = file.read(8)
        if start.startswith(ZIP):
            return self._members(file, "" if self.alone and not self.members else f"{file.name}/")
        for mark, decompress in COMPRESSIONS.items():
            if start.startswith(mark):
                opener = partial(self._decompressed, file, decompress)
                with opener() as stream:
                    size = stream.seek(MOST_BYTES - self.size + 1)  # or to the end, if nearer
                self._require_room(size)
                return [File(file.name, size, opener)]
        return None

    def _decompressed(self, file: File, decompress: Callable[[IO[bytes]], Any]) -> IO[bytes]:
        return decompress(self.stack.enter_context(file.open()))

    def _members(self, file: File, prefix: str) -> list[File] | None:
        archive = self.stack.enter_context(ZipFile(BytesIO(file.read())))
        entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
        self.members += len(entries)
        require_within(self.origin, self.members, MOST_FILES, "files")
        # No member gives more bytes than it declares, so none needs to be unpacked for this.
        self._require_room(sum(entry.file_size for entry in entries))
        if OFFICE_PARTS & set(archive.namelist()):
            return None
        return [
            File(prefix + entry.filename, entry.file_size, partial(archive.open, entry))
            for entry in entries
            if _holds_data(entry)
        ]

    def _require_room(self, size: int) -> None:
        if self.size + size > MOST_BYTES:
            raise InputError(
                f"{self.origin} unpacks to more than the limit of {MOST_BYTES:,} bytes. "
                "Save fewer columns or a shorter period."
            )


def _holds_data(entry: ZipInfo) -> bool:
    """Not a folder, a hidden file, or a member that damage has left without a name."""
    name = entry.filename
    return bool(name) and not entry.is_dir() and not PurePosixPath(name).name.startswith((".", "~"))

"""A small program that ends a worker and its children once the run is gone, however it went.

It is a process of its own because a worker that is stuck in C code can watch nothing.
"""

import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress

import psutil


def descendants(worker: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.Error):
        return worker.children(recursive=True)
    return []


def kill_family(worker: psutil.Process, seen_earlier: Iterable[psutil.Process] = ()) -> None:
    """Some children leave the worker's process group, and others lose their parent."""
    for member in {*seen_earlier, *descendants(worker)}:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(worker.pid, signal.SIGKILL)
    with suppress(psutil.Error):
        worker.kill()


def main() -> None:
    worker = psutil.Process(int(sys.argv[1]))
    try:
        sys.stdin.buffer.read()  # the run holds the other end, and writes nothing
    finally:
        kill_family(worker)


if __name__ == "__main__":
    main()

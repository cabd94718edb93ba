"""The program that a worker process runs: read work from a pipe, write back its result."""

import faulthandler
import importlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from wqbench.core.garbage import collect_rarely
from wqbench.execution.workers.backends import WorkFailed
from wqbench.execution.workers.guard import kill_family
from wqbench.execution.workers.time_limit import time_limit
from wqbench.fingerprint.sources import Versions
from wqbench.fingerprint.watch import watching


def main() -> None:
    requests, replies, log = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    # What a plugin prints goes to the log, and what it reads is empty: the pipes stay ours.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(log)
    collect_rarely()
    with suppress(OSError):  # should Linux run out of memory, it then ends a worker, not the run
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        while requests.peek(1):
            replies.write(_answer(requests, log))
            replies.flush()
    finally:
        kill_family(psutil.Process())


def _answer(requests: BinaryIO, log: int) -> bytes:
    timeout, packed = pickle.load(requests)
    try:
        work = pickle.loads(packed)
        del packed
        with time_limit.of(timeout, log):
            if timeout:
                with watching(work.owner):  # the work depends on what its modules read
                    _import_off_the_clock(work.versions)
            result = work()
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
    except BaseException as error:
        return pickle.dumps(WorkFailed.of(error))


def _import_off_the_clock(versions: Versions) -> None:
    """Load what the work is seen to import, so that its time is the same in a new worker."""
    with time_limit.paused():
        for item in sorted(versions):
            kind, _, name = item.partition(" ")
            if kind == "module" or name not in sys.stdlib_module_names:
                with suppress(Exception):  # if the work needs it, the work will say so
                    importlib.import_module(name)


if __name__ == "__main__":
    main()

"""The program that a worker process runs: read work from a pipe, write back its result."""

import faulthandler
import os
import pickle
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from wqbench.jobs.backends import WorkFailed
from wqbench.jobs.clock import clock
from wqbench.jobs.guard import kill_family


def main() -> None:
    requests, replies, log = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), os.dup(2)
    # What a plugin prints goes to the log, and what it reads is empty: the pipes stay ours.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable(log)
    with suppress(OSError):  # should Linux run out of memory, it then ends a worker, not the run
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        while requests.peek(1):
            replies.write(_answer(requests, log))
            replies.flush()
    finally:
        kill_family(psutil.Process())


def _answer(requests: BinaryIO, log: int) -> bytes:
    timeout, parcel = pickle.load(requests)
    try:
        work = pickle.loads(parcel)
        del parcel
        with clock.limit(timeout, log):
            result = work()
        return pickle.dumps(result, pickle.HIGHEST_PROTOCOL)
    except BaseException as error:
        return pickle.dumps(WorkFailed.of(error))


if __name__ == "__main__":
    main()

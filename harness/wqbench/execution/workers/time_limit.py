"""A worker's time limit. It counts a plugin's own work, not waiting for others."""

import faulthandler
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 900.0
"""Seconds that imports, or one wait for another process, may take off the clock."""
EXPIRED = re.compile(r"Timeout \(\d+:\d\d:\d\d[.\d]*\)!")
"""What faulthandler writes above the traceback when time is up."""
LONGEST = 30 * 86_400.0


class TimeLimit:
    """When time is up, faulthandler ends the process. Its thread needs no GIL, so C code obeys."""

    def __init__(self) -> None:
        self.deadline: float | None = None

    @contextmanager
    def of(self, seconds: float | None, log: int) -> Iterator[None]:
        if seconds is None:
            yield
            return
        self.log, self.timed = log, (os.getpid(), threading.get_ident())
        self._run_for(min(seconds, LONGEST))
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            self.deadline = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        if self.deadline is None or self.timed != (os.getpid(), threading.get_ident()):
            yield
            return
        left = self.deadline - time.monotonic()
        self._run_for(left + PATIENCE)
        self.deadline = None
        try:
            yield
        finally:
            self._run_for(left)

    def _run_for(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        faulthandler.dump_traceback_later(max(seconds, 0.001), exit=True, file=self.log)


time_limit = TimeLimit()

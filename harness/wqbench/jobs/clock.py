"""A worker's time limit. It counts a plugin's own work, not imports or waiting for others."""

import builtins
import faulthandler
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

PATIENCE = 900.0
"""Seconds that one import, or one wait for another process, may take off the clock."""
EXPIRED = re.compile(r"Timeout \(\d+:\d\d:\d\d[.\d]*\)!")
"""What faulthandler writes above the traceback when time is up."""
LONGEST = 30 * 86_400.0

_real_import = builtins.__import__


class Clock:
    """When time is up, faulthandler ends the process. Its thread needs no GIL, so C code obeys."""

    def __init__(self) -> None:
        self.deadline: float | None = None

    @contextmanager
    def limit(self, seconds: float | None, log: int) -> Iterator[None]:
        if seconds is None:
            yield
            return
        self.log, self.timed = log, (os.getpid(), threading.get_ident())
        builtins.__import__ = self._import
        self._run_for(min(seconds, LONGEST))
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
            builtins.__import__, self.deadline = _real_import, None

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

    def _import(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        if self.deadline is None or name in sys.modules:
            return _real_import(name, *arguments, **keywords)
        with self.paused():
            return _real_import(name, *arguments, **keywords)


clock = Clock()

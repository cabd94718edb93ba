"""Keeping the cache within its size, which the last of the commands that share it does."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from wqbench.core.errors import InputError
from wqbench.core.locations import cache_dir
from wqbench.execution.pruning import prune

DEFAULT_GIGABYTES = 2.0
MARKS = "[0-9a-f]" * 32 + ".running"


def cache_limit() -> float:
    """Gigabytes of results, downloads apart: `WQBENCH_CACHE_GB`, which may be `inf`."""
    chosen = os.environ.get("WQBENCH_CACHE_GB") or DEFAULT_GIGABYTES
    with suppress(ValueError):
        if float(chosen) >= 0:
            return float(chosen)
    raise InputError(f"WQBENCH_CACHE_GB must be a number of gigabytes or inf, not '{chosen}'.")


@contextmanager
def using_cache() -> Iterator[None]:
    """Nothing is removed meanwhile, nor after an error or Ctrl-C, so that the command can resume.

    What the command used stays even beyond the limit, or repeating it would train again.
    A lock marks the command as running, since the system releases it however the command ends.
    """
    root, limit, started = cache_dir(), cache_limit(), time.time()
    mark = root / "locks" / f"{uuid.uuid4().hex}.running"
    with ExitStack() as stack:
        # Unmarked, a command may only have to repeat some work, so no trouble here is fatal.
        with suppress(OSError, NotImplementedError):
            stack.enter_context(FileLock(mark))
        yield
    with suppress(OSError, NotImplementedError):
        if not any(map(_is_running, (root / "locks").glob(MARKS))):
            prune(root, days=None, gigabytes=limit, spared_since=started)


def _is_running(mark: Path) -> bool:
    """The mark of a command that has ended is removed."""
    try:
        FileLock(mark).acquire(blocking=False).lock.release()
    except Timeout:
        return True
    mark.unlink(missing_ok=True)
    return False

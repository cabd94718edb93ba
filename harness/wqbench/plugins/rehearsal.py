"""Trying outside code in a process of its own first, since a crash or a hang raises no exception.

Only those two count here. An ordinary error shows when the code is run for real.
"""

import faulthandler
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress

import cloudpickle

PATIENCE = 120.0
"""Seconds for an import and a constructor, without --timeout."""
LEAST_PATIENCE = 20.0
"""A short --timeout is meant for fitting, and must leave time to import a large library."""
FATAL = "Importing or constructing it {}."
HUNG = b"Timeout ("
"""How faulthandler begins its report."""


def patience_for(jobs: int | None, timeout: float | None) -> float | None:
    """None with --jobs 0, where nothing is rehearsed, so that a debugger can stop anywhere."""
    if jobs == 0:
        return None
    return min(max(timeout, LEAST_PATIENCE), 86_400) if timeout else PATIENCE


def rehearse(actions: Sequence[Callable[[], object]], patience: float | None) -> list[str | None]:
    """For each action, how it ended its process, or None if it did not."""
    if patience is None:
        return [None] * len(actions)
    endings: list[str | None] = []
    while len(endings) < len(actions):
        survived, ending = _run_until_death(actions[len(endings) :], patience)
        endings += [None] * survived
        if len(endings) < len(actions):
            endings.append(ending)
    return endings


def _run_until_death(actions: Sequence[Callable[[], object]], patience: float) -> tuple[int, str]:
    # Files rather than pipes, which a plugin's own children could hold open.
    with tempfile.TemporaryFile() as progress:
        finished = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=pickle.dumps((sys.path, patience, [_packed(action) for action in actions])),
            stdout=progress,
            stderr=subprocess.DEVNULL,
            env=environment_with_our_imports(),
        )
        progress.seek(0)
        ticks, hung, _ = progress.read().partition(HUNG)
    if hung:
        return len(ticks), f"hung for {patience:g} s (a longer --timeout waits longer)"
    code = finished.returncode
    cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
    return len(ticks), f"crashed the process ({cause})"


def environment_with_our_imports() -> dict[str, str]:
    """For another Python process, which then finds the modules that this one does."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


def _packed(action: Callable[[], object]) -> bytes:
    with suppress(Exception):  # what cannot travel is not rehearsed
        return cloudpickle.dumps(action)
    return b""


def main() -> None:
    sys.path[:], patience, actions = pickle.load(sys.stdin.buffer)
    progress = os.dup(1)
    os.dup2(2, 1)
    for action in actions:
        faulthandler.dump_traceback_later(patience, exit=True, file=progress)
        with suppress(Exception, SystemExit):
            pickle.loads(action)()
        os.write(progress, b".")
    os._exit(0)  # without waiting for any thread that a plugin started


if __name__ == "__main__":
    main()

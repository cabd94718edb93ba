"""One worker process, as the run sees it."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

import psutil

from wqbench.core.locations import cache_dir
from wqbench.execution.workers.backends import WorkFailed
from wqbench.execution.workers.guard import descendants, kill_family
from wqbench.execution.workers.packing import PackedWork
from wqbench.execution.workers.time_limit import EXPIRED
from wqbench.plugins.rehearsal import environment_with_our_imports

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# glibc otherwise hands each large array back to the system, and the next is slow to fill.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**28), "MALLOC_TRIM_THRESHOLD_": str(2**29)}
POLL_SECONDS = 0.05
CENSUS_SECONDS = 0.5  # finding children reads every process on the machine
LOG_BYTES = 50_000


class Worker:
    """A subprocess that does one piece of work at a time, and is stopped by its first failure.

    A plain subprocess works under Dask, in notebooks and in scripts without a `__main__` guard,
    where `multiprocessing` does not.
    """

    def __init__(self) -> None:
        self.owner, self.on_gpu = "", False
        self.memory = 0
        self._output = b""
        self._children: list[psutil.Process] = []
        self._next_census = 0.0
        self._stopping = threading.Lock()
        self._popen = _launch("worker", output=subprocess.PIPE)
        self._process = psutil.Process(self._popen.pid)
        pipes: Any = self._popen.stdin, self._popen.stdout, self._popen.stderr
        self._requests, self._replies, self._printed = pipes
        self._guard = _launch("guard", str(self._popen.pid), output=subprocess.DEVNULL)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._popen.poll() is None

    def call(self, packed: PackedWork, watch: Callable[["Worker"], None]) -> Any:
        """Do the work. `watch` is called many times a second, and may raise `WorkFailed`."""
        self.owner, self.on_gpu, self._output = packed.owner, packed.on_gpu, b""
        reply: Future[Any] = Future()
        threading.Thread(target=self._exchange, args=(packed, reply), daemon=True).start()
        try:
            while not wait([reply], POLL_SECONDS).done and self.alive:
                self._measure()
                watch(self)
            if not reply.done() or reply.exception():
                raise self._cause_of_death(packed.timeout)
            if isinstance(result := reply.result(), WorkFailed):
                raise result
        except WorkFailed as failure:
            self.stop()
            log = self._output.decode(errors="replace") + failure.log
            raise WorkFailed(failure.status, failure.reason, log) from None
        self._measure()
        return result

    def stop(self) -> None:
        with self._stopping:
            if self._guard.returncode is None:
                kill_family(self._process, self._children)
                self._guard.kill()
                self._guard.communicate()
                self._popen.wait()
                self._listener.join(timeout=2)
                for pipe in (self._requests, self._replies):
                    pipe.raw.close()  # the buffer's own close would wait for a blocked thread
                self.memory = 0

    def _exchange(self, packed: PackedWork, reply: Future[Any]) -> None:
        try:
            pickle.dump((packed.timeout, packed.content), self._requests)
            self._requests.flush()
            reply.set_result(pickle.load(self._replies))
        except Exception as error:
            reply.set_exception(error)

    def _listen(self) -> None:
        """Keep the end of what the worker prints, however much that is."""
        with self._printed as printed:
            while chunk := os.read(printed.fileno(), LOG_BYTES):
                self._output = (self._output + chunk)[-LOG_BYTES:]

    def _measure(self) -> None:
        if time.monotonic() > self._next_census:
            self._children = descendants(self._process) or self._children
            self._next_census = time.monotonic() + CENSUS_SECONDS
        self.memory = sum(map(_resident, [self._process, *self._children]))

    def _cause_of_death(self, timeout: float | None) -> WorkFailed:
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(timeout=1)
        self.stop()
        if timeout and EXPIRED.search(self._output.decode(errors="replace")):
            return WorkFailed("timeout", f"It ran past --timeout {timeout:g} s.", "")
        code = self._popen.returncode
        if code >= 0:
            return WorkFailed("crashed", f"Its process exited with code {code}.", "")
        hint = " The system does that when memory runs out." if -code == signal.SIGKILL else ""
        return WorkFailed("crashed", f"Its process died: {signal.strsignal(-code)}.{hint}", "")


def _resident(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return process.memory_info().rss
    return 0


def _launch(program: str, *arguments: str, output: int) -> "subprocess.Popen[bytes]":
    environment = KEEP_FREED_MEMORY | environment_with_our_imports()
    environment |= dict.fromkeys(THREAD_LIMITS, "1") | {
        "PYTHONHASHSEED": "0",  # so that the order of a set cannot change a result
        "WQBENCH_CACHE_DIR": str(cache_dir()),
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", f"wqbench.execution.workers.{program}", *arguments],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=output,
        env=environment,
        start_new_session=True,
    )

"""Local worker processes, each watched for its time and memory."""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import LifoQueue
from typing import Any, TypeVar

import cloudpickle
import psutil

from wqbench.jobs.backends import Backend, WorkFailed
from wqbench.locations import cache_dir

R = TypeVar("R")
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
POLL_SECONDS = 0.1
LOG_TAIL = 20_000


class Worker:
    """A subprocess that starts when needed, and again after a failure.

    A plain subprocess works under Dask, in notebooks and in scripts without a `__main__` guard,
    where `multiprocessing` does not.
    """

    def __init__(self, timeout: float | None, memory: int) -> None:
        self.timeout, self.memory = timeout, memory
        self.process: subprocess.Popen[bytes] | None = None

    def call(self, work: Callable[[], R]) -> R:
        try:
            request = cloudpickle.dumps(work)
        except Exception as error:
            raise WorkFailed.of(error) from error
        process = self.process or self._start()
        reply: Future[Any] = Future()
        threading.Thread(target=_exchange, args=(process, request, reply), daemon=True).start()
        try:
            result = self._await(process, reply)
            if isinstance(result, WorkFailed):
                raise result
        except WorkFailed as failure:
            self.stop()
            self.output.seek(max(0, self.output.seek(0, os.SEEK_END) - LOG_TAIL))
            failure.log = self.output.read().decode(errors="replace") + failure.log
            raise
        self.output.truncate(0)
        return result

    def _start(self) -> "subprocess.Popen[bytes]":
        environment = os.environ | dict.fromkeys(THREAD_LIMITS, "1")
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        environment["WQBENCH_CACHE_DIR"] = str(cache_dir())
        self.output = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "wqbench.jobs.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.output,
            env=environment,
            start_new_session=True,
        )
        return self.process

    def _await(self, process: "subprocess.Popen[bytes]", reply: Future[Any]) -> Any:
        start = time.monotonic()
        while True:
            try:
                return reply.result(POLL_SECONDS)
            except TimeoutError:
                pass
            except (EOFError, OSError, pickle.UnpicklingError):
                raise WorkFailed(
                    "crashed", f"Its process died (code {process.wait()}).", ""
                ) from None
            if self.timeout and time.monotonic() - start > self.timeout:
                raise WorkFailed("timeout", f"It ran past --timeout {self.timeout:g} s.", "")
            with suppress(psutil.Error):
                if psutil.Process(process.pid).memory_info().rss > self.memory:
                    raise WorkFailed("memory", f"It took over {self.memory / 2**30:.1f} GiB.", "")

    def stop(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(psutil.Error):
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    member.kill()
            process.wait()


def _exchange(process: "subprocess.Popen[bytes]", request: bytes, reply: Future[Any]) -> None:
    assert process.stdin and process.stdout
    try:
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply.set_result(pickle.load(process.stdout))
    except Exception as error:
        reply.set_exception(error)


class Pool(Backend):
    """One single-threaded worker per slot, since a small network gains little from threads."""

    def __init__(self, slots: int, timeout: float | None) -> None:
        self.slots, self.closed = slots, False
        memory = int(0.9 * psutil.virtual_memory().total / min(slots, 2))
        self.workers = [Worker(timeout, memory) for _ in range(slots)]
        self.idle: LifoQueue[Worker] = LifoQueue()
        for worker in self.workers:
            self.idle.put(worker)

    def call(self, work: Callable[[], R]) -> R:
        worker = self.idle.get()
        try:
            if self.closed:
                raise WorkFailed("failed", "The run was stopped.", "")
            return worker.call(work)
        finally:
            self.idle.put(worker)

    def close(self) -> None:
        self.closed = True
        for worker in self.workers:
            worker.stop()


def default_slots() -> int:
    """One per usable core, as far as memory allows about a gigabyte for each."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(cores or 1, psutil.virtual_memory().available // 2**30))

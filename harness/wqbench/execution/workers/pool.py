"""Local worker processes, which share a budget of memory."""

import threading
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import Any, TypeVar

from wqbench.execution.devices import gpu_slots
from wqbench.execution.workers.backends import Backend, Work, WorkFailed
from wqbench.execution.workers.packing import PackedWork
from wqbench.execution.workers.process import Worker
from wqbench.execution.workers.resources import GIB, memory_budget

R = TypeVar("R")


class Pool(Backend):
    """Up to one single-threaded worker per slot, since a small network gains little from threads.

    A worker that has run an outside plugin is not used for anything else, so what that plugin
    did to the process, such as changing a default or leaving a thread, harms no other.
    """

    def __init__(self, slots: int, timeout: float | None, memory: int | None = None) -> None:
        self.slots, self.timeout, self.memory = slots, timeout, memory or memory_budget()
        self._idle: list[Worker] = []
        self._busy: list[Worker] = []
        self._closed = False
        self._lock = threading.Lock()
        self._free_slots = threading.Semaphore(slots)
        self._free_gpu_slots = threading.Semaphore(gpu_slots())

    def call(self, work: Work[R]) -> R:
        with self._free_slots:
            return self.deliver(PackedWork.of(work, self.timeout))

    def deliver(self, packed: PackedWork) -> Any:
        with self._free_gpu_slots if packed.on_gpu else nullcontext():
            return self._hand_over(packed)

    def _hand_over(self, packed: PackedWork) -> Any:
        worker = self._hire(packed.owner, packed.on_gpu)
        try:
            return worker.call(packed, self._watch)
        except BaseException:
            worker.stop()
            if self._closed:
                raise CancelledError from None
            raise
        finally:
            self._release(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in (*self._idle, *self._busy):
                worker.stop()

    def _hire(self, owner: str, on_gpu: bool) -> Worker:
        with self._lock:
            if self._closed:
                raise CancelledError
            alike = [w for w in self._idle if w.on_gpu == on_gpu]
            usable = [w for w in alike if w.owner in (owner, "") and w.alive]
            if usable:
                self._idle.remove(worker := max(usable, key=lambda w: w.owner == owner))
            else:
                if on_gpu:  # a worker holds its part of the GPU's memory until it ends
                    for holder in alike:
                        self._idle.remove(holder)
                        holder.stop()
                # Two for each slot, so that an outside model and the built-ins can take turns.
                if self._idle and len(self._idle) + len(self._busy) >= 2 * self.slots:
                    self._idle.pop(0).stop()
                worker = Worker()
            self._busy.append(worker)
            return worker

    def _release(self, worker: Worker) -> None:
        with self._lock:
            self._busy.remove(worker)
            # What one job leaked must not be held against the next.
            if worker.alive and worker.memory <= self.memory / self.slots:
                self._idle.append(worker)
            else:
                worker.stop()

    def _watch(self, worker: Worker) -> None:
        """When the workers together take too much, idle ones go, and then the largest fails."""
        with self._lock:
            while self._idle and sum(w.memory for w in (*self._idle, *self._busy)) > self.memory:
                self._idle.pop(0).stop()
            sizes = [other.memory for other in self._busy]
        if sum(sizes) > self.memory and worker.memory >= max(sizes):
            reason = (
                f"It took {worker.memory / GIB:.1f} GiB of the {self.memory / GIB:.1f} GiB of "
                "memory that all workers share. Use smaller batches, or fewer --jobs."
            )
            raise WorkFailed("memory", reason, "")

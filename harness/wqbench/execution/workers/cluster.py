"""`--scheduler`: the same work on a Dask cluster, with no shared disk.

Dask cannot stop a running task, so each task hands its work to a subprocess that can be stopped.
"""

import asyncio
import threading
import time
import warnings
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

import distributed

from wqbench.core.errors import InputError, describe
from wqbench.execution.workers.backends import Backend, Work, WorkFailed
from wqbench.execution.workers.packing import PackedWork
from wqbench.execution.workers.pool import Pool
from wqbench.execution.workers.resources import USABLE_SHARE
from wqbench.fingerprint.sources import Versions, differences

R = TypeVar("R")
CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60
POLL_SECONDS = 1
RESUME = "then repeat the command: finished jobs are kept."


class Cluster(Backend):
    """Keeps `slots` tasks submitted: by default, one for each thread of the cluster."""

    def __init__(self, address: str, slots: int | None, timeout: float | None) -> None:
        self.address, self.timeout = address, timeout
        warnings.filterwarnings("ignore", "Sending large graph")  # data travels with its task
        try:
            with ThreadPoolExecutor(1) as thread:  # a notebook's own thread already runs a loop
                thread.submit(asyncio.run, _knock(address)).result()
            self.client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address} ({describe(error)}). Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from error
        try:
            self._await_workers()
        except BaseException:
            self.close()
            raise
        self.slots = slots or max(1, sum(self.client.nthreads().values()))
        self._free_slots = threading.Semaphore(self.slots)

    def call(self, work: Work[R]) -> R:
        with self._free_slots:
            return self._submit(work)

    def _submit(self, work: Work[R]) -> R:
        task = _Task(self.client.id, PackedWork.of(work, self.timeout), work.versions)
        try:
            future = self.client.submit(_Task.run, task, pure=False)
            while not _finishes(future):
                self._await_workers()
            result = future.result()
        except InputError:
            raise
        except distributed.KilledWorker as error:
            raise WorkFailed("crashed", "Every Dask worker died of it.", str(error)) from None
        except Exception as error:
            raise InputError(
                f"The cluster at {self.address} failed ({describe(error)}). See that it is up and "
                f"that all its machines have this version of wqbench, {RESUME}"
            ) from error
        if isinstance(result, WorkFailed):
            raise result
        return result

    def close(self) -> None:
        self.client.close()

    def _await_workers(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=NO_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(
                f"The cluster has no workers. Start one with `dask worker {self.address}`, {RESUME}"
            ) from None


async def _knock(address: str) -> None:
    """A client would wait for ever on a port that is open but does not speak Dask."""
    credentials = distributed.Security().get_connection_args("client")
    connecting = distributed.comm.connect(address, CONNECT_SECONDS, **credentials)
    (await asyncio.wait_for(connecting, CONNECT_SECONDS + 1)).abort()


def _finishes(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=POLL_SECONDS)
        return True
    return False


class _Task:
    """What a Dask worker runs. The plugin's code stays packed until it reaches the subprocess."""

    def __init__(self, client: str, packed: PackedWork, versions: Versions) -> None:
        self.client, self.packed, self.versions = client, packed, versions

    def run(self) -> Any:
        if unlike := differences(self.versions):
            raise InputError(
                f"Refusing the Dask worker {distributed.get_worker().address}: its code differs "
                f"from this machine's in {', '.join(unlike[:3])}. Install the same there, {RESUME}"
            )
        with suppress(CancelledError):  # the run is gone
            try:
                return _pool_for(self.client).deliver(self.packed)
            except WorkFailed as failure:
                return failure


_pools: dict[str, Pool] = {}
_pools_lock = threading.Lock()


def _pool_for(client: str) -> Pool:
    """The subprocesses that this Dask worker keeps for one run."""
    with _pools_lock:
        if client not in _pools:
            worker = distributed.get_worker()
            memory = int(USABLE_SHARE * (worker.memory_manager.memory_limit or 0))
            _pools[client] = Pool(worker.state.nthreads, None, memory)
            watched = client, distributed.get_client()
            threading.Thread(target=_close_after, args=watched, daemon=True).start()
        return _pools[client]


def _close_after(client: str, connection: Any) -> None:
    """Stop a run's subprocesses once it has left the scheduler, even if it was killed."""
    with suppress(Exception):  # without a scheduler there is no run either
        while connection.run_on_scheduler(_is_connected, client):
            time.sleep(POLL_SECONDS)
    with _pools_lock:
        _pools.pop(client).close()


def _is_connected(client: str, dask_scheduler: Any) -> bool:
    return client in dask_scheduler.client_comms

"""The threads and the device that a job computes on, which its results depend on.

torch is only touched where a model has brought it in, or where a GPU is likely.
"""

import importlib
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

from wqbench.core.errors import InputError


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute as a worker does. The number of threads changes sums in their last digits."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


def resolve_device(wanted: str) -> str:
    worth_asking = wanted == "cuda" or "torch" in sys.modules or shutil.which("nvidia-smi")
    if wanted != "cpu" and worth_asking and importlib.import_module("torch").cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError(
            "PyTorch finds no CUDA device. Use --device cpu, or install its CUDA build."
        )
    return "cpu"

"""The threads and the device that a job computes on, which its results depend on.

torch is only touched where a model has brought it in, or where a GPU is likely.
"""

import importlib
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from wqbench.core.errors import InputError
from wqbench.core.model import Model
from wqbench.fingerprint.sources import Versions, dependencies
from wqbench.plugins.registry import owner_of

CPU_LIBRARIES = {"joblib", "numpy", "pandas", "scipy", "sklearn", "statsforecast", "statsmodels"}


@contextmanager
def one_thread() -> Iterator[None]:
    """Compute as a worker does. The number of threads changes sums in their last digits."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


def device_for(wanted: str, models: Iterable[Model[Any]], versions: Versions) -> str:
    """Where to fit a model and those that it builds on, whose code has those `versions`."""
    if wanted == "auto" and not any(_wants_gpu(model, versions) for model in models):
        return "cpu"
    return resolve_device(wanted)


def gpu_slots() -> int:
    """How many jobs may use the GPU at once. One cannot run out of memory because of another."""
    chosen = os.environ.get("WQBENCH_GPU_JOBS") or "1"
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"WQBENCH_GPU_JOBS must be a whole number from 1 up, not '{chosen}'.")
    return int(chosen)


def _wants_gpu(model: Model[Any], versions: Versions) -> bool:
    """The built-in networks are so small that a CPU trains them faster."""
    if model.gains_from_gpu is not None:
        return model.gains_from_gpu
    if not owner_of([model]):
        return False
    added = versions.keys() - dependencies("wqbench").keys()
    libraries = {item.removeprefix("library ") for item in added if item.startswith("library ")}
    return bool(libraries - CPU_LIBRARIES - sys.stdlib_module_names)


def resolve_device(wanted: str) -> str:
    worth_asking = wanted == "cuda" or "torch" in sys.modules or shutil.which("nvidia-smi")
    if wanted != "cpu" and worth_asking and importlib.import_module("torch").cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError(
            "PyTorch finds no CUDA device. Use --device cpu, or install its CUDA build."
        )
    return "cpu"

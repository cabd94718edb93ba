"""How much memory and how many cores the workers may use."""

import math
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

from wqbench.core.errors import InputError

GIB = 2**30
USABLE_SHARE = 0.85  # the rest is for what a job allocates between two measurements


def memory_budget() -> int:
    """Bytes for all workers together: `WQBENCH_MEMORY_GIB`, or most of what is free."""
    if chosen := os.environ.get("WQBENCH_MEMORY_GIB"):
        with suppress(ValueError):
            if 0 < float(chosen) < math.inf:
                return int(float(chosen) * GIB)
        raise InputError(f"WQBENCH_MEMORY_GIB must be a positive number, not '{chosen}'.")
    machine = psutil.virtual_memory()
    # Where little counts as available, as on macOS, the system can still make room.
    free = max(machine.available, machine.total / 2)
    return int(USABLE_SHARE * min(free, container_limit() - psutil.Process().memory_info().rss))


def container_limit(root: Path = Path("/")) -> float:
    """The lowest memory limit of this process's cgroup and those above it, in version 1 or 2."""
    limits = [math.inf]
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # absent, or "max"
                    path = root / "sys/fs/cgroup" / controllers / folder / name
                    limits.append(int(path.read_text()))
    return min(limits)


def default_slots() -> int:
    """One per usable core, as far as memory allows a gigabyte for each."""
    from joblib import cpu_count  # it knows of affinity and of a container's quota

    return max(1, min(cpu_count(), memory_budget() // GIB))

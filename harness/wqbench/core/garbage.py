"""Python's garbage collector, in the processes that wqbench owns."""

import gc


def collect_rarely() -> None:
    """By default, importing torch alone sets off hundreds of collections."""
    gc.set_threshold(50_000)

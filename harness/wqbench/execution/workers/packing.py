"""Work packed for another process. Loose code travels with it, since a worker cannot import it."""

import functools
import io
import sys
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from wqbench.core.errors import describe
from wqbench.execution.workers.backends import Work, WorkFailed
from wqbench.fingerprint.keys import CACHED_FUNCTION
from wqbench.fingerprint.sources import is_loose


class PackedWork(NamedTuple):
    content: bytes
    owner: str
    timeout: float | None
    on_gpu: bool

    @classmethod
    def of(cls, work: Work[Any], timeout: float | None) -> "PackedWork":
        content = io.BytesIO()
        try:
            _Pickler(content).dump(work)
        except Exception as error:
            reason = (
                f"It cannot be sent to a worker ({describe(error)}). Create locks, open files "
                "and connections inside its methods, or use --jobs 0."
            )
            raise WorkFailed("failed", reason, WorkFailed.of(error).log) from error
        limit = (timeout or work.patience) if work.timed else None
        return cls(content.getvalue(), work.owner, limit, work.on_gpu)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CACHED_FUNCTION) and is_loose(thing.__module__):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, type | FunctionType | ModuleType):
            module = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
            if module in sys.modules and is_loose(module):
                cloudpickle.register_pickle_by_value(sys.modules[module])
        return super().reducer_override(thing)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)

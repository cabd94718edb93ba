"""The back end that the options ask for."""

from importlib.util import find_spec

from wqbench.core.errors import InputError
from wqbench.execution.workers.backends import Backend, InProcess
from wqbench.execution.workers.pool import Pool
from wqbench.execution.workers.resources import default_slots
from wqbench.protocols.options import ExecutionOptions


def open_backend(options: ExecutionOptions) -> Backend:
    if options.jobs == 0:
        if options.timeout or options.scheduler:
            other = "--timeout" if options.timeout else "--scheduler"
            raise InputError(
                f"{other} needs worker processes, and --jobs 0 has none. Leave one of them out."
            )
        return InProcess()
    if not options.scheduler:
        return Pool(options.jobs or default_slots(), options.timeout)
    if not find_spec("distributed"):
        raise InputError(
            "--scheduler needs Dask. In wqbench's source folder, run: pip install '.[cluster]'"
        )
    from wqbench.execution.workers.cluster import Cluster

    return Cluster(options.scheduler, options.jobs, options.timeout)

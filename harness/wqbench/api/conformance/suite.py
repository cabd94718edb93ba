"""From a plugin's name, file or class to the findings of its checks."""

import copy
import tempfile
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wqbench.api.conformance import datasets, metrics, models
from wqbench.api.conformance.base import Candidate, Check, NotApplicable, Symptom
from wqbench.core.dataset import Dataset
from wqbench.core.errors import ContractError, InputError
from wqbench.core.metric import Metric
from wqbench.core.model import Classifier, Forecaster
from wqbench.core.notation import Choice, parse
from wqbench.core.suite import Suite
from wqbench.execution.workers.backends import Backend, Work, WorkFailed
from wqbench.execution.workers.choosing import open_backend
from wqbench.plugins.discovery import discover
from wqbench.plugins.faults import located, require_methods
from wqbench.plugins.loose import class_in_file, names_a_file
from wqbench.plugins.parameters import build, parameters_of
from wqbench.plugins.registry import BUILT_IN, Registry
from wqbench.plugins.rehearsal import FATAL, patience_for, rehearse
from wqbench.protocols.options import ExecutionOptions

TIMEOUT = 600.0


class Finding(NamedTuple):
    """The outcome of one check. A failure's `message` says what to change."""

    plugin: str
    check: str
    status: Literal["passed", "failed", "skipped"]
    message: str = ""
    log: str = ""


class LoadedPlugin(NamedTuple):
    name: str
    cls: type
    task: str | None
    make: Callable[[], Any]


def check(plugin: object, *, in_process: bool = False, timeout: float = TIMEOUT) -> list[Finding]:
    """Check a model, dataset, suite or metric, and raise `ContractError` with all that failed.

    `plugin` is a name, `name[key=value]`, `file.py:Class`, a class or an instance. Each check runs
    in a worker for up to `timeout` seconds, or else `in_process`, for a debugger.
    """
    findings = list(examine(plugin, in_process, timeout))
    if failed := [found for found in findings if found.status == "failed"]:
        lines = (f"{found.plugin} fails '{found.check}': {found.message}" for found in failed)
        error = ContractError("\n".join(lines))
        error.add_note(failed[0].log)
        raise error
    return findings


def examine(plugin: object, in_process: bool, timeout: float) -> Iterator[Finding]:
    given = {"jobs": 0} if in_process else {"jobs": 1, "timeout": timeout}
    options = ExecutionOptions.checked(given, "Options")
    patience = patience_for(options.jobs, options.timeout)
    with open_backend(options) as backend:
        for loaded in _named(plugin, patience) if isinstance(plugin, str) else [_given(plugin)]:
            yield from [loaded] if isinstance(loaded, Finding) else _findings(loaded, backend)


def _named(text: str, patience: float | None) -> Iterator[LoadedPlugin | Finding]:
    for choice in (each for swept in parse(text).sweep() for each in swept.candidates()):
        if names_a_file(choice.name):
            yield _rehearsed(
                str(choice), partial(class_in_file, choice.name), None, choice, patience
            )
            continue
        registry = discover(patience)
        found = [p for p in registry.plugins if p.spec.name.lower() == choice.name.lower()]
        if not found:
            raise _not_found(choice.name, registry)
        for plugin in found:
            task = plugin.spec.task
            what = "entry point" if plugin.kind == "package" else f"{task} {plugin.kind}"
            name = f"{choice} ({what} of {plugin.package})"
            outside = plugin.package != BUILT_IN and not plugin.problem
            yield _rehearsed(name, plugin.load, task, choice, patience if outside else None)


def _not_found(name: str, registry: Registry) -> InputError:
    close = get_close_matches(name.lower(), [p.spec.name for p in registry.plugins], 1, 0.75)
    guess = f" Did you mean '{close[0]}'?" if close else ""
    return InputError(
        f"No plugin is named '{name}'.{guess} A package must be installed in wqbench's "
        "environment, with an entry point in the group 'wqbench'. A class that is not installed "
        f"goes by path/to/file.py:Class.{registry.broken_packages()}"
    )


def _rehearsed(
    name: str, load: Callable[[], type], task: str | None, choice: Choice, patience: float | None
) -> LoadedPlugin | Finding:
    """Load the plugin here only if that neither crashed nor hung another process."""
    loading = partial(_loaded, name, load, task, choice)
    [ending] = rehearse([loading], patience)
    return Finding(name, "import", "failed", FATAL.format(ending)) if ending else loading()


def _loaded(
    name: str, load: Callable[[], type], task: str | None, choice: Choice
) -> LoadedPlugin | Finding:
    try:
        cls = load()
    except ContractError as error:
        return Finding(name, "import", "failed", str(error), traceback.format_exc())
    for key, parameter in parameters_of(cls).items():
        if parameter.default is parameter.empty and key not in choice.settings:
            advice = f"It needs a value for '{key}'. Check {choice.name}[{key}=...] instead."
            return Finding(name, "all", "skipped" if issubclass(cls, Dataset) else "failed", advice)
    make = partial(build, cls, choice.name, choice.settings)
    try:
        make()
    except (Exception, SystemExit) as error:
        if choice.settings and isinstance(error, InputError):
            raise  # a wrong parameter is no fault of the plugin
        return Finding(name, "construction", "failed", located(error), traceback.format_exc())
    return LoadedPlugin(name, cls, task, make)


def _given(plugin: object) -> LoadedPlugin:
    if isinstance(plugin, type):
        require_methods(plugin)
        return LoadedPlugin(
            plugin.__name__, plugin, None, partial(build, plugin, plugin.__name__, {})
        )
    return LoadedPlugin(type(plugin).__name__, type(plugin), None, partial(copy.deepcopy, plugin))


def _checks_of(loaded: LoadedPlugin) -> tuple[list[Check], str | None]:
    """The checks that apply, and the task."""
    cls = loaded.cls
    if issubclass(cls, Forecaster | Classifier):
        return models.CHECKS, "forecasting" if issubclass(cls, Forecaster) else "classification"
    if issubclass(cls, Dataset):
        return datasets.CHECKS, loaded.task
    if issubclass(cls, Suite):
        return datasets.SUITE_CHECKS, loaded.task
    if issubclass(cls, Metric):
        of_classes = "ClassCases" in str(cls.per_case.__annotations__)
        return metrics.CHECKS, loaded.task or ("classification" if of_classes else "forecasting")
    raise InputError(
        f"{cls.__name__} must subclass wqbench.Forecaster, Classifier, Dataset, Suite or Metric."
    )


def _findings(loaded: LoadedPlugin, backend: Backend) -> Iterator[Finding]:
    checks, task = _checks_of(loaded)
    with tempfile.TemporaryDirectory() as folder:
        candidate = Candidate(loaded.make, task, Path(folder))
        attempt = partial(_attempt, loaded.name, candidate, backend)
        [first] = backend.each(attempt, checks[:1])
        yield first
        if first.status == "passed":  # otherwise the rest would only repeat it
            yield from (found for later in checks[1:] for found in backend.each(attempt, [later]))


@dataclass(frozen=True, eq=False)
class Checking(Work[str | None]):
    """Returns the reason to skip the check, if there is one."""

    check: Check
    candidate: Candidate

    def __call__(self) -> str | None:
        try:
            self.check.run(self.candidate)
        except NotApplicable as reason:
            return str(reason)
        except ContractError:
            raise
        except Exception as error:
            symptom = str(error) if isinstance(error, Symptom) else located(error)
            stop = "" if symptom.endswith((".", "?")) else "."
            raise ContractError(f"{symptom}{stop} {self.check.advice}") from error
        return None


def _attempt(name: str, candidate: Candidate, backend: Backend, check: Check) -> Finding:
    try:
        skip = backend.call(Checking(check, candidate, versions={}, owner=name))
    except WorkFailed as failure:
        return Finding(name, check.name, "failed", failure.reason, failure.log)
    return Finding(name, check.name, "skipped" if skip else "passed", skip or "")

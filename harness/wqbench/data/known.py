"""What `--known` does: an input that is known ahead becomes an ordinary one, moved earlier."""

from wqbench.core.durations import in_steps, spell_duration
from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.data.adjusting import find_variable, has_variable
from wqbench.protocols.options import Options


def known_ahead(series: Series, options: Options) -> Series:
    """The series with each variable of `options.known` as an input that has its lead.

    The grid stays as it is, and so do the folds and the scored cells. Values from after the
    targets' last reading move up to that reading's row.
    """
    moved = series
    for given, spelt in options.known:
        if (name := find_variable(series, given)) in leads_of(moved):
            raise InputError(f"{name} is given a lead twice. Name it in one --known only.")
        moved = moved.with_lead(name, _lead_in_steps(series, name, spelt))
    _refuse_targets(series, options, known=list(leads_of(moved)))
    return moved


def leads_of(series: Series) -> dict[str, str]:
    """How long ahead each input is known, if at all, as `--known` takes it."""
    return {v.name: spell_duration(v.lead * series.step) for v in series.variables if v.lead}


def without_absent_inputs(series: Series, options: Options) -> tuple[Options, list[str]]:
    """For one of several datasets: the options without the known inputs it lacks, and those."""
    absent = [name for name, _ in options.known if not has_variable(series, name)]
    kept = [(name, lead) for name, lead in options.known if name not in absent]
    return options.model_copy(update={"known": kept}), absent


def _lead_in_steps(series: Series, name: str, spelt: str) -> int:
    steps = in_steps(spelt, series.step)
    # Moving the column drops as many of its first values.
    if steps > len(series) / 2:
        raise InputError(
            f"The lead '{spelt}' of {name} is over half of the record's {len(series):,} steps. "
            "Give a shorter one: the longest horizon is enough."
        )
    if steps < 1 or steps != int(steps):
        raise InputError(
            f"The lead '{spelt}' of {name} is not a whole number of steps of "
            f"{spell_duration(series.step)}, from 1 up. Give a duration (24h, 2d) or steps (24)."
        )
    return int(steps)


def _refuse_targets(series: Series, options: Options, known: list[str]) -> None:
    if not known:
        return
    default = [variable.name for variable in series.variables if variable.role == "target"]
    alerts = [name for name, _ in (*options.above, *options.below)]
    for given in (*(options.targets or default), *alerts):
        if (name := find_variable(series, given)) in known:
            raise InputError(
                f"{name} is a target, so it cannot be known ahead. Give --known an input, or name "
                "other variables to forecast with --targets."
            )

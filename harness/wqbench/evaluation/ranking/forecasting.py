"""Skill against persistence, and tests of that same quantity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wqbench.core.arrays import Bools, Floats
from wqbench.core.series import DAY
from wqbench.evaluation.ranking.base import Losses, Ranking, pairs_table, skill_table
from wqbench.evaluation.ranking.counted import NO_LOSS
from wqbench.evaluation.significance.outcome import Difference, untested
from wqbench.evaluation.significance.paired import wilcoxon
from wqbench.evaluation.significance.serial import FEWEST_ORIGINS, DieboldMariano, Span
from wqbench.tasks.forecasting.evidence import LeftOut, days_covered
from wqbench.tasks.forecasting.task import Backtest

TEST = "diebold-mariano"
FEWEST_EVENTS = 10


def rank(task: Backtest, losses: Mapping[str, Losses], unranked: Sequence[str]) -> Ranking:
    evidence = task.evidence()
    counted = evidence.counted
    tests = Tests(task, sorted(set(losses) - set(unranked)), evidence.days)
    crps, tails = (
        {name: loss.per_case[metric] for name, loss in losses.items()}
        for metric in task.tested_metrics
    )
    overall = tests.overall(crps, counted)
    tables = [overall.comparisons, *tests.by_cell(crps, counted)]
    if task.protocol.forecasting.wilcoxon:
        tables.append(tests.of_the_paper(losses, counted))
    # Without events, a tail score only says who was surest that none would come: no ratio holds.
    eventful = (task.events_happened() & counted).sum(0) >= FEWEST_EVENTS
    events = tests.overall(tails, counted & eventful)

    notes = [_left_out_note(part, task.horizons) for part in evidence.left_out]
    if counted.any() and not (span := tests.span(counted)).terms:
        notes.append(
            f"Nothing is tested. The scored forecasts cover {int(span.days):,} days from "
            f"{span.origins:,} origins, and a test needs {span.days_needed:,.0f} days and "
            f"{FEWEST_ORIGINS} origins."
        )
    return Ranking(
        overall.skill.assign(event_skill=events.skill["skill"]),
        pd.concat([table for table in tables if len(table)] or [overall.comparisons]),
        {"event_comparisons": events.comparisons},
        notes,
        left_out=evidence.left_out,
    )


@dataclass(frozen=True)
class Tests:
    """A backtest's comparisons. `days` is the time of each origin.

    Losses, and the marks of those that are `counted`, are shaped (origin, cell).
    """

    task: Backtest
    ranked: Sequence[str]
    days: Floats

    @property
    def alpha(self) -> float:
        return self.task.protocol.significance

    def span(self, counted: Bools) -> Span:
        horizon = max(int(self.task.cells[k].horizon) for k in _columns(counted))
        return self._span_of(counted.sum(1) > 0, horizon)

    def overall(self, losses: Mapping[str, Floats], counted: Bools) -> Ranking:
        """Each model's skill with its interval, and the tests of the pairs in units of skill."""
        reference = self.task.reference
        totals = losses[reference].sum(0, where=counted)
        cells = totals > NO_LOSS * counted.sum(0)
        if not cells.any():
            return Ranking.empty()
        counted = counted & cells
        origins = counted.any(1)
        weights = origins.sum() / (cells.sum() * totals[cells])
        per_origin = {
            name: (np.where(counted, loss, 0)[origins][:, cells] * weights).sum(1)
            for name, loss in losses.items()
        }
        compare = DieboldMariano(per_origin, self.span(counted))
        pairs = pairs_table(self.ranked, TEST, compare, self.alpha)
        return Ranking(skill_table(losses, reference, compare, pairs, self.alpha), pairs)

    def by_cell(self, losses: Mapping[str, Floats], counted: Bools) -> list[pd.DataFrame]:
        """The tests for each target and horizon, in physical units."""
        tables = []
        for column in _columns(counted):
            cell, origins = self.task.cells[column], counted[:, column]
            own = {name: losses[name][origins, column] for name in self.ranked}
            compare = DieboldMariano(own, self._span_of(origins, int(cell.horizon)))
            tables.append(pairs_table(self.ranked, TEST, compare, self.alpha, cell))
        return tables

    def _span_of(self, origins: Bools, horizon: int) -> Span:
        task, days = self.task, self.days[origins]
        span = Span(days_covered(days), len(days), horizon * (task.series.step / DAY))
        if task.window_size and len(task.trials) > 1:
            return replace(span, most_terms=min(span.most_terms, len(task.trials) - 1))
        return span

    def of_the_paper(self, losses: Mapping[str, Losses], counted: Bools) -> pd.DataFrame:
        """Table 4 of Ehmimed et al.: min-max CRPS, paired over targets, folds and seeds."""
        trials, cells = self.task.trials, self.task.cells
        folds = np.repeat([t.fold for t in trials], [len(t.test_origins) for t in trials])
        kept = [
            (*cells[column], str(trial.fold))
            for trial in trials
            for column in _columns(counted[folds == trial.fold])
        ]

        def paired(scores: pd.DataFrame) -> pd.Series:
            rows = scores[scores["metric"] == "crps_minmax"]
            values = rows.set_index(["target", "horizon", "fold", "seed"])["value"]
            return values[values.index.droplevel("seed").isin(kept)]

        values = pd.DataFrame({name: paired(losses[name].scores) for name in self.ranked}).dropna()
        long_enough = counted.any() and self.span(counted).terms

        def compare(first: str, second: str) -> Difference:
            differences = (values[first] - values[second]).to_numpy()
            return wilcoxon(differences) if long_enough else untested(differences.mean())

        return pairs_table(self.ranked if len(values) else [], "wilcoxon", compare, self.alpha)


def _columns(counted: Bools) -> list[int]:
    """The cells in which anything counts."""
    return np.flatnonzero(counted.any(0)).tolist()


def _left_out_note(part: LeftOut, horizons: Sequence[int]) -> str:
    where = ""
    if part["folds"]:
        where = f" in fold {', '.join(map(str, part['folds']))}"
    elif len(part["horizons"]) < len(horizons):
        where = f" at horizon {', '.join(map(str, part['horizons']))}"
    return f"{part['target']} is left out of the skill, ranks and tests{where}: {part['reason']}."

"""What a run's pages say, worked out once for Markdown, HTML and LaTeX."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from wqbench.reports import prose, stations, tables, terms
from wqbench.reports.alerts import TERMS, AlertAnswer, alert_answers
from wqbench.reports.answer.opening import Answer, answer
from wqbench.reports.verdict import verdict
from wqbench.results.results import RunResults


@dataclass(frozen=True, eq=False)
class Contents:
    """All of it is plain text. `data_table` lists the variables, or a board's stations."""

    results: RunResults
    title: str
    answer: Answer
    alerts: list[AlertAnswer]
    verdict: str
    cautions: list[str]
    ranking: pd.DataFrame
    method: str
    notes: list[str]
    sections: list[tables.Section]
    data_summary: list[str]
    data_table: pd.DataFrame
    provenance: str

    @classmethod
    def of(cls, results: RunResults) -> Self:
        across = results.across_stations
        sections = stations.sections(results) if across else tables.sections(results)
        return cls(
            results,
            prose.title(results),
            answer(results),
            alert_answers(results),
            verdict(results),
            prose.cautions(results),
            tables.ranking(results),
            stations.method(results) if across else prose.method(results),
            prose.notes(results),
            [(name, heading, tables.oracle_last(cells)) for name, heading, cells in sections],
            stations.data_summary(results) if across else prose.data_summary(results),
            stations.listing(results) if across else tables.variables(results),
            prose.provenance(results),
        )

    @property
    def answer_terms(self) -> terms.Terms:
        """The answer's columns, and then the models that it recommends."""
        headings = [*self.answer.targets[0].table, "CRPS"] if self.answer.targets else []
        models = terms.of_models(self.results, self.answer.models)
        return terms.of_columns(self.results, headings) | models

    @property
    def alert_terms(self) -> terms.Terms:
        """Empty unless some alert has a table."""
        models = [alert.model for alert in self.alerts if alert.model]
        return TERMS | terms.of_models(self.results, models) if models else {}

    @property
    def ranking_terms(self) -> terms.Terms:
        loss = ["CRPS"] if self.results.record["task"] == "forecasting" else []
        return terms.of_columns(self.results, [*loss, *self.ranking])

    @property
    def model_terms(self) -> terms.Terms:
        return terms.of_models(self.results, self.results.leaderboard["model"])

    def section_terms(self, section: str) -> terms.Terms:
        headings = (h for name, _, cells in self.sections if name == section for h in cells)
        return terms.of_columns(self.results, dict.fromkeys(headings))

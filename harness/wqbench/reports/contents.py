"""What a run's pages say, worked out once for Markdown, HTML and LaTeX."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from wqbench.reports import prose, stations, tables
from wqbench.reports.verdict import verdict
from wqbench.results.results import RunResults


@dataclass(frozen=True, eq=False)
class Contents:
    """All of it is plain text. `data_table` lists the variables, or a board's stations."""

    results: RunResults
    title: str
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
        return cls(
            results,
            prose.title(results),
            verdict(results),
            prose.cautions(results),
            tables.ranking(results),
            stations.method(results) if across else prose.method(results),
            prose.notes(results),
            list(stations.sections(results) if across else tables.sections(results)),
            stations.data_summary(results) if across else prose.data_summary(results),
            stations.listing(results) if across else tables.variables(results),
            prose.provenance(results),
        )

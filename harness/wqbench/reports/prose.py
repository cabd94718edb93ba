"""The sentences around a leaderboard's tables, as plain text for any medium."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from wqbench.evaluation.leaderboard import has_overlap
from wqbench.evaluation.ranking.base import MARGIN
from wqbench.reports import findings
from wqbench.reports.tables import METRIC_NAMES, in_seconds, level, step, stored_models
from wqbench.results.results import RunResults

MOST_NAMED = 4
TEST_NAMES = {
    "diebold-mariano": "Diebold-Mariano test on per-origin losses, allowing for serial dependence",
    "nadeau-bengio": "Nadeau-Bengio corrected t-test on per-fold losses",
    "sign-flip": "sign-flip test of log ratios over groups of stations",
    "fold-t": "paired t-test on per-fold scores",
    "paired-t": "paired t-test on per-sample losses",
    "mcnemar": "exact McNemar test",
}


def title(results: RunResults) -> str:
    record = results.record
    changed = ", changed" if record["protocol_changes"] else ""
    return f"{record['dataset']['name']} ({record['protocol']['name']} protocol{changed})"


def cautions(results: RunResults) -> list[str]:
    """What a reader must know before trusting the ranks."""
    record = results.record
    protocol, changes = record["protocol"], record["protocol_changes"]
    lost = [data for data in record.get("datasets", []) if data["problem"]]
    found = [f"{data['name']} is missing. {data['problem']}" for data in lost]
    found.append(record["dataset"].get("caution"))
    if protocol["name"] != "standard":
        found.append(f"The {protocol['name']} protocol. {protocol['description']}".strip())
    if changes:
        spelt = (f"{key} {value}".replace("'", "") for key, value in changes.items())
        found.append(f"Changed from the protocol: {listed(list(spelt))}.")
    found += known_inputs(results)
    if findings.by_earlier_rule(results):
        found.append(_earlier_rule(results))
    if (results.comparisons["test"] == "wilcoxon").any():
        found.append(
            "The paper's Wilcoxon test and bootstrap interval are for replication only. They take "
            "folds, targets and seeds to be independent, and the verdict does not rest on them."
        )
    return [text for text in found if text]


def known_inputs(results: RunResults) -> list[str]:
    """What `--known` assumes, and which stations lack such an input."""
    leads: Counter[str] = Counter()
    lacking: dict[str, list[str]] = {}
    datasets = results.station_records or [results.record["dataset"]]
    for data in datasets:
        leads.update(f"{name} {lead} ahead" for name, lead in data.get("known", {}).items())
        for name in data.get("absent_inputs", []):
            lacking.setdefault(name, []).append(data["name"])
    spelt = [
        lead if used == len(datasets) else f"{lead} (at {used} of {len(datasets)} stations)"
        for lead, used in leads.items()
    ]
    assumption = (
        f"Models are taken to know {listed(spelt)}. If those values are observations, such as the "
        "weather that came, and not forecasts as they were issued, the skill is an upper bound."
    )
    return ([assumption] if leads else []) + [
        f"There is no {name} to know ahead at {some_of(stations)}, so models go without it there."
        for name, stations in lacking.items()
    ]


def _earlier_rule(results: RunResults) -> str:
    text = (
        "An earlier version of wqbench ranked this run. Its stars are no evidence of being close, "
        "and its intervals may disagree with its p-values."
    )
    if results.record["task"] == "forecasting":
        text += " Its test finds too many differences where losses drift, or the record is short."
    return f"{text} Repeat the run to rank it anew."


def notes(results: RunResults) -> list[str]:
    """Why a model, a metric or a target is missing from the ranks."""
    board, record = results.leaderboard, results.record
    found = [
        f"{row.model} is not ranked ({row.status}). {row.note}"
        for row in board.itertuples()
        if row.note
    ]
    found += _overlaps(results)
    if pretrained := board["model"][board["pretrained"] & ~has_overlap(board)].tolist():
        found.append(
            f"Pretrained on outside data, which may hold these test spans: {listed(pretrained)}."
        )
    if stored := stored_models(results):
        found.append(
            f"Not run here, but taken from the stored scores of {record['against']['folder']}, "
            f"with the cost measured then: {some_of(stored)}."
        )
    if results.across_stations and findings.is_tested(results):
        found += filter(None, [findings.why_undecidable(results)])
    found += [f"The metric {name} failed. {why}" for name, why in record["broken_metrics"].items()]
    return found + record["notes"]


def _overlaps(results: RunResults) -> list[str]:
    rows = results.details["stations"] if results.across_stations else results.leaderboard
    found = []
    for model, own in rows[has_overlap(rows)].groupby("model", sort=False):
        data = some_of(own["dataset"].tolist()) if results.across_stations else "this dataset"
        found.append(
            f"{model} was pretrained on {data}, or on data that is closely related, so its score "
            "may flatter it."
        )
    return found


def method(results: RunResults) -> str:
    """How to read the ranking table of one dataset."""
    return f"Skill is 1 minus the {relative_loss(results)}. {how_to_read(results)}"


def relative_loss(results: RunResults) -> str:
    record = results.record
    over = ", averaged over targets and horizons" if record["task"] == "forecasting" else ""
    return f"{METRIC_NAMES[record['ranked_by']]} relative to {record['reference']}{over}"


def how_to_read(results: RunResults) -> str:
    """The ranking table's columns after the skill."""
    record, tests = results.record, results.comparisons["test"]
    protocol, text = record["protocol"], ""
    if findings.is_tested(results):
        text += (
            f" P-values are from the {TEST_NAMES[tests.iloc[0]]}, with Holm's adjustment over all "
            f"pairs. {intervals(results)} ★ marks {starred(results)}."
        )
    if record["task"] == "forecasting":
        if not results.across_stations:
            text += " Event skill is the same skill on threshold-weighted CRPS."
        text += (
            f" Coverage is that of the {level(protocol['level'])} interval, raw and after "
            f"{protocol['forecasting']['calibration'].replace('none', 'no')} calibration."
        )
    if (results.leaderboard["status"] == "reference").any():
        text += " The oracle knows the generator and is not ranked: it shows what is left to gain."
    text += " Cost is seconds per fold to fit and predict, with the stages a model builds on."
    return text.strip()


def intervals(results: RunResults) -> str:
    """How the skill's intervals stand to the p-values."""
    if findings.by_earlier_rule(results):
        return "Intervals are not adjusted."
    alpha = results.record["protocol"]["significance"]
    return (
        "Intervals come from the same test and adjustment, so they exclude zero exactly where "
        f"p vs {results.record['reference']} is under {alpha:g}."
    )


def starred(results: RunResults) -> str:
    """Which models have a star."""
    if findings.by_earlier_rule(results):
        alpha = results.record["protocol"]["significance"]
        return f"the models that cannot be told from the leader at {level(alpha)}"
    metric = METRIC_NAMES[results.record["ranked_by"]]
    return f"the leader, and any model whose {metric} is shown to be within {level(MARGIN)} of it"


def data_summary(results: RunResults) -> list[str]:
    record = results.record
    data, folds = record["dataset"], count(len(record["folds"]), "fold")
    if record["task"] == "forecasting":
        first, last = (time[:16].replace("T", " ") for time in span_used(data))
        steps = f"{data['steps']:,} steps"
        if windows := data.get("windows"):
            steps = f"{count(len(windows), 'window')} with steps"
        opening = (
            f"{steps} of {data['step']} from {first} to {last}, "
            f"forecast from {data['origins']:,} origins in {folds}."
        )
    else:
        classes = listed([f"{name} ({rows:,})" for name, rows in data["classes"].items()])
        opening = (
            f"{data['rows']:,} samples in {folds}. The classes of {data['label']} are {classes}."
        )
    return [opening, *data["notes"], *([f"Credit: {data['credit']}"] if data["credit"] else [])]


def span_used(data: dict[str, Any]) -> tuple[str, str]:
    """The first and last time of a series' windows, if the protocol has those, or else of all."""
    parts = data.get("windows") or [data]
    return parts[0]["first"], parts[-1]["last"]


def provenance(results: RunResults) -> str:
    record = results.record
    protocol = record["protocol"]
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return (
        f"Protocol {protocol['name']} version {protocol['version']}, "
        f"{count(protocol['seeds'], 'seed')} from {protocol['seed']}, on {record['device']}. "
        f"Data hash {record['dataset']['hash']}. Made with {versions}."
    )


def place(results: RunResults, target: str, horizons: Iterable[Any]) -> str:
    """As `turbidity at 6 and 24 h`."""
    if results.across_stations:  # their horizons are durations, since their steps may differ
        ahead, unit = sorted(set(horizons), key=in_seconds), ""
    else:
        size, unit = step(results)
        ahead = [f"{horizon * size:g}" for horizon in sorted(set(horizons))]
    many = f"{len(ahead)} horizons from {ahead[0]} to {ahead[-1]}"
    return f"{target} at {many if len(ahead) > MOST_NAMED else listed(ahead)} {unit}".strip()


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def some_of(names: list[str], most: int = MOST_NAMED, rest: str = "others") -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} {rest}"]
    return listed(names)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

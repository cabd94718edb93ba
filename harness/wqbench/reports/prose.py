"""The sentences of a leaderboard, as plain text for any medium."""

from collections.abc import Sequence

from wqbench.reports.tables import level
from wqbench.results.results import RunResults

MOST_NAMED = 4
METRIC_NAMES = {"crps": "CRPS", "log_loss": "log loss", "accuracy": "error rate"}
TEST_NAMES = {
    "diebold-mariano": "Diebold-Mariano test on per-origin losses, allowing for serial dependence",
    "nadeau-bengio": "Nadeau-Bengio corrected t-test on per-fold losses",
    "paired-t": "paired t-test on per-sample losses",
    "mcnemar": "exact McNemar test",
}


def title(results: RunResults) -> str:
    record = results.record
    changed = ", changed" if record["protocol_changes"] else ""
    return f"{record['dataset']['name']} ({record['protocol']['name']} protocol{changed})"


def verdict(results: RunResults) -> str:
    """Who won, if anyone did, in plain words."""
    board, reference = results.leaderboard, results.record["reference"]
    ranked = board[board["status"] == "ranked"]
    if len(ranked) < 2:
        alone = f"Only {reference} is ranked, so there is nothing to compare."
        return alone if len(ranked) else "No model could be ranked. The notes say why."
    leader, unbeaten = ranked.iloc[0], ranked[ranked["best"]].iloc[1:]
    # The test cannot beat a model whose losses come in a few long spells, however large they are.
    far = 1 - unbeaten["skill"] > 2 * (1 - leader["skill"])
    close, erratic = (_some(unbeaten["model"][chosen].tolist()) for chosen in (~far, far))
    if close:
        opening = f"Too close to call: {leader['model']} leads, but {close} cannot be told from it."
    elif erratic:
        opening = f"{leader['model']} leads."
    else:
        others = "model" if board["status"].isin(["ranked", "reference"]).all() else "ranked model"
        opening = f"{leader['model']} is the best: it beats every other {others} significantly."
    doubt = f"Its lead over {erratic} is large, but too uneven to be significant."
    return " ".join([opening, _gain(results), *([doubt] if erratic else [])])


def _some(names: list[str]) -> str:
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} others"]
    return listed(names)


def _gain(results: RunResults) -> str:
    """The leader against the reference."""
    record, leader = results.record, results.leaderboard.iloc[0]
    reference, significance = record["reference"], record["protocol"]["significance"]
    if leader["model"] == reference:
        return f"No ranked model improves on {reference}."
    metric = METRIC_NAMES[record["ranked_by"]]
    gain = f"Its {metric} is {leader['skill']:.1%} lower than that of {reference}"
    if not leader["p_reference"] < significance:
        gain += ", which may be chance"
    if leader["skill_low"] < leader["skill_high"]:
        ends = f"{leader['skill_low']:.1%} to {leader['skill_high']:.1%}"
        gain += f" ({level(1 - significance)} interval {ends})"
    return f"{gain}."


def cautions(results: RunResults) -> list[str]:
    """What a reader must know before trusting the ranks."""
    record = results.record
    protocol, changes = record["protocol"], record["protocol_changes"]
    found = [record["dataset"].get("caution")]
    if protocol["name"] != "standard":
        found.append(f"The {protocol['name']} protocol. {protocol['description']}".strip())
    if changes:
        spelt = (f"{key} {value}".replace("'", "") for key, value in changes.items())
        found.append(f"Changed from the protocol: {listed(list(spelt))}.")
    return [text for text in found if text]


def notes(results: RunResults) -> list[str]:
    """Why a model, a metric or a target is missing from the ranks."""
    board, record = results.leaderboard, results.record
    found = [
        f"{row.model} is not ranked ({row.status}). {row.note}"
        for row in board.itertuples()
        if row.note
    ]
    if pretrained := board["model"][board["pretrained"]].tolist():
        found.append(
            f"Pretrained on outside data, which may hold these test spans: {listed(pretrained)}."
        )
    found += [f"The metric {name} failed. {why}" for name, why in record["broken_metrics"].items()]
    return found + record["notes"]


def method(results: RunResults) -> str:
    """How to read the ranking table."""
    record, tests = results.record, results.comparisons["test"]
    protocol, reference = record["protocol"], record["reference"]
    over = ", averaged over targets and horizons" if record["task"] == "forecasting" else ""
    text = (
        f"Skill is 1 minus the {METRIC_NAMES[record['ranked_by']]} relative to {reference}{over}."
    )
    if len(tests):
        text += (
            f" P-values are from the {TEST_NAMES[tests.iloc[0]]}, with Holm's adjustment over all "
            f"pairs. ★ marks the models that cannot be told from the leader at "
            f"{level(protocol['significance'])}."
        )
    if record["task"] == "forecasting":
        text += (
            " Event skill is the same skill on threshold-weighted CRPS. Coverage is that of the "
            f"{level(protocol['level'])} interval, raw and after "
            f"{protocol['forecasting']['calibration'].replace('none', 'no')} calibration."
        )
    if (results.leaderboard["status"] == "reference").any():
        text += " The oracle knows the generator and is not ranked: it shows what is left to gain."
    return f"{text} Cost is seconds per fold to fit and predict, with the stages a model builds on."


def data_summary(results: RunResults) -> list[str]:
    record = results.record
    data, folds = record["dataset"], count(len(record["folds"]), "fold")
    if record["task"] == "forecasting":
        first, last = (data[key][:16].replace("T", " ") for key in ("first", "last"))
        opening = (
            f"{data['steps']:,} steps of {data['step']} from {first} to {last}, "
            f"forecast from {data['origins']:,} origins in {folds}."
        )
    else:
        classes = listed([f"{name} ({rows:,})" for name, rows in data["classes"].items()])
        opening = (
            f"{data['rows']:,} samples in {folds}. The classes of {data['label']} are {classes}."
        )
    return [opening, *data["notes"], *([f"Credit: {data['credit']}"] if data["credit"] else [])]


def provenance(results: RunResults) -> str:
    record = results.record
    protocol = record["protocol"]
    versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
    return (
        f"Protocol {protocol['name']} version {protocol['version']}, "
        f"{count(protocol['seeds'], 'seed')} from {protocol['seed']}, on {record['device']}. "
        f"Data hash {record['dataset']['hash']}. Made with {versions}."
    )


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"

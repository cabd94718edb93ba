"""The answer at the head of a page, against the scores and tests that it rests on."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wqbench
from reports import oddities as odd
from reports.test_stations import board_of
from wqbench.reports import terms
from wqbench.reports.answer.choices import choices
from wqbench.reports.answer.opening import answer
from wqbench.reports.contents import Contents
from wqbench.results.best import best_by_target

FORMAT_1 = Path(__file__).with_name("format-1")


def rescored(results, metric, values, n=100):
    """With one metric's pooled scores set by model, and by `(model, horizon)` where given."""
    cells = results.scores.query("fold == 'all' and metric == 'crps'")
    keys = zip(cells["model"], cells["horizon"], strict=True)
    cells = cells.assign(metric=metric, n=n, value=[values.get(k, values[k[0]]) for k in keys])
    others = results.scores[results.scores["metric"] != metric]
    return replace(results, scores=pd.concat([others, cells], ignore_index=True))


def with_p(results, p_value):
    return replace(results, comparisons=results.comparisons.assign(p_adjusted=p_value))


def said(results):
    found = answer(results)
    return " ".join([found.headline, *found.sentences])


def verdicts(results):
    return [text for target in answer(results).targets for text in target.table["Verdict"]]


def test_each_choice_has_the_lowest_crps_of_the_usable_models_and_its_own_scores(run):
    results, folder = run("mixed")
    scores = pd.read_csv(folder / "scores.csv").query("fold == 'all'")
    table = scores.pivot(index=["target", "horizon", "model"], columns="metric", values="value")
    assert table["crps"].groupby(["target", "horizon"]).idxmin().str[-1].eq("oracle").all()
    chosen = choices(results)
    assert len(chosen) == 4
    for choice in chosen:
        own = table.loc[choice.target, choice.horizon].drop("oracle")
        assert choice.model == own["crps"].idxmin()
        expected = [*own.loc[choice.model, ["mae", "picp_calibrated"]], own["mae"]["persistence"]]
        assert [choice.error, choice.held, choice.reference_error] == pytest.approx(expected)
    assert "oracle" not in said(results) + "".join(best_by_target(results).values())
    assert "Not considered: Declining (declined) and Failing (failed)" in said(results)


def test_the_oracle_is_marked_and_last_in_every_table(run):
    contents = Contents.of(run("mixed")[0])
    assert "oracle (not usable)" in contents.ranking["Model"].tolist()
    assert {cells["Model"].iloc[-1] for *_, cells in contents.sections} == {"oracle (not usable)"}


def test_the_best_model_may_differ_by_horizon(run):
    losses = {"persistence": 2, "Gated": 1, ("Gated", 6): 2.5}
    results = rescored(run("gappy")[0], "crps", losses)
    results = with_p(rescored(results, "mae", {"persistence": 4, "Gated": 3}), 0.001)
    target = answer(results).targets[0]
    assert target.table["Best model"].tolist() == ["Gated", "persistence"]
    assert target.table["Against the last reading"][0].startswith("25% lower than its 4")
    assert target.remark.endswith("If one must serve for all: Gated.")
    assert best_by_target(results) == {"turbidity": "Gated", "ph": "Gated"}
    assert "Nothing beats the last reading for turbidity and ph at 6 h" in said(results)


@pytest.mark.parametrize(
    ("loss", "p_value", "words"),
    [
        (0.9, 0.01, "Clearly the best."),
        (0.99, 0.01, "Not shown to beat the last reading."),
        (0.9, 0.2, "Not shown to beat the last reading."),
        (0.5, 0.2, "Not shown to beat the last reading."),
        (0.5, np.nan, "Not tested, so its lead may be chance."),
        (1.0, 1.0, "Nothing beats the last reading. Too close to call with Gated."),
    ],
)
def test_a_verdict_claims_no_more_than_the_test(run, loss, p_value, words):
    results = rescored(run("gappy")[0], "crps", {"persistence": 1, "Gated": loss})
    results = rescored(results, "picp_calibrated", {"persistence": 0.95, "Gated": 0.95})
    results = rescored(results, "picp_storm", {"persistence": 0.9, "Gated": 0.9})
    assert set(verdicts(with_p(results, p_value))) == {words}


@pytest.mark.parametrize(
    ("held", "readings", "words"),
    [
        ((0.1, 0.3), 50, "No model foresees storms for turbidity and ph at 1 and 6 h."),
        ((0.1, 0.9), 50, "In storms, do not rely on the best model's range"),
        ((0.1, 0.3), 5, "too few storms"),
        ((0.9, 0.1), 50, None),
    ],
)
def test_storms_are_spoken_of_where_ranges_fail_in_them(run, held, readings, words):
    results = rescored(run("gappy")[0], "crps", {"persistence": 1, "Gated": 0.5})
    by_model = dict(zip(("Gated", "persistence"), held, strict=True))
    text = said(rescored(results, "picp_storm", by_model, readings))
    assert words in text if words else "storm" not in text
    assert ("foresees" in text) == (max(held) < 0.5 and readings > 20)


def test_a_target_that_is_left_out_gets_no_answer(run):
    results, _ = run("gappy")
    part = {"target": "ph", "horizons": [1, 6], "folds": [], "reason": "it is stuck"}
    record = results.record | {"dataset": results.record["dataset"] | {"left_out": [part]}}
    results = replace(results, record=record)
    assert list(best_by_target(results)) == ["turbidity"]
    assert "There is no answer for ph at 1 and 6 h (it is stuck)." in said(results)
    assert said(run("stuck")[0]).startswith("There is no answer")


@pytest.mark.parametrize(("stations", "words"), [(5, "Too few stations"), (6, "Clearly the best")])
def test_across_stations_each_target_has_its_own_answer(run, stations, words):
    station, _ = run("gappy")
    results = board_of(station, [{"turbidity": 0.5, "ph": 1.5}] * stations)
    assert best_by_target(results) == {"turbidity": "Gated", "ph": "persistence"}
    turbidity, _, ph, _ = choices(results)
    assert (turbidity.model, turbidity.stations, ph.model) == ("Gated", stations, "persistence")
    assert turbidity.error == pytest.approx(choices(station)[0].reference_error / 2)
    assert verdicts(results)[0].startswith(words)


def test_a_classifier_is_set_beside_the_commonest_class(run):
    results, _ = run("two classes")
    best, usual = results.leaderboard["accuracy"]
    assert said(results).startswith("Unsure did best")
    assert re.search(f"{best:.1%} of samples.* {usual:.1%} for always naming", said(results))


def test_both_pages_answer_before_any_statistics(each_run):
    results, folder = each_run
    headline = answer(results).headline.split()[-1]
    for name, statistics in {
        "report.html": '<section id="leaderboard',
        "leaderboard.md": "| Rank",
    }.items():
        page = (folder / name).read_text("utf-8")
        top = page.partition(statistics)[0]
        assert len(top) < len(page)
        assert headline in top.replace("\\", "")
        assert ("Typical error" in top) == bool(answer(results).targets)


@dataclass
class Undocumented(odd.Gated):
    pass


def test_models_are_explained_by_their_summary_or_docstring():
    models = ["climatology", odd.Gated(2), Undocumented]
    results = wqbench.run(models, odd.series(["ph"]), folds=1, horizons=1, jobs=0)
    explained = terms.of_models(results, results.leaderboard["model"])
    assert explained.keys() == {"persistence", "climatology", "Gated"}
    assert explained["Gated"] == odd.Gated.__doc__
    assert results.record["summaries"]["climatology"] in explained["climatology"]


def test_an_old_folder_is_answered_and_explained_too():
    contents = Contents.of(wqbench.Results.load(FORMAT_1 / "forecasting"))
    assert {"CRPS", "In storms", *contents.answer.models} <= contents.answer_terms.keys()
    assert {"CRPS", "Width"} <= contents.section_terms("By target and horizon").keys()

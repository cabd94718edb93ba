"""What a run claims: its verdict, its stars, and the targets that it counts."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import wqbench
from toys import Last, river
from wqbench.reports import markdown
from wqbench.reports.contents import Contents
from wqbench.reports.figures import figures
from wqbench.reports.verdict import verdict

pytestmark = pytest.mark.usefixtures("no_audit")

STEPS = 3000
STEP = np.arange(STEPS)
RIVER = river(STEPS)
PLAIN = RIVER[["dissolved_oxygen"]]
PH = (RIVER["turbidity"] / 10 + 7).round(2)
BLIP = 7 + 0.01 * (STEP == 2200)


def run(models, frame=RIVER, **options):
    options = {"jobs": 0, "folds": 2, "horizons": 1} | options
    return wqbench.run(models, wqbench.Series.from_frame(frame), **options)


@cache
def without_ph():
    return run(Last, PLAIN, horizons="1,24")


def board(results):
    return results.leaderboard.set_index("model").drop(columns=["fit_seconds", "predict_seconds"])


@dataclass
class Off(Last):
    """Misses the last reading by `bias`, from step `start` on."""

    sd: float = 0.3
    bias: float = 0.0
    start: int = 0

    def centre(self, history, origins):
        return super().centre(history, origins) + self.bias * (origins[:, None] >= self.start)


@dataclass
class Sharp(Last):
    """A forecast of `river` that knows its daily cycle, and is `bias` off at the last horizon."""

    sd: float = 0.3
    bias: float = 0.0

    def predict(self, history, origins):
        def daily(steps):
            return np.sin(2 * np.pi * steps / 24)[..., None] * [1, 0.5]

        ahead, usual = np.array(self.horizons), np.array([10, 8])
        noise = history.filled(usual)[origins] - usual - daily(origins)
        centre = usual + daily(origins[:, None] + ahead) + noise[:, None] * 0.7 ** ahead[:, None]
        centre[:, -1, 0] += self.bias
        return wqbench.MixtureForecast.normal(centre, self.sd)


def test_a_clear_winner_is_the_best_on_average_and_alone_has_a_star():
    results = run(Sharp, horizons="1,6", protocol="quick")
    assert verdict(results).startswith("Sharp is the best on average")
    assert "Another model" not in verdict(results)
    assert results.leaderboard["best"].tolist() == [True, False]


def test_the_verdict_names_the_cells_that_the_leader_loses():
    results = run(Sharp(bias=1), horizons="1,6,24")
    assert board(results).index[0] == "Sharp[bias=1]"
    assert verdict(results).endswith("for turbidity at 24 h (persistence).")


def test_many_lost_cells_are_summed_up():
    results = run(Sharp(bias=1), horizons="1-8")
    tests = results.comparisons
    cells = tests["horizon"] != "all"
    lost = tests.assign(difference=tests["difference"].mask(cells, 0.01), p_value=0, p_adjusted=0)
    said = verdict(replace(results, comparisons=lost))
    assert said.count("at 8 horizons from 1 to 8 h (persistence)") == 2
    one = (tests["target"] == "turbidity") & (tests["horizon"] == 8)
    for others, named in [(0.5, False), (1e-6, True)]:  # the rest are level, or plainly lost
        p_values = np.where(one, 0.02, others)
        difference = lost["difference"].where(one, -0.01)
        single = lost.assign(difference=difference, p_value=p_values, p_adjusted=0.1)
        said = verdict(replace(results, comparisons=single))
        assert ("may be better" in said and "turbidity at 8 h" in said) == named
    one_of_many_models = replace(results, comparisons=lost.assign(p_value=0.001, p_adjusted=0.1))
    assert "Another model may be better" in verdict(one_of_many_models)


def test_the_verdict_says_where_the_leaders_intervals_fail_in_storms():
    stormy = RIVER.assign(turbidity=RIVER["turbidity"] + 20 * (STEP % 50 == 0))
    said = verdict(run(Sharp, stormy, horizons=6))
    assert said.endswith("intervals of Sharp hold only 0.0% of the readings for turbidity at 6 h.")


def test_a_significant_lead_can_be_too_small_to_matter():
    results = run([Sharp(sd=0.4), Sharp(sd=0.403)])
    second = board(results).iloc[1]
    assert (second["p_leader"] < 0.05, second["best"]) == (True, True)
    assert 0 < second["gap_high"] < 0.02
    assert "lead over Sharp[sd=0.403] is too small to matter" in verdict(results)


@pytest.mark.parametrize(
    ("bias", "words"), [(2, "cannot be told from it"), (500, "large, but too uneven")]
)
def test_a_model_that_the_test_cannot_beat_has_no_star_for_that(bias, words):
    results = run(Off(bias=bias, start=STEPS - 30))
    last = board(results).iloc[-1]
    assert (last["p_leader"] > 0.05, last["best"]) == (True, False)
    assert words in verdict(results)


def test_intervals_and_p_values_agree_in_every_table():
    results = run([Off(sd=sd) for sd in (0.3, 0.34, 0.4, 0.44, 0.48, 0.6)])
    rows = board(results).drop("persistence")
    clear = (rows["skill_low"] > 0) | (rows["skill_high"] < 0)
    assert clear.equals(rows["p_reference"] < 0.05)
    assert 0 < clear.sum() < len(rows)
    for tests in (results.comparisons, results.details["event_comparisons"]):
        assert (tests["ci_low"] * tests["ci_high"] > 0).equals(tests["p_value"] < 0.05)
        wider = tests["ci_low_adjusted"] * tests["ci_high_adjusted"]
        assert (wider > 0).equals(tests["p_adjusted"] < 0.05)


def test_too_short_a_record_is_ranked_but_claims_nothing():
    results = run(Sharp, RIVER[:1000], protocol="paper", out="out")
    assert verdict(results).startswith("Too short to tell: Sharp leads on average")
    assert "cover 27 days from 666 origins" in results.record["notes"][0]
    assert board(results)[["skill_low", "p_leader", "p_reference"]].isna().all(axis=None)
    for tests in (results.comparisons, results.details["event_comparisons"]):
        assert tests[["ci_low", "p_value", "p_adjusted"]].isna().all(axis=None)
    assert "★" not in markdown.leaderboard(Contents.of(wqbench.Results.load("out")))
    assert "Who beats whom" not in [figure.title for figure in figures(results).ranking]


@pytest.mark.parametrize(
    ("step", "rows", "stride", "tested"),
    [("15min", 3000, 1, False), ("1h", 3000, 23, True), ("1D", 150, 1, True)],
)
def test_days_decide_whether_a_record_is_long_enough(step, rows, stride, tested):
    frame = PLAIN[:rows].set_axis(pd.date_range("2020-01-01", periods=rows, freq=step))
    data = wqbench.Series.from_frame(frame, step=step)
    results = wqbench.run(Last, data, jobs=0, folds=2, horizons=1, stride=stride)
    assert results.leaderboard["p_leader"].notna().any() == tested


@pytest.mark.parametrize(
    "ph",
    [
        PH.where(STEP < 1003),
        PH.where(STEP < 1060),
        BLIP,
        PH.where(STEP < 400, BLIP),
        PH.where(STEP < 1012, 7),
        7 + 0.1 * (STEP > 1500) + 1e-13 * (STEP % 2),
        7 + 0.01 * (STEP % 130 == 0),
    ],
    ids=["ends early", "lasts two days", "one blip", "sticks", "sticks late", "one step", "blips"],
)
def test_a_target_with_a_handful_of_cells_or_changes_is_left_out(ph):
    results, alone = run(Last, PLAIN.assign(ph=ph), horizons="1,24"), without_ph()
    pd.testing.assert_frame_equal(board(results), board(alone))
    pd.testing.assert_frame_equal(results.comparisons, alone.comparisons)
    assert results.record["notes"][-1].startswith("ph is left out of the skill, ranks and tests:")
    assert "ph" in set(results.scores["target"])
    assert "ph, 1 h ahead (left out of the ranks)" in markdown.leaderboard(Contents.of(results))


def test_a_coarse_sensor_that_moves_counts():
    results = run(Last, PLAIN.assign(ph=(7 + np.sin(STEP / 60) / 2).round(1)))
    assert results.record["dataset"]["left_out"] == []


def test_a_fold_in_which_the_sensor_is_stuck_is_left_out_of_tables_and_figures():
    results = run(Last, PLAIN.assign(ph=PH.where(STEP < 2000, BLIP)), horizons="1,6")
    assert "ph is left out of the skill, ranks and tests in fold 1" in results.record["notes"][0]
    crps = results.scores.query("metric == 'crps' and fold == ['0', 'all']")
    crps = crps[(crps["target"] == "ph") == (crps["fold"] == "0")]
    crps = crps.pivot_table("value", ["target", "horizon"], "model")
    skill = 1 - (crps["Last"] / crps["persistence"]).mean()
    assert board(results)["skill"]["Last"] == pytest.approx(skill)
    drawn = figures(results).of_models[0].panels[0].charts[0]["data"]
    assert drawn.query("model == 'Last'")["skill"].mean() == pytest.approx(skill)


def test_nothing_is_ranked_if_every_target_is_left_out():
    results = run(Last, PLAIN.assign(dissolved_oxygen=BLIP), protocol="paper")
    assert results.leaderboard["rank"].isna().all()
    assert results.comparisons.empty
    assert verdict(results).startswith("No model could be ranked")


def test_a_run_ranked_by_the_earlier_rule_is_described_as_such():
    results = run(Off(bias=500, start=STEPS - 30))
    earlier = results.leaderboard.drop(columns="gap_high").assign(best=True)
    page = markdown.leaderboard(Contents.of(replace(results, leaderboard=earlier)))
    assert "An earlier version of wqbench ranked this run" in page
    assert "★ marks the models that cannot be told from the leader" in page
    assert "too small to matter" not in page
    assert "earlier version" not in markdown.leaderboard(Contents.of(results))


@pytest.mark.parametrize("task", ["forecasting", "classification"])
def test_released_folders_keep_their_figures(shared, task):
    folder = shared / "released/format-1" / task
    rows = (folder / "leaderboard.md").read_text("utf-8").splitlines()
    page = (wqbench.Results.load(folder).save("again") / "leaderboard.md").read_text("utf-8")
    assert [row for row in rows if row.startswith("|") and row not in page] == []
    assert "An earlier version of wqbench ranked this run" in page

"""The ranking across stations, against simulations and independent answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from wqbench.evaluation.ranking import across
from wqbench.evaluation.ranking.base import against_leader
from wqbench.evaluation.significance.sign_flip import sign_flip

pytestmark = pytest.mark.usefixtures("no_audit")

GROUP_SIZES = [5, 4, 2, 2] + [1] * 14
GROUPS = np.repeat(np.arange(len(GROUP_SIZES)), GROUP_SIZES)


def ratios(groups, **logs):
    index = pd.MultiIndex.from_arrays([groups, range(len(groups))], names=["group", "dataset"])
    return np.exp(pd.DataFrame(logs, index))


def share_called_different(draw, simulations):
    rng = np.random.default_rng(0)
    logs = across.group_logs(ratios(GROUPS, **{str(k): draw(rng) for k in range(simulations)}))
    return np.mean([sign_flip(column, 0.05).p_value < 0.05 for column in logs.to_numpy().T])


@pytest.mark.parametrize("shared", [0, 1])
def test_equal_models_are_seldom_called_different(shared):
    """Also when a group's stations move together, by heavy-tailed amounts."""

    def draw(rng):
        storms = 0.05 * rng.standard_t(3, len(GROUP_SIZES))
        return shared * storms[GROUPS] + rng.normal(0, 0.01, len(GROUPS))

    assert share_called_different(draw, 1000) <= 0.07


def test_a_small_gain_at_most_stations_is_found():
    def draw(rng):
        gains = np.where(rng.random(len(GROUPS)) < 0.8, np.log(0.97), 0)
        return gains + rng.normal(0, 0.015, len(GROUPS))

    assert share_called_different(draw, 200) >= 0.9


@pytest.mark.parametrize("count", [6, 9, 18])
def test_the_p_value_is_scipys_and_the_interval_inverts_it(count):
    differences = np.random.default_rng(count).normal(0.5, 1, count)
    exact = stats.permutation_test(
        [differences], np.mean, permutation_type="samples", n_resamples=np.inf, vectorized=True
    )
    result = sign_flip(differences, 0.05)
    assert result.p_value == pytest.approx(exact.pvalue, abs=0.004 if count > 16 else 1e-12)
    for end, outwards in zip(result.interval(0.05), (-1e-9, 1e-9), strict=True):
        assert sign_flip(differences - end - outwards, 0.05).p_value < 0.05
        assert sign_flip(differences - end + outwards, 0.05).p_value >= 0.05


def test_a_group_counts_once_and_no_station_outweighs_the_rest():
    table = ratios(["a", "a", "b"], base=0.0, new=np.log([0.25, 1, 1e-9]))
    ranking = across.rank(table, "base", [], 0.05)
    assert ranking.skill["skill"]["new"] == pytest.approx(1 - np.sqrt(0.5 * 0.01))
    assert ranking.skill["win_rate"]["new"] == pytest.approx((0.75 + 1) / 2)
    assert ranking.comparisons["p_value"].isna().all()
    assert "under 6 groups" in ranking.notes[0]


@pytest.mark.parametrize("seed", range(8))
def test_intervals_agree_with_p_values_and_stars_need_closeness(seed):
    rng = np.random.default_rng(seed)
    good = rng.normal(-0.3, 0.1, 10)
    noise = rng.normal(0, 1, (3, 10))
    table = ratios(
        range(10),
        base=0.0,
        good=good,
        twin=good + 0.003 + 0.003 * noise[0],
        erratic=good + 0.1 + 0.3 * noise[1],
        slight=-0.02 + 0.03 * noise[2],
    )
    ranking = across.rank(table, "base", [], 0.05)
    board = ranking.skill.join(against_leader(ranking, "good", "base")).drop("base")
    excludes_zero = (board["skill_low"] > 0) | (board["skill_high"] < 0)
    assert excludes_zero.tolist() == (board["p_reference"] < 0.05).tolist()
    assert set(board.index[board["best"]]) == {"good", "twin"}

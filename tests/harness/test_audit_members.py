"""A combination's audit reuses the members that have passed theirs, and misses nothing by it."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

import wqbench
from toys import Last, series
from wqbench.execution.fitting import Stage
from wqbench.protocols.options import Options
from wqbench.tasks.making import make_task

SERIES = series(gaps=0.02)
TRIAL = make_task(SERIES, "quick", Options(folds=1, horizons=[1, 6])).trials[0]


@dataclass
class Peeking(Last):
    def centre(self, history, origins):
        return history.filled(self.usual)[np.minimum(origins + 1, len(history) - 1)]


@dataclass
class Debiased(wqbench.Forecaster):
    """Its member's mean, less the member's mean error at one step from origins `lag` steps back."""

    lag: int = 1
    peeking_member: bool = False

    only_combines = True

    def builds_on(self):
        return [Peeking() if self.peeking_member else Last()]

    def fit(self, past):
        [self.member] = past.upstream

    def predict(self, history, origins):
        means = self.member.predict(history, origins).mean()
        errors = np.nan_to_num(means[:, :1] - history.ahead([1])[origins])
        known = np.searchsorted(origins, origins - self.lag, side="right")
        totals = np.cumsum([0 * errors[0], *errors], axis=0)
        return wqbench.PointForecast(means - totals[known] / 10)


@dataclass
class Inquisitive(Debiased):
    def fit(self, past):
        super().fit(past)
        self.usual = self.member.usual


class Counting:
    def __init__(self):
        self.model, self.calls = Last(), 0
        self.model.fit(TRIAL.training)

    def predict(self, history, origins):
        self.calls += 1
        return self.model.predict(history, origins)


@pytest.fixture
def built_in(monkeypatch):
    monkeypatch.setattr(Stage, "owner", "")


def status_of(model):
    board = wqbench.run(model, SERIES, protocol="quick", folds=1, jobs=0).leaderboard
    return board["status"][board["model"] != "persistence"].item()


@pytest.mark.usefixtures("built_in")
@pytest.mark.parametrize(
    ("member", "combination", "expected"),
    [
        (Last(), Debiased(), "ranked"),
        (Last(), Debiased(lag=0), "audit"),
        (Peeking(), Debiased(peeking_member=True), "audit"),
    ],
)
def test_a_leak_is_caught_in_the_combination_and_in_its_member(member, combination, expected):
    status_of(member)
    assert status_of(combination) == expected


def test_an_outside_combination_gets_its_real_member_whatever_it_declares():
    status_of(Last())
    assert status_of(Inquisitive()) == "ranked"


@pytest.mark.usefixtures("built_in")
def test_a_member_is_reused_only_after_its_own_job(monkeypatch):
    reused = []
    monkeypatch.setattr(type(TRIAL), "audited_member", lambda _, m: reused.append(m) or m)
    status_of(Debiased())
    assert not reused
    status_of(Last())
    status_of(Debiased(lag=2))
    assert len(reused) == 1


def test_only_a_beginning_of_the_scored_question_is_answered_from_memory():
    counting, (history, origins) = Counting(), TRIAL.question
    member = TRIAL.audited_member(counting)
    member.predict(history, origins)
    early, cut = origins[:20], history.head(origins[19] + 1)
    assert np.array_equal(
        member.predict(cut, early).mean(), counting.model.predict(cut, early).mean()
    )
    assert counting.calls == 1
    member.predict(replace(cut, values=cut.values + 1), early)
    member.predict(cut, early[1:])
    assert counting.calls == 3

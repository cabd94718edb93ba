"""Kinds of leak that must be caught, and kinds of honest model that must not be accused."""

from pathlib import Path

import numpy as np
import pytest

import wqbench
from harness.audit_subjects import (
    HONEST,
    LEAKS,
    DiskMemo,
    DiskMemoByLength,
    Gamma,
    HonestDiskMemo,
    InLargeBatches,
    InStorms,
    LongGaps,
    bfloat16,
)
from toys import Last, river, samples
from wqbench.protocols.options import Options
from wqbench.tasks.audit import AuditError
from wqbench.tasks.making import make_task

STORM, SPIKE, GAP, STUCK = slice(520, 526), 610, slice(430, 440), slice(660, 675)


def stormy():
    frame = river()
    frame.iloc[STORM, 0] += [30, 90, 70, 50, 35, 25]
    frame.iloc[SPIKE, 1] += 6
    frame.iloc[GAP] = np.nan
    frame.iloc[STUCK, 1] = 7.5
    return wqbench.Series.from_frame(frame)


SERIES = stormy()
TRIAL = make_task(SERIES, "quick", Options(folds=1, horizons=[1, 6])).trials[0]
TABLE = wqbench.Table.from_frame(samples(), "kind")
MEMO = {}


def audited(kind, seed=0, trial=TRIAL):
    model = kind()
    model.fit(trial.training)
    return trial.audited_prediction(model, seed).prediction


@pytest.mark.parametrize("leak", LEAKS)
def test_a_leak_is_caught_and_caught_again_in_the_same_process(leak):
    for seed in range(2):
        with pytest.raises(AuditError, match=r"Look-ahead: the forecast from 2024-01-\d\d"):
            audited(leak, seed)


@pytest.mark.parametrize("honest", HONEST)
def test_an_honest_model_passes(honest):
    assert audited(honest).shape == (len(TRIAL.origins), 2, 2)


@pytest.mark.parametrize(
    ("leak", "steps", "cause"),
    [
        (LongGaps, GAP, "turbidity has a gap"),
        (InStorms, STORM, "centred window"),
        (InLargeBatches, slice(None), "large batch"),
    ],
)
def test_the_message_names_the_origin_and_the_cause(leak, steps, cause):
    with pytest.raises(AuditError, match=cause) as caught:
        audited(leak)
    assert any(str(time) in str(caught.value) for time in SERIES.times[steps])


def test_a_memo_that_an_earlier_prediction_left_on_disk_is_caught():
    model = DiskMemoByLength()
    model.fit(TRIAL.training)
    TRIAL.predict(model, 0)
    with pytest.raises(AuditError, match="A cache"):
        TRIAL.audited_prediction(model, 0)


def test_the_message_names_a_memo_that_stays_renamed():
    with pytest.raises(AuditError) as caught:
        audited(DiskMemo)
    [renamed] = Path().glob("features*")
    assert renamed.name in str(caught.value)


def test_the_audit_leaves_the_scored_forecast_and_an_honest_models_files_as_they_were():
    class Drawn(Gamma, HonestDiskMemo):
        pass

    scored = audited(Drawn, 3)
    assert [path.name for path in Path().glob("features*")] == ["features.npy"]
    np.testing.assert_array_equal(np.load("features.npy"), TRIAL.question[0].filled(9.0))
    model = Drawn()
    model.fit(TRIAL.training)
    np.testing.assert_array_equal(scored.draws, TRIAL.predict(model, 3).prediction.draws)


def test_a_model_that_answers_only_once_does_not_pass_unaudited():
    class Once(Last):
        def predict(self, history, origins):
            Path("asked").mkdir()
            return super().predict(history, origins)

    with pytest.raises(wqbench.ContractError, match="cannot be audited"):
        audited(Once)


class Logistic(wqbench.Classifier):
    def fit(self, examples):
        pass

    def score(self, features):
        return features[:, 0]

    def predict(self, features):
        chance = 1 / (1 + np.exp(self.score(features)))
        return wqbench.ClassProbabilities(np.column_stack([chance, 1 - chance]))


class RanksLargeBatches(Logistic):
    def score(self, features):
        first = features[:, 0]
        return first.argsort().argsort() / len(first) if len(first) > 50 else first


class RemembersTheBatchMean(Logistic):
    def score(self, features):
        return features[:, 0] - MEMO.setdefault("mean", features[:, 0].mean())


class SamplesScores(Logistic):
    def score(self, features):
        shape = 1 + np.abs(features[:, 0])
        return np.random.default_rng(1).gamma(shape, size=(10, len(shape))).mean(0) - 2


class RoundsLargeBatches(Logistic):
    def score(self, features):
        return bfloat16(features[:, 0]) if len(features) > 50 else features[:, 0]


@pytest.fixture(scope="module")
def table_trial():
    return make_task(TABLE, "quick", Options()).trials[0]


@pytest.mark.parametrize("leak", [RanksLargeBatches, RemembersTheBatchMean])
def test_a_classifier_whose_scored_rows_use_other_rows_fails(leak, table_trial):
    with pytest.raises(AuditError, match="other test rows"):
        audited(leak, trial=table_trial)


@pytest.mark.parametrize("honest", [SamplesScores, RoundsLargeBatches])
def test_an_honest_classifier_passes(honest, table_trial):
    assert audited(honest, trial=table_trial).shape == (len(table_trial.truth), 2)

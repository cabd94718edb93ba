import threading
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np
import pytest

import wqbench


class Locked(wqbench.Forecaster):
    def fit(self, past):
        self.lock, self.calls = threading.Lock(), []
        self.targets, self.horizons = past.targets, len(past.horizons)

    def predict(self, history, origins):
        with self.lock:
            last = history.select(self.targets).filled(0.0)[origins, None]
        return wqbench.PointForecast(last.repeat(self.horizons, axis=1))


class Sharing(Locked):
    shared_by_copies = ("lock",)


class Rebuilding(Locked):
    def __init__(self):
        self.lock = threading.Lock()

    def __getstate__(self):
        return {name: value for name, value in vars(self).items() if name != "lock"}

    def __setstate__(self, state):
        vars(self).update(state, lock=threading.Lock())


class SharingFromTheStart(Sharing):
    def __init__(self):
        self.lock = threading.Lock()


def row_of(model):
    results = wqbench.run(model, "synthetic[length=300]", folds=1, horizons=[1], jobs=0)
    return results.leaderboard.set_index("model").loc[model.__name__]


@pytest.mark.parametrize("model", [Sharing, Rebuilding, SharingFromTheStart])
def test_a_model_that_says_how_it_is_copied_is_fitted_and_audited(model):
    assert row_of(model)["status"] == "ranked"


def test_the_error_names_the_attribute_and_the_remedy():
    assert 'shared_by_copies = ("lock",)' in row_of(Locked)["note"]


def test_an_unfitted_model_gets_the_same_advice():
    class Early(SharingFromTheStart):
        shared_by_copies = ()

    assert 'shared_by_copies = ("lock",)' in row_of(Early)["note"]


def test_only_the_named_attributes_are_shared_also_within_another_model():
    outer, inner = Locked(), SharingFromTheStart()
    outer.inner, inner.outer, inner.calls, inner.guards = inner, outer, [1], [inner.lock]
    twin = deepcopy(outer)
    assert twin.inner.lock is twin.inner.guards[0] is inner.lock
    assert twin.inner.outer is twin
    assert twin.inner.calls == [1]
    assert twin.inner.calls is not inner.calls


@pytest.mark.parametrize("options", [{"frozen": True}, {"slots": True}])
def test_other_kinds_of_class_are_copied_whole(options):
    @dataclass(**options)
    class Model(Locked):
        lags: list[int] = field(default_factory=list)

    model = Model([1, 2])
    assert deepcopy(model) == model
    assert deepcopy(model).lags is not model.lags


def test_sharing_a_memo_does_not_hide_a_leak():
    class Peeking(Sharing):
        shared_by_copies = ("lock", "calls")

        def predict(self, history, origins):
            self.calls.append(history.select(self.targets).filled(0.0))
            seen = self.calls[0]
            return wqbench.PointForecast(seen[np.minimum(origins + 1, len(seen) - 1), None])

    assert row_of(Peeking)["status"] == "audit"

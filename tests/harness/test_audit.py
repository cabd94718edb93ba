from dataclasses import replace

import numpy as np
import pytest

import wqbench
from toys import Last, samples, series


class PeeksOneStep(Last):
    def centre(self, history, origins):
        return history.filled(self.usual)[np.minimum(origins + 1, len(history) - 1)]


class PeeksAtTheNextOrigin(Last):
    def centre(self, history, origins):
        return np.roll(super().centre(history, origins), -1, axis=0)


class ScalesByTheWholeHistory(Last):
    def centre(self, history, origins):
        return 0.99 * super().centre(history, origins) + 0.01 * np.nanmean(history.values, axis=0)


class Interpolates(Last):
    def centre(self, history, origins):
        return history.to_frame().interpolate().fillna(0).to_numpy()[origins]


class BridgesSingleGaps(Last):
    def centre(self, history, origins):
        frame = history.to_frame()
        bridged = frame.fillna((frame.shift(1) + frame.shift(-1)) / 2)
        return bridged.ffill().fillna(0).to_numpy()[origins]


class WidensBeforeAJump(Last):
    def predict(self, history, origins):
        jump = np.abs(self.centre(history, np.minimum(origins + 1, len(history) - 1)) - self.usual)
        honest = super().predict(history, origins)
        return replace(honest, scales=honest.scales + jump[:, None, :, None])


class Overflows(Last):
    def centre(self, history, origins):
        return np.log(np.exp(super().centre(history, origins).astype(np.float32)))


class OverflowsAndPeeks(Overflows, PeeksOneStep):
    pass


class HasRoundingNoise(Last):
    """As in a causal filter done by a single-precision Fourier transform."""

    def centre(self, history, origins):
        return super().centre(history, origins) + 2e-7 * np.nanmax(history.values, axis=0)


class HasNoDiagnosticInGaps(Last):
    def predict(self, history, origins):
        diagnostics = {"unknown": np.full(len(origins), np.nan)}
        return replace(super().predict(history, origins), diagnostics=diagnostics)


class NeedsEveryReading(Last):
    def centre(self, history, origins):
        return history.values[origins]


class Memorises(Last):
    """It learns from the first history it is shown, which replaying single origins would miss."""

    def centre(self, history, origins):
        self.seen = getattr(self, "seen", history.filled(self.usual))
        return self.seen[np.minimum(origins + 1, len(self.seen) - 1)]


class MonteCarlo(Last):
    def predict(self, history, origins):
        means = super().predict(history, origins).means
        return wqbench.SampleForecast(means + np.random.normal(size=(*means.shape[:-1], 20)))


class Unseeded(Last):
    def centre(self, history, origins):
        return super().centre(history, origins) + np.random.default_rng().normal()


def row_of(model, data, **options):
    results = wqbench.run(model, data, jobs=0, **options)
    return results, results.leaderboard.set_index("model").loc[model.__name__]


@pytest.mark.parametrize("gaps", [0, 0.2])
@pytest.mark.parametrize(
    "cheat",
    [
        PeeksOneStep,
        PeeksAtTheNextOrigin,
        ScalesByTheWholeHistory,
        Interpolates,
        Memorises,
        BridgesSingleGaps,
        WidensBeforeAJump,
        OverflowsAndPeeks,
    ],
)
def test_a_model_that_looks_ahead_fails_every_job_and_is_not_ranked(cheat, gaps):
    results, row = row_of(cheat, series(gaps=gaps), folds=2, horizons="1,6")
    jobs = [job["status"] for job in results.record["jobs"] if job["model"] == cheat.__name__]
    assert jobs == ["audit", "audit"]
    assert "Look-ahead" in row["note"]
    assert not results.ok
    assert results.leaderboard.dropna(subset="rank")["model"].tolist() == ["persistence"]
    assert cheat.__name__ not in set(results.scores["model"])


@pytest.mark.parametrize("protocol", ["quick", "paper"])
@pytest.mark.parametrize("honest", [Last, MonteCarlo])
def test_an_honest_model_passes(honest, protocol):
    assert row_of(honest, series(gaps=0.2), protocol=protocol, stride=5)[1]["status"] == "ranked"


@pytest.mark.parametrize(
    "honest", [Overflows, HasRoundingNoise, HasNoDiagnosticInGaps, NeedsEveryReading]
)
def test_the_audits_own_data_fails_no_honest_model(honest):
    assert row_of(honest, series(), folds=1)[1]["status"] == "ranked"


@pytest.mark.parametrize(("model", "status"), [(Last, "ranked"), (PeeksOneStep, "audit")])
def test_two_origins_are_enough_to_audit(model, status):
    assert row_of(model, series(gaps=0.2), folds=1, stride=300)[1]["status"] == status


def test_an_unseeded_model_is_told_so_and_not_called_a_cheat():
    assert "Seed its random generators" in row_of(Unseeded, series(), folds=1)[1]["note"]


class ScalesByTheBatch(wqbench.Classifier):
    def fit(self, examples):
        pass

    def predict(self, features):
        chance = 1 / (1 + np.exp(features[:, 0] - features[:, 0].mean()))
        return wqbench.ClassProbabilities(np.column_stack([chance, 1 - chance]))


class NaiveSoftmax(ScalesByTheBatch):
    def predict(self, features):
        odds = np.exp(40 * features[:, :2])
        return wqbench.ClassProbabilities(odds / odds.sum(1, keepdims=True))


def test_a_classifier_that_overflows_far_from_its_data_passes():
    _, row = row_of(NaiveSoftmax, wqbench.Table.from_frame(samples(), "kind"), protocol="paper")
    assert row["status"] == "ranked"


def test_a_classifier_that_uses_other_test_rows_fails():
    _, row = row_of(ScalesByTheBatch, wqbench.Table.from_frame(samples(), "kind"), protocol="quick")
    assert row["status"] == "audit"
    assert "other test rows" in row["note"]

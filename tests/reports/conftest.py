import pytest
from typer.testing import CliRunner

import wqbench
from reports import oddities as odd
from wqbench.cli import app
from wqbench.reports import images, pages
from wqbench.tasks.forecasting.trial import ForecastTrial

SMALL = {"folds": 2, "horizons": "1,6"}


def _mixed():
    models = [odd.Gated(0.5), odd.Gated(2), odd.Point, odd.Pretrained, odd.Failing, odd.Declining]
    options = SMALL | {"targets": "turbidity,ph", "above": "turbidity=5"}
    return [*models, "oracle"], "synthetic[length=2400]", options


def _awkward():
    models = [odd.named(name, 1 + k / 8) for k, name in enumerate(odd.AWKWARD)]
    return models, odd.series(odd.AWKWARD), {"protocol": "paper", "folds": 2}


def _stations():
    rivers = [odd.river(name, seed) for seed, name in enumerate(odd.AWKWARD)]
    return [odd.Gated, odd.Choosy], [*rivers, "missing.csv"], {"folds": 1, "horizons": "1,6"}


def _alerts():
    options = SMALL | {"below": "ph=7", "within": "12h", "known": "rain=6h", "targets": "ph"}
    return [odd.Gated], odd.series(("rain", "ph")), options


RUNS = {
    "alerts": _alerts,
    "mixed": _mixed,
    "awkward": _awkward,
    "gappy": lambda: ([odd.Gated], odd.series(), SMALL),
    "alone": lambda: ("persistence", odd.series(["ph"]), SMALL),
    "stuck": lambda: ([odd.Point], odd.stuck(), SMALL),
    "sparse": lambda: ([odd.Gated], odd.series(steps=3000), SMALL | {"stride": 997}),
    "two classes": lambda: ([odd.Unsure], odd.table(), {"protocol": "quick"}),
    "many classes": lambda: ([odd.Unsure], odd.table(odd.AWKWARD), {"protocol": "paper"}),
    "stations": _stations,
}


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    """The results and the folder of one of `RUNS`, made once."""
    root, made = tmp_path_factory.mktemp("runs"), {}

    def get(name):
        if name not in made:
            models, dataset, options = RUNS[name]()
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("WQBENCH_CACHE_DIR", str(root / "cache"))
                # Whichever test asks first, a run has figure files and no audit.
                patch.setattr(pages, "write_images", images.write_images)
                patch.setattr(ForecastTrial, "audited_prediction", ForecastTrial.predict)
                results = wqbench.run(models, dataset, jobs=0, export=True, **options)
                made[name] = results, results.save(root / name)
        return made[name]

    return get


@pytest.fixture(params=RUNS)
def each_run(request, run):
    return run(request.param)


@pytest.fixture
def cli():
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)

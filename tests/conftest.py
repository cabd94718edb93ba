import gc
import os
from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
gc.set_threshold(50_000)  # with torch loaded, the default spends a fifteenth of the time collecting


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test reads or writes the user's cache, data folder or working directory."""
    monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("WQBENCH_DATA_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def drawn():
    return {}


@pytest.fixture(autouse=True)
def drawing_once(drawn, monkeypatch, request):
    """Each test has an empty cache, and drawing takes seconds.

    So nothing is drawn twice, and a run's figure files only where the reports are tested.
    """
    from wqbench.reports import drawing, pages

    def convert(specs, really=drawing._convert):
        if (key := (drawing.PROGRAM, *specs)) not in drawn:
            drawn[key] = really(specs)
        return drawn[key]

    monkeypatch.setattr(drawing, "_convert", convert)
    if request.path.parent.name != "reports":
        monkeypatch.setattr(pages, "write_images", lambda *_: [])


@pytest.fixture
def no_audit(monkeypatch):
    """For tests of other things, since the audit takes ten times as long as a toy's forecast."""
    from wqbench.tasks.forecasting.trial import ForecastTrial

    monkeypatch.setattr(ForecastTrial, "audited_prediction", ForecastTrial.predict)


@pytest.fixture(scope="session")
def shared():
    """Third-party files that cannot be committed."""
    if not SHARED.is_dir():
        pytest.skip("needs the third-party files in ../shared")
    return SHARED

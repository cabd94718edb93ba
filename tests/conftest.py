import gc
import os
import threading
from functools import cache
from pathlib import Path

import pytest
import vl_convert

SHARED = Path(__file__).parents[2] / "shared"
SLOW_FOLDERS = ("reports", "runner", "plugins")
ENGINE = threading.Lock()
svg_of, chart_library = cache(vl_convert.vegalite_to_svg), cache(vl_convert.javascript_bundle)

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
gc.set_threshold(50_000)  # with torch loaded, the default spends a fifteenth of the time collecting


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Slow tests start first, and those that share a costly fixture go to one worker."""
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)
    for item in items:
        group = "reported runs" if "run" in item.fixturenames else item.location[0]
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test reads or writes the user's cache, data folder or working directory."""
    monkeypatch.setenv("WQBENCH_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("WQBENCH_DATA_DIR", raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def drawing_here(monkeypatch):
    """The chart engine takes seconds to start, so one serves all the tests of a process."""
    from wqbench.reports import drawing

    def convert(specs, apart=drawing._convert, usual=drawing.PROGRAM):
        if usual != drawing.PROGRAM:
            return apart(specs)
        with ENGINE:
            return list(map(svg_of, specs)) if specs else [chart_library()]

    monkeypatch.setattr(drawing, "_convert", convert)


@pytest.fixture(autouse=True)
def no_figure_files(monkeypatch, request):
    """They take seconds to draw, so only a test that is marked `figure_files` gets them."""
    from wqbench.reports import pages, publishing

    if not request.node.get_closest_marker("figure_files"):
        for writer in (pages, publishing):
            monkeypatch.setattr(writer, "write_images", lambda *_: [])


@pytest.fixture(autouse=True)
def loading_at_once(monkeypatch, request):
    """Trying a plugin in another process takes a second, so only a `rehearsed` test does."""
    from wqbench.plugins import rehearsal

    if not request.node.get_closest_marker("rehearsed"):
        monkeypatch.setattr(rehearsal, "_run_until_death", lambda actions, _: (len(actions), ""))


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

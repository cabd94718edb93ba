"""Installing plugins into a test's own folder: with pip, or at once by writing what pip would."""

import sys

import pytest

OFFLINE = ["--no-build-isolation", "--no-index", "--disable-pip-version-check"]
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--quiet", *OFFLINE, "--target", "site"]
HOOKS = """
import wqbench

@wqbench.hookimpl
def wqbench_{kind}s():
    return [wqbench.Spec({name!r}, "{package}.model:Plugin", **{options!r})]
"""
MODEL = """
import wqbench

class Plugin(wqbench.Forecaster):
    scale = 1.0

    def fit(self, past):
        self.targets, self.steps = past.targets, len(past.horizons)

    def predict(self, history, origins):
        last = history.select(self.targets).filled(0.0)[origins, None].repeat(self.steps, 1)
        return wqbench.MixtureForecast.normal(last, self.scale)

"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """`install(package, code, name)` adds `code` to a working model. It returns the folder."""
    site, packages = tmp_path / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=":")

    def install(package, code, name, kind="model", hooks=HOOKS, **options):
        files = {
            f"{package}/__init__.py": hooks.format(**locals()),
            f"{package}/model.py": MODEL + code,
            f"{package}-1.dist-info/METADATA": f"Name: {package}\nVersion: 1\n",
            f"{package}-1.dist-info/entry_points.txt": f"[wqbench]\n{package} = {package}\n",
        }
        for path, text in files.items():
            (site / path).parent.mkdir(exist_ok=True)
            (site / path).write_text(text)
        monkeypatch.syspath_prepend(site)  # also makes Python look at the folder again
        packages.append(package)
        return site

    yield install
    for module in [name for name in sys.modules if name.partition(".")[0] in packages]:
        del sys.modules[module]

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_built_wheel_runs_and_forecasts_with_its_weights_outside_the_checkout(tmp_path):
    site = tmp_path / "site-packages"
    install = ["pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    subprocess.run([sys.executable, "-m", *install, "--target", site, ROOT], check=True)
    program = (
        "import wqbench, wqbench_models; print(wqbench.__file__, wqbench_models.__file__);"
        "wqbench.run('climatology', 'synthetic[length=600]', protocol='quick', out='out', jobs=0);"
        "print(wqbench.forecast(dataset='synthetic[length=100]', jobs=0))"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert printed.count(str(site)) == 2
    assert "gh-mdn-pretrained" in printed
    assert "climatology" in Path("out/report.html").read_text("utf-8")

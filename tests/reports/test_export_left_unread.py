"""Pages are made again without reading the exported predictions, which can fill gigabytes."""

from typer.testing import CliRunner

import wqbench
from toys import series
from wqbench.cli import app
from wqbench.results import run_folder


def test_report_reads_no_predictions_and_keeps_them(tmp_path, monkeypatch, no_audit):
    out, read, read_csv = tmp_path / "run", [], run_folder.read_csv
    datasets = {"upper": series(), "lower": series(gaps=0.02)}
    wqbench.run("persistence", datasets, protocol="quick", folds=1, jobs=0, export=True, out=out)
    monkeypatch.setattr(
        run_folder, "read_csv", lambda path, text: read.append(path.name) or read_csv(path, text)
    )
    assert CliRunner().invoke(app, ["report", str(out)]).exit_code == 0
    assert read.count("scores.csv") == 3
    assert "predictions.csv" not in read
    assert len(wqbench.Results.load(out).stations["upper"].details["predictions"]) > 0

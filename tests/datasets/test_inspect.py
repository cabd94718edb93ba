import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import wqbench
from datasets.station_files import hourly, write
from wqbench.cli import app
from wqbench.data.correlations import correlations, lead_lag


def printed(*arguments):
    result = CliRunner().invoke(app, ["inspect", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.fixture
def delayed():
    """pH follows temperature, inverted, 36 hours later. Both have gaps, and stage is stuck."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(index=pd.date_range("2021-01-01", periods=900, freq="1h"))
    frame["temperature"] = rng.normal(15, 2, 900)
    frame["ph"] = 9 - frame["temperature"].shift(36) / 10 + rng.normal(0, 0.1, 900)
    return frame.mask(rng.random(frame.shape) < 0.1).assign(stage=0.3)


def test_relations_agree_with_pandas(delayed):
    series = wqbench.Series.from_frame(delayed)
    np.testing.assert_allclose(correlations(series), delayed.corr())
    expected = delayed["ph"].corr(delayed["temperature"].shift(36))
    assert lead_lag(series).to_numpy().tolist() == [
        ["ph", "temperature", pytest.approx(expected), -36]
    ]


def test_json_describes_the_file_before_resampling():
    cells = [7, "Eqp", *[""] * 11, 8]
    facts = json.loads(printed(write(hourly("pH", *cells, spacing="15min")), "--json"))
    assert (facts["rows"], facts["step"], facts["last"]) == (14, "15min", "2021-03-20T03:15:00")
    described = {"variable": "ph", "unit": "", "n": 2, "mean": 7.5, "dropped": {"text 'Eqp'": 1}}
    assert facts["columns"] == [{"source": "pH", **described}]
    (coverage,) = facts["coverage"]
    assert (coverage["coverage"], coverage["gaps"], coverage["longest_gap"]) == (0.4, 1, 3)
    assert not facts["ready"]
    assert "5 steps" in facts["obstacle"]


def test_several_stations_are_described_and_names_stay_text():
    text = printed(write(hourly("site,[bold]x[/]", "[red]A,1", "B,2")))
    assert all(part in text for part in ("[red]A, B", "[bold]x[/]", "--station"))


def test_a_generated_series_and_a_table_are_described():
    assert "enough data" in printed("synthetic[length=600]")
    frame = pd.DataFrame({"ph": np.arange(40.0), "safe": ["no"] * 30 + ["yes"] * 10})
    facts = wqbench.inspect(wqbench.Table.from_frame(frame, "safe")).to_dict()
    assert (facts["rows"], facts["columns"][0]["mean"], facts["ready"]) == (40, 19.5, True)
    assert [row["share"] for row in facts["classes"]] == [0.75, 0.25]

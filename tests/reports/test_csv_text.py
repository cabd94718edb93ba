import numpy as np
import pandas as pd

from wqbench.results.csv_text import csv_text, read_csv


def test_a_large_table_reads_back_like_a_small_one(tmp_path):
    table = pd.DataFrame(
        {
            "model": ["=cmd()", 'a,"b"\nç', None, "007"],
            "horizon": [1, "all", 24, ""],
            "time": pd.to_datetime(["2024-01-01 01:00", None, "2024-01-02 00:00", None], utc=True),
            "day": pd.date_range("2024-01-01", periods=4),
            "=value": [50_000.1, np.nan, -1e-7, np.inf],
            "rank": pd.array([1, None, 3, 4], "Int64"),
            "peak": [True, False, True, False],
        }
    )
    small, large = tmp_path / "small.csv", tmp_path / "large.csv"
    small.write_bytes(csv_text(table).encode())
    large.write_bytes(csv_text(table, large=0).encode())
    assert b"'=cmd()" in large.read_bytes()
    first, second = (read_csv(path, ("model", "horizon")) for path in (small, large))
    pd.testing.assert_frame_equal(first, second, check_exact=True)


def test_numbers_read_back_to_their_last_digit(tmp_path):
    values = np.random.default_rng(0).lognormal(0, 5, 1000)
    (tmp_path / "table.csv").write_bytes(csv_text(pd.DataFrame({"value": values})).encode())
    np.testing.assert_array_equal(read_csv(tmp_path / "table.csv", ())["value"], values)

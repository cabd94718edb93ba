"""Check the test behind the ranks: how often it is wrong, and what it makes of two seeds.

    python benchmarks/verdicts.py simulate
    python benchmarks/verdicts.py seeds STATION.csv...

`simulate` prints how often equal models are called different, and how often a better one is
found. `seeds` ranks gh-mdn-plus against itself with another seed, on each station's last year.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal, stats

import wqbench
from wqbench.evaluation.ranking.base import MARGIN
from wqbench.evaluation.significance.serial import FEWEST_DAYS, DieboldMariano, Span
from wqbench_models.gh_mdn_plus.model import GhMdnPlus

ALPHA = 0.05
SIMULATIONS = 2000
DRIFTS = [(0.97, 0.2), (0.995, 0.3)]  # hourly autocorrelation, and share of the variance
RECORDS = [(480, 1), (720, 1), (1080, 1), (1440, 1), (2000, 1), (2900, 1), (14_580, 1)]
RECORDS += [(14_580, 5), (14_580, 24)]  # hours, and hours between origins
HOURS_IN_A_YEAR = 8760


def effect_found(power: float, origins: int) -> float:
    """The mean that the usual 0.4 n^(2/3) cosine terms find with this power in unit noise."""
    terms = int(0.4 * origins ** (2 / 3))
    return (stats.t.ppf(1 - ALPHA / 2, terms) + stats.t.ppf(power, terms)) / np.sqrt(origins)


def rejections(hours: int, stride: int, memory: float, share: float, mean: float = 0) -> float:
    """The share of simulated records on which two models are called different."""
    rng, origins, memory = np.random.default_rng(0), hours // stride, memory**stride
    # A record that is too short is tested as if it were not, to show why it is refused.
    span, found = Span(max(hours / 24, FEWEST_DAYS), origins), 0
    for _ in range(SIMULATIONS):
        shocks, noise = rng.normal(size=(2, origins))
        shocks[1:] *= np.sqrt(1 - memory**2)
        drift = signal.lfilter([1], [1, -memory], shocks)
        difference = mean + np.sqrt(share) * drift + np.sqrt(1 - share) * noise
        compare = DieboldMariano({"a": difference, "b": np.zeros(origins)}, span)
        found += compare("a", "b").p_value < ALPHA
    return found / SIMULATIONS


def simulate() -> None:
    rows = []
    for hours, stride in RECORDS:
        origins = hours // stride
        row = {"days": hours // 24, "origins": origins, "terms": Span(hours / 24, origins).terms}
        row["no drift"] = rejections(hours, stride, 0, 0)
        row |= {f"drift {drift[0]}": rejections(hours, stride, *drift) for drift in DRIFTS}
        row["power"] = rejections(hours, stride, 0, 0, effect_found(0.85, origins))
        rows.append(row)
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.1%}".format))


@dataclass
class OtherSeed(GhMdnPlus):
    """A fit's seed comes from its class's name."""


def two_seeds(path: Path, jobs: int | None) -> dict[str, object]:
    year = pd.read_csv(path, index_col=0, parse_dates=True).tail(HOURS_IN_A_YEAR)
    board = wqbench.run(["gh-mdn-plus", OtherSeed], year, folds=2, stride=5, jobs=jobs).leaderboard
    first, second = board.query("model != 'persistence'").to_dict("records")
    gap = (1 - second["skill"]) / (1 - first["skill"]) - 1
    return {
        "station": path.name.partition(".")[0],
        "skill": first["skill"],
        "gap": gap,
        "gap_high": second["gap_high"],
        "p": second["p_leader"],
        "star": second["best"],
        "meaningfully different": second["p_leader"] < ALPHA and gap >= MARGIN,
    }


def seeds(stations: list[Path], jobs: int | None) -> None:
    table = pd.DataFrame(two_seeds(path, jobs) for path in stations)
    print(table.to_string(index=False, float_format="{:.3f}".format))
    print(
        f"Of {len(table)} stations: {(table['p'] < ALPHA).sum()} significant, "
        f"{table['meaningfully different'].sum()} meaningfully different, "
        f"{table['star'].sum()} with a star for both."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    modes = parser.add_subparsers(dest="mode", required=True)
    modes.add_parser("simulate")
    real = modes.add_parser("seeds")
    real.add_argument("stations", type=Path, nargs="+", help="hourly CSV files, time first")
    real.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    if arguments.mode == "simulate":
        simulate()
    else:
        seeds(arguments.stations, arguments.jobs)


if __name__ == "__main__":
    main()

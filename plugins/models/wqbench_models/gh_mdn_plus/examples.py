"""The named features of every origin, horizon and target, packed into arrays for the network."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wqbench import Floats, Ints
from wqbench_models.gh_mdn_plus.baseline import Baseline
from wqbench_models.gh_mdn_plus.features import (
    Cells,
    Features,
    Named,
    horizon_features,
    mean_anchors,
    scale_anchors,
    station_features,
    target_features,
)
from wqbench_models.gh_mdn_plus.foresight import known_inputs
from wqbench_models.gh_mdn_plus.rounding import sensor_grid
from wqbench_models.gh_mdn_plus.shapes import horizon_shapes, shape_anchors, target_shapes
from wqbench_models.gh_mdn_plus.signals import Signals
from wqbench_models.neural.inputs import squash


class NetworkExamples(NamedTuple):
    """A reading is `base + scale × label`, each shaped (origin, horizon, target)."""

    inputs: Named
    """`station_…` are (origin, feature), and `target_…` are (origin, target, feature). The others
    are (origin, horizon, target), some with a last axis. `…_signed` flip with the series."""
    feature_names: dict[str, list[str]]
    """For each table of features among the inputs, the name of each column."""
    base: Floats
    scale: Floats
    labels: Floats


def examples_at(
    signals: Signals, baselines: Iterable[Baseline], origins: Ints, horizons: Ints, shapes: bool
) -> NetworkExamples:
    """For each baseline's target, at the `horizons` wanted at each origin: (origin, horizon).

    `shapes` adds the features of shapes.py.
    """
    targets = [
        _of_one_target(signals, Cells(each, origins, horizons), shapes) for each in baselines
    ]
    inputs = {}
    for name in targets[0].inputs:
        target_axis = 1 if name.startswith("target_") else 2
        inputs[name] = np.stack([target.inputs[name] for target in targets], axis=target_axis)
    feature_names = dict(targets[0].feature_names)
    for table, features in _tables("station", station_features(signals)).items():
        inputs[table] = squash(np.hstack(list(features.values()))[origins])
        feature_names[table] = [name for name, columns in features.items() for _ in columns.T]
    return NetworkExamples(
        inputs,
        feature_names,
        base=np.stack([target.base for target in targets], axis=-1),
        scale=np.stack([target.scale for target in targets], axis=-1),
        labels=np.stack([target.labels for target in targets], axis=-1),
    )


def _of_one_target(signals: Signals, cells: Cells, shapes: bool) -> NetworkExamples:
    """The same without the target's axis, and without the station's features."""
    baseline, origins = cells.baseline, cells.origins[:, 0]
    base = baseline.unit * (baseline.signals.reading[origins, None] + cells.expected)
    scale = baseline.unit * cells.scale
    grid = sensor_grid(baseline.series.values[:, 0])
    last_reading = baseline.series.filled(signals.units.median[baseline.column])[origins]
    means = (shape_anchors(cells) if shapes else {}) | mean_anchors(cells)
    scales = scale_anchors(cells)

    by_step = _tables("target", target_features(signals, baseline, grid))
    tables = {
        table: {name: values[origins] for name, values in features.items()}
        for table, features in by_step.items()
    }
    tables |= _tables("horizon", horizon_features(cells, means, scales, known_inputs(signals)))
    if shapes:
        further = _tables("target", target_shapes(cells)) | _tables(
            "horizon", horizon_shapes(cells)
        )
        tables = {table: features | further[table] for table, features in tables.items()}
    inputs = {table: squash(_side_by_side(features)) for table, features in tables.items()}
    inputs |= {
        "mean_anchors_signed": _side_by_side(means),
        "scale_anchors": _side_by_side(scales).repeat(cells.horizons.shape[1], axis=1),
        "grid": grid[origins, None] / scale,
        "last_reading_signed": (last_reading - base) / scale,
    }
    feature_names = {table: list(features) for table, features in tables.items()}
    return NetworkExamples(
        inputs, feature_names, base, scale, cells.pick(baseline.errors) / cells.scale
    )


def _tables(scope: str, features: Features) -> dict[str, Named]:
    return {f"{scope}_signed": features.signed, f"{scope}_unsigned": features.unsigned}


def _side_by_side(features: Named) -> Floats:
    return np.stack(np.broadcast_arrays(*features.values()), axis=-1, dtype=np.float32)

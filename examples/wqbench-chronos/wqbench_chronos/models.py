"""Chronos-Bolt and Chronos-2. Neither is trained here: each reads the steps up to an origin."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field

from wqbench import Floats, Forecaster, InputError, Ints, Past, QuantileForecast, Series

ORIGINS_PER_BATCH = 16


@cache
def load_pipeline(source: str, revision: str, device: str, *_edition: object) -> Any:
    """Kept outside the model, which the look-ahead audit copies several times."""
    from chronos import BaseChronosPipeline

    return BaseChronosPipeline.from_pretrained(source, revision=revision, device_map=device)


@dataclass
class Chronos(Forecaster):
    """`source` is a name on Hugging Face or a folder. It reads the last `context` steps."""

    source: str
    revision: str = "main"
    context: Annotated[int, Field(ge=16, le=8192)] = 512

    cost = 3000.0
    pretrained = True
    pipeline_class: ClassVar[str]

    def __post_init__(self) -> None:
        # Attributes are part of the cache key, so new weights in a folder give new forecasts.
        files = sorted(Path(self.source).glob("*.safetensors"))
        self.edition = [(file.name, file.stat().st_mtime_ns) for file in files]

    @property
    def pipeline(self) -> Any:
        return load_pipeline(self.source, self.revision, self.device, *self.edition)

    @abstractmethod
    def quantiles(self, windows: Floats, futures: Floats) -> torch.Tensor:
        """Shaped (origin, target, level, step ahead).

        `windows` end at each origin, and `futures` hold what is known of the steps after it. Both
        are shaped (origin, variable, step).
        """

    def fit(self, past: Past) -> None:
        self.device, self.horizons = past.device, np.array(past.horizons)
        self.targets, self.leads = past.series.positions(past.targets), past.series.leads
        if (found := type(self.pipeline).__name__) != self.pipeline_class:
            raise InputError(f"{self.source} holds a {found}, not a {self.pipeline_class}.")
        # Asked for other levels Bolt clips them to 0.1 and 0.9, so only its own are taken.
        # QuantileForecast continues them into Gaussian tails.
        self.levels = np.array(self.pipeline.quantiles)
        readings = past.trainable.values[:, self.targets]
        self.climate = np.nanquantile(readings, self.levels, axis=0).T

    def predict(self, history: Series, origins: Ints) -> QuantileForecast:
        batches = np.split(origins, range(ORIGINS_PER_BATCH, len(origins), ORIGINS_PER_BATCH))
        values = np.concatenate([self._forecast(history, batch) for batch in batches])
        return QuantileForecast(self.levels, np.sort(values))

    def _forecast(self, history: Series, origins: Ints) -> Floats:
        offsets = np.arange(1 - self.context, 1 + self.horizons.max())
        known = history.as_known(origins, offsets).swapaxes(1, 2)
        windows, futures = np.split(known, [self.context], axis=-1)
        quantiles = self.quantiles(windows, futures).numpy()
        values = quantiles[..., self.horizons - 1].transpose(0, 3, 1, 2)
        # With no reading to scale by, Chronos answers near zero in any unit.
        unseen = np.isnan(windows[:, self.targets]).all(-1)
        return np.where(unseen[:, None, :, None], self.climate, values)


@dataclass
class ChronosBolt(Chronos):
    """Forecasts each target from its own past alone."""

    source: str = "amazon/chronos-bolt-base"

    pipeline_class = "ChronosBoltPipeline"

    def quantiles(self, windows: Floats, futures: Floats) -> torch.Tensor:
        own = torch.tensor(windows[:, self.targets], dtype=torch.float32)
        flat = self.pipeline.predict(own.flatten(0, 1), int(self.horizons.max()))
        return flat.unflatten(0, own.shape[:2])


@dataclass
class Chronos2(Chronos):
    """Forecasts all variables together, so rainfall and flow inform the targets.

    Inputs that are known ahead are not forecast, but given as future covariates.
    """

    source: str = "amazon/chronos-2"

    pipeline_class = "Chronos2Pipeline"

    def quantiles(self, windows: Floats, futures: Floats) -> torch.Tensor:
        forecast, covariates = np.flatnonzero(self.leads == 0), np.flatnonzero(self.leads)
        tasks = [
            {
                "target": window[forecast],
                "past_covariates": {str(column): window[column] for column in covariates},
                "future_covariates": {str(column): future[column] for column in covariates},
            }
            for window, future in zip(windows, futures, strict=True)
        ]
        forecasts = self.pipeline.predict(tasks, int(self.horizons.max()))
        return torch.stack(forecasts)[:, np.searchsorted(forecast, self.targets)]

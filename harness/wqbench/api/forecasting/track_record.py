"""What a fit has forecast in earlier calls, so that a model is asked only for the new origins.

Calibration needs the bands of every origin since the fit, and making those anew would take most
of a call's time.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from wqbench.api.chosen_model import ChosenModel
from wqbench.core.errors import ContractError, InputError
from wqbench.core.forecasts.base import Forecast
from wqbench.execution.job import Job, prediction_in
from wqbench.execution.store import Stored
from wqbench.fingerprint.keys import digest
from wqbench.fingerprint.reads import Reads, merged
from wqbench.tasks.forecasting.outlines import rounding_allowance
from wqbench.tasks.forecasting.outlook.plan import ENOUGH_ORIGINS
from wqbench.tasks.forecasting.outlook.trial import Earlier, Latest, OutlookTrial


class TrackRecord:
    """That of one model's fit to one trial. Only a fit that has passed the audit has one."""

    def __init__(self, model: ChosenModel, job: Job, trial: OutlookTrial) -> None:
        self.model, self.job, self.trial = model, job, trial
        fit = job.stage.key, trial.training, job.seed, job.device
        self.key = digest("track record", fit, trial.protocol, type(trial))
        self.kept = model.place.store.get("forecasts", self.key)
        self.reads: Reads = self.kept.reads if self.kept else {}
        # A row for each origin: what that origin knew and the one before it did not.
        self.readings = trial.series.for_models().values[trial.test_origins]

    def latest(self) -> Latest:
        """The calibrated forecast from the trial's last origin."""
        earlier = self._what_still_holds()
        if earlier and (forecast := self._continuation_of(earlier)):
            latest, to_keep = self.trial.conclude(forecast, earlier)
        else:
            latest, to_keep = self.trial.conclude(self._ask())
            if earlier or (self.kept and not self.kept.arrays):
                to_keep = None  # it cannot be continued, and need not be tried again
        self._keep(to_keep)
        return latest

    def _what_still_holds(self) -> Earlier | None:
        """Of the origins before the first reading that is new or has been corrected."""
        if not (self.kept and (arrays := self.kept.arrays)):
            return None
        before = arrays["readings"][: len(self.readings)]
        same = np.isclose(before, self.readings[: len(before)], 0, 0, equal_nan=True).all(axis=1)
        count = np.cumprod(same).sum()
        return Earlier(arrays["bands"][:count], arrays["practice"][:count]) if count else None

    def _continuation_of(self, earlier: Earlier) -> Forecast | None:
        """Ask for the last known origin and the later ones. None unless that one comes out alike.

        It does not for a model that learns from the origins that it is asked for, as `blend` does,
        nor for one that draws samples. Such a model may also refuse to be asked for so few.
        """
        trial = self.trial
        with suppress(ContractError):
            forecast = self._ask(skipped=len(earlier.bands) - 1)
            noise = rounding_allowance(trial.series.select(trial.targets).filled())
            if (np.abs(trial.bands(forecast)[0] - earlier.bands[-1]) <= noise[:, None]).all():
                return forecast
        return None

    def _ask(self, skipped: int = 0) -> Forecast:
        """The audit takes further predictions, so a fit that has passed is spared it."""
        trial = replace(self.trial, skipped=skipped)
        stored = self.model.run(replace(self.job, trial=trial, audited=self.kept is not None))
        self.reads = merged(self.reads, stored.reads)
        return trial.validate(prediction_in(stored))

    def _keep(self, earlier: Earlier | None) -> None:
        if not self.kept and len(self.trial.test_origins) < ENOUGH_ORIGINS:
            return
        arrays = earlier._asdict() | {"readings": self.readings} if earlier else {}
        with suppress(InputError):  # a full disk is no reason to withhold the forecast
            self.model.place.store.put("forecasts", self.key, Stored({}, arrays, self.reads))

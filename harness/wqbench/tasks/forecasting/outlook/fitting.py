"""Which part of a record a forecast's model is fitted to."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wqbench.core.errors import InputError
from wqbench.core.series import Series
from wqbench.protocols.schema import Protocol
from wqbench.tasks.forecasting.extremes import Extreme
from wqbench.tasks.forecasting.folds import (
    Fold,
    first_step_used,
    require_room,
    training_needed,
)
from wqbench.tasks.forecasting.outlook.trial import OutlookTrial
from wqbench.tasks.forecasting.windows import WindowSize

RECENT_STEPS = 1000
"""The most that the default leaves out of the fit, for calibration."""
PRETRAINED_NEEDS, PRETRAINED_EXAMPLES = 72, 24
"""A model that has learned elsewhere needs three days of hours, and a day beyond its horizon."""


class Fitting(NamedTuple):
    """What settles the part of a record that a model is fitted to."""

    horizons: tuple[int, ...]
    extremes: tuple[Extreme, ...]
    protocol: Protocol
    until: str | pd.Timestamp | None
    pretrained: bool

    @property
    def reach(self) -> int:
        """The longest horizon or window."""
        return max([*self.horizons, *(extreme.steps for extreme in self.extremes)])

    @property
    def steps_needed(self) -> int:
        needed = training_needed([self.reach])
        if self.pretrained:
            return min(needed, max(PRETRAINED_NEEDS, self.reach + PRETRAINED_EXAMPLES))
        return needed

    def first_step(self, series: Series) -> int:
        """Where the part of the record starts that the protocol lets a model see.

        It is counted back from `until` if there is one, so that new readings keep the stored fit.
        """
        rules = self.protocol.forecasting
        end = len(series) if self.until is None else self._training_steps(series)
        first = first_step_used(end, rules)
        if window := WindowSize.of(rules, series.step, self.horizons):
            return max(first, end - (window.steps if self.until is None else window.training))
        return first

    def trials(
        self, series: Series, targets: tuple[str, ...], wanted: set[str]
    ) -> tuple[list[OutlookTrial], list[str]]:
        """The trials of the `wanted` targets, and those of them that have too few readings."""
        # Faulty sensors stay in the shared fit, so that a fault does not cost the stored one.
        whole = self._trial(series, targets)
        shared = whole.learnable()
        trials, unlearnable = [shared] if wanted & set(shared.targets) else [], []
        for name in sorted(wanted - set(shared.targets)):
            if own := self._trial_from_first_reading(name, whole):
                trials.append(own)
            else:
                unlearnable.append(name)
        return [trial.with_extremes(self.extremes) for trial in trials], unlearnable

    def _trial(self, series: Series, targets: tuple[str, ...]) -> OutlookTrial:
        rules, fitted = self.protocol.forecasting, self._training_steps(series)
        if window := WindowSize.of(rules, series.step, self.horizons):
            fitted = min(fitted, window.training)
        require_room(len(series) - fitted, len(self.horizons), len(targets), "a later --fit-until")
        spans = Fold.testing(fitted, len(series) + 1, rules.validation_share)
        return OutlookTrial(0, spans, series, targets, self.horizons, self.protocol)

    def _trial_from_first_reading(self, target: str, whole: OutlookTrial) -> OutlookTrial | None:
        """For a sensor that the shared fit cannot learn from, if it has readings enough."""
        read = np.flatnonzero(~np.isnan(whole.series.select([target]).values[:, 0]))
        first = read[read >= whole.spans.validation_start].min(initial=len(whole.series))
        earliest_fit = first + self.steps_needed
        if earliest_fit > len(whole.series):
            return None
        own = self if earliest_fit <= whole.spans.test_start else self._replace(until=None)
        trial = own._trial(whole.series.since(first), (target,)).learnable()
        return trial if trial.targets else None

    def _training_steps(self, series: Series) -> int:
        needed, until = self.steps_needed, self.until
        if len(series) < needed:
            option = "--horizons" if self.reach in self.horizons else "--within"
            raise InputError(
                f"The series has {len(series):,} steps, and a horizon of {self.reach} needs "
                f"{needed:,}. Give shorter {option}, or a longer record."
            )
        if until is None:
            return max(needed, len(series) - min(len(series) // 6, RECENT_STEPS))
        stamp = pd.to_datetime(until, format="ISO8601", errors="coerce")
        if pd.isna(stamp) or stamp.tz is not None:
            raise InputError(
                f"Cannot read --fit-until {until}. Write it on the data's own clock, as "
                "2024-06-30 or 2024-06-30T12:00."
            )
        steps = int(series.times.searchsorted(stamp, side="right"))
        if steps < needed:
            earliest = series.times[needed - 1]
            raise InputError(
                f"--fit-until {until} leaves too little to fit to. Give {earliest} or later."
            )
        return steps

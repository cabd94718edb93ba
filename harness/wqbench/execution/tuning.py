"""`key=tune(a,b,c)`: a job that first chooses among candidates, on its training data alone."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isfinite
from typing import Any, NamedTuple

from wqbench.execution.fitting import Fitter, Stage
from wqbench.execution.job import Job, Made
from wqbench.execution.store import Store
from wqbench.fingerprint.keys import fingerprint
from wqbench.fingerprint.reads import UNSEEN, Reads, merged
from wqbench.tasks.base import Trial


class Candidate(NamedTuple):
    """`values` are those of the tuned parameters."""

    values: dict[str, str]
    stage: Stage


class Attempt(NamedTuple):
    """A candidate's loss on the validation data, which is infinite if it gave none."""

    loss: float
    reads: Reads
    seconds: float = 0.0


def standing_for(candidates: tuple[Candidate, ...]) -> Stage:
    """The first candidate's stage, under a key that covers them all."""
    stages = [candidate.stage for candidate in candidates]
    key, versions, _ = fingerprint(TunedJob, [(values, stage.key) for values, stage in candidates])
    for stage in stages:
        versions |= stage.versions
    return replace(stages[0], key=key, versions=versions)


@dataclass(frozen=True, eq=False)
class TunedJob(Job):
    """Of equally good candidates the first is chosen, as it is when none can be validated."""

    candidates: tuple[Candidate, ...] = ()

    @property
    def quick_to_repeat(self) -> bool:
        return False  # every candidate would predict again

    def make(self) -> Made:
        validation = self.trial.validation_trial(self.seed)
        training = replace(validation.training, seed=self.seed, device=self.device)
        fitter = Fitter(training, Store(fresh=self.fresh))
        attempts = [self._attempt(each.stage, validation, fitter) for each in self.candidates]
        losses = [attempt.loss for attempt in attempts]
        best = self.candidates[losses.index(min(losses))]

        made = Job.make(replace(self, stage=best.stage))
        tuning = sum(fitter.seconds.values()) + sum(attempt.seconds for attempt in attempts)
        record = made.record | {
            "fit_seconds": made.record["fit_seconds"] + tuning,
            "chosen": best.values,
            "trials": [
                {"values": candidate.values, "loss": loss if isfinite(loss) else None}
                for candidate, loss in zip(self.candidates, losses, strict=True)
            ],
        }
        reads = merged(made.reads, *(attempt.reads for attempt in attempts))
        return Made(made.prediction, record, reads)

    def _attempt(self, stage: Stage, validation: Trial, fitter: Fitter) -> Attempt:
        try:
            if stage.declines(validation.training):
                return Attempt(inf, {})
            model = fitter.fit(stage)
            with stage.watched() as reads:
                prediction, seconds = validation.predict(model, self.seed)
            loss = validation.loss(prediction)
        except Exception:  # a rate that diverges is a fair thing to try, but failures are not kept
            return Attempt(inf, UNSEEN)
        return Attempt(
            loss if isfinite(loss) else inf, merged(fitter.reads[stage.key], reads), seconds
        )


def choices_made(jobs: Sequence[dict[str, Any]]) -> list[str]:
    """A sentence for each tuned model, from its jobs' records."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for job in jobs:
        if "chosen" in job:
            values = ",".join(f"{key}={value}" for key, value in job["chosen"].items())
            validated = any(trial["loss"] is not None for trial in job["trials"])
            counts[job["model"]][values if validated else f"{values} for want of validation"] += 1
    return [
        f"{model} chose "
        + "; ".join(
            f"{values} in {n} of {chosen.total()} fits" for values, n in chosen.most_common()
        )
        + "."
        for model, chosen in counts.items()
    ]

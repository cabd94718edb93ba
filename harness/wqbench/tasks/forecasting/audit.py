"""The look-ahead audit: scored forecasts are replayed without the data that followed them.

A replay on the history cut at its origin that gives the scored forecast clears that origin. One
that does not is only a doubt, since samplers, online learners and rounding all depend on what else
is asked. A doubt is settled by asking one question twice, with the true future and with another.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from wqbench.core.arrays import Floats, Ints
from wqbench.core.forecasts.base import Forecast
from wqbench.core.series import Series
from wqbench.tasks.audit.evidence import agree, differs, require_repeatable, varied
from wqbench.tasks.audit.replay import AuditError, Replayer, Unanswered, predict_and_audit
from wqbench.tasks.base import TimedPrediction
from wqbench.tasks.forecasting.futures import FAR, prolonged, with_another_future
from wqbench.tasks.forecasting.outlines import outline, outline_at, rounding_allowance
from wqbench.tasks.forecasting.suspects import choose_suspects

if TYPE_CHECKING:
    from wqbench.tasks.forecasting.trial import ForecastTrial

FEW, MANY = 4, 128
"""Origins in a replay. A model that refuses few is asked for many, and then for all."""
REPLAYED_IN_FULL = 2
HALF_PRECISION = 2**-6
"""Two units in the last place of bfloat16, relative to the value."""

LATER_DATA = (
    "Use only history.values[: origin + 1]: look for a centred window or filter, a scaler fitted "
    "in predict, or an error used before its reading is due."
)
FILL_FORWARD = "Fill gaps from the past only: interpolation uses the next reading."
BATCH = "It does so only in a large batch of origins."
MEMO = "A cache seems to hold on to that data."


def audited_prediction(trial: "ForecastTrial", model: Any, seed: int) -> TimedPrediction:
    return predict_and_audit(
        trial, model, seed, lambda scored, replayer: Audit(trial, scored, replayer, seed).run()
    )


class Audit:
    """Of one scored forecast. It is an audit, not a sandbox."""

    def __init__(
        self, trial: "ForecastTrial", scored: Forecast, replayer: Replayer, seed: int
    ) -> None:
        self.trial, self.scored, self.replayer = trial, scored, replayer
        self.history, self.origins = trial.question
        self.rng = np.random.default_rng(seed)
        values = self.history.select(trial.targets).filled()
        self.tolerance, self.spread = rounding_allowance(values), np.nanstd(values, axis=0)

    def run(self) -> None:
        trial = self.trial
        if len(self.origins) < 2:
            return
        suspects = choose_suspects(
            self.history,
            self.origins,
            trial.targets,
            trial.horizons,
            self.scored.mean(),
            trial.protocol.forecasting.staleness,
            self.rng,
        )
        if doubts := self._doubts(suspects):
            self._settle(doubts)
        self._provoke()

    def _doubts(self, suspects: Ints) -> list[int]:
        """The origins at which a cut history gives another forecast, the largest change first."""
        changes: dict[int, float] = {}
        online = False  # whether its forecasts depend on the earlier origins that it is asked for
        for origin in suspects.tolist():  # they rise, so the model has seen nothing later
            change = self._change_when_cut(origin, complete=online)
            if change is not None and not online and not changes:
                change = self._change_when_cut(origin, complete=True)
                online = change is None
            if change is not None:
                changes[origin] = change
        return sorted(changes, key=changes.__getitem__, reverse=True)

    def _change_when_cut(self, origin: int, complete: bool) -> float | None:
        """None if the replay gives the scored forecast. If `complete`, it has all origins."""
        scored, earlier = self._scored(origin), self._up_to(origin)
        for count in [len(earlier)] if complete else [FEW, MANY, len(earlier)]:
            with suppress(Unanswered):
                replayed = self._cut(origin, earlier[-count:], screening=not complete)
                if agree(scored, replayed, self.tolerance):
                    return None
                return float((np.abs(scored - replayed) / self._unit(origin)).max())
        return 0.0

    def _settle(self, doubts: list[int]) -> None:
        rows = np.searchsorted(self.origins, doubts)
        few = self.origins[np.unique([*(rows - 1).clip(0), *rows, len(self.origins) - 1])]
        asked, shown = self._first_answered(few)
        again, every_row = self.replayer.ask(self.history, asked), np.arange(len(asked))
        require_repeatable(outline(shown, every_row), outline(again, every_row), self.tolerance)
        for rank, origin in enumerate(doubts):
            with suppress(Unanswered):
                if self._swap_matters(
                    self.history, origin, asked, outline_at(shown, asked, origin)
                ):
                    self._accuse(origin)
            if rank < REPLAYED_IN_FULL:
                self._replay_in_full(origin)

    def _first_answered(self, few: Ints) -> tuple[Ints, Forecast]:
        *smaller, whole = self._widening(few)
        for asked in smaller:
            with suppress(Unanswered):
                return asked, self.replayer.ask(self.history, asked)
        return whole, self.replayer.ask(self.history, whole)

    def _replay_in_full(self, origin: int) -> None:
        """With every origin, as it was scored, for what shows only in the scored call."""
        asked, scored = self._up_to(origin), self._scored(origin)
        try:
            replayed = self.replayer.ask(self.history.head(origin + 1), asked)
        except Unanswered:
            replayed = None
        if replayed and agree(scored, outline_at(replayed, asked, origin), self.tolerance):
            return
        if self._swap_matters(self.history, origin, self.origins, known=scored):
            self._accuse(origin, BATCH)
        if replayed and self._only_the_end_differs(origin, replayed):
            self._accuse(origin, MEMO)

    def _only_the_end_differs(self, origin: int, replayed: Forecast) -> bool:
        """A cache that the replayer cannot reach ignores a swap, but gives itself away in a cut."""
        asked, scored = self._up_to(origin), self._scored(origin)
        early = np.linspace(0, len(asked) // 2, 64).astype(int)
        noise = np.abs(outline(self.scored, early) - outline(replayed, early)).max((0, 1))
        rounding = HALF_PRECISION * np.maximum(np.abs(scored), self.spread) + self.tolerance
        if (noise > rounding).any():
            return False

        def experiment(attempt: int) -> tuple[Floats, Floats]:
            if attempt == 0:
                return scored, outline_at(replayed, asked, origin)
            some = self._varied(self.origins, origin, attempt)
            shown = self._answer(self.history, origin, some, attempt)
            return shown, self._cut(origin, some[some <= origin], attempt)

        return differs(experiment, rounding + 10 * noise, self._unit(origin))

    def _provoke(self) -> None:
        """Invite a leak by a gap that the data lacks, and magnify a faint one."""
        origin = self._well_observed()
        # One step long, because many models interpolate only short gaps.
        at_origin = np.arange(len(self.history))[:, None] == origin
        gapped = replace(self.history, values=np.where(at_origin, np.nan, self.history.values))
        if (with_gap := self._far_future_matters(gapped, origin)) is False:
            return
        if self._far_future_matters(self.history, origin):
            self._accuse(origin)
        if with_gap:
            raise AuditError(
                f"Look-ahead: given a gap at {self.history.times[origin]}, the forecast from "
                f"there changes with later data. {FILL_FORWARD}"
            )

    def _far_future_matters(self, history: Series, origin: int) -> bool | None:
        """None if the model cannot take this history."""
        # Online learners get errors that have and have not matured.
        longest = max(self.trial.horizons)
        near = origin + np.array([-longest - 2, -longest + 1, -5, -2, -1, 0, 1, 5])
        few = np.unique([*near.clip(self.origins[0], self.origins[-1]), self.origins[-1]])
        for asked in self._widening(few):
            for far_out in (True, False):  # an honest model may overflow on far-out values
                with suppress(Unanswered):
                    return self._swap_matters(history, origin, asked, far_out=far_out)
        return None

    def _swap_matters(
        self,
        history: Series,
        origin: int,
        asked: Ints,
        known: Floats | None = None,
        far_out: bool = False,
    ) -> bool:
        """Whether another future changes the forecast. `known` is that with the true future."""
        other = with_another_future(history, origin, far_out, self.rng)

        def experiment(attempt: int) -> tuple[Floats, Floats]:
            # Each attempt has another length, and is asked up to its last step like any history.
            some = np.union1d(self._varied(asked, origin, attempt), [len(history) - 1 + attempt])
            hidden = self._answer(prolonged(other, attempt), origin, some, attempt)
            if attempt == 0 and known is not None:
                return known, hidden
            return self._answer(prolonged(history, attempt), origin, some, attempt), hidden

        return differs(experiment, self.tolerance * (FAR if far_out else 1), self._unit(origin))

    def _accuse(self, origin: int, hint: str = "") -> NoReturn:
        missing = np.array(self.history.names)[np.isnan(self.history.values[origin])]
        in_gap = f"There, {missing[0]} has a gap. {FILL_FORWARD}" if len(missing) else ""
        found = f"the forecast from {self.history.times[origin]} changes with later data."
        raise AuditError(" ".join(filter(None, ["Look-ahead:", found, hint, in_gap, LATER_DATA])))

    def _answer(
        self, history: Series, origin: int, asked: Ints, attempt: int = 0, screening: bool = False
    ) -> Floats:
        forecast = self.replayer.ask(history, asked, attempt=attempt, screening=screening)
        return outline_at(forecast, asked, origin)

    def _cut(self, origin: int, asked: Ints, attempt: int = 0, screening: bool = False) -> Floats:
        return self._answer(self.history.head(origin + 1), origin, asked, attempt, screening)

    def _scored(self, origin: int) -> Floats:
        return outline_at(self.scored, self.origins, origin)

    def _up_to(self, origin: int) -> Ints:
        return self.origins[self.origins <= origin]

    def _varied(self, asked: Ints, origin: int, attempt: int) -> Ints:
        return varied(asked, self.origins, [origin, self.origins[-1]], attempt)

    def _widening(self, few: Ints) -> Iterator[Ints]:
        """These origins, and then with more and more others, for a model that refuses so few."""
        yield few
        yield np.union1d(few, self.origins[:MANY])
        yield np.union1d(few, self.origins)

    def _unit(self, origin: int) -> Floats:
        """The width of each cell's scored forecast, or for a point the target's spread."""
        row = np.searchsorted(self.origins, [origin]).clip(max=len(self.origins) - 1)
        width = np.ptp(outline(self.scored, row)[0], axis=0)
        return (width if self.scored.is_distribution else self.spread) + self.tolerance

    def _well_observed(self) -> int:
        """One of the middle half of the origins at which most variables were read."""
        room = self.origins[:-1]
        observed = (~np.isnan(self.history.values[room])).sum(1)
        best = room[observed == observed.max()]
        return int(self.rng.choice(best[len(best) // 4 : len(best) * 3 // 4 + 1]))

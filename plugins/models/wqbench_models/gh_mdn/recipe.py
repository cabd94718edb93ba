"""The two ways to train the paper's layers, and the parameters that every stage takes."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import Field, NonNegativeFloat

from wqbench import Forecaster

RecipeName = Literal["fast", "paper"]
Chance = Annotated[float, Field(ge=0, lt=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Units = Annotated[int, Field(gt=0, le=1024)]
S = TypeVar("S", bound="Settings")

BATCHES_PER_EPOCH = 10  # in the fast recipe, whose cost does not grow with the series


@dataclass(frozen=True)
class Recipe:
    """Each scored step of a segment follows at least `window` steps, its own included."""

    window: int
    scored: int
    batch_size: int
    dropout: float
    l2: float


RECIPES = {
    "paper": Recipe(window=72, scored=1, batch_size=64, dropout=0.3, l2=1e-3),
    "fast": Recipe(window=17, scored=32, batch_size=16, dropout=0.1, l2=0),
}


class Budget(NamedTuple):
    lr: float
    epochs: int

    def unless(self, lr: float | None, epochs: int | None) -> "Budget":
        return Budget(lr or self.lr, epochs or self.epochs)


@dataclass
class Settings(Forecaster):
    """A parameter left at None takes its value from the recipe."""

    recipe: RecipeName = "fast"
    window: Annotated[int, Field(gt=0, le=2048)] | None = None
    batch_size: Annotated[int, Field(gt=0, le=4096)] | None = None
    dropout: Chance | None = None
    l2: NonNegativeFloat | None = None
    exogenous: bool = True

    @property
    def fast(self) -> bool:
        return self.recipe == "fast"

    @property
    def defaults(self) -> Recipe:
        return RECIPES[self.recipe]

    @property
    def preset(self) -> Recipe:
        given = {k: v for k, v in self._shared_with(Recipe).items() if v is not None}
        return replace(self.defaults, **given)

    def stage(self, kind: type[S]) -> S:
        """An earlier stage, given only the parameters that shape it, so that fits are shared."""
        return kind(**self._shared_with(kind))

    def _shared_with(self, kind: Any) -> dict[str, Any]:
        own = {field.name for field in fields(self)}
        return {f.name: getattr(self, f.name) for f in fields(kind) if f.name in own}

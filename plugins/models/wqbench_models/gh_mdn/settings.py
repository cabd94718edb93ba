"""The parameters that every model of the paper takes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import Field, NonNegativeFloat

from wqbench import Forecaster
from wqbench_models.gh_mdn.recipe import RECIPES, Recipe

LearningRate = Annotated[float, Field(gt=0, le=1)]
Units = Annotated[int, Field(gt=0, le=1024)]
S = TypeVar("S", bound="Settings")


@dataclass
class Settings(Forecaster):
    """A parameter left at None takes its value from the recipe."""

    recipe: Literal["fast", "paper"] = "fast"
    window: Annotated[int, Field(gt=0, le=2048)] | None = None
    batch_size: Annotated[int, Field(gt=0, le=4096)] | None = None
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    l2: NonNegativeFloat | None = None
    exogenous: bool = True

    recipes: ClassVar[Mapping[str, Recipe]] = RECIPES

    @property
    def chosen_recipe(self) -> Recipe:
        """The recipe that `recipe` names, with the parameters that were given in their places."""
        given = {k: v for k, v in self._shared_with(Recipe).items() if v is not None}
        return replace(self.recipes[self.recipe], **given)

    def part(self, kind: type[S]) -> S:
        """A model to build on, given only the parameters that shape it, so that fits are shared."""
        return kind(**self._shared_with(kind))

    def _shared_with(self, kind: Any) -> dict[str, Any]:
        own = {field.name for field in fields(self)}
        return {f.name: getattr(self, f.name) for f in fields(kind) if f.name in own}

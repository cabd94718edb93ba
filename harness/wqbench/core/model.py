"""The base classes of model plugins."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar

from wqbench.core.arrays import Arrays, Floats, Ints
from wqbench.core.copying import copy_model
from wqbench.core.forecasts.base import Forecast
from wqbench.core.forecasts.classes import ClassProbabilities
from wqbench.core.series import Series
from wqbench.core.training import Examples, Past, Training

T = TypeVar("T", bound=Training)


class Model(ABC, Generic[T]):
    """What forecasters and classifiers share.

    The constructor's arguments are the model's parameters, `name[key=value]`, checked against
    their annotations. Each is kept in an attribute of the same name, as a dataclass does.
    """

    cost: ClassVar[float] = 1.0
    """Rough seconds per fit. Long jobs start first."""

    pretrained: ClassVar[bool] = False
    """Whether it learned from outside data, which may include the test spans."""

    trained_on: ClassVar[tuple[str, ...]] = ()
    """The datasets and suites among that data, by name. A board that scores one says so."""

    needs_every_stage: ClassVar[bool] = True
    """If not, a model in `builds_on` that declines the data is None in `upstream`."""

    only_combines: ClassVar[bool] = False
    """Whether it only calls `predict` of the models in `upstream`, which shortens its audit.

    It counts only if the model and all that it builds on are built in.
    """

    gains_from_gpu: ClassVar[bool | None] = None
    """Whether `--device auto` gives it a GPU, where there is one.

    Unless it says so, a built-in model does not get one, and an outside model does if its code uses
    a library that might compute on one.
    """

    shared_by_copies: ClassVar[tuple[str, ...]] = ()
    """Attributes that copies share, such as a lock or a library's fitted model.

    A model is copied before each fit and for the audit, so neither `fit` nor `predict` may change
    such an object, though `fit` may make a new one.
    """

    @abstractmethod
    def fit(self, training: T, /) -> None:
        """Learn from the training data."""

    def declines(self, training: T, /) -> str | None:
        """The reason why this model does not suit the data, if it does not."""
        return None

    def builds_on(self) -> Sequence["Model[T] | str"]:
        """Unfitted models, or their names. Each is fitted once and arrives in `upstream`."""
        return ()

    def state(self) -> Arrays | None:
        """What `fit` learned, upstream models apart, so that the fit can be cached."""
        return None

    def restore(self, training: T, state: Arrays, /) -> None:
        """Stand in for `fit`, given what `state` returned after a fit to the same data."""
        self.fit(training)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy that can be fitted or asked without changing this model."""
        if of_another_base := getattr(super(), "__deepcopy__", None):
            return of_another_base(memo)
        return copy_model(self, self.shared_by_copies, memo)


class Forecaster(Model[Past]):
    """A model of a station's next readings."""

    @abstractmethod
    def predict(self, history: Series, origins: Ints, /) -> Forecast:
        """Forecast from each origin, shaped (origin, horizon, target).

        `history` is the training series continued to the last origin, and `origins` are rising
        positions in it. The forecast from origin t may use `history.values[: t + 1]` only.
        """


class Classifier(Model[Examples]):
    """A model of a sample's class."""

    @abstractmethod
    def predict(self, features: Floats, /) -> ClassProbabilities:
        """Give each row's class probabilities, using no other row."""

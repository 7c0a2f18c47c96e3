"""The plugin contracts. A plugin is a name, a model of its settings, and a function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from reducta.core.result import Direction, Result, Table
from reducta.core.settings.model import Settings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from reducta.core.data.raw import RawTable, Reading
    from reducta.core.sql import Sql
    from reducta.core.view import Data

F = TypeVar("F", bound=Callable[..., Any])
P = TypeVar("P", bound="Plugin[Any]")


@dataclass(frozen=True, kw_only=True)
class Plugin(Generic[F]):
    """Registered by an entry point in the group `reducta.ROLE`, under its own name."""

    role: ClassVar[str]
    name: str
    settings: type[Settings]
    function: F

    @property
    def doc(self) -> str:
        """The function's docstring. Its first line is the summary."""
        return inspect.getdoc(self.function) or ""

    @classmethod
    def declare(
        cls: type[P], name: str, settings: type[Settings] = Settings, **traits: Any
    ) -> Callable[[Callable[..., Any]], P]:
        """A decorator that makes a function this kind of plugin."""
        return lambda function: cls(name=name, settings=settings, function=function, **traits)


@dataclass(frozen=True, kw_only=True)
class Analysis(Plugin[Callable[["Data", Any], Result]]):
    """A kind of statement: `(data, settings) -> Result`."""

    role = "analysis"
    tables: Mapping[str, Table]
    shape: Callable[[Data, Any], Mapping[str, Table]] | None = None
    """The tables, where their columns depend on the settings; `tables` then documents them."""
    queries: Callable[[Data, Any], Sequence[Sql]] | None = None
    """The SQL that it stands on, for `explain` and the report."""
    all_parts: bool = False
    """Whether it gets all the parts at once, and not each in turn."""


@dataclass(frozen=True, kw_only=True)
class Source(Plugin[Callable[["Reading", Any], "RawTable"]]):
    """A reader: `(reading, settings) -> RawTable`."""

    role = "source"
    suffixes: tuple[str, ...] = ()
    """The endings of the files that it reads. A source with none reads no file."""


@dataclass(frozen=True)
class Context:
    """What a technique may know of its input: a float matrix, with NaN for a missing value."""

    categorical: tuple[bool, ...]
    """Which columns hold codes of categories."""
    seed: int
    named: bool = False
    """Whether the spec named the attributes, and did not leave the choice to `*`."""


@dataclass(frozen=True, kw_only=True)
class Technique(Plugin[Callable[[Any, Context], Any]]):
    """A factory: `(settings, context) ->` an unfitted scikit-learn estimator."""


@dataclass(frozen=True, kw_only=True)
class Transform(Technique):
    """Changes values, column by column, and keeps the columns."""

    role = "transform"
    cuts: Callable[..., list[NDArray[np.float64]] | None] | None = None
    """Makes it a discretiser: `(settings, X, y, categorical, fixed) ->` the cuts of each column."""
    supervised: bool = False
    """Whether it needs the classes."""


@dataclass(frozen=True, kw_only=True)
class Selector(Technique):
    """Picks columns, and tells which by `get_support()`."""

    role = "selector"


@dataclass(frozen=True, kw_only=True)
class Classifier(Technique):
    """Learns 0 (clean) from 1 (faulty). It may have `abstains(X)` and `feature_importances_`."""

    role = "classifier"
    size_alone: bool = False
    """Whether it is given the `size` column, as it is, in place of the attributes."""


@dataclass(frozen=True, kw_only=True)
class Estimator(Technique):
    """Learns an amount."""

    role = "estimator"


@dataclass(frozen=True)
class Sample:
    """The rows that a validation divides. Rows of one group must stay on one side."""

    classes: NDArray[np.intp]
    groups: NDArray[np.intp]
    seed: int


@dataclass(frozen=True)
class Fold:
    """Row numbers. With no `train`, all the rows that are not tested train."""

    repeat: int
    number: int
    test: NDArray[np.intp]
    train: NDArray[np.intp] | None = None


@dataclass(frozen=True)
class Folds:
    folds: Sequence[Fold]
    description: str
    pooled: bool = False
    """Whether the folds are too small to be scored one by one."""
    notes: Sequence[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Validation(Plugin[Callable[[Any, Sample], Folds]]):
    """A way to divide rows: `(settings, sample) -> Folds`."""

    role = "validation"


@dataclass(frozen=True)
class Predictions:
    """For each row: whether it is faulty, its score, and 1, 0 or -1 for no prediction."""

    actual: NDArray[np.bool_]
    score: NDArray[np.float64]
    predicted: NDArray[np.int8]


@dataclass(frozen=True)
class Undefined:
    """Why a figure has no value."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class Index(Plugin[Callable[[Any, Predictions], float | Undefined]]):
    """A measure of predictions: `(settings, predictions) -> float | Undefined`."""

    role = "index"
    best: Direction
    bounds: tuple[float, float]
    needs: Literal["labels", "scores"]


@dataclass(frozen=True)
class Deviations:
    """For each item: its share of `n` rows, the share expected by chance, and so on."""

    n: NDArray[np.int64]
    observed: NDArray[np.float64]
    expected: NDArray[np.float64]
    difference: NDArray[np.float64]
    """Observed less expected, rounded only once, so that equal differences are equal floats."""
    variance: NDArray[np.float64]
    """That of the observed share, by chance."""


@dataclass(frozen=True, kw_only=True)
class Metric(Plugin[Callable[[Any, Deviations], "NDArray[np.float64]"]]):
    """How interesting items are: `(settings, deviations) ->` a score for each."""

    role = "metric"
    interest: Callable[[Deviations], NDArray[np.float64]] | None = None
    """What items are ordered by, largest first. With none, the size of the score."""


@dataclass(frozen=True)
class Paired:
    """Two techniques' scores on the same folds, and the mean ratio of test to training rows."""

    a: NDArray[np.float64]
    b: NDArray[np.float64]
    test_share: float


@dataclass(frozen=True, kw_only=True)
class Test(Plugin[Callable[[Any, Paired], float | Undefined]]):
    """A statistical test: `(settings, paired) ->` a two-sided p-value."""

    role = "test"


ROLES: dict[str, type[Plugin[Any]]] = {
    kind.role: kind
    for kind in (
        Analysis,
        Source,
        Transform,
        Selector,
        Classifier,
        Estimator,
        Validation,
        Index,
        Metric,
        Test,
    )
}

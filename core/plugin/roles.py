"""The plugin contracts. A plugin is a name, a model of its settings, and a function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from reducta.core.results.result import Direction, Result, Table
from reducta.core.settings.model import Settings
from reducta.core.settings.threshold import Threshold, ThresholdSettings, with_threshold

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from reducta.core.analysis.data import Data
    from reducta.core.data.raw import RawTable, Reading
    from reducta.core.learning.pipeline import PipelineSpec, TrainingRows, Tuning
    from reducta.core.learning.temporal.timeline import Timeline
    from reducta.core.schema.parts import Part
    from reducta.core.sql import Sql

Targets = Literal["classes", "amounts", "any"]
Spans = Literal["part", "releases", "projects"]

F = TypeVar("F", bound=Callable[..., Any])
P = TypeVar("P", bound="Plugin[Any]")


@dataclass(frozen=True, kw_only=True)
class Plugin(Generic[F]):
    """The base of every role. An entry point in the group `reducta.ROLE` registers a plugin."""

    role: ClassVar[str]
    name: str
    settings: type[Settings]
    function: F

    @property
    def doc(self) -> str:
        """Returns the function's docstring, whose first line is the summary."""
        return inspect.getdoc(self.function) or ""

    @classmethod
    def declare(
        cls: type[P], name: str, settings: type[Settings] = Settings, **traits: Any
    ) -> Callable[[Callable[..., Any]], P]:
        """Returns a decorator that makes a function a plugin of this role.

        Args:
            name: What a spec calls the plugin. Its entry point must have the same name.
            settings: The model of its settings.
            **traits: The other fields of the role, such as the `tables` of an analysis.
        """
        return lambda function: cls(name=name, settings=settings, function=function, **traits)


@dataclass(frozen=True, kw_only=True)
class Analysis(Plugin[Callable[["Data", Any], Result]]):
    """A kind of statement. Its function is `(data, settings) -> Result`."""

    role = "analysis"
    tables: Mapping[str, Table]
    shape: Callable[[Data, Any], Mapping[str, Table]] | None = None
    """Returns the tables, if their columns depend on the settings. `tables` then documents them."""
    queries: Callable[[Data, Any], Sequence[Sql]] | None = None
    """Returns the SQL that it runs, for `explain` and the report."""
    all_parts: bool = False
    """Whether it gets all the parts at once, and not each in turn."""
    gate: bool = False
    """Whether it checks something, so that CI reports it as a test."""


@dataclass(frozen=True, kw_only=True)
class Source(Plugin[Callable[["Reading", Any], "RawTable"]]):
    """A reader of data. Its function is `(reading, settings) -> RawTable`."""

    role = "source"
    suffixes: tuple[str, ...] = ()
    """The endings of the files that it reads, or their whole names in lower case if they have no
    ending. A source with none reads no file."""
    recognizes: Callable[[str], bool] | None = None
    """Tells from the start of a file whether it is this source's, where sources share an ending."""
    keeps_confines: bool = False
    """Whether a source that reads no file obeys `api.sources.sandbox`, as the service requires."""
    folder_hint: Callable[[Path], str | None] | None = None
    """Given a folder that a spec names as a file, says how this source could read it, if it can."""


@dataclass(frozen=True)
class Context:
    """Describes the input of a technique, which is a float matrix with NaN for a missing value."""

    categorical: tuple[bool, ...]
    """Which columns hold codes of categories."""
    seed: int
    named: bool = False
    """Whether the spec or a selector chose the attributes, and did not leave that to `*`."""
    names: tuple[str, ...] = ()
    labels: tuple[tuple[str, ...] | None, ...] = ()
    """For each category of the data, its labels by code."""
    size: int | None = None
    """Which column is the `size`, if one is."""
    amounts: bool = False
    """Whether the target is an amount, and not a class."""
    transforms: tuple[str, ...] = ()
    """For a `check`: the names of the technique's transforms."""
    learner: Callable[[Context], Any] | None = None
    """For a selector that `wraps`: makes the classifier or estimator that follows it."""
    threshold: Threshold = "mcc"
    """The rule by which a classifier flags rows. Reducta applies it, so a plugin may ignore it."""
    add_threshold: Callable[[Any, Threshold, int], Any] | None = None
    """Wraps a classifier that is a part of another, given its threshold and a seed. Reducta sets
    it in every context that it makes, and a `Choice` calls it."""
    across_projects: bool = False
    """Whether the model is for a project that does not train it."""

    def taking(self, columns: Sequence[int]) -> Context:
        """Returns the context of some of the columns.

        Args:
            columns: Their positions in the matrix.
        """
        return replace(
            self,
            categorical=tuple(self.categorical[j] for j in columns),
            names=tuple(self.names[j] for j in columns if self.names),
            labels=tuple(self.labels[j] for j in columns if self.labels),
            size=next((at for at, j in enumerate(columns) if j == self.size), None),
        )


@dataclass(frozen=True)
class Objection:
    """Why a technique cannot use the data, such as "is not positive"."""

    why: str
    help: str
    column: int | Literal["target"] | None = None
    rows: NDArray[np.bool_] | None = None
    """Which rows are the cause."""


@dataclass(frozen=True, kw_only=True)
class Stage(Plugin[Callable[[Any, Context], Any]]):
    """A factory: `(settings, context) ->` an unfitted scikit-learn estimator."""

    targets: Targets = "any"
    check: Callable[[Any, Context, Any, Any], Iterable[Objection]] | None = None
    """`(settings, context, X, y) ->` objections to the data as it was read; new rows have no y."""
    knows: Callable[[Context], Iterable[int]] | None = None
    """The columns whose labels it knows the meaning of, even those that training never showed."""
    tunes: Callable[[PipelineSpec, TrainingRows], Tuning] | None = None
    """For a learner that stands for several: chooses the one to fit, by the training rows."""
    untuned: Callable[[Any], Any] | None = None
    """For such a learner: given its `Choice`, returns the one that its gain is measured by."""


@dataclass(frozen=True, kw_only=True)
class Transform(Stage):
    """Changes values or, with `fit_resample`, changes the training rows.

    Once fitted, it may say by `categorical_out_` which of its columns now hold codes. One that
    makes new columns has `sources_out_`, a boolean matrix with a row for each column that it gives,
    which marks the columns of its input that this one is computed from.
    """

    role = "transform"
    cuts: Callable[..., list[NDArray[np.float64]] | None] | None = None
    """Makes it a discretiser: `(settings, X, y, categorical, fixed) ->` the cuts of each column."""
    sees_scored_rows: bool = False
    """Whether it picks training rows to suit the rows that are to be scored. Their attributes are
    set as its parameter `scored`, so the technique is fitted again for each set of new rows."""


@dataclass(frozen=True, kw_only=True)
class Selector(Stage):
    """Picks columns, and tells which by `get_support()`."""

    role = "selector"
    wraps: bool = False
    """Whether it tries subsets on the learner that follows, so that learners cannot share it."""


@dataclass(frozen=True, kw_only=True)
class Classifier(Stage):
    """Learns 0 (clean) from 1 (faulty). It may have `abstains(X)` and `feature_importances_`.

    Its `settings` gain the argument `threshold`, unless they have a field of that name already.
    """

    role = "classifier"
    targets: Targets = "classes"
    size_alone: bool = False
    """Whether it is given the `size` column, as it is, in place of the attributes."""
    per_line: bool = False
    """Whether its score is a risk for each line. It then gets the `size` beside the attributes."""
    flags_by: Literal["threshold", "predict", "parts"] = "threshold"
    """What flags a row: a threshold on its score; its own `predict`, unless the spec gives it a
    `threshold`; or the classifiers that it combines, to which it hands its threshold."""
    pretrained_on: str = ""
    """What it has learned from already, such as `20 public projects`. Where a history is too small
    to learn from, `predict` then calls the estimator's `start(X)` in place of its `fit`."""
    calibrated: bool = False
    """Whether its score is the chance that a row is faulty, and may be shown as a percentage."""
    declared_settings: type[Settings] = field(init=False)
    """The settings as the plugin declared them, which are those that its function is given."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "declared_settings", self.settings)
        if "threshold" not in {*self.settings.fields(), *self.settings.model_fields}:
            default = "own" if self.flags_by == "predict" else "mcc"
            object.__setattr__(self, "settings", with_threshold(self.settings, default))

    @property
    def takes_threshold(self) -> bool:
        """Returns whether its `threshold` is the common argument, and not a setting of its own."""
        added = self.settings is not self.declared_settings
        return added or issubclass(self.settings, ThresholdSettings)


@dataclass(frozen=True, kw_only=True)
class Estimator(Stage):
    """Learns an amount. It may have `feature_importances_`."""

    role = "estimator"
    targets: Targets = "amounts"
    counts: bool = False
    """Whether it is for counts, many of which are 0, so that relative errors do not suit it."""


@dataclass(frozen=True)
class Sample:
    """The rows that a validation divides. Rows of one group must stay on one side."""

    classes: NDArray[np.intp]
    """All 0 where the target is an amount."""
    groups: NDArray[np.intp]
    seed: int
    parts: Mapping[Part, NDArray[np.intp]] = field(default_factory=dict)
    """The rows of each part, with a project's releases in order."""
    timeline: Timeline | None = None
    """When each row arose and when its label was known, if the data has a `time`."""
    has_declared_groups: bool = False
    """Whether the spec sets `group`. Otherwise a group is only the copies of a record."""
    rows_where: Callable[[Sql], NDArray[np.intp]] | None = None
    """Returns the rows on which a condition is true. Reducta sets it in every sample."""


@dataclass(frozen=True)
class Fold:
    """One split of the rows, by row number. With no `train`, all the untested rows train."""

    repeat: int
    number: int
    test: NDArray[np.intp]
    train: NDArray[np.intp] | None = None
    period: tuple[float, float] | None = None
    """If the fold tests a period, the first and last time in it, in seconds since 1970."""
    trained_on: str | None = None
    """If one project trains alone, its name."""


@dataclass(frozen=True)
class Folds:
    """The folds that a validation made, with a description of them for the reader."""

    folds: Sequence[Fold]
    description: str
    pooled: bool = False
    """Whether the folds are too small to be scored one by one."""
    notes: Sequence[str] = field(default_factory=list)
    for_ranking: Sequence[Fold] = ()
    """Further folds that each hold both classes, for the indices that compare the scores of rows.
    A validation needs them if its own folds would make those indices compare different models."""


@dataclass(frozen=True, kw_only=True)
class Validation(Plugin[Callable[[Any, Sample], Folds]]):
    """A way to divide rows into folds. Its function is `(settings, sample) -> Folds`."""

    role = "validation"
    spans: Spans = "part"
    """What one sample holds: a part, all the releases of a project in order, or everything."""
    spans_of: Callable[[Any], Spans] | None = None
    """Returns the same from the settings, if it depends on them."""
    needs_time: bool = False
    """Whether it goes by the `timeline` of the sample, so that the data must have a `time`."""
    across_projects: bool = False
    """Whether it tests each project by a model of others, to which a learner may then adapt."""
    final_rows: Callable[[Any, Sample], NDArray[np.intp]] | None = None
    """`(settings, sample) ->` the rows that train a model which is kept for use, if not all do."""


@dataclass(frozen=True)
class Predictions:
    """A technique's predictions for some rows. Each field has one value for each row."""

    actual: NDArray[Any]
    """Whether it is faulty, or its amount."""
    score: NDArray[np.float64]
    predicted: NDArray[Any]
    """1, 0 or -1 for no prediction; or the estimate."""
    size: NDArray[np.float64] | None = None
    """Its lines of code, at least 1."""
    priority: NDArray[np.float64] | None = None
    """The highest are inspected first: the score for each line, or a size baseline's own."""
    guess: NDArray[np.float64] | None = None
    """The mean error of taking a training row's amount for its own."""
    attributes: NDArray[np.intp] | None = None
    """How many attributes its model needs."""
    weight: NDArray[np.float64] | None = None
    """Its `weight`, where the target is a class and the weights differ."""

    def taking(self, rows: NDArray[Any]) -> Predictions:
        """Returns the predictions for some of the rows.

        Args:
            rows: Their positions, or a boolean mask.
        """
        return Predictions(**{k: v[rows] for k, v in vars(self).items() if v is not None})


@dataclass(frozen=True)
class Undefined:
    """Why a figure has no value."""

    reason: str


@dataclass(frozen=True, kw_only=True)
class Index(Plugin[Callable[[Any, Predictions], float | Undefined]]):
    """A measure of predictions. Its function is `(settings, predictions) -> float | Undefined`."""

    role = "index"
    best: Direction
    bounds: tuple[float, float]
    needs: Literal["labels", "scores", "sizes", "amounts", "model"]
    """Indices of labels and of amounts pool the rows of the folds; others average the folds."""
    errors: Callable[[Predictions], NDArray[np.float64]] | None = None
    """For an index of amounts, the error of each row, on which a test of ranks works."""
    mean_over: Literal["rows", "pairs"] | None = None
    """For an index of scores, whether it is a mean over single rows, or over pairs of a faulty and
    a clean row. Either can be measured without bias on folds of any size."""
    counts: bool = False
    """For an index that needs sizes, whether `actual` may also be a count of faults."""


@dataclass(frozen=True)
class Deviations:
    """How far each item's observed share of `n` rows is from the share that chance would give."""

    n: NDArray[np.int64]
    observed: NDArray[np.float64]
    expected: NDArray[np.float64]
    difference: NDArray[np.float64]
    """Observed less expected, rounded only once, so that equal differences are equal floats."""
    variance: NDArray[np.float64]
    """That of the observed share, by chance."""


@dataclass(frozen=True, kw_only=True)
class Metric(Plugin[Callable[[Any, Deviations], "NDArray[np.float64]"]]):
    """Scores how interesting items are. Its function is `(settings, deviations) -> scores`."""

    role = "metric"
    interest: Callable[[Deviations], NDArray[np.float64]] | None = None
    """What items are ordered by, largest first. With none, the size of the score."""


@dataclass(frozen=True)
class Samples:
    """A row of scores for each technique; higher is better, and NaN is undefined.

    For a `paired` test, a column is one fold, record or project.
    """

    scores: NDArray[np.float64]
    significance: float = 0.05
    test_share: float | None = 0.0
    """The ratio of test to training rows where training sets overlap; None if it is not known."""
    paired: bool = False
    """Whether the columns pair the scores, for a test that does not need pairs but can use them."""
    standard_errors: NDArray[np.float64] | None = None
    """The standard error of the difference of each two means, where the spread of the scores does
    not show it, as with a few projects or the releases of one. NaN means that it is not known."""
    degrees_of_freedom: NDArray[np.float64] | None = None
    """The degrees of freedom of each of the `standard_errors`."""


@dataclass(frozen=True)
class Verdict:
    """The outcome of a test. Each matrix has a row and a column for each technique.

    A pair that was not tested has NaN.
    """

    ahead: NDArray[np.bool_]
    """Whether the row's technique is better than the column's."""
    p: NDArray[np.float64] | None = None
    p_adjusted: NDArray[np.float64] | None = None
    statistic: NDArray[np.float64] | None = None
    merit: NDArray[np.float64] | None = None
    """What to order techniques by, highest first, if not their values."""
    critical_difference: float | None = None
    remark: str = ""
    difference: NDArray[np.float64] | None = None
    """The row less the column in the quantity that was tested, such as the median."""


@dataclass(frozen=True, kw_only=True)
class Test(Plugin[Callable[[Any, Samples], Verdict]]):
    """A significance test of techniques. Its function is `(settings, samples) -> Verdict`."""

    role = "test"
    paired: bool = True
    on_ranks: bool = False
    """Whether, across projects, it takes the groups that it found in each, and not the values."""
    suits: Literal["folds", "independent", "any"] = "any"
    """The scores that it is sound for: those of overlapping folds, independent ones, or both."""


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

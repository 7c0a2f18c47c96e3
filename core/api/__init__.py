"""All that a plugin needs to declare itself. Importing it loads no numerical library.

Analyses that learn from rows also use `reducta.core.learning`, which loads NumPy.
"""

from pydantic import Field

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.analysis.other_data import Other, OtherData
from reducta.core.analysis.part_results import PartResults
from reducta.core.analysis.targets import (
    Classes,
    Faultiness,
    FaultinessOrQuantity,
    Quantity,
    check_target_is_defined,
)
from reducta.core.data.dataset import DAY, Dataset
from reducta.core.data.origins import Location
from reducta.core.data.raw import RawField, RawTable, Reading
from reducta.core.errors import EmptyColumn, Unfit, errors_at
from reducta.core.learning.declarations.experiment import Experiment, Technique
from reducta.core.learning.declarations.indices import Indices, index_columns, scores
from reducta.core.learning.declarations.tables import (
    LEFT_OUT,
    PAIR,
    PAIR_DOC,
    TALLY,
    known_rows,
    row_columns,
    row_names,
    training_query,
)
from reducta.core.parallel.tasks import TaskRunner, derived_seed
from reducta.core.plan.plan import Step
from reducta.core.plugin import registry
from reducta.core.plugin.choices import Choice, choice, many_of, one_of, written_choices
from reducta.core.plugin.cuts import Cuts, Discretiser, UnsupervisedDiscretiser
from reducta.core.plugin.roles import (
    Analysis,
    Classifier,
    Context,
    Deviations,
    Estimator,
    Fold,
    Folds,
    Index,
    Metric,
    Objection,
    Predictions,
    Sample,
    Samples,
    Selector,
    Source,
    Spans,
    Test,
    Transform,
    Undefined,
    Validation,
    Verdict,
)
from reducta.core.results.finding import Finding
from reducta.core.results.result import (
    COUNT,
    EXTRA_TEXT,
    FLAG,
    HIGHER,
    LOWER,
    NAMES,
    NUMBER,
    TEXT,
    Chart,
    Column,
    Highlight,
    Result,
    Row,
    Series,
    Table,
    Watch,
)
from reducta.core.schema.conditions import Premise
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import (
    HIDDEN_COLUMNS,
    PROJECT,
    RELEASE,
    ROW,
    SOURCE,
    CheckedValue,
    ColumnRole,
    Schema,
    Term,
    Type,
    as_label,
    normalize_case,
    unique_name,
)
from reducta.core.schema.versions import sort_versions
from reducta.core.schema.vocabulary import Noun, Vocabulary
from reducta.core.settings.columns import Amount, Attributes, Condition, DateColumn, Key, Selection
from reducta.core.settings.model import Count, Probability, Reads, Settings, Share, written
from reducta.core.settings.secrets import Address, Secret
from reducta.core.settings.threshold import Threshold, ThresholdSettings
from reducta.core.sql import Sql
from reducta.core.wording import (
    coded,
    counted,
    digits_to_distinguish,
    fenced,
    figure,
    p_value,
    percent,
)
from reducta.spec.diagnostics import Code, ReductaError, did_you_mean, listed, make_error, suggest
from reducta.spec.syntax import quote

analysis = Analysis.declare
source = Source.declare
transform = Transform.declare
selector = Selector.declare
classifier = Classifier.declare
estimator = Estimator.declare
validation = Validation.declare
index = Index.declare
metric = Metric.declare
test = Test.declare

__all__ = [
    "COUNT",
    "DAY",
    "EXTRA_TEXT",
    "FLAG",
    "HIDDEN_COLUMNS",
    "HIGHER",
    "LEFT_OUT",
    "LOWER",
    "NAMES",
    "NUMBER",
    "PAIR",
    "PAIR_DOC",
    "PROJECT",
    "RELEASE",
    "ROW",
    "SOURCE",
    "TALLY",
    "TEXT",
    "Address",
    "Amount",
    "Analysis",
    "Attributes",
    "Chart",
    "CheckedValue",
    "Choice",
    "Classes",
    "Classifier",
    "Code",
    "Column",
    "ColumnRole",
    "Condition",
    "Context",
    "Count",
    "Cuts",
    "Data",
    "Dataset",
    "DateColumn",
    "Deviations",
    "Discretiser",
    "EmptyColumn",
    "Estimator",
    "Experiment",
    "Faultiness",
    "FaultinessOrQuantity",
    "Field",
    "Finding",
    "Fold",
    "Folds",
    "Highlight",
    "Index",
    "Indices",
    "Key",
    "Location",
    "Metric",
    "Noun",
    "Objection",
    "Other",
    "OtherData",
    "Part",
    "PartResults",
    "Predictions",
    "Premise",
    "Probability",
    "Quantity",
    "RawField",
    "RawTable",
    "Reading",
    "Reads",
    "ReductaError",
    "Result",
    "Row",
    "Sample",
    "Samples",
    "Schema",
    "Secret",
    "Selection",
    "Selector",
    "Series",
    "Settings",
    "Share",
    "Source",
    "Spans",
    "Sql",
    "Step",
    "Table",
    "TaskRunner",
    "Technique",
    "Term",
    "Test",
    "Threshold",
    "ThresholdSettings",
    "Transform",
    "Type",
    "Undefined",
    "Unfit",
    "UnsupervisedDiscretiser",
    "Validation",
    "Verdict",
    "Vocabulary",
    "Watch",
    "analysis",
    "as_label",
    "check_target_is_defined",
    "choice",
    "classifier",
    "coded",
    "counted",
    "derived_seed",
    "did_you_mean",
    "digits_to_distinguish",
    "errors_at",
    "estimator",
    "fenced",
    "figure",
    "index",
    "index_columns",
    "known_rows",
    "listed",
    "make_error",
    "many_of",
    "metric",
    "normalize_case",
    "one_of",
    "p_value",
    "percent",
    "quote",
    "registry",
    "row_columns",
    "row_names",
    "scores",
    "selector",
    "sort_versions",
    "source",
    "sql",
    "suggest",
    "test",
    "training_query",
    "transform",
    "unique_name",
    "validation",
    "written",
    "written_choices",
]

"""Declares the settings of `compare`, and expands them into an experiment."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from reducta.core import api
from reducta.core.api import Choice, Field, Index, many_of, one_of, written, written_choices
from reducta.core.api.fields import (
    MAX_TECHNIQUES,
    THRESHOLD_HELP,
    Scope,
    Setting,
    compile_variable,
    single_value,
)
from reducta.core.learning.declarations.experiment import Learner
from reducta.plugins.analyses.compare.techniques import Transforms

CLASS_INDICES = "auc, overall_correctness, faulty_completeness, faulty_correctness, mcc"
SIZE_INDICES = "popt, recall_at(0.2), ifa"
AMOUNT_INDICES = "mar, mdar, sa, mmre, mdmre, pred(25)"
COUNT_INDICES = "spearman, mar, sa"
ESTIMATORS = "atlm, lsr, analogy(3)"
LARGEST_FIRST, SMALLEST_FIRST, MEDIAN = "size_only", "size_only(direction: up)", "median"

Selectors = Annotated[list[Choice[api.Selector]], many_of(api.Selector)]
Classifiers = Annotated[list[Choice[api.Classifier]], many_of(api.Classifier)]
Estimators = Annotated[list[Choice[api.Estimator]], many_of(api.Estimator)]
AnyTerm = Annotated[
    api.Term,
    api.Reads(lambda line, scope: compile_variable(single_value(line), scope), "a column or term"),
]
Stages = tuple[api.Selection, Transforms, Selectors, Sequence[Learner]]


def _read_validation(setting: Setting, scope: Scope) -> Any:
    if "validate" not in scope.written and scope.data and scope.data.timing:
        return written_choices(api.Validation, "over_time")[0]
    return one_of(api.Validation).function(setting, scope)


class Scheme(api.Settings):
    """Overrides some of the settings of a `compare` for one group of techniques."""

    select: api.Attributes | None = Field(None, description="Its own attributes.")
    transforms: Transforms | None = Field(None, description="Its own transforms.")
    selectors: Selectors | None = Field(None, description="Its own selectors.")
    classifiers: Classifiers | None = Field(None, description="Its own classifiers.")
    estimators: Estimators | None = Field(None, description="Its own estimators.")


class CompareSettings(api.Settings):
    """Says which techniques a `compare` validates, and how it ranks them."""

    target: api.FaultinessOrQuantity = Field(
        description="True for a faulty row; or an amount to estimate, such as the effort."
    )
    select: api.Attributes = written("*", "The attributes.")
    weight: api.Amount | None = Field(
        None,
        description="How often each row counts in fitting; 0 counts as 1. Indices ignore it, "
        "apart from `popt(weighted: true)`.",
    )
    size: api.Amount | None = Field(
        None,
        description="The lines of code, for the size baselines and the effort-aware indices; or "
        "the KLOC, which every estimator then gets. If not set, a column called `loc` or the like.",
    )
    group: AnyTerm | None = Field(
        None, description="Rows that share its value, such as a package, stay in one fold."
    )
    transforms: Transforms = written("none", "What is done to the values first.")
    selectors: Selectors = written("none", "How attributes are picked next.")
    classifiers: Classifiers = written("auto", "What learns which rows are faulty.")
    threshold: api.Threshold = Field(
        "mcc",
        description="The `threshold` of each classifier that is given none, apart from those that "
        f"keep their own, such as `size_only` and `roughset`. {THRESHOLD_HELP}",
    )
    estimators: Estimators | None = Field(
        None, description=f"What learns an amount. If not set, `{ESTIMATORS}`."
    )
    scheme: dict[str, Scheme] = Field(
        {},
        description="A group of techniques that overrides some of the settings above. With "
        "schemes, the learners above also run on their own only if no scheme inherits them.",
    )
    validation: Annotated[Choice[api.Validation], api.Reads(_read_validation, "one validation")] = (
        written(
            "kfold(10)",
            "How rows are divided. All techniques get the same folds. With a `time` in the data, "
            "the default is `over_time`.",
            alias="validate",
        )
    )
    indices: api.Indices | None = Field(
        None,
        description=f"What is measured. If not set, `{CLASS_INDICES}` and, with `size`, "
        f"`{SIZE_INDICES}`; for an amount, `{AMOUNT_INDICES}`; with an estimator of counts, "
        f"`{COUNT_INDICES}` in their place.",
    )
    metric: Annotated[Choice[Index], one_of(Index)] | None = Field(
        None, description="The index to rank by. If not set, the first of `indices`."
    )
    test: Annotated[Choice[api.Test], one_of(api.Test)] | None = Field(
        None,
        description="How techniques are told apart, wherever that test is sound. Elsewhere, or if "
        "not set: `corrected_t` within a part, `paired_t` across parts, and `permutation` for the "
        "errors of estimates where there are enough. The metric alone decides the order.",
    )
    significance: api.Probability = Field(
        0.05, description="The level of the tests. Intervals have 1 less this as their confidence."
    )
    margin: float | None = Field(
        None,
        gt=0,
        description="How much worse a subset may be and still do as well as all the attributes. "
        "If not set, 0.02; on a metric with no bounds, 5% of the value of all.",
    )
    predictions: Literal["auto", "all", "first", "none"] = Field(
        "auto",
        description="Which repeats `predictions` lists. `auto` is all, or the first where all "
        "would be over a million rows.",
    )
    seed: int = Field(1, description="Decides the folds, and all else that is random.")
    optional: bool = Field(
        False,
        description="Where the rows are too few to validate on, say so and leave the tables empty, "
        "and do not stop the run. `predict` can then still use a classifier that is pretrained.",
    )

    @model_validator(mode="after")
    def _check_techniques(self) -> Self:
        if self._is_given_anywhere("classifiers") and self._is_given_anywhere("estimators"):
            raise ValueError("a `compare` has `classifiers` or `estimators`, not both")
        total = sum(len(t) * len(s) * len(c) for _, t, s, c in self._stages_by_scheme().values())
        if total > MAX_TECHNIQUES:
            raise ValueError(f"this makes {total:,} techniques; the limit is {MAX_TECHNIQUES:,}")
        if self.experiment.target_mismatch:
            raise ValueError(self.experiment.target_mismatch)
        return self

    def _is_given_anywhere(self, setting: str) -> bool:
        return any(block.given(setting) for block in (self, *self.scheme.values()))

    @property
    def assumes_amounts(self) -> bool:
        """Returns whether the target is taken for an amount only because it is a number."""
        names_learners = any(map(self._is_given_anywhere, ("classifiers", "estimators")))
        return not names_learners and not self.target.category

    @cached_property
    def amounts(self) -> bool:
        """Returns whether the target is estimated, and not classified."""
        return self._is_given_anywhere("estimators") or self.assumes_amounts

    @property
    def counts(self) -> bool:
        """Returns whether the target is taken for a count, because an estimator is for counts."""
        plugins = [technique.learner.plugin for technique in self.techniques]
        return any(isinstance(plugin, api.Estimator) and plugin.counts for plugin in plugins)

    @cached_property
    def measured(self) -> list[Choice[Index]]:
        """Returns all the indices that are measured, with the metric among them."""
        usual = AMOUNT_INDICES if self.amounts else CLASS_INDICES
        if self.counts:
            usual = COUNT_INDICES
        if self.size and (self.counts or not self.amounts):
            usual += f", {SIZE_INDICES}"
        indices = [*(self.indices or written_choices(Index, usual)), *filter(None, [self.metric])]
        return list({index.label: index for index in indices}.values())

    @property
    def ranked_by(self) -> Choice[Index]:
        """Returns the metric, which is the first index unless the spec names another."""
        return self.metric or self.measured[0]

    def _stages_by_scheme(self) -> dict[str | None, Stages]:
        schemes: dict[str | None, Scheme] = dict(self.scheme.items())
        inherited = any(
            not (scheme.classifiers or scheme.estimators) for scheme in schemes.values()
        )
        if not schemes or ((self.given("classifiers") or self.estimators) and not inherited):
            schemes = {None: Scheme(), **schemes}
        learners: Sequence[Learner] = self.classifiers
        if self.amounts:
            learners = self.estimators or written_choices(api.Estimator, ESTIMATORS)
        return {
            name: (
                scheme.select or self.select,
                scheme.transforms or self.transforms,
                scheme.selectors or self.selectors,
                scheme.classifiers or scheme.estimators or learners,
            )
            for name, scheme in schemes.items()
        }

    @cached_property
    def techniques(self) -> list[api.Technique]:
        """Returns every combination of the stages. A scheme with only one gives it its name."""
        techniques: dict[str, api.Technique] = {}
        for scheme, (select, transforms, selectors, learners) in self._stages_by_scheme().items():
            combinations = list(itertools.product(transforms, selectors, learners))
            for chain, selector, learner in combinations:
                steps: list[Choice[Any]] = [*chain, selector, learner]
                name = " + ".join(step.label for step in steps if step.name != "none")
                if scheme:
                    alone = len(combinations) == 1 and scheme not in techniques
                    name = scheme if alone else f"{scheme}: {name}"
                picker = None if selector.name == "none" else selector
                techniques[name] = api.Technique(name, select, learner, chain, picker, scheme)
        return list(techniques.values())

    @cached_property
    def experiment(self) -> api.Experiment:
        """Returns what is validated. `predict` and other analyses may read it too."""
        baselines: Sequence[Learner]
        if self.amounts:
            baselines = written_choices(api.Estimator, MEDIAN)
        else:
            baselines = written_choices(api.Classifier, f"{LARGEST_FIRST}, {SMALLEST_FIRST}")
        return api.Experiment(
            self.target,
            self.techniques,
            self.validation,
            self.measured,
            weight=self.weight,
            size=self.size,
            group=self.group,
            baselines=baselines,
            threshold=self.threshold,
            seed=self.seed,
        )

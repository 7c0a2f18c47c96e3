"""The settings of `compare`, and the techniques that they expand to."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import model_validator

from reducta.core import api
from reducta.core.api import (
    Choice,
    Classifier,
    Data,
    Field,
    Index,
    Selection,
    Selector,
    Term,
    Test,
    Transform,
    Type,
    Validation,
    many_of,
    one_of,
    written,
)
from reducta.core.settings.techniques import MAX_TECHNIQUES

Transforms = Annotated[list[Choice[Transform]], many_of(Transform)]
Selectors = Annotated[list[Choice[Selector]], many_of(Selector)]
Classifiers = Annotated[list[Choice[Classifier]], many_of(Classifier)]

PAPER_INDICES = "overall_correctness, faulty_completeness, faulty_correctness"

_SIZE_NAMES = (
    r"k?s?loc|loc_?total|total_?loc|countlinecode|lines|lines_?of_?code|nc[ls]oc|size",
    r"loc_?(new|executable)",
)


class Scheme(api.Settings):
    select: api.Attributes | None = Field(None, description="Its own attributes.")
    transforms: Transforms | None = Field(None, description="Its own transforms.")
    selectors: Selectors | None = Field(None, description="Its own selectors.")
    classifiers: Classifiers | None = Field(None, description="Its own classifiers.")


@dataclass(frozen=True)
class Technique:
    name: str
    scheme: str | None
    select: Selection
    transform: Choice[Transform]
    selector: Choice[Selector]
    learner: Choice[Classifier]

    @property
    def arguments(self) -> dict[str, Any]:
        """Where two stages share an argument's name, it starts with the stage's."""
        stages = (self.transform, self.selector, self.learner)
        uses = Counter(name for stage in stages for name in stage.arguments)
        return {
            f"{stage.name}_{name}" if uses[name] > 1 else name: value
            for stage in stages
            for name, value in stage.arguments.items()
        }


class Settings(api.Settings):
    target: api.Faultiness = Field(description="True for a faulty row.")
    select: api.Attributes = written("*", "The attributes.")
    weight: api.Amount | None = Field(
        None, description="How often each row counts in fitting; 0 counts as 1. Indices ignore it."
    )
    size: api.Amount | None = Field(
        None,
        description="The size of a module, for `size_only` and its baseline. "
        "If not set, a column called `loc`, `size` or the like.",
    )
    transforms: Transforms = written("none", "What is done to the values first.")
    selectors: Selectors = written("none", "How attributes are picked next.")
    classifiers: Classifiers = written("logistic, roughset, naive_bayes", "What learns from them.")
    scheme: dict[str, Scheme] = Field(
        {},
        description="A group of techniques that overrides some of the settings above. With "
        "schemes, the `classifiers` above also run on their own only if no scheme inherits them.",
    )
    validation: Annotated[Choice[Validation], one_of(Validation)] = written(
        "kfold(10)", "How rows are divided. All techniques get the same folds.", alias="validate"
    )
    indices: api.Indices = written(f"auc, {PAPER_INDICES}, mcc", "What is measured.")
    metric: Annotated[Choice[Index], one_of(Index)] | None = Field(
        None, description="The index to rank by. If not set, the first of `indices`."
    )
    test: Annotated[Choice[Test], one_of(Test)] = written(
        "corrected_t", "How two techniques are told apart."
    )
    significance: api.Probability = Field(
        0.05, description="The level of that test, after Holm's correction."
    )
    seed: int = Field(1, description="Decides the folds, and all else that is random.")

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        groups = self._groups().values()
        total = sum(len(t) * len(s) * len(c) for _, t, s, c in groups)
        if total > MAX_TECHNIQUES:
            raise ValueError(f"this makes {total:,} techniques; the limit is {MAX_TECHNIQUES:,}")
        return self

    @property
    def ranked_by(self) -> Choice[Index]:
        return self.metric or self.indices[0]

    @property
    def measured(self) -> list[Choice[Index]]:
        return list({index.label: index for index in (*self.indices, self.ranked_by)}.values())

    def _groups(self) -> dict[str | None, tuple[Selection, Transforms, Selectors, Classifiers]]:
        schemes: dict[str | None, Scheme] = dict(self.scheme.items())
        unused = self.given("classifiers") and all(own.classifiers for own in schemes.values())
        if not schemes or unused:
            schemes = {None: Scheme(), **schemes}
        return {
            name: (
                own.select or self.select,
                own.transforms or self.transforms,
                own.selectors or self.selectors,
                own.classifiers or self.classifiers,
            )
            for name, own in schemes.items()
        }

    @cached_property
    def techniques(self) -> list[Technique]:
        """A scheme with one technique lends it its name."""
        found: dict[str, Technique] = {}
        for scheme, (select, transforms, selectors, learners) in self._groups().items():
            combinations = list(itertools.product(transforms, selectors, learners))
            for transform, selector, learner in combinations:
                steps = [stage.label for stage in (transform, selector) if stage.name != "none"]
                name = " + ".join([*steps, learner.label])
                if scheme:
                    alone = len(combinations) == 1 and scheme not in found
                    name = scheme if alone else f"{scheme}: {name}"
                found[name] = Technique(name, scheme, select, transform, selector, learner)
        return list(found.values())

    def size_in(self, data: Data) -> Term | None:
        amounts = [c for c in data.columns if c.type is Type.NUMBER and not c.category]
        likely = (
            column
            for names in _SIZE_NAMES
            for column in amounts
            if re.fullmatch(names, column.name, re.IGNORECASE)
        )
        return self.size or next(likely, None)

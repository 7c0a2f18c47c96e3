"""Says why each row has its score, in words and in the data's own units."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from reducta.core.api import Premise, Row, listed, sql
from reducta.core.learning.arrays import Floats, Mask
from reducta.core.learning.matrix import Matrix
from reducta.core.learning.persistence.model import StoredModel
from reducta.core.learning.pipeline import Pipeline
from reducta.core.learning.rules import Clause, Rule, RuleSet
from reducta.plugins.analyses.predict.phrases import describe_amount, is_count, is_unusual

MAX_RULES = 5
MAX_CAUSES = 2
MINOR_SHARE = 0.2
"""A contribution under this share of the largest is not worth a mention."""
MAX_TRIED, TRIAL_ROWS = 50, 20
"""Of more attributes, only those that most move the scores of a few rows can be reasons."""
CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class MatchedRule:
    """Holds a rule of the model with the new rows that meet it.

    Args:
        rule: The rule.
        premise: Its condition, in the data's own names and units.
        rows: Which of the new rows meet it.
    """

    rule: Rule
    premise: Premise
    rows: Mask

    def row(self) -> Row:
        """Returns its row of the table `rules`."""
        text, condition = self.premise.text, sql.render(self.premise.sql)
        return {"rule": text, "says": self.rule.says, "rows": self.rows.sum(), "sql": condition}


def matched_rules(pipeline: Pipeline, matrix: Matrix) -> list[MatchedRule] | None:
    """Returns the rules of a `pipeline`, each with the rows of `matrix` that meet it.

    The result is None where the learner has no rules, or a transform hides what their cuts mean.

    Args:
        pipeline: The fitted technique.
        matrix: The attributes of the new rows.
    """
    invertible = all(hasattr(step, "inverse_transform") for step in pipeline.transforms)
    if not invertible or not hasattr(pipeline.model, "decision_rules"):
        return None

    def in_data_units(clause: Clause) -> Clause:
        column = int(pipeline.selected[clause.column])
        ends = np.array([clause.low, clause.high], dtype=np.float64)
        values = np.tile(ends[:, None], len(matrix.terms))
        for step in reversed(pipeline.transforms):
            values = step.inverse_transform(values)
        low, high = (None if np.isnan(end) else float(f"{end:.12g}") for end in values[:, column])
        return replace(clause, column=column, low=low, high=high)

    rules = pipeline.model.decision_rules()
    readable = [replace(rule, clauses=tuple(map(in_data_units, rule.clauses))) for rule in rules]
    ordered = getattr(pipeline.model, "rules_are_ordered", False)
    premises = RuleSet(readable, ordered).premises(matrix.terms, matrix.labels)
    matches = RuleSet(rules, ordered).matches(pipeline.transform(matrix.X))
    return list(map(MatchedRule, rules, premises, matches))


def by_rules(rules: Sequence[MatchedRule], predicted: NDArray[Any]) -> Iterator[str]:
    """Yields the `rules` that each row meets, first those that speak most for its `predicted`.

    Args:
        rules: The rules, each with the rows that meet it.
        predicted: The verdict on each row.
    """
    rules = sorted(rules, key=lambda matched: -matched.rule.pull)
    meets = np.array([matched.rows for matched in rules]).reshape(len(rules), len(predicted))
    for mask, verdict in zip(meets.T, predicted, strict=True):
        met = [rules[k] for k in np.flatnonzero(mask)]
        if verdict != 1:
            met.sort(key=lambda matched: -abs(matched.rule.pull))
        texts = [f"{matched.premise.text}: {matched.rule.says}" for matched in met[:MAX_RULES]]
        if len(met) > MAX_RULES:
            texts.append(f"and {len(met) - MAX_RULES} more")
        yield "; ".join(texts) or "meets no rule"


def contributions(pipeline: Pipeline, X: Floats, typical: Floats, columns: Sequence[int]) -> Floats:
    """Returns how far each value moves its row's score from that of a typical row.

    It is the mean of two changes: putting the value into the typical row, and taking it out of its
    own. For a linear model that is exactly its term, on the scale of the log-odds.

    Args:
        pipeline: What scores the rows.
        X: The rows.
        typical: The typical row.
        columns: The columns whose values are tried.
    """

    def score(rows: Floats) -> Floats:
        scores = pipeline.scores(rows.reshape(-1, len(typical)))
        scores = scores if pipeline.amounts else logit(scores.clip(1e-15, 1 - 1e-15))
        return scores.reshape(rows.shape[:-1])

    if not len(columns):
        return np.zeros((len(X), 0))
    tried = np.eye(len(typical), dtype=bool)[list(columns)]
    step, base, batches = max(1, CELLS_AT_ONCE // tried.size), score(typical[None]), []
    for start in range(0, len(X), step):
        rows = X[start : start + step, None]
        alone, without = (
            score(np.where(tried, rows, typical)),
            score(np.where(tried, typical, rows)),
        )
        batches.append((alone - base + score(rows) - without) / 2)
    return np.concatenate(batches)


def by_contributions(
    pipeline: Pipeline,
    model: StoredModel,
    matrix: Matrix,
    predicted: NDArray[Any],
    labels: Mapping[str, str],
) -> Iterator[str]:
    """Yields, for each row, the values that move its score most.

    Args:
        pipeline: What scores the rows.
        model: Knows the typical row, and the attributes that matter.
        matrix: The rows.
        predicted: The verdict on each row.
        labels: The words for each column that has some.
    """
    typical, columns = np.array(model.typical, dtype=np.float64), model.needed
    if len(columns) > MAX_TRIED:
        sample = matrix.X[:: math.ceil(len(matrix.X) / TRIAL_ROWS)]
        sizes = np.abs(contributions(pipeline, sample, typical, columns)).mean(axis=0)
        columns = [columns[k] for k in np.argsort(-sizes, kind="stable")[:MAX_TRIED]]
    all_moves = contributions(pipeline, matrix.X, typical, columns)
    for row, moves, verdict in zip(matrix.X, all_moves, predicted, strict=True):
        flagged = not model.amounts and verdict == 1 and (moves > 1e-9).any()
        sign = 1 if flagged or moves.sum() > 0 else -1
        least = max(1e-9, MINOR_SHARE * np.max(sign * moves, initial=0))
        order = np.argsort(-sign * moves, kind="stable")
        causes = [columns[k] for k in order if sign * moves[k] >= least]
        if not causes:
            yield "nothing about it stands out"
            continue
        text = _describe_causes(causes, matrix, row, typical, labels)
        if model.amounts:
            yield f"{'higher' if sign > 0 else 'lower'} than usual: {text}"
        else:
            yield text if sign > 0 else f"lower risk: {text}"


def _describe_causes(
    causes: Sequence[int], matrix: Matrix, row: Floats, typical: Floats, labels: Mapping[str, str]
) -> str:
    """Words the few causes that a reader can best check. `causes` has the strongest first.

    A missing value says nothing about the row itself, and a nearly typical one would not convince,
    so they are given only where there is nothing better. Plain counts come before other figures.
    """

    def words(column: int) -> str:
        return labels.get(matrix.terms[column].name) or matrix.terms[column].name

    def label(column: int) -> str | None:
        return labels.get(matrix.terms[column].name)

    def reads_as_count(column: int) -> bool:
        return is_count(label(column), float(row[column]))

    known = [j for j in causes if not np.isnan(row[j])]
    if not known:
        return f"a measure is missing ({listed([words(j) for j in causes[:MAX_CAUSES]])})"
    clear = [j for j in known if matrix.labels[j] or is_unusual(row[j], typical[j])]
    # Labels that start alike, such as `lines` and `lines added`, would say much the same twice.
    by_subject: dict[str, int] = {}
    for j in clear or known[:1]:
        by_subject.setdefault(words(j).split()[0], j)
    strongest, *others = by_subject.values()
    others.sort(key=lambda j: not reads_as_count(j))
    chosen = [strongest, *others[: MAX_CAUSES - 1]]
    if len(counts := [j for j in by_subject.values() if reads_as_count(j)]) >= MAX_CAUSES:
        chosen = counts[:MAX_CAUSES]
    chosen.sort(key=lambda j: not reads_as_count(j))
    phrases = []
    for j in chosen:
        if levels := matrix.labels[j]:
            phrases.append(f"{words(j)} is {levels[int(row[j])]}")
        else:
            phrases.append(describe_amount(matrix.terms[j].name, label(j), row[j], typical[j]))
    return "; ".join(phrases)

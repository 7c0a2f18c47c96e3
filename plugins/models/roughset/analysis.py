"""Runs a rough-set analysis on one part."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reducta.core.api import Data, Finding, Predictions, Premise, Result, Row, scores, sql
from reducta.core.learning.attributes import read_attributes
from reducta.core.learning.matrix import Matrix
from reducta.core.learning.outcome import Outcome, read_outcome
from reducta.core.learning.rules import Clause, Coding, Matcher, RuleSet
from reducta.core.learning.statistics.proportions import wilson_interval
from reducta.plugins.models.roughset import findings
from reducta.plugins.models.roughset.approximate_reducts import (
    ApproximateReducts,
    Tolerance,
    find_approximate_reducts,
)
from reducta.plugins.models.roughset.dynamic_reducts import draw_subsamples, find_dynamic_reducts
from reducta.plugins.models.roughset.evidence import validate_rules
from reducta.plugins.models.roughset.learning import (
    code_rows,
    decode_rules,
    induce_rules,
    limits_of,
    round_coding,
    search_reducts,
    settings_for_sample,
)
from reducta.plugins.models.roughset.notes import notes_on_cuts, notes_on_searches
from reducta.plugins.models.roughset.rules.classify import Abstention, classify
from reducta.plugins.models.roughset.rules.induction import InducedRule, InducedRules
from reducta.plugins.models.roughset.rules.ranking import rank_attributes
from reducta.plugins.models.roughset.rules.validated import HeldOutRule
from reducta.plugins.models.roughset.settings import RoughSetSettings
from reducta.plugins.models.roughset.table import DecisionTable, approximate

_Tables = dict[str, Sequence[Row]]

_REDUCTS_RETESTED = 10
"""How many of the whole table's shortest reducts are tested on the subsamples."""

_REASONS = {
    Abstention.NO_MATCH: "no rule matches",
    Abstention.CONFLICT: "deterministic rules disagree",
    Abstention.APPROXIMATE_ONLY: "only approximate rules match",
    Abstention.DRAW: "the vote is level",
}


def analyse(data: Data, settings: RoughSetSettings) -> Result:
    """Finds the approximations, reducts and rules of one part, and validates the rules.

    Args:
        data: The part.
        settings: The analysis's settings.
    """
    outcome = read_outcome(data, settings.target, settings.weight, two_class=False)
    attributes = read_attributes(data, settings.select, outcome)
    matrix, names = attributes.matrix, attributes.matrix.names
    coded = code_rows(matrix, outcome, settings)
    coding, table = coded.coding, coded.table
    approximations = approximate(table, settings.precision)
    reducts = search_reducts(table, settings)
    rules, dropped = induce_rules(coded, reducts.reducts[0] if settings.reduce else None, settings)
    premises = _write_rules(rules, coding, matrix)
    validation, survivors = validate_rules(data, attributes, outcome, settings)
    approximate_reducts = ApproximateReducts({})
    if settings.loss and settings.reducts != "none":
        approximate_reducts = find_approximate_reducts(
            table,
            settings.loss,
            settings.reducts,
            precision=settings.precision,
            limits=limits_of(settings),
        )

    listed_reducts = () if settings.reducts == "none" else reducts.reducts
    summary = {
        "objects": table.n_rows,
        "attributes": len(names),
        "blocks": table.n_blocks,
        "quality": float(approximations.quality),
        "accuracy": approximations.accuracy,
        "reducts": len(listed_reducts) or None,
        "rules": None if settings.rules == "none" else len(rules.rules),
        "complete": reducts.complete and rules.complete and not approximate_reducts.limit,
    }
    tables: _Tables = {
        "validated_rules": [
            _validated_row(rule, matrix, outcome, data.vocabulary.labels) for rule in survivors
        ],
        "evidence": [validation.evidence.row()],
        "held_out": validation.table,
        "summary": [summary],
        "cuts": [
            {"attribute": names[column], "cut": cut}
            for column in np.flatnonzero(~coding.categorical)
            for cut in coding.points[column]
        ],
        "approximations": [
            {"class": name, **vars(sizes), "boundary": sizes.boundary, "accuracy": sizes.accuracy}
            for name, sizes in zip(outcome.classes, approximations.classes, strict=True)
        ],
        "reducts": [{"size": len(r), "attributes": [names[a] for a in r]} for r in listed_reducts],
        "core": [{"attribute": names[attribute]} for attribute in reducts.core],
        "approximate_reducts": [
            {"size": len(r), "attributes": [names[a] for a in r], "quality": float(quality)}
            for r, quality in approximate_reducts.qualities.items()
        ],
        **_stability_tables(
            matrix, outcome, list(approximate_reducts.qualities or reducts.reducts), settings
        ),
        **_rule_tables(premises, outcome.classes),
        **_ranking_tables(table, rules, names, settings),
        **({} if settings.rules == "none" else _reclassify(table, rules, outcome, settings)),
        "left_out": attributes.left_out_rows,
    }
    subject = "Rules learned this way"
    if settings.rules == "none":
        subject = "Rules learned from these attributes"
    if validation.evidence.beyond_chance:
        sentences = [
            *findings.on_rules(tables, outcome, data.noun, settings),
            findings.on_trust(subject, tables, outcome, data.noun),
            *findings.on_stability(tables, settings.subsamples, data.noun),
            *findings.on_reducts(tables, settings, was_cut=not coding.categorical.all()),
            *findings.on_method(subject, tables),
        ]
    else:
        sentences = [
            Finding(validation.evidence.chance_finding(subject), "alert", rows={"evidence": [{}]}),
            findings.on_tables(summary, reducts.complete, rules.complete),
        ]
    notes = [
        *outcome.notes,
        *attributes.notes,
        *notes_on_cuts(names, coding, settings),
        *notes_on_searches(
            reducts.limit, approximate_reducts.limit, rules.limit, dropped, settings
        ),
    ]
    return Result(tables, sentences, notes, findings.charts(tables["ranking"]))


def _write_rules(rules: InducedRules, coding: Coding, matrix: Matrix) -> dict[InducedRule, Premise]:
    """Writes each rule with rounded cuts: deterministic rules first, and the strongest first."""
    columns = [condition[0] for rule in rules.rules for condition in rule.conditions]
    decoded = RuleSet(decode_rules(rules, round_coding(coding, matrix.X, columns)))
    premises = dict(zip(rules.rules, decoded.premises(matrix.terms, matrix.labels), strict=True))
    order = sorted(premises, key=lambda r: (not r.deterministic, -r.relative_strength[r.likeliest]))
    return {rule: premises[rule] for rule in order}


def _validated_row(
    rule: HeldOutRule, matrix: Matrix, outcome: Outcome, labels: Mapping[str, str]
) -> Row:
    premise = Premise.all_of([_write_clause(clause, matrix, labels) for clause in rule.clauses])
    low, high = wilson_interval(rule.correct, len(rule.matched))
    return {
        "rule": premise.text,
        "decision": outcome.classes[rule.decision],
        "tested": len(rule.matched),
        "correct": rule.correct,
        "held_out": rule.confidence,
        "held_out_low": low,
        "held_out_high": high,
        "share": rule.share,
        "rows": len(Matcher(matrix.X).rows(rule.clauses)),
        "words": premise.words,
        "sql": sql.render(premise.sql),
    }


def _write_clause(clause: Clause, matrix: Matrix, labels: Mapping[str, str]) -> Premise:
    """Writes a clause, with whole bounds for whole numbers, and its column's label in words."""
    term = matrix.terms[clause.column]
    if term.whole:
        low, high = (None if end is None else math.ceil(end) for end in (clause.low, clause.high))
        clause = replace(clause, low=low, high=high)
    labelled = replace(term, name=labels.get(term.name, term.name))
    words = clause.premise(labelled, matrix.labels[clause.column]).words
    return replace(clause.premise(term, matrix.labels[clause.column]), words=words)


def _stability_tables(
    matrix: Matrix, outcome: Outcome, reducts: Sequence[tuple[int, ...]], settings: RoughSetSettings
) -> _Tables:
    """Cuts each subsample afresh, and counts the reducts and attributes that return."""
    if settings.reducts == "none" or not settings.subsamples:
        return {"dynamic_reducts": [], "stable_attributes": []}
    subsamples = []
    for rows in draw_subsamples(outcome.y, settings.subsamples):
        scaled = settings_for_sample(settings, len(rows) / len(outcome.y))
        table = code_rows(matrix, outcome, scaled, rows).table
        subsamples.append(Tolerance(table, settings.loss, settings.precision))
    dynamic = find_dynamic_reducts(subsamples, reducts[:_REDUCTS_RETESTED])
    return {
        "dynamic_reducts": [
            {"size": len(r), "attributes": [matrix.names[a] for a in r], "stability": stability}
            for r, stability in dynamic.stability.items()
        ],
        "stable_attributes": [
            {
                "attribute": matrix.names[attribute],
                "in_reduct": count / len(subsamples),
                "in_core": dynamic.in_core[attribute] / len(subsamples),
            }
            for attribute, count in dynamic.in_reduct.most_common()
        ],
    }


def _rule_tables(premises: dict[InducedRule, Premise], classes: Sequence[str]) -> _Tables:
    return {
        "rules": [
            {
                "rule": premise.text,
                "decision": " or ".join(classes[decision] for decision in rule.decisions),
                "support": rule.strength,
                "strength": rule.relative_strength[rule.likeliest],
                "confidence": rule.confidence[rule.likeliest],
                "rows": rule.support,
                "length": len(rule.conditions),
                "deterministic": rule.deterministic,
                "sql": sql.render(premise.sql),
            }
            for rule, premise in premises.items()
        ],
        "approximate": [
            {
                "rule": premise.text,
                "class": classes[decision],
                "support": rule.counts[decision],
                "strength": rule.relative_strength[position],
                "confidence": rule.confidence[position],
            }
            for rule, premise in premises.items()
            if not rule.deterministic
            for position, decision in enumerate(rule.decisions)
        ],
    }


def _ranking_tables(
    table: DecisionTable, rules: InducedRules, names: Sequence[str], settings: RoughSetSettings
) -> _Tables:
    ranking = rank_attributes(table, rules.rules, precision=settings.precision)
    return {
        "ranking": [
            {
                "attribute": names[rank.attribute],
                "occurrence": None if settings.rules == "none" else rank.occurrence,
                "rules": rank.rules,
                "significance": rank.significance,
            }
            for rank in ranking.attributes
        ],
        "subsets": [
            {
                "size": len(subset.attributes),
                "attributes": [names[attribute] for attribute in subset.attributes],
                "occurrence": subset.occurrence,
            }
            for subset in ranking.best_subsets
        ],
    }


def _reclassify(
    table: DecisionTable, rules: InducedRules, outcome: Outcome, settings: RoughSetSettings
) -> _Tables:
    """Classifies the training rows by their own rules, as the published method does."""
    result = classify(rules, table.values, settings.matching)
    decisions, reasons = result.decisions[table.block_of], result.reasons[table.block_of]
    common = {"scored_on": "training rows", "unclassified": float((decisions < 0).mean())}
    indices: list[Row] = []
    if outcome.two_class:
        votes = result.votes + table.weights.sum(axis=0) / table.n_rows
        score = (votes[:, 1] / votes.sum(axis=1))[table.block_of]
        for variant, fallback in (("RS(0)", -1), ("RS(a)", 0), ("RS(b)", 1)):
            predicted = np.where(decisions < 0, fallback, decisions).astype(np.int8)
            values = scores(settings.indices, Predictions(outcome.y == 1, score, predicted))
            indices.append({"variant": variant, **common, **values})
    else:
        accuracy = float((decisions == outcome.y).mean())
        known = {"accuracy": accuracy, "overall_correctness": accuracy}
        measured = {index.label: known.get(index.label) for index in settings.indices}
        indices.append({"variant": "RS(0)", **common, **measured})
    counts = Counter(reasons[decisions < 0].tolist())
    unclassified = [
        {"reason": text, "rows": counts[r]} for r, text in _REASONS.items() if counts[r]
    ]
    return {"indices": indices, "unclassified": unclassified}

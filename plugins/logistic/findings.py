"""The sentences, notes and charts of a logistic model."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from reducta.core.api import Chart, Row, Series, counted, figure, listed, p_value, percent
from reducta.plugins.logistic.describing import Names
from reducta.plugins.logistic.model import Model

MOST_SAID = 4
MOST_DRAWN = 15
FEW_PER_COEFFICIENT = 10


def on_model(model: Model, names: Names, fit: Row, built: bool, alpha: float) -> str:
    fitted = dict.fromkeys(each.term for each in model.coefficients[1:])
    terms = listed([f"`{names.term(term)}`" for term in fitted], 8)
    if model.terms and not fitted:
        return "No term varies enough to be fitted, so the model is the intercept alone."
    if not model.terms:
        return (
            f"No attribute is related to the target at the {percent(alpha)} level, so the model "
            "is the intercept alone."
        )
    kind = "The model that was built, of" if built else "The model of"
    share = f"{percent(fit['r2'])} of the uncertainty"
    return (
        f"{kind} {terms}{',' * built} explains {share} (R\u00b2 {figure(fit['r2'], 2)}, "
        f"{p_value(fit['p'])})."
    )


def on_terms(model: Model, names: Names, rows: Sequence[Row], alpha: float) -> list[str]:
    """A term that is also in a product has no one effect, so only its test is given."""
    findings = []
    sources = [term.reads for term in names.matrix.terms]
    pairs = sorted(
        zip(model.coefficients[1:], rows[1:], strict=True), key=lambda pair: pair[1]["p"]
    )
    tangled: dict[str, None] = {}
    for each, row in pairs:
        if row["p"] > alpha:
            continue
        own = frozenset().union(*(sources[column] for column in each.term))
        shared = any(own & sources[c] for term in model.terms if term != each.term for c in term)
        if shared or row["df"] > 1:
            tangled[f"`{row['term']}`"] = None
            continue
        column = each.term[0]
        if each.levels[0]:
            where = f"`{row['term']}` " + (f"is {row['level']}" if row["level"] else "holds")
            against = f", against {names.labels(column, model.references[column])}" * bool(
                row["level"]
            )
            change, step = f"Where {where}{against}, the odds of a fault are multiplied by", 1.0
        else:
            step = _step(names.matrix.X[model.rows, column])
            change = (
                f"Each {figure(step)} more of `{row['term']}` multiplies the odds of a fault by"
            )
        findings.append(
            f"{change} {figure(math.exp(min(700, step * each.estimate)))} ({p_value(row['p'])})."
        )
    findings = findings[:MOST_SAID]
    if tangled:
        verb = "matters" if len(tangled) == 1 else "matter"
        findings.append(
            f"{listed(list(tangled))} {'also ' * bool(findings)}{verb} at the "
            f"{percent(alpha)} level."
        )
    return findings


def _step(values: np.ndarray) -> float:
    """A round amount near the standard deviation; for whole numbers, at least 1."""
    step = 10.0 ** math.floor(math.log10(float(values.std())))
    return max(step, 1.0) if (values == np.floor(values)).all() else step


def on_indices(row: Row) -> str:
    faulty, flagged = row["tp"] + row["fn"], row["tp"] + row["fp"]
    right = (row["tp"] + row["tn"]) / (faulty + row["fp"] + row["tn"])
    return (
        f"On its own training rows, at threshold {figure(row['threshold'])}, it flags "
        f"{counted(flagged, 'row')} and finds {row['tp']:,} of the {faulty:,} faulty. It is right "
        f"{percent(right)} of the time, against {percent(row['always_clean'])} for flagging "
        "nothing."
    )


def on_separation(model: Model, names: Names) -> list[str]:
    if not (found := model.separation):
        return []
    terms = listed([f"`{names.term(term)}`" for term in found.terms])
    how = "Complete separation" if found.complete else "Quasi-complete separation"
    rows = "every row" if found.complete else "some rows"
    return [
        f"{how}: {rows} can be classified perfectly by {terms}, so the estimates use Firth's "
        "correction."
    ]


def notes(model: Model, names: Names, weighted: bool) -> list[str]:
    said = on_separation(model, names)
    if lost := int((~model.rows).sum()):
        said.append(f"The fit leaves out {counted(lost, 'row')} with a missing value in a term.")
    for why in ("constant", "aliased"):
        if terms := dict.fromkeys(
            f"`{names.term(d.term)}`" for d in model.dropped if d.reason == why
        ):
            reason = (
                "constant, or with only rare levels"
                if why == "constant"
                else "aliased with earlier terms"
            )
            said.append(f"Dropped as {reason}, in whole or in part: {listed(list(terms))}.")
    said += [
        f"The levels of `{names.term((column,))}` are compared with {names.labels(column, codes)}."
        for column, codes in model.references.items()
        if names.level((column,), [codes]) and any(column in c.term for c in model.coefficients)
    ]
    if model.terms and model.minority_per_coefficient < FEW_PER_COEFFICIENT:
        said.append(
            f"The rarer class has only {counted(round(model.minority_per_coefficient, 1), 'row')} "
            "for each "
            f"coefficient; below {FEW_PER_COEFFICIENT}, estimates are unstable."
        )
    if not model.converged:
        said.append("The fit did not converge, so its figures are unreliable.")
    if weighted:
        said.append("With weights, a probability is no longer that of one row being faulty.")
    return said


def charts(screen: Sequence[Row], predictions: Sequence[Row], threshold: float) -> list[Chart]:
    tried = [row for row in screen if row["r2"] is not None][:MOST_DRAWN]
    known = [row for row in predictions if not math.isnan(row["probability"])]
    riskiest = sorted(known, key=lambda row: -row["probability"])[:MOST_DRAWN]
    return [
        Chart(
            kind="bars",
            title="What each attribute explains alone",
            labels=[row["attribute"] for row in tried],
            series=[Series(y=[row["r2"] for row in tried])],
            x_title="R\u00b2",
        ),
        Chart(
            kind="intervals",
            title="The riskiest rows, and how sure the model is",
            labels=[_row_label(row) for row in riskiest],
            series=[
                Series(
                    y=[row["probability"] for row in riskiest],
                    low=[row["low"] for row in riskiest],
                    high=[row["high"] for row in riskiest],
                )
            ],
            x_title="probability of a fault",
            marks={"threshold": threshold},
            shares=True,
        ),
    ]


def _row_label(row: Row) -> str:
    names = list(row)
    ids = [str(row[name])[-30:] for name in names[1 : names.index("actual")]]
    return f"{' '.join(ids) or 'row ' + str(row['row'])} ({'faulty' if row['actual'] else 'clean'})"

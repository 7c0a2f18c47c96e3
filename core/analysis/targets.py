"""Reads and checks the `target` setting, which says what an analysis is to explain."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.expressions.scope import Scope
from reducta.core.schema.terms import CLEAN_LABELS, FAULTY_LABELS, Term, Type, as_label
from reducta.core.settings.binding import single_value
from reducta.core.settings.columns import compile_variable
from reducta.core.settings.model import Reads
from reducta.core.wording import counted
from reducta.spec.diagnostics import Code, Span, listed, make_error
from reducta.spec.syntax import Setting, quote

MAX_CLASSES = 100


def is_two_class(values: Sequence[object]) -> bool:
    """Returns whether some labels say beyond doubt which rows are faulty.

    Args:
        values: The distinct values of a column.
    """
    words = {as_label(value).casefold() for value in values}
    faulty, others = words & set(FAULTY_LABELS), words - set(FAULTY_LABELS)
    if others <= set(CLEAN_LABELS):
        return True
    # 1 is faulty beside 0 or -1, but says nothing beside 2.
    return len(faulty) == len(others) == 1 and (faulty != {"1"} or others == {"-1"})


def check_classes(
    target: Term, values: Sequence[object], two_class: bool, span: Span | None = None
) -> None:
    """Raises an error if the values of a target cannot be classes.

    Args:
        target: The target.
        values: Its distinct values.
        two_class: Whether they must say which rows are faulty.
        span: Where the spec names the target.
    """
    name, labels = target.spelled, [as_label(value) for value in values]
    if not values:
        raise make_error(Code.DATA, f"the target `{name}` is missing on every row", span)
    if len({label.casefold() for label in labels}) == 1:
        message = f"the target `{name}` has one class only: it is {labels[0]} on every row"
        help = "there is nothing to tell apart; check the target"
        raise make_error(Code.DATA, message, span, help)
    amounts = target.type is Type.NUMBER and not target.category
    if two_class and not is_two_class(values):
        example = f"{name} > 0" if amounts else f"{name} == {quote(labels[-1])}"
        message = f"`{name}` does not say which rows are faulty: it holds {listed(labels)}"
        raise make_error(Code.WRONG_TYPE, message, span, f"write a condition: `target {example}`")
    if len(values) > MAX_CLASSES or (amounts and any("." in label for label in labels)):
        message = f"`{name}` has {counted(len(values), 'value')}, and they are not classes"
        help = f"write a condition, such as `target {name} > 0`, or derive a few classes with `if`"
        raise make_error(Code.WRONG_TYPE, message, span, help)


def check_target_is_defined(data: Data, target: Term, span: Span | None = None) -> None:
    """Raises an error if a target has no value on some rows, as after a division by zero.

    Args:
        data: The rows.
        target: The target.
        span: Where the spec names it.
    """
    if target.hazard is None:
        return
    lost = sql.all_of([sql.is_null(target.sql), target.hazard])
    if rows := data.row(data.select([sql.count(lost)]))[0]:
        message = (
            f"the target `{target.name}` divides by zero, or takes a function out of its range, "
            f"on {counted(rows, 'row')}: {data.named_rows(lost)}"
        )
        help = "leave those rows out with `where`, or give them a value with `if`"
        raise make_error(Code.DATA, message, span, help)


def _read_target(setting: Setting, scope: Scope) -> tuple[Term, Span]:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type in (Type.DATE, Type.LIST):
        message = f"`{node.text}` is {term.type.phrase}, which cannot be a target"
        raise make_error(Code.WRONG_TYPE, message, node.span, "write a condition")
    if scope.data and scope.data.ready:
        if not scope.data.database.rows(sql.select([sql.literal(1)], scope.data.relation, limit=1)):
            message = f"`{scope.data.name}` has no rows of data"
            raise make_error(Code.DATA, message, node.span, "check its source and its `where`")
        check_target_is_defined(Data(scope.data), term, node.span)
    return term, node.span


def _known_values(term: Term, scope: Scope) -> list[object] | None:
    return scope.values(term) if scope.data and scope.data.ready else None


def _read_classes(setting: Setting, scope: Scope, two_class: bool = False) -> Term:
    term, span = _read_target(setting, scope)
    if (values := _known_values(term, scope)) is not None:
        check_classes(term, values, two_class, span)
    return term


def _read_amount(setting: Setting, scope: Scope) -> Term:
    term, span = _read_target(setting, scope)
    if term.type is not Type.NUMBER or term.category:
        what = "a category" if term.type is Type.NUMBER else term.type.phrase
        message = f"`{term.name}` is {what}, but an amount is needed here"
        help = "name a numeric column, such as the effort"
        raise make_error(Code.WRONG_TYPE, message, span, help)
    return term


def _read_either(setting: Setting, scope: Scope) -> Term:
    """Returns classes as a category. Where it could be either, the block's techniques decide."""
    if "estimators" in scope.written:
        return _read_amount(setting, scope)
    term, span = _read_target(setting, scope)
    values = _known_values(term, scope)
    has_classifiers = "classifiers" in scope.written
    if not (term.categorical or has_classifiers or (values and is_two_class(values))):
        return term
    # A block that is `optional` finds out when it runs that there is nothing to tell apart.
    if values is not None and (len(values) > 1 or "optional" not in scope.written):
        check_classes(term, values, True, span)
    return replace(term, category=True)


Faultiness = Annotated[
    Term, Reads(partial(_read_classes, two_class=True), "a condition, or a column of two labels")
]
Classes = Annotated[Term, Reads(_read_classes, "a condition, or categories")]
Quantity = Annotated[Term, Reads(_read_amount, "a numeric column or term")]
FaultinessOrQuantity = Annotated[
    Term, Reads(_read_either, "a condition, a column of two labels, or an amount")
]

"""The `target` setting: what is to be explained."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated

from reducta.core import sql
from reducta.core.scope import Scope
from reducta.core.settings.binding import single
from reducta.core.settings.columns import varying
from reducta.core.settings.model import Reads
from reducta.core.terms import CLEAN_LABELS, FAULTY_LABELS, Term, Type, label
from reducta.core.wording import counted
from reducta.spec.diagnostics import Code, ReductaError, Span, fault, listed
from reducta.spec.syntax import Setting, quote

MAX_CLASSES = 100


def is_two_class(values: Sequence[object]) -> bool:
    """Whether labels say, beyond doubt, which rows are faulty."""
    words = {label(value).casefold() for value in values}
    faulty, others = words & set(FAULTY_LABELS), words - set(FAULTY_LABELS)
    if others <= set(CLEAN_LABELS):
        return True
    # 1 is faulty beside 0 or -1, but says nothing beside 2.
    return len(faulty) == len(others) == 1 and (faulty != {"1"} or others == {"-1"})


def check_classes(
    target: Term, values: Sequence[object], two_class: bool, span: Span | None = None
) -> None:
    """Refuse a target whose distinct values cannot be classes."""
    name = target.spelled
    if not values:
        raise fault(Code.DATA, f"the target `{name}` is missing on every row", span)
    if len({label(value).casefold() for value in values}) == 1:
        message = f"the target `{name}` has one class only: it is {label(values[0])} on every row"
        raise fault(Code.DATA, message, span, "there is nothing to tell apart; check the target")
    amounts = target.type is Type.NUMBER and not target.category
    if two_class and not is_two_class(values):
        example = f"{name} > 0" if amounts else f"{name} == {quote(label(values[-1]))}"
        shown = listed([label(value) for value in values])
        message = f"`{name}` does not say which rows are faulty: it holds {shown}"
        raise fault(Code.WRONG_TYPE, message, span, f"write a condition: `target {example}`")
    if len(values) > MAX_CLASSES or (amounts and any("." in label(value) for value in values)):
        message = f"`{name}` has {counted(len(values), 'value')}, and they are not classes"
        help = f"write a condition, such as `target {name} > 0`, or derive a few classes with `if`"
        raise fault(Code.WRONG_TYPE, message, span, help)


def hazard_error(target: Term, rows: int, span: Span | None = None) -> ReductaError:
    message = (
        f"the target `{target.name}` divides by zero, or takes a function out of its range, "
        f"on {counted(rows, 'row')}"
    )
    help = "leave those rows out with `where`, or give them a value with `if`"
    return fault(Code.DATA, message, span, help)


def _target(two_class: bool) -> Reads:
    def read(setting: Setting, scope: Scope) -> Term:
        node = single(setting)
        term = varying(node, scope)
        if term.type in (Type.DATE, Type.LIST):
            message = f"`{node.text}` is {term.type.phrase}, which cannot be a target"
            raise fault(Code.WRONG_TYPE, message, node.span, "write a condition")
        if scope.data and scope.data.ready and term.hazard is not None:
            lost = sql.count(sql.all_of([sql.is_null(term.sql), term.hazard]))
            if rows := scope.data.database.row(sql.select([lost], scope.data.relation))[0]:
                raise hazard_error(term, rows, node.span)
        if (values := scope.values(term)) is not None and scope.data and scope.data.ready:
            check_classes(term, values, two_class, node.span)
        return term

    what = "a condition, or a column of two labels" if two_class else "a condition, or categories"
    return Reads(read, what)


Faultiness = Annotated[Term, _target(two_class=True)]
Classes = Annotated[Term, _target(two_class=False)]

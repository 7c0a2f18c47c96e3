"""Settings that name columns, terms and conditions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

from reducta.core import sql
from reducta.core.expressions.comparisons import label_rank, ordered_labels
from reducta.core.expressions.compiler import check_unshadowed, compile_condition, compile_term
from reducta.core.expressions.operands import (
    Operand,
    as_number,
    combine,
    flatten_lists,
    resolve_param,
)
from reducta.core.expressions.scope import Scope, check_each
from reducta.core.schema.terms import CheckedValue, ColumnRole, Term, Type
from reducta.core.settings.binding import single_value
from reducta.core.settings.model import Reads
from reducta.spec import syntax
from reducta.spec.diagnostics import Code, make_error, suggest
from reducta.spec.syntax import Except, Named, Node, Pattern, Setting


@dataclass(frozen=True, eq=False)
class Selection(CheckedValue):
    """The terms that `select` names, with its patterns matched and its exceptions gone."""

    terms: tuple[Term, ...]
    matched: frozenset[Term]
    """Those that only a pattern brought in, and that an analysis may therefore leave out."""
    starred: bool
    """Whether it holds a bare `*`."""

    def identity(self) -> object:
        """Returns the terms, and how each of them came to be selected."""
        return [[term, term in self.matched] for term in self.terms], self.starred


def read_selection(setting: Setting, scope: Scope, aggregates: bool = False) -> Selection:
    """Reads a setting such as `select ln(loc), m_* except m_id`.

    Args:
        setting: The setting as the spec writes it.
        scope: Holds the columns.
        aggregates: Whether a term may be an aggregate, such as `sum(loc)`.
    """
    wanted: list[Node] = []
    excepted: list[Node] = []
    for node in flatten_lists(setting.values):
        if isinstance(resolved := resolve_param(node), Except):
            excepted += flatten_lists(resolved.items)
        else:
            wanted.append(node)
    groups = check_each(lambda node: _terms_of(node, scope, aggregates), [*wanted, *excepted])
    unwanted = {term.name for group in groups[len(wanted) :] for term in group}
    terms: dict[str, Term] = {}
    named: set[str] = set()
    for node, group in zip(wanted, groups, strict=False):
        for term in group:
            if terms.setdefault(term.name, term).sql != term.sql:
                message = f"two different values are called `{term.name}`"
                raise make_error(Code.NAME_CLASH, message, node.span, "rename one")
        named.update(term.name for term in group if not isinstance(resolve_param(node), Pattern))
    kept = tuple(term for name, term in terms.items() if name not in unwanted)
    if not kept:
        raise make_error(Code.BAD_SETTING, "this leaves no column", setting.name.span)
    matched = frozenset(term for term in kept if term.name not in named)
    return Selection(kept, matched, any(resolve_param(node).text == "*" for node in wanted))


def _terms_of(node: Node, scope: Scope, aggregates: bool) -> list[Term]:
    inner = resolve_param(node)
    if isinstance(node, syntax.Param):
        check_unshadowed(node, scope)
    if isinstance(inner, Pattern):
        columns = matching_columns(inner, scope)
        return [column for column in columns if column.role is not ColumnRole.IGNORED]
    if isinstance(inner, Named):
        return [replace(compile_term(inner.value, scope, aggregates), name=inner.name)]
    return [compile_variable(node, scope, aggregates)]


def matching_columns(pattern: Pattern, scope: Scope) -> list[Term]:
    """Returns the columns that match a pattern, or raises an error if none does.

    Args:
        pattern: A pattern such as `m_*`.
        scope: Holds the columns.
    """
    columns = [column for column in scope.columns() if pattern.matches(column.name)]
    if not columns:
        help = suggest(pattern.stem, [column.name for column in scope.columns()], "the columns are")
        message = f"no column matches `{pattern.text}`"
        raise make_error(Code.UNKNOWN_COLUMN, message, pattern.span, help)
    return columns


def compile_variable(node: Node, scope: Scope, aggregates: bool = False) -> Term:
    """Compiles an expression, and raises an error unless it depends on the data.

    A constant in such a place is most likely a column's name in the wrong quotes.

    Args:
        node: The expression.
        scope: Holds the columns.
        aggregates: Whether it may be an aggregate.
    """
    term = compile_term(node, scope, aggregates)
    if not term.sources and not term.aggregate:
        inner, help = resolve_param(node), "name a column"
        if isinstance(inner, syntax.Text):
            help = f"a column's name takes no quotes: write {syntax.quote_name(inner.value)}"
        message = f"`{inner.text}` is the same on every row"
        raise make_error(Code.WRONG_TYPE, message, node.span, help)
    return term


def _read_attributes(setting: Setting, scope: Scope) -> Selection:
    for node in map(resolve_param, flatten_lists(setting.values)):
        if isinstance(node, syntax.Operation) and node.text.lstrip("- ").isidentifier():
            name = node.text.lstrip("- ")
            help = f"write `* except {name}` to leave it out, or `0 - {name}` to negate it"
            message = f"`{node.text}` could mean two things"
            raise make_error(Code.BAD_SETTING, message, node.span, help)
    selection = read_selection(setting, scope)
    for term in selection.terms:
        if term.type in (Type.DATE, Type.LIST) and term not in selection.matched:
            message = f"`{term.name}` is {term.type.phrase}, which cannot be an attribute"
            example = "year" if term.type is Type.DATE else "length"
            help = f"make a number of it, as in `{example}({term.spelled})`"
            raise make_error(Code.WRONG_TYPE, message, setting.name.span, help)
    return selection


def _read_amount(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    return replace(as_number(Operand(term, node)), name=term.name)


def _read_key(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type is Type.LIST:
        message = f"`{term.name}` is a list, and `{setting.name.value}` needs one value in each row"
        raise make_error(Code.WRONG_TYPE, message, node.span, "give each item its own row")
    return term


def _read_date_column(setting: Setting, scope: Scope) -> Term:
    node = single_value(setting)
    term = compile_variable(node, scope)
    if term.type not in (Type.DATE, Type.NOTHING):
        message = f"`{term.name}` is {term.type.phrase}, and `{setting.name.value}` needs a date"
        raise make_error(Code.WRONG_TYPE, message, node.span, "name a column of dates")
    return term


def _read_conditions(setting: Setting, scope: Scope) -> Term:
    nodes = flatten_lists(setting.values)
    return conjunction(check_each(lambda node: compile_condition(node, scope), nodes))


def conjunction(conditions: Sequence[Term]) -> Term:
    """Returns the condition that holds where all of some conditions do.

    Args:
        conditions: At least one condition.
    """
    if len(conditions) == 1:
        return conditions[0]
    term = combine(sql.all_of(c.sql for c in conditions), Type.BOOLEAN, conditions)
    return replace(term, name=" and ".join(f"({condition.name})" for condition in conditions))


def sort_key(term: Term, node: Node, scope: Scope) -> Term:
    """Returns what to sort a term by: the rank of its label if labels have an order, else itself.

    Args:
        term: The term.
        node: Where the spec writes it.
        scope: Holds the data.
    """
    levels = ordered_labels(Operand(term, node), scope)
    return replace(term, sql=label_rank(term, levels)) if levels else term


def per_column(read: Callable[[Term, Setting], Any], phrase: str) -> Reads:
    """Returns the reader of a block with a line for each column, such as `cuts { rate 0.2, 0.4 }`.

    Args:
        read: Is given a column and its line, and returns the value for that column.
        phrase: What the setting takes, for the manual.
    """

    def block(setting: Setting, scope: Scope) -> dict[str, Any]:
        selected = scope.earlier.get("select")
        known = {term.name: term for term in selected.terms} if selected else {}
        values: dict[str, Any] = {}

        def line(entry: Setting) -> None:
            word = entry.name
            term = known.get(word.value) or scope.columns().find(word.value, word.span)
            if term.name in values:
                message = f"`{term.name}` is set twice"
                raise make_error(Code.BAD_SETTING, message, word.span, "keep one")
            if selected and term.name not in known:
                scope.warn(f"`{term.name}` is not selected", word.span, "add it to `select`")
            values[term.name] = read(term, entry)

        check_each(line, setting.block or ())
        return values

    return Reads(block, phrase, block=True)


def concatenate(groups: Sequence[Sequence[Any]]) -> list[Any]:
    """Joins lists into one. As the `merge` of a `Reads`, it lets a setting be repeated.

    Args:
        groups: The value of each repetition.
    """
    return [item for group in groups for item in group]


Attributes = Annotated[Selection, Reads(_read_attributes, "columns, terms and patterns")]
Amount = Annotated[Term, Reads(_read_amount, "a numeric column or term")]
Key = Annotated[Term, Reads(_read_key, "a column or term")]
DateColumn = Annotated[Term, Reads(_read_date_column, "a column of dates")]
Condition = Annotated[
    Term, Reads(_read_conditions, "a condition; may be repeated", merge=conjunction)
]

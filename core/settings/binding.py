"""Fills a settings model from a block of a spec, and reports every error in the block."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from reducta.core.expressions.operands import flatten_lists, resolve_param
from reducta.core.expressions.scope import Scope, check_each
from reducta.core.settings import model as models
from reducta.core.settings.model import Settings
from reducta.spec import diagnostics, syntax
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source, Span, make_error
from reducta.spec.parser import parse_values
from reducta.spec.syntax import Name, Node, Param, Setting

S = TypeVar("S", bound=Settings)

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def bind(
    model: type[S], block: Sequence[Setting], owner: Name, scope: Scope, others: Sequence[str] = ()
) -> S:
    """Returns the settings that a block gives, or raises all its errors together.

    Args:
        model: The settings model to fill.
        block: The settings as the spec writes them.
        owner: The word that the block belongs to, such as the kind of the analysis.
        scope: What the values are checked against.
        others: Further settings that the block may have, which the caller reads.
    """
    block = [setting for setting in block if setting.name.value not in others]
    fields = model.fields()
    problems: list[Diagnostic] = []
    misspelt = set()
    for unknown in (setting.name for setting in block if setting.name.value not in fields):
        message = f"`{owner.value}` has no setting called `{unknown.value}`"
        words = [*fields, *others]
        help = diagnostics.suggest(unknown.value, words, "its settings are") or "it takes none"
        problems.append(Diagnostic(Code.UNKNOWN_SETTING, message, unknown.span, help))
        misspelt.add(diagnostics.nearest_choice(unknown.value, fields))
    scope = replace(scope, earlier={}, written=frozenset(s.name.value for s in block))
    values: dict[str, Any] = {}
    failed = bool(problems)
    for word, (name, info) in fields.items():
        given = [setting for setting in block if setting.name.value == word]
        try:
            if given := given or _default_setting(word, info, owner, word in misspelt):
                values[word] = scope.earlier[name] = _read_field(info, given, scope)
        except ReductaError as error:
            problems += [_placed(problem, owner) for problem in error.diagnostics]
            scope.earlier[name], failed = None, True
    if failed:
        raise ReductaError(*problems)
    try:
        return model.model_validate(values, context={"written": {s.name.value for s in block}})
    except ValidationError as error:
        first = error.errors()[0]
        places = {setting.name.value: setting.name.span for setting in block}
        span = places.get(str(first["loc"][0]), owner.span) if first["loc"] else owner.span
        message = first["msg"].removeprefix("Value error, ")
        raise make_error(Code.BAD_SETTING, message, span) from None


def _default_setting(word: str, info: FieldInfo, owner: Name, misspelt: bool) -> list[Setting]:
    if text := models.written_default(info):
        source = Source("", text)
        return [Setting(Name(Span(source, 0, 0), word), parse_values(source))]
    if info.is_required() and misspelt:
        raise ReductaError  # The misspelling has been reported, which is enough.
    if info.is_required():
        help = f"`{word}` takes {models.phrase_of(info)}"
        raise make_error(Code.BAD_SETTING, f"`{owner.value}` needs `{word}`", owner.span, help)
    return []


def _placed(problem: Diagnostic, owner: Name) -> Diagnostic:
    """Moves an error in a default, which has no place in the spec, to the block's owner."""
    is_in_spec = problem.span and problem.span.source.name
    return problem if is_in_spec else replace(problem, span=owner.span)


def _read_field(info: FieldInfo, given: list[Setting], scope: Scope) -> Any:
    word = given[0].name
    if inner := models.named_block_model(info):
        return _read_named_blocks(inner, given, scope)
    reader, inner = models.reader_of(info), models.block_model(info)
    if len(given) > 1 and not (reader and reader.merge):
        help = f"the first is on line {word.span.line}; keep one"
        raise make_error(Code.BAD_SETTING, f"`{word.value}` is set twice", given[1].name.span, help)
    check_each(lambda s: _check_form(s, info, bool(inner or (reader and reader.block))), given)
    if inner:
        return bind(inner, given[0].block or (), word, scope)
    if reader:
        values = check_each(lambda setting: reader.function(setting, scope), given)
        return reader.merge(values) if reader.merge else values[0]
    return _read_constants(info, given[0])


def _check_form(setting: Setting, info: FieldInfo, block: bool) -> None:
    word = setting.name
    if block and any(isinstance(resolve_param(node), syntax.Broken) for node in setting.values):
        raise ReductaError
    if block and (setting.block is None or (setting.values and models.block_model(info))):
        problem = "needs `{ … }` after it"
    elif not block and setting.block is not None:
        problem = "takes no block"
    elif not block and not setting.values and bool not in models.alternatives(info.annotation):
        problem = "needs a value"
    else:
        return
    help = f"it takes {models.phrase_of(info)}"
    raise make_error(Code.BAD_SETTING, f"`{word.value}` {problem}", word.span, help)


def _read_named_blocks(model: type[S], given: list[Setting], scope: Scope) -> dict[str, S]:
    blocks: dict[str, S] = {}

    def add(setting: Setting) -> None:
        word = setting.name
        if len(setting.values) != 1 or setting.block is None:
            message = f"`{word.value}` needs a name and a block"
            help = f"write `{word.value} NAME {{ … }}`"
            raise make_error(Code.BAD_SETTING, message, word.span, help)
        name = str(constant_value(setting.values[0]))
        if name in blocks:
            message = f"`{word.value} {name}` is defined twice"
            raise make_error(Code.NAME_CLASH, message, setting.values[0].span, "rename one")
        blocks[name] = bind(model, setting.block, word, scope)

    check_each(add, given)
    return blocks


def single_value(setting: Setting) -> Node:
    """Returns the value of a setting, or raises an error unless it has exactly one.

    Args:
        setting: The setting as the spec writes it.
    """
    nodes = flatten_lists(setting.values)
    if len(nodes) != 1:
        span = setting.values[-1].span if setting.values else setting.name.span
        message = f"`{setting.name.value}` takes one value, not {len(nodes)}"
        raise make_error(Code.BAD_SETTING, message, span, "keep one")
    return nodes[0]


def constant_value(node: Node, words: Sequence[str] = ()) -> Any:
    """Returns the value of a number, text, `true`, `false`, a bare word or arithmetic on numbers.

    Args:
        node: The value as the spec writes it.
        words: Bare words that the setting knows. They win over a param of the same name.
    """
    match node:
        case Param(name=name) if name in words:
            return name
        case Param():
            return constant_value(node.value, words)
        case Name(value="true" | "false", quoted=False):
            return node.value == "true"
        case syntax.Number() | syntax.Text() | Name():
            return node.value
        case syntax.Operation(operator=sign, operands=(left, right)) if sign in _ARITHMETIC:
            numbers = [constant_value(left), constant_value(right)]
            if all(isinstance(n, int | float) for n in numbers) and (sign != "/" or numbers[1]):
                value = _ARITHMETIC[sign](*numbers)
                # As with a number that is written out, only one of under 19 digits is whole.
                return value if abs(value) < 10**18 else float(value)
        case syntax.Broken():
            raise ReductaError
    help = "write a number, a word, or text in quotes"
    raise make_error(Code.WRONG_TYPE, f"`{node.text}` is not a fixed value", node.span, help)


def _read_constants(info: FieldInfo, setting: Setting) -> Any:
    if not setting.values:
        return True
    words = models.words_of(info.annotation)
    many = models.takes_many(info)
    nodes = flatten_lists(setting.values) if many else [single_value(setting)]
    values = check_each(lambda node: constant_value(node, words), nodes)
    if info.annotation in (str, str | None):
        values = [resolve_param(nodes[0]).text if isinstance(values[0], int | float) else values[0]]
    try:
        return _adapter(info).validate_python(values if many else values[0], strict=True)
    except ValidationError as error:
        index = next((at for at in error.errors()[0]["loc"] if isinstance(at, int)), 0)
    node = nodes[index] if nodes else setting.name
    message = f"`{setting.name.value}` cannot be `{node.text}`"
    help = f"it takes {models.phrase_of(info)}"
    if isinstance(node, Param):
        message = f"the param `{node.text}` cannot be `{resolve_param(node).text}`"
        help = f"it sets `{setting.name.value}`, which takes {models.phrase_of(info)}"
    if nodes and isinstance(values[index], str):
        help = diagnostics.did_you_mean(values[index], words) or help
    raise make_error(Code.BAD_SETTING, message, node.span, help)


@cache
def _adapter(info: FieldInfo) -> TypeAdapter[Any]:
    kind: Any = Annotated[info.annotation, *info.metadata] if info.metadata else info.annotation
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))

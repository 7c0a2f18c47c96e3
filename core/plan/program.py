"""Expands a spec: includes the files that it uses, and puts in the value of each param."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePath
from types import MappingProxyType
from typing import Any

from reducta.core import sandbox
from reducta.core.expressions.operands import resolve_param
from reducta.core.plan.params import Overrides, read_override
from reducta.spec import syntax
from reducta.spec.diagnostics import (
    Code,
    Diagnostic,
    ReductaError,
    Source,
    Span,
    make_error,
    suggest,
)
from reducta.spec.parser import check_depth, parse
from reducta.spec.reading import read_spec
from reducta.spec.syntax import Declaration, Name, Node, Param, Setting

MAX_USE_DEPTH = 16
MAX_USES = 1_000
MAX_STATEMENTS = 5_000
MAX_PARAM_SIZE = 200_000
MAX_SIZE = 2_000_000


@dataclass(frozen=True)
class Program:
    """A spec with all the files that it uses, and with its params filled in."""

    title: str | None
    statements: tuple[Declaration, ...]
    params: Mapping[str, Node]
    """The params of the spec itself, with their values."""
    unused: Mapping[Name, Node]
    """The params of any file that nothing refers to, with their values."""
    prefixes: Mapping[Source, str]
    """What the names in each file start with. In a file that is used `as ant`, it is `ant.`."""
    left_out: Mapping[str, str]
    """The name of each statement that its `if_set` leaves out, and that of the empty param."""
    problems: tuple[Diagnostic, ...]

    def written_params(self) -> dict[str, str]:
        """Returns the value of each of the spec's own params, as a report shows it."""
        return {name: resolve_param(value).text for name, value in self.params.items()}

    def candidates(self, name: Name) -> list[str]:
        """Returns the full names that a name may stand for, from its own file outwards.

        Args:
            name: The name as a file writes it.
        """
        aliases = self.prefixes.get(name.span.source, "").split(".")[:-1]
        return [".".join([*aliases[:n], name.value]) for n in range(len(aliases), -1, -1)]


def open_spec(name: str, folder: Path = Path(), span: Span | None = None) -> Source:
    """Reads a recipe, or a spec file that the sandbox allows.

    Args:
        name: The path of the file, or `std:NAME`.
        folder: What the path is relative to.
        span: Where another spec names it, for errors.
    """
    if not name.startswith("std:"):
        sandbox.check_path(folder / name, name, span)
        # Whoever may only upload data must not be able to have it read as a spec.
        if sandbox.guards_files() and not name.lower().endswith(".reducta"):
            raise make_error(Code.CONFINED, f"`{name}` is not a spec", span, "one ends in .reducta")
    return read_spec(name, folder, span)


def expand(
    source: Source, overrides: Overrides, stored_texts: Sequence[tuple[str, str]] = ()
) -> Program:
    """Returns a spec with all the files that it uses, and with its params filled in.

    Errors are collected in the program's `problems`. Only one for a limit is raised.

    Args:
        source: The spec.
        overrides: Values that replace the defaults of its params.
        stored_texts: The name and text of each used file that is not to be read from the disk.
    """
    expansion = _Expansion(stored_texts, size=len(source.text))
    _FileExpander(expansion, source, "", ()).expand({}, overrides)
    if not (expansion.statements or expansion.params or expansion.problems):
        help = 'start with its data, as in `data bugs from "bugs.csv"`, or run `reducta init FILE`'
        message, start = "the spec has no statements", Span(source, 0, 0)
        expansion.problems.append(Diagnostic(Code.SYNTAX, message, start, help))
    return Program(
        expansion.title,
        tuple(expansion.statements),
        MappingProxyType(expansion.params),
        MappingProxyType(expansion.unused),
        MappingProxyType(expansion.prefixes),
        MappingProxyType(expansion.left_out),
        tuple(expansion.problems),
    )


@dataclass
class _Expansion:
    """The program so far, to which each file adds."""

    stored_texts: Sequence[tuple[str, str]]
    size: int
    """About how many characters it has, with every used file and every param written out."""
    title: str | None = None
    statements: list[Declaration] = field(default_factory=list)
    params: dict[str, Node] = field(default_factory=dict)
    unused: dict[Name, Node] = field(default_factory=dict)
    prefixes: dict[Source, str] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    problems: list[Diagnostic] = field(default_factory=list)

    def add_size(self, size: int, span: Span) -> None:
        self.size += size
        if self.size > MAX_SIZE:
            message = (
                "with its used files and its params written out, this spec is longer than "
                f"{MAX_SIZE:,} characters"
            )
            raise make_error(Code.LIMIT, message, span, "split it into specs that run apart")


class _FileExpander:
    """Adds one file to the program. `users` are the files that use it, the outermost first."""

    def __init__(self, program: _Expansion, source: Source, prefix: str, users: tuple[Path, ...]):
        self.program, self.source, self.prefix = program, source, prefix
        self.chain = (*users, (source.folder / Path(source.name).name).resolve())
        self.is_root = not users
        self.params: dict[str, tuple[Name, Node]] = {}
        self.sizes: dict[int, int] = {}
        program.prefixes[source] = prefix

    def expand(self, given: Mapping[str, Setting], overrides: Overrides) -> None:
        spec = parse(self.source)
        self.program.problems += spec.diagnostics
        titled = False
        for statement in spec.statements:
            try:
                match statement:
                    case syntax.Title(text=text) if titled:
                        message = "the title is set twice"
                        raise make_error(Code.NAME_CLASH, message, text.span, "keep one")
                    case syntax.Title(text=text):
                        titled = True
                        if self.is_root or not (self.prefix or self.program.title):
                            self.program.title = text.value
                    case syntax.ParamStatement():
                        self._define_param(statement, given, overrides)
                    case syntax.Use():
                        self._include(statement)
                    case Declaration():
                        self._declare(statement)
            except ReductaError as error:
                if any(problem.code is Code.LIMIT for problem in error.diagnostics):
                    raise
                self.program.problems += error.diagnostics
        places = {**dict.fromkeys(overrides.values), **{n: s.name.span for n, s in given.items()}}
        for name in (name for name in places if name not in self.params):
            help = suggest(name, self.params, "its params are") or "it has no params"
            message = f"{self.source.name} has no param called `{name}`"
            self.program.problems.append(Diagnostic(Code.PARAM, message, places[name], help))

    def _define_param(
        self,
        statement: syntax.ParamStatement,
        given: Mapping[str, Setting],
        overrides: Overrides,
    ) -> None:
        name = statement.name
        if name.value in self.params:
            help = f"the first is on line {self.params[name.value][0].span.line}"
            message = f"the param `{name.value}` is defined twice"
            raise make_error(Code.NAME_CLASH, message, name.span, help)
        values = tuple(map(self._fill, statement.values))
        self.params[name.value] = name, syntax.Broken(name.span)
        if name.value in given:
            values = given[name.value].values
        elif name.value in overrides.values:
            values = read_override(name.value, overrides, resolve_param(_as_one_node(values, name)))
        value = _as_one_node(values, given[name.value].name if name.value in given else name)
        check_depth((value,))
        if self._size(value) > MAX_PARAM_SIZE:
            message = f"`{name.value}` is too large: over {MAX_PARAM_SIZE:,} characters written out"
            raise make_error(Code.LIMIT, message, name.span, "compute it in steps with `derive`")
        self.params[name.value] = name, value
        self.program.unused[name] = value
        if self.is_root:
            self.program.params[name.value] = value

    def _size(self, node: Node) -> int:
        if id(node) not in self.sizes:
            length = len(node.value) if isinstance(node, Name | syntax.Text) else 0
            self.sizes[id(node)] = 2 + length + sum(map(self._size, node.children()))
        return self.sizes[id(node)]

    def _include(self, statement: syntax.Use) -> None:
        path = statement.path
        if len(self.chain) > MAX_USE_DEPTH:
            message = f"`use` nests deeper than {MAX_USE_DEPTH}"
            raise make_error(Code.LIMIT, message, path.span, "use this file from one further up")
        if len(self.program.prefixes) > MAX_USES:
            message = f"`use` includes over {MAX_USES:,} files"
            help = 'one `data` statement can read many files: `from "data/*.csv"`'
            raise make_error(Code.LIMIT, message, path.span, help)
        source = self._open_used(path)
        self.program.add_size(len(source.text), path.span)
        prefix = f"{self.prefix}{statement.alias.value}." if statement.alias else self.prefix
        used = _FileExpander(self.program, source, prefix, self.chain)
        if used.chain[-1] in self.chain:
            cycle = " -> ".join(p.name for p in used.chain[self.chain.index(used.chain[-1]) :])
            message = f"this spec uses itself, in a cycle: {cycle}"
            raise make_error(Code.CYCLE, message, path.span, "move what they share to a third file")
        used.expand({s.name.value: s for s in self._fill_block(statement.block)}, Overrides())

    def _open_used(self, path: syntax.Text) -> Source:
        """Returns a used file's stored text or, if its name does not single one out, the file."""
        name = PurePath(path.value).name
        texts = [text for stored, text in self.program.stored_texts if stored == name]
        if len(texts) == 1:
            return Source(path.value, texts[0], (self.source.folder / path.value).parent)
        return open_spec(path.value, self.source.folder, path.span)

    def _declare(self, statement: Declaration) -> None:
        if len(self.program.statements) >= MAX_STATEMENTS:
            message = f"with all that it uses, this spec has over {MAX_STATEMENTS:,} statements"
            help = "split it into specs that run apart"
            raise make_error(Code.LIMIT, message, statement.kind.span, help)
        name = statement.name and replace(statement.name, value=self.prefix + statement.name.value)
        inputs = self._fill_values(statement.inputs)
        block = self._fill_block(statement.block)
        required = [_required_param(s) for s in block if s.name.value == "if_set"]
        block = tuple(s for s in block if s.name.value != "if_set")
        empty = [param.name for param in required if _is_empty(param)]
        if name and empty:
            self.program.left_out[name.value] = empty[0]
        elif statement.kind.value != "goal" or self.is_root:
            filled = replace(statement, name=name, inputs=inputs, block=block)
            self.program.statements.append(filled)

    def _fill_block(self, block: tuple[Setting, ...]) -> tuple[Setting, ...]:
        return tuple(
            Setting(s.name, self._fill_values(s.values), s.block and self._fill_block(s.block))
            for s in block
        )

    def _fill_values(self, values: tuple[Node, ...]) -> tuple[Node, ...]:
        filled = tuple(map(self._fill, values))
        check_depth(filled)
        return filled

    def _fill(self, node: Node) -> Node:
        if isinstance(node, Name) and not node.quoted and node.value in self.params:
            name, value = self.params[node.value]
            self.program.unused.pop(name, None)
            self.program.add_size(self._size(value), node.span)
            return Param(node.span, node.value, value)
        changes: dict[str, Any] = {}
        for member in fields(node):
            value = getattr(node, member.name)
            if isinstance(value, Node):
                changes[member.name] = self._fill(value)
            elif isinstance(value, tuple):
                changes[member.name] = tuple(map(self._fill, value))
        return replace(node, **changes) if changes else node


def _required_param(setting: Setting) -> Param:
    """Returns the param that an `if_set` names."""
    match setting.values:
        case (Param() as param,) if not setting.block:
            return param
    help = 'define one above, as in `param coverage = ""`, and write `if_set coverage`'
    raise make_error(Code.PARAM, "`if_set` takes the name of one param", setting.name.span, help)


def _is_empty(param: Param) -> bool:
    value = resolve_param(param)
    return isinstance(value, syntax.Text) and not value.value


def _as_one_node(values: tuple[Node, ...], name: Name) -> Node:
    if not values:
        raise make_error(Code.PARAM, f"`{name.value}` needs a value", name.span)
    first, last = values[0].span, values[-1].span
    return values[0] if len(values) == 1 else syntax.Items(replace(first, end=last.end), values)

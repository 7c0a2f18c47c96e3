"""Checks a program against its data and its plugins, and finds as many errors as it can.

An error with no diagnostic, as from a bare `raise ReductaError`, means that a statement cannot be
checked because of an error that has been reported already.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any

from reducta.core.analysis.data import Data
from reducta.core.data.dataset import Dataset
from reducta.core.data.loading import load_dataset
from reducta.core.data.origins import (
    Origin,
    frame_origins,
    keep_files,
    named_readers,
    resolve_origins,
)
from reducta.core.data.settings import DataSettings
from reducta.core.data.shaping.apply import shape_dataset
from reducta.core.database import Database
from reducta.core.errors import errors_at
from reducta.core.expressions.compiler import check_unshadowed
from reducta.core.expressions.operands import flatten_lists, resolve_param
from reducta.core.expressions.scope import Scope, check_each
from reducta.core.plan.outputs import OutputTable, ResultData
from reducta.core.plan.params import Overrides
from reducta.core.plan.plan import Goal, Plan, Presentation, Step, file_state
from reducta.core.plan.program import Program, expand
from reducta.core.plan.references import ReferenceResolver
from reducta.core.plugin import code_hash, registry
from reducta.core.plugin.roles import Analysis, Source
from reducta.core.results.archive import Archive
from reducta.core.results.report import InputReport
from reducta.core.settings.binding import bind
from reducta.spec import diagnostics
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, make_error, suggest
from reducta.spec.syntax import Broken, Declaration, Name, Node, Param, Setting

MAX_CHAIN = 100

StoredInputs = Mapping[str, Sequence[InputReport]]

_STATEMENTS = ("data", "goal", "title", "param", "use")


@contextmanager
def open_plan(
    source: diagnostics.Source,
    params: Mapping[str, Any] | None = None,
    frames: Mapping[str, Any] | None = None,
    folder: Path = Path(),
    archive: Archive | None = None,
    stored_texts: Sequence[tuple[str, str]] = (),
    stored_inputs: StoredInputs | None = None,
) -> Iterator[Plan]:
    """Yields the plan of a spec, or raises all its errors. The data is open until the block ends.

    Args:
        source: The spec.
        params: Values that replace the defaults of its params.
        frames: pandas frames that replace the sources of its data sets, by name.
        folder: What the paths in `params` are relative to.
        archive: Where earlier reports are found.
        stored_texts: The name and text of each used file that is not to be read from the disk.
        stored_inputs: What each data set read in an earlier run. Its globs then match no more.
    """
    code_hash.start_run()
    program = expand(source, Overrides(params or {}, folder), stored_texts)
    title = program.title or Path(source.name).stem
    with open_partial_plan(program, frames, title, archive, stored_inputs) as plan:
        if any(problem.is_error for problem in plan.warnings):
            raise ReductaError(*{problem.render(): problem for problem in plan.warnings}.values())
        yield plan
    for path in plan.changed_files():
        raise make_error(Code.FILE, f"{path.name} changed while it was read", help="run again")


@contextmanager
def open_partial_plan(
    program: Program,
    frames: Mapping[str, Any] | None,
    title: str,
    archive: Archive | None,
    stored_inputs: StoredInputs | None = None,
) -> Iterator[Plan]:
    """Yields as much of a plan as its errors allow, with those errors among its `warnings`.

    Args:
        program: The spec, with all that it uses.
        frames: pandas frames that replace the sources of its data sets, by name.
        title: The title of its report.
        archive: Where earlier reports are found.
        stored_inputs: What each data set read in an earlier run. Its globs then match no more.
    """
    planner = _Planner(program, frames or {}, title, archive, stored_inputs or {})
    with closing(Database(planner.files)) as database:
        yield planner.build(database)


class _Planner:
    """Plans each statement when it is first needed, so that a spec may have them in any order."""

    def __init__(
        self,
        program: Program,
        frames: Mapping[str, Any],
        title: str,
        archive: Archive | None,
        stored_inputs: StoredInputs,
    ) -> None:
        self.stored_inputs = stored_inputs
        self.program, self.frames, self.title, self.archive = program, frames, title, archive
        self.problems = list(program.problems)
        self.goal = Goal()
        self.statements: dict[str, Declaration] = {}
        self.origins: dict[str, list[Origin | Name]] = {}
        self.datasets: dict[str, Dataset] = {}
        self.steps: dict[str, Step] = {}
        self.result_data: dict[str, ResultData] = {}
        self.earlier: dict[str, str | None] = {}
        self.attempted: set[str] = set()
        self.in_progress: list[str] = []
        for statement in program.statements:
            with self._collecting_errors():
                self._register(statement)
        origins = (o for group in self.origins.values() for o in group if isinstance(o, Origin))
        self.files = {origin.path: file_state(origin.path) for origin in origins if origin.path}

    def build(self, database: Database) -> Plan:
        self.database = database
        for name in self.statements:
            self._plan_statement(name)
        for name in self.frames.keys() - self.attempted - self.origins.keys():
            help = suggest(name, self.origins, "its data sets are")
            self.problems.append(Diagnostic(Code.CALL, f"the spec has no data `{name}`", help=help))
        for param, value in self.program.unused.items():
            for data in self.datasets.values():
                with self._collecting_errors():
                    check_unshadowed(Param(param.span, param.value, value), Scope(data.schema))
        return Plan(
            self.program,
            self.title,
            self.goal,
            MappingProxyType(self.datasets),
            MappingProxyType(self.steps),
            MappingProxyType(self.result_data),
            tuple(sorted(dict.fromkeys(self.problems), key=self._position)),
            MappingProxyType(self.earlier),
            MappingProxyType(self.files),
        )

    def _position(self, problem: Diagnostic) -> tuple[int, int]:
        files = list(self.program.prefixes)
        span = problem.span
        return (files.index(span.source), span.start) if span and span.source in files else (-1, 0)

    @contextmanager
    def _collecting_errors(self) -> Iterator[None]:
        try:
            yield
        except ReductaError as error:
            self.problems += error.diagnostics

    def _register(self, statement: Declaration) -> None:
        """Checks a statement's kind and name, and finds the files of a `data` statement."""
        kind, name = statement.kind, statement.name
        if kind.value == "goal":
            if name or self.goal != Goal():
                form = 'write one `goal { purpose "understand" }`'
                raise make_error(Code.SYNTAX, "a spec has one goal, with no name", kind.span, form)
            self.goal = bind(Goal, statement.block, kind, Scope())
            return
        if problem := self._header_problem(statement):
            self.problems.append(problem)
            self.attempted.update([name.value] if name else [])
        if name is None:
            return
        if first := self.statements.get(name.value):
            span = first.kind.span
            help = f"the first is at {span.source.name}:{span.line}; rename one, or `use … as NAME`"
            raise make_error(Code.NAME_CLASH, f"`{name.value}` is defined twice", name.span, help)
        self.statements[name.value] = statement
        if kind.value == "data":
            origins = self.origins[name.value] = []
            if name.value in self.frames:
                origins += frame_origins(name, self.frames[name.value])
            else:
                origins += resolve_origins(name, statement.inputs)
                if inputs := self.stored_inputs.get(name.value):
                    origins[:] = keep_files(origins, [(file.name, file.sha256) for file in inputs])

    def _header_problem(self, statement: Declaration) -> Diagnostic | None:
        kind, name = statement.kind, statement.name
        if kind.value != "data" and kind.value not in registry.names(Analysis):
            help = suggest(kind.value, [*registry.names(Analysis), *_STATEMENTS], "the kinds are")
            message = f"no kind of statement called `{kind.value}`"
            return Diagnostic(Code.UNKNOWN_KIND, message, kind.span, help)
        if name and (statement.inputs or name.value in self.frames):
            return None
        form = 'NAME from "file.csv"' if kind.value == "data" else "NAME on DATA { … }"
        message = f"this `{kind.value}` needs {'an input' if name else 'a name and an input'}"
        return Diagnostic(Code.SYNTAX, message, (name or kind).span, f"write `{kind.value} {form}`")

    def _plan_statement(self, name: str) -> None:
        if name in self.attempted:
            return
        statement = self.statements[name]
        assert statement.name is not None
        self.in_progress.append(name)
        with self._collecting_errors(), errors_at(statement.name.span, f"checking `{name}`"):
            if statement.kind.value == "data":
                self.datasets[name] = self._plan_data(statement.name, statement)
            else:
                self.steps[name] = self._plan_analysis(statement.name, statement)
        self.attempted.add(self.in_progress.pop())

    def _plan_dependency(self, name: str, reference: Node) -> None:
        """Plans a statement that another one refers to, or raises an error if that fails."""
        if name in self.in_progress:
            cycle = " -> ".join([*self.in_progress[self.in_progress.index(name) :], name])
            message = f"`{name}` stands on itself, in a cycle: {cycle}"
            raise make_error(Code.CYCLE, message, reference.span, "let one of them read other data")
        if len(self.in_progress) > MAX_CHAIN:
            message = f"more than {MAX_CHAIN} statements wait on later ones"
            help = "write each after those that it reads"
            raise make_error(Code.LIMIT, message, reference.span, help)
        self._plan_statement(name)
        if name not in self.datasets and name not in self.steps:
            raise ReductaError

    def _find_data(self, written: Node) -> Dataset:
        """Returns the data set, result table or pandas frame that a name stands for."""
        node = _resolve_reference(written)
        if not isinstance(node, Name):
            help = f"read a file with `data NAME from {node.text}`, and name that here"
            raise make_error(Code.UNKNOWN_INPUT, f"`{node.text}` is not a name", node.span, help)
        for name in self.program.candidates(node):
            if name in self.statements:
                return self._find_table(name, "", node)
            statement, _, table = name.rpartition(".")
            if statement in self.statements:
                return self._find_table(statement, table, node)
            if name in self.frames:
                if name not in self.attempted:
                    self.attempted.add(name)
                    origins = frame_origins(node, self.frames[name])
                    self.datasets[name] = self._load(node, origins, DataSettings())
                if name not in self.datasets:
                    raise ReductaError
                return self.datasets[name]
        self._check_not_left_out(node)
        tables = [output.name for step in self.steps.values() for output in step.outputs.values()]
        known = [*self.origins, *tables]
        help = suggest(node.value, known, "there are") or 'add `data NAME from "file.csv"`'
        if (node.span.source.folder / node.value).is_file():
            help = f'put a path in quotes: `"{node.value}"`'
        raise make_error(Code.UNKNOWN_INPUT, f"no data called `{node.value}`", node.span, help)

    def _find_table(self, name: str, table: str, reference: Name) -> Dataset:
        """Returns a table of the statement `name`, or its only one if `table` is empty."""
        self._plan_dependency(name, reference)
        if name in self.datasets:
            if table:
                message = f"`{name}` is a data set, and has no tables"
                raise make_error(Code.UNKNOWN_INPUT, message, reference.span, f"write `{name}`")
            return self.datasets[name]
        outputs = self.steps[name].outputs
        if not table and len(outputs) == 1:
            (table,) = outputs
        if (output := outputs.get(table)) is None:
            problem = f"no table called `{table}`" if table else "several tables"
            names = [output.name for output in outputs.values()]
            help = suggest(f"{name}.{table}" if table else "", names, "name one of")
            raise make_error(Code.UNKNOWN_INPUT, f"`{name}` has {problem}", reference.span, help)
        if output.name not in self.result_data:
            self.result_data[output.name] = ResultData(name, output)
        return self.result_data[output.name].dataset

    def _find_analysis(self, written: Node) -> Step:
        node = _resolve_reference(written)
        analyses = [name for name in self.statements if name not in self.origins]
        for name in self.program.candidates(node) if isinstance(node, Name) else []:
            if name in analyses:
                self._plan_dependency(name, node)
                return self.steps[name]
        if isinstance(node, Name):
            self._check_not_left_out(node)
        others = [name for name in analyses if name not in self.in_progress]
        help = suggest(node.text, others, "there are")
        raise make_error(Code.UNKNOWN_INPUT, f"no analysis called `{node.text}`", node.span, help)

    def _check_not_left_out(self, reference: Name) -> None:
        """Raises an error for a reference to a statement that its `if_set` has left out."""
        for candidate in self.program.candidates(reference):
            for name in (candidate, candidate.rpartition(".")[0]):
                if param := self.program.left_out.get(name):
                    message = f"`{name}` is left out, because the param `{param}` is empty"
                    help = "give the param a value, or leave this statement out too with `if_set`"
                    raise make_error(Code.UNKNOWN_INPUT, message, reference.span, help)

    def _plan_data(self, name: Name, statement: Declaration) -> Dataset:
        origins = self.origins[name.value]
        readers = [o.source for o in origins if isinstance(o, Origin) and o.source]
        common = DataSettings.fields()
        others = [setting.name for setting in statement.block if setting.name.value not in common]
        if others and name.value in self.frames:
            readers += named_readers(statement.inputs)
        if others and not readers:
            readers = [registry.find(Source, reader) for reader in registry.names(Source)]
        reader_options = {word for reader in readers for word in reader.settings.fields()}
        for word in others:
            if word.value not in reader_options:
                help = suggest(word.value, [*common, *sorted(reader_options)], "its settings are")
                message = f"`data` has no setting called `{word.value}`"
                self.problems.append(Diagnostic(Code.UNKNOWN_SETTING, message, word.span, help))
        block = [setting for setting in statement.block if setting.name.value in common]
        settings = bind(DataSettings, block, statement.kind, Scope())
        data = self._load(name, origins, settings, statement.block)
        return shape_dataset(data, settings, self._find_data, self.problems)

    def _load(
        self,
        name: Name,
        origins: Sequence[Origin | Name],
        settings: DataSettings,
        block: Sequence[Setting] = (),
    ) -> Dataset:
        if not origins:
            if any(problem.is_error for problem in self.problems):
                raise ReductaError
            raise make_error(Code.FILE, f"`{name.value}` has no source", name.span)
        sources = check_each(lambda o: o if isinstance(o, Origin) else self._find_data(o), origins)
        return load_dataset(name, sources, settings, block, self.database)

    def _plan_analysis(self, name: Name, statement: Declaration) -> Step:
        plugin = registry.find(Analysis, statement.kind.value, statement.kind.span)
        inputs = [resolve_param(node) for node in flatten_lists(statement.inputs)]
        data = None
        # The settings are checked even if the input has an error, to report all errors at once.
        with self._collecting_errors():
            datasets = check_each(self._find_data, inputs)
            if len(datasets) == 1:
                data = datasets[0]
            else:
                stacked = replace(name, value=f"{name.value}: input")
                names = [node for node in inputs if isinstance(node, Name)]
                data = self._load(stacked, names, DataSettings())
        references = ReferenceResolver(
            self._find_data, self._find_analysis, self.title, self.archive, self.earlier
        )
        scope = Scope(data.schema if data else None, data, self.problems, references=references)
        # A plugin that has its own setting of such a name keeps it.
        common = [word for word in Presentation.fields() if word not in plugin.settings.fields()]
        presentation = None
        with self._collecting_errors():
            block = [setting for setting in statement.block if setting.name.value in common]
            presentation = bind(Presentation, block, statement.kind, Scope())
        settings = bind(plugin.settings, statement.block, statement.kind, scope, others=common)
        if data is None or presentation is None:
            raise ReductaError
        tables = plugin.shape(Data(data), settings) if plugin.shape else plugin.tables
        queries = plugin.queries(Data(data), settings) if plugin.queries else ()
        for query in queries:
            self.database.describe(query)
        outputs = {key: OutputTable(f"{name.value}.{key}", tables[key], data) for key in tables}
        return Step(
            name.value,
            name.span,
            plugin,
            settings,
            data,
            len(inputs) != 1,
            MappingProxyType(outputs),
            tuple(queries),
            tuple(references.needs),
            tuple(references.reports),
            presentation,
        )


def _resolve_reference(written: Node) -> Node:
    node = resolve_param(written)
    if isinstance(node, Broken):
        raise ReductaError
    return node

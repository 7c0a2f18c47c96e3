"""Resolves the values after `from`: files, calls of sources, frames and earlier names."""

from __future__ import annotations

import glob
import hashlib
import os
import re
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

from reducta.core import sandbox
from reducta.core.data.compression import format_suffix, read_start
from reducta.core.data.globs import expand_glob
from reducta.core.data.raw import RawTable, Reading
from reducta.core.errors import errors_at
from reducta.core.expressions.operands import flatten_lists, resolve_param
from reducta.core.expressions.scope import Scope, check_each
from reducta.core.plugin import registry
from reducta.core.plugin.roles import Source
from reducta.core.schema.terms import CheckedValue
from reducta.core.settings.binding import constant_value, single_value
from reducta.core.settings.model import Reads
from reducta.spec.diagnostics import Code, ReductaError, Span, did_you_mean, listed, make_error
from reducta.spec.syntax import Broken, Call, Name, Node, Setting, Text, quote

_RELATIVE = "a path is relative to the folder of its spec or, with `--set`, to the current one"


@dataclass(frozen=True)
class Origin:
    """Describes one source to read: a file, a call such as `sql(…)`, or a frame."""

    name: str
    span: Span
    source: Source | None = None
    path: Path | None = None
    arguments: tuple[Node, ...] = ()
    frame: Any = None


@dataclass(frozen=True)
class ResolvedPath(CheckedValue):
    """Holds a path that is given as a setting of a source.

    Args:
        written: The path as the spec writes it, for messages.
        path: The path to open.
        span: Where the spec writes it.
    """

    written: str
    path: Path
    span: Span

    def identity(self) -> object:
        """Returns None, since a report's id covers what is read there, and not where it is."""
        return None


def _read_location(setting: Setting, _: Scope) -> ResolvedPath:
    node = resolve_param(single_value(setting))
    written, source = str(constant_value(node)), node.span.source
    # A recipe's own folder holds nobody's data.
    folder = Path() if source.name.startswith("std:") else source.folder
    path = folder / os.path.expanduser(written)
    if written:
        sandbox.check_path(path, written, node.span)
    return ResolvedPath(written, path, node.span)


Location = Annotated[ResolvedPath, Reads(_read_location, "a path")]


def resolve_origins(name: Name, nodes: Sequence[Node]) -> list[Origin | Name]:
    """Returns what a `data` statement reads. A file that is named twice is read once.

    Args:
        name: The name of the data set.
        nodes: The values after `from`. The name of another data set is returned as it is.
    """
    groups = check_each(lambda node: _resolve(name, node), flatten_lists(nodes))
    unique: dict[object, Origin | Name] = {}
    for index, origin in enumerate(chain.from_iterable(groups)):
        if isinstance(origin, Origin) and origin.path:
            unique[origin.path.resolve(), *(node.text for node in origin.arguments)] = origin
        else:
            unique[index] = origin
    return list(unique.values())


def file_digest(path: Path) -> str:
    """Returns the SHA-256 of a file, as a report records it.

    Args:
        path: The file.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def keep_files(
    origins: Sequence[Origin | Name], files: Sequence[tuple[str, str]]
) -> list[Origin | Name]:
    """Returns the origins without the files that an earlier run did not read.

    If that would leave none, all are returned, so that the caller can say what has changed.

    Args:
        origins: What a `data` statement reads now.
        files: The name and the SHA-256 of each file that it read then.
    """
    then = Counter(name for name, _ in files)
    now = Counter(origin.name for origin in origins if isinstance(origin, Origin))

    def was_read(origin: Origin | Name) -> bool:
        if isinstance(origin, Name) or not origin.path or now[origin.name] <= then[origin.name]:
            return True
        if origin.name not in then:
            return False
        # A new file has the name of an old one in another folder.
        with errors_at(origin.span, f"reading {origin.name}"):
            return (origin.name, file_digest(origin.path)) in files

    return [origin for origin in origins if was_read(origin)] or list(origins)


def frame_origins(name: Name, frames: Any) -> list[Origin | Name]:
    """Returns the origins for DataFrames that the caller gave in place of files.

    Args:
        name: The name of the data set.
        frames: One DataFrame, or a dict of them by project.
    """
    by_part = frames if isinstance(frames, Mapping) else {name.value: frames}
    return [Origin(str(part), name.span, frame=frame) for part, frame in by_part.items()]


def named_readers(nodes: Sequence[Node]) -> list[Source]:
    """Returns the sources that a `data` statement names, without looking for its files.

    Args:
        nodes: The values after `from`.
    """
    readers: list[Source | None] = []
    for node in map(resolve_param, flatten_lists(nodes)):
        if isinstance(node, Call):
            readers.append(registry.find(Source, node.name, node.name_span))
        elif isinstance(node, Text):
            with suppress(ReductaError):  # Only its content could tell which source reads it.
                readers.append(registry.find_by_suffix(format_suffix(Path(node.value)), node.span))
    return [reader for reader in readers if reader]


def _resolve(name: Name, written: Node) -> Sequence[Origin | Name]:
    node = resolve_param(written)
    match node:
        case Name():
            return [node]
        case Text():
            paths = _matching_files(node)
            return [Origin(p.name, node.span, find_reader(p, node.span), p) for p in paths]
        case Call():
            source = registry.find(Source, node.name, node.name_span)
            if not source.suffixes and not source.keeps_confines and sandbox.current_policy():
                raise sandbox.not_allowed_error(f"the source `{source.name}`", node.name_span)
            if not source.suffixes:
                return [Origin(name.value, node.span, source, arguments=node.arguments)]
            if node.arguments and isinstance(first := resolve_param(node.arguments[0]), Text):
                paths, rest = _matching_files(first), node.arguments[1:]
                return [Origin(path.name, node.span, source, path, rest) for path in paths]
        case Broken():
            raise ReductaError
    help = 'put a path in quotes: `"data/modules.csv"`'
    raise make_error(Code.WRONG_TYPE, f"`{node.text}` is not a source", node.span, help)


def _matching_files(node: Text) -> list[Path]:
    folder, written = node.span.source.folder, os.path.expanduser(node.value)
    path = folder / written
    if node.span.source.name.startswith("std:") and not os.path.isfile(path):
        help = "tell the recipe where your file is, as in `--set source=PATH`"
        raise make_error(Code.FILE, f'the file "{node.value}" does not exist', node.span, help)
    sandbox.check_path(path, node.value, node.span)
    if os.path.isfile(path):
        return [path]
    # `**/..` can climb, though it does not seem to.
    if sandbox.guards_files() and glob.has_magic(written) and "**" in written.rpartition("..")[0]:
        raise sandbox.outside_folder_error(node.value, node.span)
    if os.path.isdir(path):
        help = f'name its files, as in "{Path(node.value) / "*.csv"}"'
        for source in (registry.find(Source, name, node.span) for name in registry.names(Source)):
            if source.folder_hint and (hint := source.folder_hint(path)):
                help += f"; {hint}"
        raise make_error(Code.FILE, f'"{node.value}" is a folder', node.span, help)
    names = expand_glob(written, folder) if "\0" not in written else []
    # A spreadsheet program keeps a lock file called `~$NAME` beside an open workbook.
    files = [folder / name for name in sorted(names, key=_natural_key)]
    if files := [file for file in files if file.is_file() and not file.name.startswith("~$")]:
        for file in files:
            sandbox.check_path(file, node.value, node.span)
        return files
    if glob.has_magic(written):
        raise make_error(Code.FILE, f'no file matches "{node.value}"', node.span, _RELATIVE)
    nearby = os.listdir(path.parent) if os.path.isdir(path.parent) else []
    help = did_you_mean(path.name, [n for n in nearby if not n.startswith(".")]) or _RELATIVE
    raise make_error(Code.FILE, f'the file "{node.value}" does not exist', node.span, help)


def _natural_key(name: str) -> list[tuple[int, str]]:
    pieces = re.split(r"([0-9]+)", name)
    return [(len(piece) if index % 2 else 0, piece) for index, piece in enumerate(pieces)]


def read_file(file: ResolvedPath, reading: Reading) -> RawTable:
    """Reads a file that a source's setting names, with the reader for its ending.

    Args:
        file: The value of a `Location` setting.
        reading: The source that needs the file.
    """
    if "\0" in file.written or not file.path.is_file():
        message = f"the file {quote(file.written)} does not exist"
        raise make_error(Code.FILE, message, file.span, _RELATIVE)
    source = find_reader(file.path, file.span)
    # DuckDB may open only the inputs that follow `from`, and the scratch folder.
    folder = reading.database.scratch_file()
    folder.mkdir()
    copy = Reading(file.path.name, reading.database, folder / file.path.name)
    if not shutil.copyfile(file.path, copy.file).stat().st_size:
        raise copy.fault("the file is empty")
    return source.function(copy, source.settings())


def find_reader(path: Path, span: Span) -> Source:
    """Returns the source that reads a file, going by the ending of its name and then its start.

    Args:
        path: The file.
        span: Where the spec names it.
    """

    def start() -> str:
        sandbox.check_path(path, path.name, span)
        return read_start(path) if os.path.isfile(path) else ""

    if reader := registry.find_by_suffix(format_suffix(path), span, start):
        return reader
    sources = [registry.find(Source, name, span) for name in registry.names(Source)]
    known = listed([ending for source in sources for ending in source.suffixes], 40)
    help = f'the known endings are {known}; or name the reader, as in `csv("{path.name}")`'
    raise make_error(Code.FILE, f"no reader is known for `{path.name}`", span, help)

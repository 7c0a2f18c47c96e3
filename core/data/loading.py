"""Reads the sources of a `data` statement and stacks them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from reducta.core import sql
from reducta.core.data import limits
from reducta.core.data.dataset import Dataset, SourceRecord, with_part_columns
from reducta.core.data.frames import FrameSettings, read_frame
from reducta.core.data.inference.columns import infer_columns
from reducta.core.data.origins import Origin, file_digest
from reducta.core.data.raw import LINE, RawTable, Reading, cell
from reducta.core.data.settings import DataSettings
from reducta.core.data.stacking import StackedSource, stack_sources
from reducta.core.data.timing import inherit_timing
from reducta.core.database import Database
from reducta.core.errors import errors_at
from reducta.core.expressions.operands import flatten_lists, resolve_param
from reducta.core.expressions.scope import Scope, check_each
from reducta.core.plugin import registry
from reducta.core.plugin.choices import arguments_as_block
from reducta.core.plugin.roles import Source
from reducta.core.schema.parts import Part, disambiguate_parts, file_stem, parts_from_names
from reducta.core.schema.terms import PROJECT, RELEASE, ROW, Schema
from reducta.core.schema.vocabulary import Noun, Vocabulary
from reducta.core.settings.binding import bind, constant_value
from reducta.core.settings.model import settings_identity
from reducta.spec.diagnostics import Code, make_error, suggest
from reducta.spec.syntax import Name, Named, Setting

MAX_CONVERTED_COLUMNS = 50
"""A large file of text is converted to values by each query, which touches only what it reads. A
wider one is converted once, since every query takes time to plan the conversion of every column."""


def load_dataset(
    name: Name,
    sources: Sequence[Origin | Dataset],
    settings: DataSettings,
    options: Sequence[Setting],
    database: Database,
) -> Dataset:
    """Reads sources and stacks them into one data set.

    Args:
        name: The name of the data set.
        sources: The files, calls, frames and earlier data sets, in order.
        settings: The settings of the `data` block.
        options: The block's settings as written, from which each reader takes those that it knows.
        database: The database of the run.
    """
    origins = [source for source in sources if isinstance(source, Origin)]
    earlier = [source for source in sources if isinstance(source, Dataset)]
    count = len(origins) + sum(data.sources for data in earlier)
    if count > limits.MAX_SOURCES:
        message = f"`{name.value}` stacks {count:,} sources; the limit is {limits.MAX_SOURCES:,}"
        help = "gather them in fewer files, and `split` those"
        raise make_error(Code.LIMIT, message, name.span, help)
    stems = [file_stem(origin.path) if origin.path else origin.name for origin in origins]
    paths = [origin.path and origin.path.resolve() for origin in origins]
    parts = disambiguate_parts(parts_from_names(stems, settings.name, name.span), paths)
    inputs = zip(origins, parts, _file_groups(origins), strict=True)
    read = check_each(lambda each: _read(*each, settings, options, database), inputs)
    parts = [part for _, _, source_parts in read for part in source_parts]
    pieces = [piece for piece, _, _ in read]
    for index, source in enumerate(sources):
        if isinstance(source, Dataset):
            pieces.insert(index, StackedSource.from_dataset(source))
    query, schema, notes = stack_sources(name, pieces, _aliases(settings.alias, pieces))
    ready = all(data.ready for data in earlier)
    view = any(piece.streamed for piece in pieces) or not origins or not ready
    queries = 1 + sum(data.queries for data in earlier)
    depth = max((data.depth + 1 for data in earlier if view), default=0)
    analyses = tuple(analysis for data in earlier for analysis in data.earlier_analyses)
    with errors_at(name.span):
        limits.check_steps(name.value, depth)
        limits.check_queries(name.value, queries + len(analyses))
        rows = query
        if (
            not earlier
            and len(schema.columns) > MAX_CONVERTED_COLUMNS
            and any(p.large_text for p in pieces)
        ):
            rows = sql.select([sql.everything()], Reading(name.value, database).packed(query))
        relation = database.define(name.value, rows, view)
    released = any(part.release for part in parts) or any(data.has_releases for data in earlier)
    # A source that has several parts gives them oldest first.
    ordered = [p.release for _, _, series in read if len(series) > 1 for p in series if p.release]
    ordered += [release for data in earlier for release in data.release_order]
    order = tuple(dict.fromkeys(ordered))
    return Dataset(
        name.value,
        database,
        relation,
        with_part_columns(schema, released, order),
        lambda: [*parts, *(part for data in earlier for part in data.find_parts())],
        released,
        order,
        ready,
        steps=((relation, query),),
        inputs=tuple(record for _, record, _ in read),
        needs=tuple(data.name for data in earlier),
        earlier_analyses=analyses,
        overlapping=any(data.overlapping for data in earlier),
        labels=_labels(pieces[0], schema) if len(pieces) == 1 else {},
        remarks=tuple(notes),
        sources=count,
        depth=depth,
        queries=queries if view else 1,
        vocabulary=Vocabulary.shared_by([piece.vocabulary for piece in pieces]),
        timing=inherit_timing(earlier),
    )


def _file_groups(origins: Sequence[Origin]) -> list[list[Path]]:
    """Returns, for each origin, the files of all those that have its source and its arguments."""
    keys = [(o.source and o.source.name, *(node.text for node in o.arguments)) for o in origins]
    groups: dict[object, list[Path]] = {key: [] for key in keys}
    for key, origin in zip(keys, origins, strict=True):
        if origin.path:
            groups[key].append(origin.path)
    return [groups[key] for key in keys]


def _labels(piece: StackedSource, schema: Schema) -> dict[str, frozenset[str]]:
    pairs = zip(schema, piece.columns, strict=True)
    return {str(term.key): typed.labels for term, typed in pairs if typed.labels is not None}


def _read(
    origin: Origin,
    part: Part,
    group: Sequence[Path],
    settings: DataSettings,
    options: Sequence[Setting],
    database: Database,
) -> tuple[StackedSource, SourceRecord, Sequence[Part]]:
    reading = Reading(origin.name, database, origin.path, group)
    with errors_at(origin.span, f"reading {origin.name}"):
        digest_before = _digest_before(reading)
        table, reader = _raw_table(origin, options, reading)
        reading.check_width(len(table.fields))
        query = sql.select([sql.everything()], table.relation)
        table = replace(table, relation=database.define(origin.name, query, view=True))
        columns, notes = infer_columns(table, reading, settings)
        fingerprint = _fingerprint(table, reading, digest_before)
    hidden = {key: sql.column(key) for key in (PROJECT, RELEASE, ROW)}
    if not table.parts:
        hidden[PROJECT] = sql.literal(part.project)
        hidden[RELEASE] = sql.cast(sql.literal(part.release), "VARCHAR")
    vocabulary = Vocabulary(Noun.of(table.noun) if table.noun else None, table.labels)
    source = StackedSource(
        origin.name,
        table.relation,
        columns,
        hidden,
        streamed=table.streamed or reading.large,
        large_text=reading.large and not table.streamed,
        vocabulary=vocabulary,
    )
    notes = [*table.notes, *notes]
    record = SourceRecord(origin.name, fingerprint, notes, reader, table.caption, table.alerts)
    return source, record, table.parts or [part]


def _raw_table(
    origin: Origin, options: Sequence[Setting], reading: Reading
) -> tuple[RawTable, object]:
    """Runs the origin's reader, and returns its table and its settings as plain data."""
    if (source := origin.source) is None:
        block = [option for option in options if option.name.value in FrameSettings.fields()]
        settings = bind(FrameSettings, block, Name(origin.span, "data"), Scope())
        return read_frame(origin.frame, reading, settings), None
    word = Name(origin.span, source.name)
    block = arguments_as_block(source.settings, word, origin.arguments)
    given = {setting.name.value for setting in block}
    block += [o for o in options if o.name.value in source.settings.fields().keys() - given]
    bound = bind(source.settings, block, word, Scope())
    if origin.path and not origin.path.stat().st_size:
        raise reading.fault("the file is empty")
    spans = {s.name.value: resolve_param(s.values[0]).span for s in block if s.values}
    return source.function(replace(reading, spans=spans), bound), [
        settings_identity(bound),
        registry.package(Source, source.name),
    ]


def _digest_before(reading: Reading) -> str | None:
    """Returns the SHA-256 of a file that is about to be read, unless it is large.

    Hashing a large file twice would take seconds, so `Plan.changed_files` alone watches it.
    """
    if reading.path and not reading.large:
        with suppress(OSError):  # The reader says better why a file cannot be read.
            return file_digest(reading.path)
    return None


def _unchanged_digest(path: Path, before: str | None) -> str:
    """Returns the SHA-256 of a file that has been read, which must be what it was `before`."""
    digest = file_digest(path)
    if before not in (None, digest):
        raise make_error(Code.FILE, f"{path.name} changed while it was read", help="run again")
    return digest


def _fingerprint(table: RawTable, reading: Reading, before: str | None) -> Callable[[], str]:
    """Returns a function for the SHA-256 of a file, or else of the fields, basis and rows."""
    if reading.path and table.whole_file:
        return partial(_unchanged_digest, reading.path, before)
    row = sql.call("json_array", sql.column(LINE), *map(cell, range(len(table.fields))))
    digest = sql.call("bit_xor", sql.call("md5_number", sql.cast(row, "VARCHAR")))
    rows = reading.database.row(sql.select([digest], table.relation))
    # Stored reports hold this hash, so the hashed text is part of their format.
    fields = repr(table.fields).replace("RawField(", "Field(").replace("<ColumnRole.", "<Role.")
    return hashlib.sha256(f"({fields}, {table.basis!r}, {rows!r})".encode()).hexdigest


def _aliases(settings: Sequence[Setting], pieces: Sequence[StackedSource]) -> dict[str, str]:
    known = {typed.term.name.casefold(): typed.term.name for p in pieces for typed in p.columns}
    aliases: dict[str, str] = {}

    def add(setting: Setting) -> None:
        first, *rest = setting.values
        if not isinstance(first, Named):
            constant_value(first)
            form = "write `alias faulty = Defective, label`"
            raise make_error(Code.BAD_SETTING, "an alias starts with its name", first.span, form)
        name, groups = first.name, dict[str, list[str]]()
        for node in (first, *rest):
            name = node.name if isinstance(node, Named) else name
            values = flatten_lists([node.value if isinstance(node, Named) else node])
            groups.setdefault(name, []).extend(str(constant_value(value)) for value in values)
        for name, olds in groups.items():
            if not known.keys() & {old.casefold() for old in (name, *olds)}:
                help = suggest(olds[0] if olds else name, known.values(), "the columns are")
                message = f"no source has any of the columns of `alias {name}`"
                raise make_error(Code.UNKNOWN_COLUMN, message, first.span, help)
            aliases.update({old.casefold(): name for old in (name, *olds)})

    check_each(add, settings)
    return aliases

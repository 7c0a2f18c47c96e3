"""Translates between an editor's text and positions, and our diagnostics and suggestions."""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from lsprotocol import types
from pygls.workspace import PositionCodec

from reducta.lsp.suggestions import Suggestion
from reducta.spec.diagnostics import Code, Diagnostic, ReductaError, Source, Span
from reducta.spec.formatter import format_spec

_LINE_END = re.compile(r"\r\n|\r|\n")
_SANDBOX_HELP = (
    "`reducta check` reads it. The editor runs a quick query once you edit or save the spec, and "
    "may be allowed `variables` and `databases` by name"
)


class Document:
    """Holds an editor's text as a `source` for the parser, and converts places between the two.

    Lines end only where the protocol ends them; pygls would also end one at a form feed or U+2028.

    Args:
        text: The text in the editor.
        codec: Counts the code units in which the editor gives positions.
        path: The file, which need not exist.
    """

    def __init__(self, text: str, codec: PositionCodec, path: Path) -> None:
        self.codec = codec
        self.lines = _LINE_END.split(text)
        self.newline = first[0] if (first := _LINE_END.search(text)) else "\n"
        # A space in place of a byte order mark keeps every offset as it is.
        self.source = Source(path.name, re.sub("^\ufeff", " ", "\n".join(self.lines)), path.parent)

    def offset(self, position: types.Position) -> int:
        """Returns the offset in `source` of a position in the editor.

        Args:
            position: The position. One past the end of a line or of the text stands for that end.
        """
        if position.line >= len(self.lines):
            return len(self.source.text)
        ends = itertools.accumulate(map(self.codec.client_num_units, self.lines[position.line]))
        column = bisect.bisect_right(list(ends), position.character)
        return self.source.line_starts[position.line] + column

    def position(self, offset: int) -> types.Position:
        """Returns the position in the editor of a character.

        Args:
            offset: The character's offset in `source`.
        """
        line = bisect.bisect_right(self.source.line_starts, offset) - 1
        before = self.lines[line][: offset - self.source.line_starts[line]]
        return types.Position(line, self.codec.client_num_units(before))

    def range(self, span: Span) -> types.Range:
        """Returns the range in the editor of a stretch of the text.

        Args:
            span: The stretch, in `source`.
        """
        return types.Range(self.position(span.start), self.position(span.end))


def to_diagnostic(document: Document, place: Span, diagnostic: Diagnostic) -> types.Diagnostic:
    """Returns an error or a warning for the editor. What the sandbox refused is only a hint.

    Args:
        document: The spec that was checked.
        place: Where in that spec to show it.
        diagnostic: The error or warning, which may lie in a file that the spec uses.
    """
    levels = types.DiagnosticSeverity
    severity, help = levels.Error if diagnostic.is_error else levels.Warning, diagnostic.help
    if diagnostic.code in (Code.CONFINED, Code.UNCHECKED):
        severity, help = levels.Hint, _SANDBOX_HELP
    message, related = diagnostic.message, None
    if (span := diagnostic.span) and span.source is not place.source and span.source.name:
        related = [types.DiagnosticRelatedInformation(_location(span, document.codec), message)]
        message = f"{span.source.name}:{span.line}: {message}"
    return types.Diagnostic(
        document.range(place),
        f"{message}\nhelp: {help}" if help else message,
        severity,
        diagnostic.code.value,
        source="reducta",
        related_information=related,
    )


def _location(span: Span, codec: PositionCodec) -> types.Location:
    name = span.source.name
    name = f"{name.removeprefix('std:')}.reducta" if name.startswith("std:") else name
    path = (span.source.folder / Path(name).name).resolve()
    return types.Location(path.as_uri(), Document(span.source.text, codec, path).range(span))


def completion_items(
    document: Document, replaced: Span, suggestions: Sequence[Suggestion], markup: types.MarkupKind
) -> list[types.CompletionItem]:
    """Returns suggestions for the editor, which finds a name with or without its first backtick.

    Args:
        document: The spec.
        replaced: The text that a suggestion replaces.
        suggestions: The suggestions, in the order to show them.
        markup: The kind of documentation that the editor can show.
    """
    place, quoted = document.range(replaced), replaced.text.startswith("`")
    return [
        types.CompletionItem(
            item.text(),
            kind=item.kind,
            detail=item.detail or None,
            documentation=types.MarkupContent(markup, item.doc) if item.doc else None,
            sort_text=f"{index:06}",
            filter_text=item.text(quoted) if quoted else item.name,
            text_edit=types.TextEdit(place, item.text(quoted) + item.suffix),
        )
        for index, item in enumerate(suggestions)
    ]


def formatting_edits(document: Document) -> list[types.TextEdit]:
    """Returns the edits that lay a spec out in the standard way, and keep its line ends.

    Args:
        document: The spec. One with a syntax error is left as it is.
    """
    source = document.source
    try:
        text = format_spec(source)
    except ReductaError:
        return []
    everything = document.range(Span(source, 0, len(source.text)))
    edit = types.TextEdit(everything, text.replace("\n", document.newline))
    return [] if text == source.text else [edit]

"""Answers an editor's requests."""

from __future__ import annotations

import asyncio
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from reducta.core.sandbox import EDITOR_QUERY_SECONDS, SandboxPolicy
from reducta.lsp import protocol
from reducta.lsp.checking import BackgroundChecker, SpecCheck, check_spec
from reducta.lsp.completion import complete, explain
from reducta.lsp.cursor import Cursor, locate
from reducta.lsp.protocol import Document
from reducta.lsp.suggestions import Suggestion
from reducta.lsp.symbols import SymbolTable
from reducta.reports.store.store import DEFAULT_STORE, Store
from reducta.spec.diagnostics import ReductaError

TYPING_PAUSE_SECONDS = 0.3
WAIT_SECONDS = 5
"""How long an answer waits for columns that have never been read."""

Finder = Callable[[Cursor, SymbolTable], list[Suggestion]]


@dataclass(frozen=True)
class CursorSuggestions:
    """Holds the answer to a request for completion or hover.

    Args:
        document: The spec.
        cursor: The place of the request.
        suggestions: What may stand there.
        incomplete: Whether a check that is under way may add to them.
    """

    document: Document
    cursor: Cursor
    suggestions: list[Suggestion]
    incomplete: bool


class Server(LanguageServer):
    """Holds the state of the language server."""

    def __init__(self) -> None:
        super().__init__("reducta", version("reducta"), types.TextDocumentSyncKind.Full)
        self.policy = SandboxPolicy(None)
        self.checkers = defaultdict[str, BackgroundChecker](BackgroundChecker)
        self.status = 1
        """The exit status. The protocol asks for 1 if the editor leaves without `shutdown`."""
        self.edited: set[str] = set()
        """The open specs that the user has edited or saved. Only their queries are run."""

    @property
    def root(self) -> Path:
        """Returns the workspace's folder, which holds the store."""
        return Path(self.workspace.root_path or "").absolute()

    def document(self, uri: str) -> Document:
        """Returns a spec as it is in the editor now.

        Args:
            uri: The spec's URI.
        """
        path = Path(to_fs_path(uri) or self.root / "untitled")
        text = self.workspace.get_text_document(uri).source
        return Document(text, self.workspace.position_codec, path)

    def check(self, uri: str, delay: float = TYPING_PAUSE_SECONDS) -> None:
        """Checks a spec in the background, and publishes its errors and warnings.

        Args:
            uri: The spec's URI.
            delay: The seconds to wait first.
        """
        document, edition = self.document(uri), self.workspace.get_text_document(uri).version

        def publish(result: SpecCheck) -> None:
            diagnostics = [protocol.to_diagnostic(document, *pair) for pair in result.diagnostics]
            params = types.PublishDiagnosticsParams(uri, diagnostics, edition)
            self.text_document_publish_diagnostics(params)

        seconds = EDITOR_QUERY_SECONDS if uri in self.edited else 0
        policy = replace(self.policy, query_seconds=seconds)
        store = Store(self.root / DEFAULT_STORE)
        check = partial(check_spec, document.source, policy=policy, archive=store)
        self.checkers[uri].schedule(check, publish, delay)

    async def suggest(
        self, params: types.CompletionParams | types.HoverParams, finder: Finder
    ) -> CursorSuggestions | None:
        """Returns the suggestions at a position, or None if no name client stand there.

        Args:
            params: The editor's request.
            finder: Either `complete` or `explain`.
        """
        uri = params.text_document.uri
        document, checker = self.document(uri), self.checkers[uri]

        def find(busy: bool) -> CursorSuggestions | None:
            try:
                symbols = SymbolTable(document.source, checker.schemas)
            except ReductaError:
                return None
            if (cursor := locate(document.source, document.offset(params.position))) is None:
                return None
            suggestions = finder(cursor, symbols)
            return CursorSuggestions(document, cursor, suggestions, symbols.incomplete and busy)

        if (answer := await asyncio.to_thread(find, checker.busy)) and answer.incomplete:
            await checker.wait(WAIT_SECONDS)
            return await asyncio.to_thread(find, checker.busy)
        return answer


server = Server()


@server.feature(types.INITIALIZE)
def _initialize(ls: Server, params: types.InitializeParams) -> None:
    options = params.initialization_options
    ls.policy = SandboxPolicy(None, _strings(options, "variables"), _strings(options, "databases"))


def _strings(options: Any, name: str) -> list[str]:
    value = options.get(name) if isinstance(options, dict) else None
    return [item for item in (value if isinstance(value, list) else [value]) if type(item) is str]


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.check(params.text_document.uri, delay=0)


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.edited.add(params.text_document.uri)
    ls.check(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    """Checks every open spec, since any of them may use the one that was saved."""
    ls.edited.add(params.text_document.uri)
    for document in ls.workspace.text_documents.values():
        ls.check(document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    uri = params.text_document.uri
    ls.edited.discard(uri)
    ls.checkers.pop(uri, BackgroundChecker()).cancel()
    ls.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[".", "`", "("])
)
async def _complete(ls: Server, params: types.CompletionParams) -> types.CompletionList:
    if (answer := await ls.suggest(params, complete)) is None:
        return types.CompletionList(False, [])
    client = ls.client_capabilities.text_document
    item = client.completion.completion_item if client and client.completion else None
    markup = _markup(item.documentation_format if item else None)
    replaced = answer.cursor.replaced
    items = protocol.completion_items(answer.document, replaced, answer.suggestions, markup)
    return types.CompletionList(answer.incomplete, items)


@server.feature(types.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    if (answer := await ls.suggest(params, explain)) is None or not answer.suggestions:
        return None
    client = ls.client_capabilities.text_document
    markup = _markup(client.hover.content_format if client and client.hover else None)
    place = answer.document.range(answer.cursor.word)
    return types.Hover(types.MarkupContent(markup, answer.suggestions[0].doc), place)


def _markup(known: Sequence[types.MarkupKind] | None) -> types.MarkupKind:
    kinds = types.MarkupKind
    return kinds.Markdown if kinds.Markdown in (known or ()) else kinds.PlainText


@server.feature(types.TEXT_DOCUMENT_FORMATTING)
def _format(ls: Server, params: types.DocumentFormattingParams) -> list[types.TextEdit]:
    return protocol.formatting_edits(ls.document(params.text_document.uri))


@server.feature(types.SHUTDOWN)
def _shutdown(ls: Server, _: None) -> None:
    ls.status = 0


def serve() -> int:
    """Talks on standard input and output until the editor leaves. Returns the exit status."""
    # The protocol gets both streams to itself, so that no plugin or child process can disturb it.
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as answers:
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        server.start_io(requests, answers)
    return server.status

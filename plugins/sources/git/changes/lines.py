"""Tells code from comments and layout, by the name of a file.

Where it is in doubt, it takes text for code, so that a real change is not called cosmetic.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from functools import cache
from typing import NamedTuple

_SPACE = b" \t\r\f\v"

_SCRIPT = "cjs cts js jsx mjs mts svelte ts tsx vue"
_C = "c c++ cc cpp cu cxx h hh hpp hxx inl ipp m mm"
_PYTHON = "pxd py pyi pyx"
_RUBY = "cr gemfile gemspec rake rakefile rb ru"
_SHELL = "bash sh zsh"
_LISP = "clj cljc cljs el lisp rkt scm"
_BRACES = f"{_SCRIPT} {_C} cs d dart go gradle groovy java kt kts less php proto rs scala scss "
_BRACES += "sol sv swift tf v"
_HASHES = f"{_PYTHON} {_RUBY} {_SHELL} cfg cmake coffee dockerfile ex exs gd ini jl makefile mk "
_HASHES += "nim php pl pm properties ps1 r tcl tf toml yaml yml"

# Each table gives its languages, by the ending of a file's name or else by the whole name.
_LINE_COMMENTS = {
    b"//": f"{_BRACES} fs zig",
    b"#": _HASHES,
    b"--": "ada adb ads elm hs lua sql vhd vhdl",
    b";": f"{_LISP} asm ini",
    b"%": "erl hrl",
    b"!": "f03 f90 f95",
    b"'": "vb",
}
_BLOCK_COMMENTS = {
    (b"/*", b"*/"): f"{_BRACES} css sql",
    (b"<!--", b"-->"): "html svelte vue xml",
    (b"--[[", b"]]"): "lua",
    (b"{-", b"-}"): "elm hs",
    (b"(*", b"*)"): "ml mli",
    (b"<#", b"#>"): "ps1",
    (b"#=", b"=#"): "jl",
}
# Before Python 3.11.5 `(?:...)*+` can match wrongly, so `(?>(?:...)*)` stands for it.
_TRIPLE = rb'"""(?>(?:[^"\\]++|\\.|"(?!""))*)"""'
_SINGLE_TRIPLE = _TRIPLE.replace(b'"', b"'")
_DOCUMENTATION = {
    # A string on lines of its own is a docstring, unless an expression goes on around it.
    rb"\n(?<!\\\n)[ \t]*+[rRu]?(?:%s|%s)(?=[ \t]*+(?:\n|\Z))(?!\s*+[^\w@#])"
    % (_TRIPLE, _SINGLE_TRIPLE): _PYTHON,
    rb'\n[ \t]*+@(?:module|type)?doc +(?:~[sS])?(?:%s|"[^"\n]*+")' % _TRIPLE: "ex exs",
    rb"\n=begin\b.*?(?:\n=end\b|\Z)": _RUBY,
    rb"\n=(?:pod|head\d)\b.*?(?:\n=cut\b|\Z)": "pl pm",
}
# The first pattern that matches counts. A literal without an end takes all that it can.
_LITERALS = {
    rb'""".*?(?:"""|\Z)': "cs java kt kts scala swift",
    rb"%s|%s" % (_TRIPLE, _SINGLE_TRIPLE): f"{_PYTHON} coffee dart ex exs gd gradle groovy jl nim "
    "toml",
    rb"`(?>(?:[^`\\]++|\\.)*)`?": _SCRIPT,
    rb"`[^`]*+`?": "d go",
    rb'R"(?P<mark>\w*)\(.*?(?:\)(?P=mark)"|\Z)': _C,
    rb"#[ \t]*define +\w+ ?": _C,
    rb'r(?P<mark>#+)".*?(?:"(?P=mark)|\Z)': "rs",
    rb'@"[^"]*+"?': "cs",
    rb"\[(?P<mark>=*)\[.*?(?:\](?P=mark)\]|\Z)": "lua",
    rb"<<<?(?:[-~]?['\"]|[-~]| ?['\"]?(?=[A-Z]))(?P<mark>\w+).*?(?:\n[ \t]*(?P=mark)\b|\Z)": (
        f"{_RUBY} {_SHELL} php pl pm tf"
    ),
    rb"[|>][-+]?\n(?P<mark> +)[^\n]*+(?>(?:\n+(?P=mark)[^\n]*+)*)": "yaml yml",
    # This is a regular expression.
    rb"/(?:(?<=[(=,:!]/)|(?<=[=,:&|~] /)|(?<=return /))(?![/*])(?>(?:[^/\\\n]++|\\.)*)/?": (
        f"{_SCRIPT} {_RUBY} pl pm"
    ),
    rb'"(?>(?:[^"\\]++|\\.)*)"?': f"{_RUBY} {_SHELL} {_LISP} ex exs php pl pm r rs",
    rb"'[^']*+'?": f"{_SHELL} sql",
    rb"'(?>(?:[^'\\]++|\\.)*)'?": f"{_RUBY} php r",
    # These languages also have apostrophes that open nothing.
    rb"'(?:\\?.')?": f"{_LISP} elm fs hs ml mli rs",
}
_STRINGS = rb""""(?>(?:[^"\\\n]++|\\.)*)"?|'(?>(?:[^'\\\n]++|\\.)*)'?"""

# These look like comments, but a compiler, a bundler or the system obeys them.
_DIRECTIVE = (
    rb"#[!\[]|\{-#|/\*(?:!\d|\+)|[-/*#@! \t]*+(?:go:|\+build|\+goose|export \w+$|<reference"
    rb"|frozen_string_literal|(?:en)?coding[:=]|cython:|syntax=|migrate:|swift-tools-version|jsx"
    rb"|webpack[A-Z]|vite-ignore|__PURE__|[Rr]equires -)"
)
_DIRECTIVES_IN_BLOCKS = {
    "go": rb"|[/*](?s:.*?)#(?:cgo|include)\b",
    "php": rb"|(?:/\*\*(?s:.*?))?\* @[A-Z]",
}

_TOKEN = rb"[\w\x80-\xff]+|\+\+|--|&&|\S"
_FREE_TOKENS = rb'(?<=[\w)\]"])\n(?=[ \t]*+[\w"(\[])|(?<=return)\n|' + _TOKEN
"""Layout is free, but a line break between two values can end a statement."""
_INDENTED_WORDS = rb"\n[ \t]*|\S+"
_TOKENS = {
    rb"(?<![(\[{,])\n[ \t]*+(?![)\]}])|" + _TOKEN: f"{_PYTHON} coffee elm fs gd hs nim",
    rb"\n|\S+": f"{_SHELL} cmake css dockerfile html less ps1 scss tcl xml",
    _INDENTED_WORDS: "cfg ini makefile mk properties yaml yml",
}


class Syntax(NamedTuple):
    """Holds what is needed to find the comments of one language."""

    starts: tuple[bytes, ...]
    """What a match of `comment_or_literal` starts with if it is a comment."""
    comment_or_literal: re.Pattern[bytes]
    comment_line: re.Pattern[bytes]
    """Matches a line of a diff that is only a comment, with the line break and `+` before it."""
    directive: re.Pattern[bytes]
    token: re.Pattern[bytes]
    """Matches each piece of code, and each piece of layout that has a meaning."""
    has_blocks: bool
    """Whether a comment can span lines."""


@cache
def syntax_of(language: str) -> Syntax:
    """Returns the syntax of a language. An unknown one has no comments.

    Args:
        language: The ending of a file's name, or else its whole name, in lower case.
    """
    marks = [mark for mark, names in _LINE_COMMENTS.items() if language in names.split()]
    blocks = [pair for pair, names in _BLOCK_COMMENTS.items() if language in names.split()]
    documentation = [text for text, names in _DOCUMENTATION.items() if language in names.split()]
    literals = [text for text, names in _LITERALS.items() if language in names.split()]
    tokens = [text for text, names in _TOKENS.items() if language in names.split()]
    starts = (*marks, *(start for start, _ in blocks))
    comments, lines = [*documentation], []
    # A mark in the middle of a word, as in `$#` or `image/*`, starts no comment.
    for start, end in (map(re.escape, pair) for pair in blocks):
        comments.append(rb"%s(?<![^\s;,({]%s).*?(?:%s|\Z)" % (start, start, end))
        lines.append(rb"%s(?>(?:(?!%s).)*)(?:%s)?" % (start, end, end))
    for mark in map(re.escape, marks):
        comments.append(rb"%s(?<![^\s;]%s)[^\n]*+" % (mark, mark))
        lines.append(mark + rb".*+")
    if b"/*" in starts:
        # The inner lines of a block start with a star, and so does `*pointer = 1`.
        lines += [rb"\*++/?", rb"\*[ \t](?!.*\*/[ \t]*\S).*+"]
    directive = _DIRECTIVE + _DIRECTIVES_IN_BLOCKS.get(language, b"")
    in_line = directive.replace(b"(?s:.*?)", b".*?")
    comment_line = rb"\n\+[ \t]*+(?=\W)(?!%s)(?:%s)[ \t\r]*+$" % (in_line, b"|".join(lines))
    return Syntax(
        (*starts, b"\n"),
        re.compile(b"|".join([*comments, *literals, _STRINGS]), re.DOTALL),
        re.compile(comment_line if lines else rb"\A(?!)", re.MULTILINE),
        re.compile(directive, re.MULTILINE),
        re.compile(tokens[0] if tokens else _FREE_TOKENS if starts else _INDENTED_WORDS),
        bool(blocks or documentation),
    )


def language_of(path: bytes) -> str:
    """Returns the ending of a file's name, or the whole name if it has none, in lower case.

    Args:
        path: The file's path.
    """
    return path.rpartition(b"/")[2].rpartition(b".")[2].decode("latin-1").lower()


def code_of(diff_lines: bytes, syntax: Syntax) -> list[bytes]:
    """Returns each line of a diff without its whitespace, or empty if it is only a comment.

    Args:
        diff_lines: The lines, each after a line break and a `+`.
        syntax: The syntax of their language.
    """
    return syntax.comment_line.sub(b"\n+", diff_lines).translate(None, _SPACE).split(b"\n+")[1:]


def is_same_code(before: bytes, after: bytes, syntax: Syntax) -> bool:
    """Tells whether two pieces of source differ only in comments and layout.

    Args:
        before: The old text, which starts outside any comment or string.
        after: The new text, likewise.
        syntax: The syntax of their language.
    """
    (old, old_literals), (new, new_literals) = _split(before, syntax), _split(after, syntax)
    if old_literals != new_literals or b"".join(old.split()) != b"".join(new.split()):
        return False
    old, new = _without_blank_lines(old), _without_blank_lines(new)
    return old == new or syntax.token.findall(old) == syntax.token.findall(new)


def _split(text: bytes, syntax: Syntax) -> tuple[bytes, list[bytes]]:
    """Returns source without its comments and with `"` for each literal, and the literals."""
    literals: list[bytes] = []

    def replace(match: re.Match[bytes]) -> bytes:
        piece = match[0]
        if piece.startswith(syntax.starts) and not syntax.directive.match(piece):
            return b" "
        literals.append(piece)
        return b'"'

    text = b"\n" + text.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
    return syntax.comment_or_literal.sub(replace, text), literals


def _without_blank_lines(text: bytes) -> bytes:
    return b"\n" + b"\n".join(filter(None, map(bytes.rstrip, text.split(b"\n"))))

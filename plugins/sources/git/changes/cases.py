"""Finds the test cases that a diff deletes, adds or skips, as the usual frameworks spell them."""

from __future__ import annotations

import re
from functools import cache
from zlib import crc32

from reducta.plugins.sources.git.changes.file_diffs import FileDiff
from reducta.plugins.sources.git.changes.lines import language_of

INLINE_LANGUAGES = ("rs", "zig")
"""These keep tests in the same files as product code."""

_LINE = rb"\n([-+])[ \t]*+"
# Each pattern matches the start of a line, and its one group is the name of the case.
_CASES = {
    rb"(?:async )?def (test\w*)": "py pyx rb",
    rb"func (?:\([^)\n]*\) )?((?:Test|Fuzz|Example)\w*)\(": "go",
    rb"(?:public )?(?:void|func?) (test\w*)\(\)": "groovy java kt swift",
    rb"(?:public )?function (test\w*) ?\(": "php",
    rb"(?:t\.)?[xf]?(?:it|test|testWidgets|specify|scenario|should|property)(?:\.\w+)*[ (]"
    rb"""(?:\n\1)?[ \t]*+["'`]([^"'`\n]*)""": (
        "cjs coffee cr cts dart exs js jsx lua mjs mts php r rb scala ts tsx zig"
    ),
    rb"(?:TYPED_)?TEST(?:_[FP]|_CASE\w*)? ?\((.*)": "c cc cpp cxx",
    # The name comes after any other annotations, unless the hunk ends first.
    rb"(?:@(?:Parameterized|Repeated)?Test|\[(?:Fact|Theory|Test|TestMethod)"
    rb"|#\[(?:\w+::)*(?:test|Test|rstest))\b"
    rb"(?:(?:.*+\n\1[ \t]*+){0,9}?[\w <>]*?(\w++)\()?": "cs groovy java kt php rs scala swift",
}
# A skip that depends on a condition, as `skipif` does, leaves the test running elsewhere.
_SKIP = re.compile(
    _LINE + rb"(?:@(?:pytest\.mark\.|unittest\.)?skip\b|@(?:Disabled|Ignore)\b|#\[ignore\b"
    rb"|@(?:module)?tag :skip|\[(?:Ignore\b|(?:Fact|Theory)\(Skip)|x(?:it|test|describe)[ (]"
    rb"|(?:it|test|describe)\.skip\(|(?<=[-+]\t)t\.Skip(?:f|Now)?\()"
)


@cache
def _case_pattern(language: str) -> re.Pattern[bytes] | None:
    cases = b"|".join(text for text, names in _CASES.items() if language in names.split())
    return re.compile(rb"%s(?:%s)" % (_LINE, cases)) if cases else None


def find_cases(file: FileDiff, body: bytes) -> FileDiff:
    """Returns the diff of a file with its test cases filled in.

    Args:
        file: The diff.
        body: The lines of all its hunks.
    """
    pattern = _case_pattern(language_of(file.path))
    if not pattern:
        return file
    names: dict[bytes, list[int]] = {b"-": [], b"+": []}
    for sign, *groups in pattern.findall(body):
        names[sign].append(crc32(b"".join(groups)))
    signs = _SKIP.findall(body)
    skips = signs.count(b"+") - signs.count(b"-")
    return file._replace(deleted_cases=names[b"-"], added_cases=names[b"+"], skips=skips)

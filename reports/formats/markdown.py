"""Writes a report as Markdown, in one screen of a comment on a pull request.

A backslash does not stop GitHub or GitLab from linking `@name`, `#1` or an address. A code span
does, so every word that is not plainly harmless goes into one.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from reducta.core.results.finding import IMPORTANCE_ORDER
from reducta.core.results.report import ColumnLayout, Report
from reducta.core.wording import counted, fenced
from reducta.reports import cells
from reducta.reports.cells import truncate
from reducta.reports.excerpt import Excerpt
from reducta.reports.opening import FOLD_TITLE, TRUST_TITLE, Answer, Opening, opening_of
from reducta.reports.record_lists import records_commands
from reducta.spec.diagnostics import listed, printable

MAX_BYTES = 60_000
"""GitHub takes 65,536 characters in a comment."""
MAX_LINES = 40
MAX_FINDINGS = 6
"""The findings in the fold."""
MAX_CELL_LENGTH = 200
MAX_LINE_LENGTH = 1_000
MAX_ANSWER_LENGTH = 20_000
"""An answer may list many paths, and the reader of a comment can open no table to find them."""

_ROOMS = ((10, 5, 3), (5, 5, 3), (5, 5, 1), (5, 5, 0), (3, 3, 0), (2, 1, 0))
"""The most rows in a table, gates, and further answers. The first of these that fits is used."""
_END_LINES = 2
_FOLD_LINES = 6
"""The lines of the fold beside its findings."""

_CUT_NOTICE = "The rest is left out to fit a comment; the HTML and JSON reports have all."
_HARMLESS = re.compile(r"-?[^\W_]+([-_'.,/][^\W_]+)*%?|[-+<>=/\u2013]|[<>=!]=|")
# A host's name, a ticket such as GH-12, or a commit.
_LINKED = re.compile(r"\.[^\W\d]|www|[^\W\d]-\d|[0-9a-f]{7}", re.IGNORECASE)
_STARTS_A_BLOCK = re.compile(r"[-+<>=]|\d+[.)](\s|$)")
_CODE_SPAN = re.compile(r"(``++) ?(.+?) ?(?<!`)\1(?!`)|`([^`]+)`")
_WORD = re.compile(rf"(?:{_CODE_SPAN.pattern}|[^ ])+")
_PIECES = re.compile(r"(\(?)(.*?)([).,;:?]*)")


def render(report: Report, full: bool = False) -> str:
    """Returns a report as Markdown: its answer, in at most `MAX_LINES` lines.

    Args:
        report: The report.
        full: Whether every finding and main table follows, as far as `MAX_BYTES` allows.
    """
    opening = opening_of(report)
    room = opening.max_lines(MAX_LINES) - _END_LINES
    for rows, gates, further in _ROOMS:
        lines = list(_opening(report, opening, rows, gates, max(further, opening.questions)))
        if len(lines) <= room:
            break
    if full:
        return _comment(report, chain(lines, _details(report)))
    return _comment(report, [*lines, *_fold(report, opening, room - len(lines))])


def render_table(report: Report) -> str:
    """Returns one table as Markdown, with every column and as many rows as `MAX_BYTES` allows.

    Args:
        report: A report that holds only that table.
    """
    return _comment(report, chain([_title(report)], _main_tables(report)))


def _comment(report: Report, lines: Iterable[str]) -> str:
    """Returns as many of the lines as fit in a comment, and then the report's id."""
    end = f"Reducta report {_code(report.id)}"
    bytes_left = MAX_BYTES - len(f"\n{_CUT_NOTICE}\n\n{end}\n".encode())
    kept = []
    for line in lines:
        bytes_left -= len(line.encode("utf-8", "backslashreplace")) + 1
        if bytes_left < 0:
            kept += ["", _CUT_NOTICE]
            break
        kept.append(line)
    return "\n".join([*kept, "", end]) + "\n"


def _title(report: Report) -> str:
    if not report.passed:
        return f"## Failed: {_text(report.title)}"
    if not all(analysis.passed for analysis in report.analyses.values()):
        return f"## Passed, with a warning: {_text(report.title)}"
    has_gate = any(analysis.gate for analysis in report.analyses.values())
    return f"## Passed: {_text(report.title)}" if has_gate else f"## Report: {_text(report.title)}"


def _opening(
    report: Report, opening: Opening, rows: int, gates: int, further: int
) -> Iterator[str]:
    """Yields the opening, with at most so many rows in a table, gates, and further answers."""
    yield _title(report)
    if caption := cells.source_caption(report):
        yield from ("", _sentence(caption))
    for alert in cells.source_alerts(report):
        yield from ("", f"**Warning:** {_sentence(alert)}")
    if opening.gates:
        yield ""
    for gate in opening.gates[:gates]:
        more = f" ({len(gate.sentences) - 2:,} more)" if gate.sentences[2:] else ""
        yield f"- {_code(truncate(gate.title))}: {_sentence(' '.join(gate.sentences[:2]))}{more}"
    if others := [_code(truncate(gate.title)) for gate in opening.gates[gates:]]:
        yield f"- Also not met: {listed(others, 12)}."
    # On a pull request, the rows that broke a gate are those that its author must look at.
    if broken := next((gate.excerpt for gate in opening.gates if gate.excerpt), None):
        yield from _excerpt(broken, rows)
    yield from _answer(report, opening.answer, rows)
    if opening.basis and not opening.answer.trust:
        yield from ("", _sentence(opening.basis))
    for answer in opening.further[:further]:
        yield from _answer(report, answer, rows)
    if others := [_text(truncate(answer.title)) for answer in opening.further[further:]]:
        yield from ("", f"Also in the full report: {listed(others, 6)}.")


def _answer(report: Report, answer: Answer, rows: int) -> Iterator[str]:
    if answer.title:
        part = f" ({_text(answer.excerpt.part)})" if answer.excerpt and answer.excerpt.part else ""
        yield from ("", f"### {_text(answer.title)}{part}")
    if answer.statements:
        yield ""
    for statement in answer.statements:
        commands = map(_code, records_commands(report, statement.records))
        yield " ".join([f"- {_sentence(str(statement), MAX_ANSWER_LENGTH)}", *commands])
    if answer.excerpt:
        yield from _excerpt(answer.excerpt, rows)
    if answer.trust:
        yield from ("", f"**{TRUST_TITLE}:** {_sentence(answer.trust)}")


def _excerpt(excerpt: Excerpt, limit: int) -> Iterator[str]:
    columns = excerpt.columns
    yield from _head([column.label or column.name for column in columns], columns)
    for row in excerpt.rows(limit):
        texts = [excerpt.text(row, column) for column in columns]
        pairs = zip(texts, columns, strict=True)
        yield _row([text if cells.is_number(column) else _cell(text) for text, column in pairs])
    if remark := excerpt.describe(limit):
        yield from ("", _sentence(f"({remark})"))


def _fold(report: Report, opening: Opening, lines: int) -> Iterator[str]:
    """Yields a fold of at most so many lines, with the findings that the opening left out."""
    answers = [opening.answer, *opening.further]
    said = {statement.text for answer in answers for statement in answer.statements}
    said |= {answer.trust for answer in answers}
    said |= {sentence for gate in opening.gates for sentence in gate.sentences}
    unsaid = [
        (name, finding)
        for name, analysis in report.analyses.items()
        for finding in analysis.findings_by_importance()
        if finding.text not in said and not analysis.detail
    ]
    unsaid.sort(key=lambda entry: IMPORTANCE_ORDER.index(entry[1].importance))
    room = min(MAX_FINDINGS, lines - _FOLD_LINES)
    if unsaid and room > 0:
        yield from ("", f"<details><summary>{FOLD_TITLE}</summary>", "")
        yield from (f"- {_code(truncate(n))}: {_sentence(f.text)}" for n, f in unsaid[:room])
        if unsaid[room:]:
            yield f"- ({counted(len(unsaid) - room, 'more finding')} in the full report)"
        yield from ("", "</details>")


def _details(report: Report) -> Iterator[str]:
    yield from ("", f"### {FOLD_TITLE}")
    for name, analysis in report.analyses.items():
        if sentences := [*analysis.findings, *analysis.notes]:
            yield from ("", f"#### {_code(truncate(name))}", "")
            yield from (f"- {_sentence(sentence)}" for sentence in sentences)
    yield from _main_tables(report)


def _main_tables(report: Report) -> Iterator[str]:
    for name, analysis in report.analyses.items():
        for table, rows in analysis.tables.items():
            if rows and not (layout := analysis.layouts[table]).detail:
                columns = cells.visible_columns(layout, report)
                yield from ("", f"#### {_code(truncate(f'{name}.{table}'))}")
                yield from _head([column.name for column in columns], columns)
                yield from (_row([_cell(row[column.name]) for column in columns]) for row in rows)


def _head(names: Sequence[str], columns: Sequence[ColumnLayout]) -> Iterator[str]:
    yield from ("", _row([_cell(name) for name in names]))
    yield _row(["---:" if cells.is_number(column) else "---" for column in columns])


def _row(texts: Sequence[str]) -> str:
    return f"| {' | '.join(texts)} |"


def _cell(value: Any) -> str:
    if not isinstance(value, str | list):
        return cells.format_value(value)
    return _text(truncate(cells.format_value(value), MAX_CELL_LENGTH)).replace("|", r"\|")


def _text(text: str) -> str:
    """Returns a text as it is if all of it is harmless, and otherwise as code."""
    text = printable(truncate(text, MAX_LINE_LENGTH))
    return (
        text if all(_is_harmless(_split_word(word)[1]) for word in text.split(" ")) else _code(text)
    )


def _sentence(text: str, max_length: int = MAX_LINE_LENGTH) -> str:
    """Returns a sentence in which each word that is not harmless has become code."""

    def protect(match: re.Match[str]) -> str:
        before, core, after = _split_word(match[0])
        if not match.start() and _STARTS_A_BLOCK.match(match[0]):
            return _code(match[0])
        if _is_harmless(core):
            return match[0]
        span = _CODE_SPAN.fullmatch(core)
        return before + _code(span[2] or span[3] if span else core) + after

    return _WORD.sub(protect, printable(truncate(text, max_length)).strip())


def _split_word(word: str) -> tuple[str, ...]:
    """Splits a word into its opening bracket, its core and its closing punctuation."""
    match = _PIECES.fullmatch(word)
    assert match is not None
    return match.groups()


def _is_harmless(word: str) -> bool:
    return bool(_HARMLESS.fullmatch(word)) and not _LINKED.search(word)


def _code(text: str) -> str:
    return fenced(printable(text))

"""Chooses how a report opens: its failed gates, its answer, one table and how far to trust it.

The page, the terminal and Markdown all show this one choice. It goes by the importance of each
finding and by the spec's `heading` and `detail`, and knows no technique.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from reducta.core.results.finding import IMPORTANCE_ORDER, Finding, Importance
from reducta.core.results.report import AnalysisReport, Report
from reducta.core.results.result import Chart
from reducta.core.wording import coded, counted
from reducta.reports import cells
from reducta.reports.excerpt import Excerpt, excerpt_of
from reducta.reports.record_lists import RecordList, record_lists
from reducta.spec.diagnostics import listed

MAX_SENTENCES = 5
MAX_AFTER_AGENDA = 8
MAX_ALERTS = 2
MAX_OTHERS = 2
"""The lead leaves this many of the sentences to other analyses, if they have something to say."""
FEWEST_QUESTIONS = 3
"""If so many analyses have an answer and a heading of their own, each speaks under its heading."""
LINES_PER_QUESTION = 24
"""The terminal and Markdown then give each of them this many lines."""

AFTER_AGENDA_TITLE = "Also worth knowing"
FOLD_TITLE = "How this was checked"
TRUST_TITLE = "How far to trust it"

_QUOTED = re.compile(r'`[^`]*`|"[^"]*"')
_SENTENCE_BREAK = re.compile(r"(?<!\bal)[.?!] +(?=[A-Z0-9])")


@dataclass(frozen=True)
class Statement:
    """Holds a finding as the opening says it.

    Args:
        text: The sentence.
        is_alert: Whether it warns against relying on the answer.
        source: What to call its analysis, if the reader could take it for another's.
        records: The lists of the records that it counts, if it is on an agenda.
    """

    text: str
    is_alert: bool = False
    source: str = ""
    records: Sequence[RecordList] = ()

    def __str__(self) -> str:
        return f"{self.source}: {self.text}" if self.source else self.text


@dataclass(frozen=True)
class UnmetGate:
    """Holds an analysis that did not pass.

    Args:
        title: Its heading, or else its name.
        blocking: Whether it fails the run, and is not only a warning.
        sentences: What it says of the conditions that are not met.
        excerpt: The rows that broke it, unless the sentences say all that they would.
    """

    title: str
    blocking: bool
    sentences: Sequence[str]
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Answer:
    """Holds what one analysis says in short.

    Args:
        title: Its heading, or else the title of its table, or else its name.
        statements: Its sentences. The report's first answer also has those of other analyses.
        excerpt: The table that matters.
        chart: The chart that the page shows in place of that table.
        trust: How far the answer can be relied on, or nothing if no analysis says.
    """

    title: str = ""
    statements: Sequence[Statement] = ()
    excerpt: Excerpt | None = None
    chart: Chart | None = None
    trust: str = ""


@dataclass(frozen=True)
class Opening:
    """Holds all that a report shows before the fold.

    Args:
        gates: The analyses that did not pass, those that fail the run first.
        answer: The report's answer.
        further: The other analyses that the spec gives a heading, and the tables that it lists.
        basis: A sentence on the data, for where no analysis says how far to trust the answer.
        is_agenda: Whether the answer is an agenda, in which analyses with one heading take turns.
        questions: How many questions it answers, if each answer stands alone under its heading.
    """

    gates: Sequence[UnmetGate]
    answer: Answer
    further: Sequence[Answer] = ()
    basis: str = ""
    is_agenda: bool = False
    questions: int = 0

    def max_lines(self, usual: int) -> int:
        """Returns how many lines of text it may take, which is more for several questions.

        Args:
            usual: The lines that a format gives to a report with one answer.
        """
        return max(usual, LINES_PER_QUESTION * self.questions)


def opening_of(report: Report) -> Opening:
    """Returns what a report opens with.

    Args:
        report: The report. It may be of an earlier release, whose findings are plain sentences.
    """
    unmet = [_unmet_gate(report, name) for name, a in report.analyses.items() if not a.passed]
    gates = sorted(unmet, key=lambda gate: not gate.blocking)
    speakers = [name for name, a in report.analyses.items() if a.passed and not a.gate]
    shown = [name for name in speakers if not report[name].detail]
    if not shown:
        held = [f for a in report.analyses.values() if a.gate and a.passed for f in a.findings]
        statements = _within(map(Statement, held), MAX_SENTENCES)
        return Opening(gates, Answer(statements=statements), basis=_basis(report))
    lead = max(shown, key=lambda name: _claim_to_lead(report, name, shown))
    heading = report[lead].heading
    leads = [name for name in shown if report[name].heading == heading] if heading else [lead]
    others = [name for name in shown if name not in leads]
    is_agenda = len(leads) > 1
    questions = [name for name in shown if report[name].heading and report[name].findings]
    if is_agenda or len(questions) < FEWEST_QUESTIONS or lead not in questions:
        questions = []
    if is_agenda:
        answer, further = _agenda(report, leads)
    else:
        joining = [name for name in others if name not in questions]
        answer, further = _answer(report, lead, _opening_statements(report, lead, joining)), []
    said = {statement.text for statement in answer.statements}
    for name in (name for name in others if _has_own_section(report, name, lead)):
        # An alert is said again, so that it stays beside the table that it warns of.
        unsaid = [s for s in _statements(report, name) if s.is_alert or s.text not in said]
        section = _answer(report, name, _within(unsaid, MAX_SENTENCES), answer.trust)
        if section.statements or section.excerpt or section.chart or not report[name].findings:
            further.append(section)
    return Opening(gates, answer, further, _basis(report), is_agenda, len(questions))


def count_sentences(text: str) -> int:
    """Returns how many sentences a finding has.

    Args:
        text: The finding. Full stops in names and in quoted values do not count.
    """
    return 1 + len(_SENTENCE_BREAK.findall(_QUOTED.sub("X", text)))


def _unmet_gate(report: Report, name: str) -> UnmetGate:
    gate = report[name]
    alerts = [finding.text for finding in gate.finding_details if finding.importance == "alert"]
    sentences = alerts or gate.findings or ["It did not pass."]
    excerpt = None if gate.detail else excerpt_of(report, name)
    if excerpt and len(excerpt.candidates) == 1:
        (row,) = excerpt.rows(1)
        texts = [excerpt.text(row, c) for c in excerpt.columns]
        if all(text in " ".join(sentences) for text in texts):
            excerpt = None
    return UnmetGate(gate.heading or name, gate.blocking, sentences, excerpt)


def _sources(report: Report, name: str) -> list[str]:
    """Returns the analyses that one stands on, the nearest first. Older reports have only `on`."""
    analysis = report[name]
    read = {table.rpartition(".")[0] or table for table in analysis.on.split(", ")}
    names = [other for other in report.analyses if other in {*analysis.stands_on, *read}]
    return [other for other in reversed(names) if other != name]


def _claim_to_lead(report: Report, name: str, shown: Sequence[str]) -> tuple[bool, ...]:
    """Returns a key whose first greatest value is that of the analysis that opens the report."""
    analysis = report[name]
    if analysis.heading:
        return (True,)
    layouts = [layout for layout in analysis.layouts.values() if not layout.detail]
    ranks_records = any(c.marks == "score" for layout in layouts for c in layout.columns)
    is_final = not any(name in _sources(report, other) for other in shown)
    says_something = bool(analysis.findings or _sources(report, name))
    has_answer = any(f.importance in ("alert", "answer") for f in analysis.finding_details)
    return False, is_final and says_something, ranks_records, has_answer, says_something


def _has_own_section(report: Report, name: str, lead: str) -> bool:
    analysis = report[name]
    is_listing = not analysis.findings and name not in _sources(report, lead)
    return bool(analysis.heading) or is_listing or cells.is_about_reports(report)


def _answer(report: Report, name: str, statements: Sequence[Statement], known: str = "") -> Answer:
    """Returns an analysis's answer. A statement of trust that is `known` is not repeated."""
    analysis, excerpt = report[name], excerpt_of(report, name)
    if not (statements or excerpt or analysis.findings):
        statements = [Statement(f"{coded(name)} has no rows.")]
    sources = (_current_findings(report, source) for source in (name, *_sources(report, name)))
    trust = next((f.text for f in chain.from_iterable(sources) if f.importance == "trust"), "")
    title = analysis.heading or (excerpt.title if excerpt else "") or name
    chart = _highlighted_chart(report, analysis)
    return Answer(title, statements, excerpt, chart, "" if trust in known else trust)


def _agenda(report: Report, names: Sequence[str]) -> tuple[Answer, list[Answer]]:
    """Returns the first findings of some analyses, in turns, and a section with the next ones."""

    def in_turns(importance: Importance) -> list[Statement]:
        alert = importance == "alert"
        by_analysis = [
            [
                Statement(finding.text, alert, records=record_lists(report, name, finding))
                for finding in _current_findings(report, name)
                if finding.importance == importance
            ]
            for name in names
        ]
        return list(filter(None, chain.from_iterable(zip_longest(*by_analysis))))

    # An answer with no records, such as that nothing stands out, is the least to discuss.
    answers = sorted(in_turns("answer"), key=lambda statement: not statement.records)
    statements = [*in_turns("alert"), *answers]
    first = _within(statements, MAX_SENTENCES)
    counted_context = [statement for statement in in_turns("context") if statement.records]
    rest = _within([*statements[len(first) :], *counted_context], MAX_AFTER_AGENDA)
    trust = " ".join(statement.text for statement in in_turns("trust")[: len(names)])
    answer = replace(_answer(report, names[0], first), trust=trust)
    return answer, [Answer(AFTER_AGENDA_TITLE, rest)] if rest else []


def _highlighted_chart(report: Report, analysis: AnalysisReport) -> Chart | None:
    """Returns the marked chart of all the parts or, if there is one project, of its latest."""
    charts = [chart for chart in analysis.charts if chart.highlight]
    projects = _projects_by_part(report)
    if overall := [chart for chart in charts if not chart.part]:
        return overall[0]
    if len({projects.get(chart.part, chart.part) for chart in charts}) == 1:
        return next(chart for chart in charts if chart.part == charts[-1].part)
    return None


def _opening_statements(report: Report, lead: str, others: Sequence[str]) -> list[Statement]:
    """Returns the lead's alerts and answers, and then the first word of each other analysis."""
    sources = _sources(report, lead)
    own = _statements(report, lead)
    alerts = [statement for statement in own if statement.is_alert]
    for source in (source for source in sources if not report[source].gate):
        known = {alert.text for alert in alerts}
        inherited = [s for s in _statements(report, source) if s.is_alert and s.text not in known]
        alerts += inherited[: MAX_ALERTS - len(alerts)]
    answers = [statement for statement in own if not statement.is_alert]
    if not own:
        # A table of an earlier result has no findings, so that result speaks for it.
        said = (_statements(report, source) for source in sources if not report[source].gate)
        answers = [
            statement for statement in next(filter(None, said), []) if not statement.is_alert
        ]
    firsts = []
    for name in (name for name in others if not cells.is_about_reports(report)):
        for first in _statements(report, name)[:1]:
            if first not in (*alerts, *answers):
                source = (report[name].heading or name) if first.is_alert else ""
                firsts.append(Statement(first.text, first.is_alert, source))
    room = MAX_SENTENCES - min(len(firsts), MAX_OTHERS)
    chosen = [*alerts, *answers[:1]]
    chosen += _within([*chosen, *answers[1:]], room)[len(chosen) :]
    for first in firsts:
        if len(_within([*chosen, first], MAX_SENTENCES)) > len(chosen):
            chosen.append(first)
    return _within(chosen, MAX_SENTENCES)


def _within(statements: Iterable[Statement], sentences: int) -> list[Statement]:
    """Returns the first statements, as far as they fit in so many sentences, and at least one."""
    kept: list[Statement] = []
    for statement in statements:
        sentences -= count_sentences(statement.text)
        if sentences < 0 and kept:
            break
        kept.append(statement)
    return kept


def _statements(report: Report, name: str) -> list[Statement]:
    """Returns an analysis's first alerts, and then its answers. Without any, its other findings."""
    findings = _current_findings(report, name)

    def having(importance: Importance) -> list[Finding]:
        return [finding for finding in findings if finding.importance == importance]

    alerts, answers = having("alert"), having("answer")
    if not alerts and not answers:
        answers = having("context")
    # An answer is never given without the alert that is about its part.
    silenced = {f.part for f in alerts[MAX_ALERTS:]} - {f.part for f in alerts[:MAX_ALERTS]}
    return [
        *(Statement(finding.text, is_alert=True) for finding in alerts[:MAX_ALERTS]),
        *(Statement(finding.text) for finding in answers if finding.part not in silenced),
    ]


def _projects_by_part(report: Report) -> dict[str, str]:
    projects = {}
    for part in (part for data in report.data.values() for part in data.parts):
        projects[part.project] = part.project
        if part.release:
            projects[f"{part.project} {part.release}"] = part.project
    return projects


def _current_findings(report: Report, name: str) -> list[Finding]:
    """Returns the findings on all the parts, and then those on each project's latest, in turns."""
    analysis, projects = report[name], _projects_by_part(report)
    findings = list(analysis.finding_details)
    if not findings:
        # In an older report, only its first words say which part a finding is about.
        for text in analysis.findings:
            start = text.partition(": ")[0]
            findings.append(Finding(text, part=start if start in projects else ""))
    by_part: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda f: IMPORTANCE_ORDER.index(f.importance)):
        by_part.setdefault(finding.part, []).append(finding)
    latest = {projects.get(f.part, f.part): f.part for f in findings if f.part}
    turns = zip_longest(*(by_part[part] for part in latest.values()))
    return [*by_part.get("", []), *filter(None, chain.from_iterable(turns))]


def _basis(report: Report) -> str:
    sizes = []
    for name, data in report.data.items():
        if data.inputs:
            size = f"{counted(data.rows, *(data.noun or ['row']))} of {coded(name)}"
            sizes.append(f"{size} in {len(data.parts):,} parts" if data.parts[1:] else size)
    return f"Based on {listed(sizes, 3)}." if sizes else ""

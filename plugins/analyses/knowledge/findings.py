"""Words the findings of `knowledge`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from reducta.core.api import Finding, Row, coded, counted, percent


def describe(summary: Row, areas: Sequence[Row], rule: str, days: int) -> list[Finding]:
    """Returns the answer, where to start, and what was counted.

    Args:
        summary: The row of the table `summary`.
        areas: The rows of the table `areas`, the most pressing first.
        rule: A clause that says when a person knows a file.
        days: The days within which an active person made an edit.
    """
    rows: dict[str, list[Row]] = {"summary": [{}]}
    if summary["people"] == 1:
        text = "One person made every change, so the history shows nobody else who knows the code."
        return [Finding(text, "answer", figures=summary, rows=rows)]
    findings = [Finding(_overall(summary, areas), "answer", figures=summary, rows=rows)]
    lately = "the last year" if days == 365 else f"the last {counted(days, 'day')}"
    changing = [area for area in areas if area["edits"]]
    if areas and not changing:
        text = f"None of the code that is listed has been worked on in {lately}."
        findings.append(Finding(text, "answer", rows={"areas": [{}]}))
    for is_known in (True, False):
        alike = [area for area in changing if (area["person"] is not None) == is_known]
        findings += [_describe_area(area, lately) for area in alike[:1]]
    trust = (
        f"{rule}, and is active if they made a change in {lately} of the history. "
        "Reviewing leaves no such trace, so more people may know the code."
    )
    return [*findings, Finding(trust, "trust", rows=rows)]


def _overall(summary: Row, areas: Sequence[Row]) -> str:
    one, none = (percent(summary[name], whole=True) for name in ("known_to_one", "known_to_none"))
    lines = counted(summary["lines"], "line")
    if summary["active_people"] == 1:
        rest = ", and nobody active knows the rest" if summary["known_to_none"] else ""
        return f"Only one person is still active. They know {one} of the {lines}{rest}."
    if not areas:
        return "At least two active people know every file."
    if not summary["known_to_one"]:
        return f"Of the {lines}, {none} are known to no active person."
    rest = f", and {none} to none" if summary["known_to_none"] else ""
    text = f"Of the {lines}, {one} are known to only one active person{rest}."
    alone: Counter[str] = Counter()
    for area in (area for area in areas if area["person"] is not None):
        alone[area["person"]] += area["lines"]
    ((person, most),) = alone.most_common(1)
    share = percent(most / summary["lines"], whole=True)
    return f"{text} The most that one person alone knows is {share} ({person})."


def _describe_area(area: Row, lately: str) -> Finding:
    known_to = area["known_to"]
    text = (
        f"{known_to[0].upper()}{known_to[1:]} knows {counted(area['lines'], 'line')} in "
        f"{coded(area['area'])}, which had {counted(area['edits'], 'edit')} in {lately}."
    )
    figures = {name: area[name] for name in ("lines", "edits")}
    return Finding(text, "answer", figures=figures, rows={"areas": [area]})

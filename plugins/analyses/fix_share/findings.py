"""Words the findings of `fix_share`."""

from __future__ import annotations

from collections.abc import Sequence

from reducta.core.api import Finding, Row, counted, p_value, percent

_SPANS = {365: "year", 730: "two years"}
_CLAIMS = {
    "rising": "The share of fixes is rising",
    "falling": "The share of fixes is falling",
    "unclear": "The share of fixes shows no clear rise or fall",
    "not comparable": "Whether the share of fixes is rising or falling cannot be told",
}
_WHAT_COUNTS = (
    "Each change counts once, and its message decides whether it is a fix, so new habits of "
    "writing or merging can move the share as well as new defects can."
)


def describe(summary: Row, spans: Sequence[Row], style_shares: Sequence[float]) -> list[Finding]:
    """Returns the answer, what was counted, and the method.

    Args:
        summary: The row of the table `summary`.
        spans: The rows of the table `spans`, from the earliest.
        style_shares: The share of messages that follow a convention, in the last two spans.
    """
    rows: dict[str, Sequence[Row]] = {"spans": spans[-2:], "summary": [{}]}
    figures = {name: summary.get(name) for name in ("share", "before", "p")}
    texts = _answer(summary, spans, style_shares)
    findings = [Finding(text, "answer", figures=figures, rows=rows) for text in texts]
    findings.append(Finding(_WHAT_COUNTS, "trust", rows=rows))
    if "p" in summary:
        method = (
            "The test cuts the two spans into twelve periods, and tries every way of dividing "
            f"those into halves: {p_value(summary['p'])}."
        )
        findings.append(Finding(method, "method", figures=figures, rows=rows))
    return findings


def _answer(summary: Row, spans: Sequence[Row], style_shares: Sequence[float]) -> list[str]:
    direction, latest = summary["direction"], spans[-1]
    if not any(row["fixes"] for row in spans):
        changes = counted(sum(row["changes"] for row in spans), "change")
        return [f"No fix was found in {changes} since {spans[0]['first_day']}."]
    if direction == "too few":
        return [
            f"There are too few changes to show a trend. Since {latest['first_day']}, fixes were "
            f"{latest['fixes']:,} of {counted(latest['changes'], 'change')}."
        ]
    span = _SPANS.get(summary["days"], counted(summary["days"], "day"))
    now, before = (
        f"{percent(row['share'], whole=True)} of {row['changes']:,}" for row in (latest, spans[-2])
    )
    texts = [
        f"{_CLAIMS[direction]}: it was {now} changes in the {span} to {latest['last_day']}, and "
        f"{before} in the {span} before."
    ]
    if direction == "not comparable":
        earlier, later = (percent(share, whole=True) for share in style_shares)
        texts.append(
            f"Messages are now written differently: {later} follow a convention, against "
            f"{earlier} before. That changes how many fixes are recognised."
        )
    elif direction == "unclear" and abs(summary["share"] - summary["before"]) >= 0.05:
        texts.append("The share varies enough within that time for the difference to be chance.")
    return texts

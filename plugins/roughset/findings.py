"""The sentences and charts of a rough-set analysis."""

from __future__ import annotations

from collections.abc import Sequence

from reducta.core.api import Chart, Row, Series, coded, counted, listed, percent
from reducta.core.learning.outcome import Outcome
from reducta.plugins.roughset.describing import Described

MOST_DRAWN = 15


def _names(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names], 8)


def on_quality(summary: Row) -> str:
    rows, attributes = (
        counted(summary["objects"], "row"),
        counted(summary["attributes"], "attribute"),
    )
    if summary["quality"] == 1:
        return f"With {attributes}, the class of each of the {rows} is settled."
    return (
        f"With {attributes}, the class of {percent(summary['quality'])} of the {rows} is settled; "
        "the others look just like a row of another class."
    )


def on_reducts(
    reducts: Sequence[Row], core: Sequence[str], search: str, complete: bool, was_cut: bool
) -> str:
    """Reducts are those of the intervals, and other cuts would give others."""
    text = "under these cuts, " * was_cut + _on_reducts(reducts, core, search, complete)
    return text[0].upper() + text[1:]


def _on_reducts(reducts: Sequence[Row], core: Sequence[str], search: str, complete: bool) -> str:
    needed = f"every reduct needs {_names(core)}" if core else "no one attribute is indispensable"
    if not reducts:
        return f"{needed}."
    first = reducts[0]["attributes"]
    if not first:
        return "no attribute helps to settle a class, so the only reduct is empty."
    enough = f"{_names(first)} {'does' if len(first) == 1 else 'do'} as well as all the attributes"
    if len(first) == len(core):
        return f"{enough}, and this is the only reduct."
    if search == "greedy":
        return f"{enough}; {needed}."
    if len(reducts) == 1 and not complete:
        return f"{enough}, and the search for other reducts stopped at a limit; {needed}."
    count = ("" if complete else "at least ") + f"{len(reducts):,}"
    among = f"one of {count} {'shortest ' * (search == 'shortest')}reducts"
    return f"{enough}: {'the only shortest reduct' if count == '1' else among}; {needed}."


def on_rules(rules: Sequence[Described], outcome: Outcome) -> list[str]:
    """The strongest deterministic rule of each class: the faulty one first, and at most three."""
    strongest: dict[int, Described] = {}
    for each in rules:
        if each.rule.deterministic and each.rule.conditions:
            strongest.setdefault(each.rule.decisions[0], each)
    order = sorted(strongest, key=lambda c: -c if outcome.two_class else -strongest[c].rule.support)
    findings = []
    for decision in order[:3]:
        rule, name = strongest[decision].rule, outcome.classes[decision]
        held = round(rule.confidence[0] * rule.support)
        what = name if not outcome.target.key and outcome.two_class else f'of class "{name}"'
        rows = f"{held:,} of {counted(rule.support, 'row')} {'is' if held == 1 else 'are'} {what}"
        share = f"{percent(rule.relative_strength[0])} of that class"
        weighed = ", by weight" * (outcome.weights is not None)
        findings.append(
            f"Where {coded(strongest[decision].premise.text)}, {rows} ({share}{weighed})."
        )
    return findings


def charts(ranking: Sequence[Row]) -> list[Chart]:
    used = [row for row in ranking if row["occurrence"]][:MOST_DRAWN]
    if not used:
        return []
    return [
        Chart(
            kind="bars",
            title="How much the rules lean on each attribute",
            labels=[row["attribute"] for row in used],
            series=[
                Series(name="rows matched by its rules", y=[row["occurrence"] for row in used]),
                Series(name="quality lost without it", y=[float(r["significance"]) for r in used]),
            ],
            x_title="share of the rows",
        )
    ]

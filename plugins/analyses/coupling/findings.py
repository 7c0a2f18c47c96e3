"""Words the findings of `coupling`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

from reducta.core import api
from reducta.core.api import Data, Finding, Noun, Row, Term, Type
from reducta.plugins.analyses.coupling.settings import CouplingSettings

_NOUNS = {"commit": "commit", "file": "file", "current_file": "file", "folder": "folder"}


def describe(
    data: Data, settings: CouplingSettings, summary: Mapping[str, int], pairs: Sequence[Row]
) -> list[Finding]:
    """Returns the answer, how far to trust it, and the method.

    Args:
        data: The rows that were analysed.
        settings: The settings of the analysis.
        summary: The row of the table `summary`.
        pairs: The rows of the table `pairs`, with the strongest first.
    """
    group, item = _noun(settings.by, "group"), _noun(settings.item, "item")
    verb = "change" if group.singular == "commit" else "occur"
    optional = settings.optional_terms(data.columns)
    coupled, groups = summary["coupled_pairs"], group.counted(summary["groups"])

    def about_all(
        text: str, importance: Literal["answer", "trust", "context", "method"]
    ) -> Finding:
        return Finding(text, importance, figures=summary, rows={"summary": [{}]})

    time = optional.get("time")
    lately = ""
    if time and time.type is Type.DATE:
        days = "two years" if settings.recent == 730 else api.counted(settings.recent, "day")
        lately = f" in the last {days}"
    notable = [pair for pair in pairs if pair["notable"]]
    subject = f"{len(notable):,} pairs of {item.plural} {verb}"
    if len(notable) == 1:
        subject = f"One pair of {item.plural} {verb}s"
    if notable:
        answer = f"{subject} together often, and more than chance explains."
    elif coupled:
        answer = f"No pair of {item.plural} stands out."
    else:
        answer = f"No two {item.plural} {verb} together more than chance explains, in {groups}."
    findings = [about_all(answer, "answer")]
    if notable:
        commonest = max(notable, key=lambda pair: pair["recent_together"])
        findings.append(_commonest_pair(commonest, group, lately))
        counted = f"{group.plural} of up to {item.counted(settings.max_size)}"
        if data.noun.singular != "row":
            counted = f"{data.noun.plural}, in {counted}"
        share = f"A pair's share is of its first {item.singular}'s {group.plural}."
        text = f"This counts only {counted}. {share}"
        findings.append(about_all(text, "answer"))
    if others := [pair for pair in pairs if pair["beyond_chance"] and not pair["notable"]]:
        text = _not_shown(others, lately, bool(notable))
        findings.append(about_all(text, "context" if notable else "answer"))

    if coupled:
        likeness = "size and time" if "time" in optional else "size"
        trust = (
            f"Against {group.plural} of like {likeness}, chance alone would give even one such "
            f"pair at most {api.percent(settings.significance)} of the time."
        )
    else:
        trust = f"A pair that shares only a few {group.plural} cannot be told from chance."
    findings.append(about_all(trust, "trust"))

    if summary["left_out"]:
        reason = f"over {item.counted(settings.max_size)}"
        if "skip" in optional:
            reason += f", or with {api.coded(optional['skip'].name)}"
        text = f"Left out: {group.counted(summary['left_out'])} with {reason}."
        findings.append(about_all(text, "context"))
    method = (
        "Each p-value is an upper bound for a stratified exact test, and is adjusted by Holm's "
        f"method for {api.counted(summary['possible_pairs'], 'possible pair')}."
    )
    return [*findings, about_all(method, "method")]


def _noun(term: Term, default: str) -> Noun:
    return Noun.of(_NOUNS.get(term.name.casefold(), default))


def is_about_files(settings: CouplingSettings) -> bool:
    """Tells whether the items are files, as the name of their column says.

    Args:
        settings: The settings of the analysis.
    """
    return _noun(settings.item, "item").singular == "file"


def _commonest_pair(pair: Row, group: Noun, lately: str) -> Finding:
    first, second = api.coded(pair["a"]), api.coded(pair["b"])
    verb = "changed" if group.singular == "commit" else "hold"
    together, share = pair["recent_together"], pair["recent_confidence"]
    return Finding(
        f"Of the {group.counted(round(together / share))} that {verb} {first}{lately}, "
        f"{together:,} also {verb} {second}.",
        "answer",
        figures={"recent_together": together, "recent_confidence": share},
        rows={"pairs": [pair]},
    )


def _not_shown(pairs: Sequence[Row], lately: str, are_others: bool) -> str:
    """Says why some pairs that are beyond chance are not notable."""
    routine = sum(pair["routine"] for pair in pairs)
    reasons = {
        "routine, as a file and its test or header are": routine,
        f"together rarely or under half of the time{lately}": len(pairs) - routine,
    }
    counts = [f"{n:,} {'is' if n == 1 else 'are'} {reason}" for reason, n in reasons.items() if n]
    which = "the other pairs" if are_others else "the pairs"
    return f"Of {which} that chance does not explain, {', and '.join(counts)}."

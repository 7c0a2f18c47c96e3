"""Words the findings of `change_risk`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reducta.core.api import Finding, Row, coded, counted, listed, percent
from reducta.core.learning.arrays import Floats, Mask
from reducta.plugins.analyses.change_risk.model import HIGH, LOW, MIN_CHANGES, ChangePrior
from reducta.plugins.analyses.change_risk.track_record import ReplayRecord

MAX_PATH_SENTENCES, MAX_PATH_CHARACTERS = 4, 480
"""The paths of deleted tests fill at most so many sentences, each too short to be cut."""

_KINDS = {
    "test": "test file",
    "documentation": "example",
    "configuration": "configuration file",
    "vendored": "vendored file",
    "generated": "generated file",
}
_METHOD = (
    "A change needed a fix if a later fix replaced lines that it wrote. Of recent changes to code, "
    "the tenth with the highest scores are high, and the four tenths with the lowest are low."
)
_NO_BUGS = "It does not look for bugs."


@dataclass
class Judgement:
    """Holds all that the findings say.

    Args:
        change: The row of the pending change.
        files: The rows of its files.
        removed_tests: The test files among them that it deletes or cuts.
        companions: The rows of the table `companions`.
        scored_level: Its level by its score alone.
        rate: The share of the changes at that level that need a fix, if it changes code.
        base_rate: The same share for all changes to code.
        window: The days within which a fix counts.
        recent_sizes: The lines of code that each recent change to code added.
        checked: For each replayed change with a known outcome, whether it needed a fix.
        record: How the replay did, if it had enough changes to tell.
        prior: What was learned from other projects.
    """

    change: Row
    files: Sequence[Row]
    removed_tests: Sequence[Row]
    companions: Sequence[Row]
    scored_level: str
    rate: float | None
    base_rate: float | None
    window: int
    recent_sizes: Floats
    checked: Mask
    record: ReplayRecord | None
    prior: ChangePrior

    @property
    def level(self) -> str:
        """Returns the review level."""
        return "high" if self.removed_tests else self.scored_level

    @property
    def is_chance(self) -> bool:
        """Tells whether the replay had enough changes, and ranked them no better than chance."""
        return self.record is not None and not self.record.beats_chance


def describe(judgement: Judgement) -> list[Finding]:
    """Returns the level, its reasons with the most pressing first, and how far to trust it.

    Args:
        judgement: What was found.
    """
    change = judgement.change
    figures = {"rate": judgement.rate, "base_rate": judgement.base_rate}
    findings = [Finding(_level(judgement), "answer", figures=figures, rows={"change": [{}]})]
    for text in _removed_tests(judgement):
        findings.append(Finding(text, "answer", rows={"files": judgement.removed_tests}))
    if judgement.companions:
        text = _companions(judgement.companions)
        findings.append(Finding(text, "answer", rows={"companions": [{}]}))
    if change["code_files"]:
        reasons = filter(None, [_size(judgement), _history(change, judgement.window)])
        findings += [Finding(text, "answer", rows={"change": [{}]}) for text in reasons]
    findings.append(Finding(_trust(judgement), "trust", rows={"replay": [{}]}))
    return [*findings, Finding(_METHOD, "context")]


def file_reasons(judgement: Judgement) -> dict[str, str]:
    """Returns a sentence for each file that makes the level high, by its path.

    A high score belongs to the whole change, and is reported at the file that adds most code.

    Args:
        judgement: What was found.
    """
    reasons = {}
    for file in judgement.removed_tests:
        if file["status"] == "deleted":
            reasons[file["file"]] = "This test file is deleted."
        elif file["status"] == "renamed" and file["deleted_test"]:
            reasons[file["file"]] = "This file is renamed, and is no longer a test."
        else:
            lines = f"{counted(file['deleted'], 'line')} and gains {file['added']:,}"
            reasons[file["file"]] = f"This test file loses {lines}."
    if judgement.scored_level == "high":
        code = [file for file in judgement.files if file["kind"] == "code" and not file["cosmetic"]]
        largest = max(code or judgement.files, key=lambda file: file["added"] or 0)
        added = counted(judgement.change["code_added"], "added line")
        reasons[largest["file"]] = (
            f"The review level is high: {_rate(judgement)}. Start with this file, which has "
            f"{largest['added'] or 0:,} of the {added} of code."
        )
    return reasons


def _level(judgement: Judgement) -> str:
    change = judgement.change
    start = f"The review level is {judgement.level} for {_which_change(change)}"
    if judgement.removed_tests and judgement.scored_level != "high":
        start += ", because it removes tests"
        if judgement.rate is None:
            return f"{start}."
        alone = f"by size and history alone it would be {judgement.scored_level}"
        return f"{start}; {alone} ({_rate(judgement)})."
    if judgement.rate is None:
        return f"{start}: {_without_code(judgement)}."
    if judgement.is_chance:
        return f"{start}: {_rate(judgement)}."
    usual = f"{percent(judgement.base_rate, whole=True)} of all changes to code"
    return f"{start}: {_rate(judgement)}, against {usual}."


def _which_change(change: Row) -> str:
    commit = coded(change["commit"][:10])
    if change["base"] is None:
        return f"the last change ({commit})"
    commits = f" ({change['commits']:,} commits)" if change["commits"] > 1 else ""
    return f"{commit} against {coded(change['base'])}{commits}"


def _rate(judgement: Judgement) -> str:
    which = "all changes to code" if judgement.is_chance else "such changes"
    share = percent(judgement.rate, whole=True)
    if judgement.recent_sizes.size < MIN_CHANGES:
        within = counted(judgement.prior.window, "day")
        return f"in other young projects, about {share} of {which} needed a fix within {within}"
    within = counted(judgement.window, "day")
    return f"about {share} of {which} need a fix within {within}"


def _without_code(judgement: Judgement) -> str:
    if not judgement.files:
        return "it is empty"
    if judgement.change["cosmetic"]:
        return "it changes only comments, layout or documents"
    kinds = Counter(
        file["kind"] if file["kind"] in _KINDS else "other"
        for file in judgement.files
        if not file["cosmetic"]
    )
    edited = listed([counted(n, _KINDS.get(kind, "other file")) for kind, n in kinds.items()])
    return f"it edits {edited} but no product code, and fixes are traced only to product code"


def _removed_tests(judgement: Judgement) -> Iterator[str]:
    files = judgement.removed_tests
    deleted = [coded(file["deleted_test"]) for file in files if file["deleted_test"]]
    remains = any(file["deleted_test"] and file["status"] != "deleted" for file in files)
    verb = "deletes or disables" if remains else "deletes"
    groups: list[list[str]] = []
    for path in deleted:
        if not groups or len(", ".join([*groups[-1], path])) > MAX_PATH_CHARACTERS:
            groups.append([])
        groups[-1].append(path)
    for place, group in enumerate(groups[:MAX_PATH_SENTENCES]):
        start = f"It also {verb}" if place else f"It {verb} {counted(len(deleted), 'test file')}:"
        if place == MAX_PATH_SENTENCES - 1 and (rest := sum(map(len, groups[place + 1 :]))):
            group.append(f"{rest:,} more, which the table `files` lists")
        yield f"{start} {listed(group, len(group))}."
    if cut := [file for file in files if not file["deleted_test"]]:
        removed, added = (sum(file[name] for file in cut) for name in ("deleted", "added"))
        paths = listed([coded(file["file"]) for file in cut])
        yield f"It removes {counted(removed, 'line')} of tests from {paths}, and adds {added:,}."


def _companions(rows: Sequence[Row]) -> str:
    first = rows[0]
    text = (
        f"It leaves {coded(first['companion'])} untouched, which was in {first['together']:,} of "
        f"the {counted(first['changes'], 'earlier change')} to {coded(first['file'])} "
        "(not counting very large ones)"
    )
    if others := [coded(row["companion"]) for row in rows[1:]]:
        text += f", and likewise {listed(others, 3)}"
    return f"{text}."


def _size(judgement: Judgement) -> str:
    change, recent = judgement.change, judgement.recent_sizes
    text = (
        f"It adds {counted(change['code_added'], 'line')} and deletes "
        f"{change['code_deleted']:,}, in {counted(change['code_files'], 'file')} of code"
    )
    if change["folders"] > 1:
        text += f" in {change['folders']:,} folders"
    if not change["tests_changed"] and not judgement.removed_tests:
        text += ", and changes no test"
    if recent.size >= MIN_CHANGES:
        larger = int((recent > change["code_added"]).sum())
        text += f"; {larger or 'none'} of the last {recent.size:,} changes to code added more"
    return f"{text}."


def _history(change: Row, window: int) -> str | None:
    recently, clauses = f"in the last {counted(window, 'day')}", []
    origins = {recently: change["young_lines"], "by a fix": change["fixed_lines"]}
    written = [
        f"{count:,} {'was' if count == 1 else 'were'} written {how}"
        for how, count in origins.items()
        if count
    ]
    if written:
        lines = counted(change["changed_lines"], "line")
        clauses.append(f"of the {lines} that it replaces or removes, {listed(written)}")
    if change["recent_fixes"]:
        fixes, file = (
            counted(change["recent_fixes"], "fix", "fixes"),
            coded(change["most_fixed_file"]),
        )
        when = "in that time" if change["young_lines"] else recently
        if change["most_fixed_count"] == change["recent_fixes"]:
            clauses.append(f"{file} has had {fixes} {when}")
        else:
            most = f"{change['most_fixed_count']:,} of them in {file}"
            clauses.append(f"its files have had {fixes} {when}, {most}")
    text = "; ".join(clauses)
    return f"{text[0].upper()}{text[1:]}." if text else None


def _trust(judgement: Judgement) -> str:
    record, checked = judgement.record, judgement.checked
    if judgement.rate is None:
        return f"This level follows from the kinds of files and lines that are changed. {_NO_BUGS}"
    if record is None:
        return f"{_unchecked(judgement)} {_NO_BUGS}"
    replay = f"Replayed on {checked.size:,} of this project's past changes to code"
    if judgement.is_chance:
        return (
            f"{replay}, the score did no better than chance (AUC {record.auc:.2f}), so it does not "
            f"set the level. {_NO_BUGS}"
        )
    high, low = (f"{record.fixed[level]:,} of {record.changes[level]:,}" for level in (HIGH, LOW))
    comparison = "better than lines added alone"
    if not record.beats_size:
        comparison = f"no {comparison}"
        if record.auc > record.size_auc:
            comparison += ", allowing for chance"
    return (
        f"{replay}, {high} that scored high needed a fix, and {low} that scored low. The score "
        f"ranked them {comparison} (AUC {record.auc:.2f} against {record.size_auc:.2f}). {_NO_BUGS}"
    )


def _unchecked(judgement: Judgement) -> str:
    checked, age = judgement.checked, f"over {counted(judgement.window, 'day')} old"
    why = f"This project has no change to code that is {age}, so the level cannot be checked here."
    if checked.size:
        changes = counted(checked.size, "change")
        why = (
            f"This project has {changes} to code {age}, of which {checked.sum():,} needed a fix, "
            "and that is too little to check the level."
        )
    others = f"{len(judgement.prior.learned_from)} other projects"
    if checked.size and judgement.recent_sizes.size >= MIN_CHANGES:
        return f"{why} The figures come partly from {others}."
    return f"{why} The figures come from {others}."

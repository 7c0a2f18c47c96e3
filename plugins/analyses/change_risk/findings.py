"""Words the findings of `change_risk`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reducta.core.api import Finding, Row, counted, fenced, listed, percent
from reducta.core.learning.arrays import Floats, Mask
from reducta.plugins.analyses.change_risk.model import HIGH, LOW, MIN_CHANGES, ChangePrior
from reducta.plugins.analyses.change_risk.track_record import Basis, ReplayRecord

MAX_TEST_PATHS = 200
"""So many deleted test files are named, which still fits in a comment on a pull request."""

_KINDS = {
    "test": "test file",
    "documentation": "example",
    "configuration": "configuration file",
    "vendored": "vendored file",
    "generated": "generated file",
}
_VERBS = {"added": "adds", "modified": "edits", "renamed": "renames", "deleted": "deletes"}
_METHOD = (
    "A change needed a fix if a later fix replaced lines that it wrote. Of recent changes to code, "
    "the tenth with the highest scores are high, and the four tenths with the lowest are low."
)
_NO_BUGS = "It does not look for bugs."
_ONLY_COMMITS = "uncommitted work is not read"


@dataclass
class Judgement:
    """Holds all that the findings say.

    Args:
        change: The row of the pending change.
        files: The rows of its files.
        companions: The rows of the table `companions`.
        scored_level: Its level by its score alone.
        rate: The share of the changes at that level that need a fix, if it can be rated.
        base_rate: The same share for all changes to code.
        window: The days within which a fix counts.
        recent_sizes: The lines of code that each recent change to code added.
        checked: For each replayed change with a known outcome, whether it needed a fix.
        record: How the replay did, if it had enough changes to tell.
        basis: What sets the level.
        prior: What was learned from other projects.
    """

    change: Row
    files: Sequence[Row]
    companions: Sequence[Row]
    scored_level: str
    rate: float | None
    base_rate: float | None
    window: int
    recent_sizes: Floats
    checked: Mask
    record: ReplayRecord | None
    basis: Basis
    prior: ChangePrior

    @property
    def level(self) -> str:
        """Returns the review level."""
        return "high" if self.removed_tests else self.scored_level

    @property
    def removed_tests(self) -> list[Row]:
        """Returns the files in which tests are removed or skipped."""
        return [file for file in self.files if file["tests"] in ("removed", "skipped")]

    @property
    def code(self) -> list[Row]:
        """Returns the files of product code that have more than cosmetic edits."""
        return [file for file in self.files if file["kind"] == "code" and not file["cosmetic"]]

    @property
    def largest(self) -> Row:
        """Returns the file that adds most code."""
        return max(self.code or self.files, key=lambda file: file["added"] or 0)


def describe(judgement: Judgement) -> list[Finding]:
    """Returns the level, its reasons with the most pressing first, and how far to trust it.

    Args:
        judgement: What was found.
    """
    change = judgement.change
    figures = {"rate": judgement.rate, "base_rate": judgement.base_rate}
    findings = [Finding(_level(judgement), "answer", figures=figures, rows={"change": [{}]})]
    for clauses in (_lost_tests(judgement), _moved_tests(judgement), _gone_code(judgement)):
        if text := "; it ".join(clauses):
            findings.append(Finding(f"It {text}.", "answer", rows={"files": [{}]}))
    if judgement.companions:
        text = _companions(judgement.companions)
        findings.append(Finding(text, "answer", rows={"companions": [{}]}))
    if change["code_files"]:
        reasons = filter(None, [_size(judgement), _history(change, judgement.window)])
        findings += [Finding(text, "answer", rows={"change": [{}]}) for text in reasons]
    findings.append(Finding(_trust(judgement), "trust", rows={"replay": [{}]}))
    if judgement.rate is not None and judgement.basis != "nothing":
        findings.append(Finding(_METHOD, "context"))
    return findings


def file_reasons(judgement: Judgement) -> dict[str, str]:
    """Returns a sentence for each file that makes the level high, by its path.

    A high score belongs to the whole change, and is reported at the file that adds most code.

    Args:
        judgement: What was found.
    """
    reasons = {file["file"]: _why_tests_are_lost(file) for file in judgement.removed_tests}
    if judgement.scored_level == "high":
        file = judgement.largest
        added = counted(judgement.change["code_added"], "added line")
        reason = (
            f"The review level is high: {_rate(judgement)}. Start with this file, which has "
            f"{file['added'] or 0:,} of the {added} of code."
        )
        reasons[file["file"]] = f"{reasons.get(file['file'], '')} {reason}".lstrip()
    return reasons


def _why_tests_are_lost(file: Row) -> str:
    if file["deleted_test"] and file["status"] == "deleted":
        return "This test file is deleted."
    if file["deleted_test"] and file["status"] == "renamed":
        return "This file is renamed, and is no longer a test."
    if file["tests"] == "skipped":
        return "Tests in this file are newly skipped."
    if file["removed_cases"]:
        return f"This file loses {counted(file['removed_cases'], 'test case')}."
    return f"This test file loses {counted(file['deleted'], 'line')} and gains {file['added']:,}."


def _level(judgement: Judgement) -> str:
    start = f"The review level is {judgement.level} for {_which_change(judgement.change)}"
    if judgement.removed_tests and judgement.scored_level != "high":
        removes = any(file["tests"] == "removed" for file in judgement.removed_tests)
        start += f", because it {'removes' if removes else 'skips'} tests"
        if judgement.rate is None:
            return f"{start}."
        return f"{start}; otherwise it would be {judgement.scored_level} ({_rate(judgement)})."
    if judgement.rate is None:
        return f"{start}: {_why_unrated(judgement)}."
    if judgement.basis == "nothing":
        return f"{start}: {_rate(judgement)}."
    usual = f"{percent(judgement.base_rate, whole=True)} of all changes to code"
    return f"{start}: {_rate(judgement)}, against {usual}."


def _which_change(change: Row) -> str:
    commit = fenced(change["commit"][:10])
    if change["base"] is None:
        return f"the last change ({commit}; {_ONLY_COMMITS})"
    base = re.sub(r"^([0-9a-f]{10})[0-9a-f]{30,}", r"\1", change["base"])
    commits = f" ({change['commits']:,} commits)" if change["commits"] > 1 else ""
    return f"{commit} against {fenced(base)}{commits}"


def _rate(judgement: Judgement) -> str:
    which = "all changes to code" if judgement.basis == "nothing" else "such changes"
    share = percent(judgement.rate, whole=True)
    if judgement.recent_sizes.size < MIN_CHANGES:
        within = counted(judgement.prior.window, "day")
        return f"in other young projects, about {share} of {which} needed a fix within {within}"
    text = f"about {share} of {which} need a fix within {counted(judgement.window, 'day')}"
    return f"judging partly by other projects, {text}" if judgement.basis == "prior" else text


def _why_unrated(judgement: Judgement) -> str:
    change = judgement.change
    if not judgement.files:
        return f"it is empty, and {_ONLY_COMMITS}" if change["base"] else "it is empty"
    if change["cosmetic"]:
        return "it changes only comments, layout or documents"
    if change["code_files"]:
        what = "mostly removes code" if change["changed_lines"] else "adds no line of code"
        return f"it {what}, which history cannot rate, since fixes are traced only to added lines"
    real = [file for file in judgement.files if not file["cosmetic"]]
    clauses = []
    for status, verb in _VERBS.items():
        kinds = Counter(_KINDS.get(f["kind"], "other file") for f in real if f["status"] == status)
        if kinds:
            clauses.append(f"{verb} {listed([counted(n, kind) for kind, n in kinds.items()])}")
    return f"it {listed(clauses)}, and fixes are traced only to product code"


def _paths(files: Sequence[Row], most: int = 6) -> str:
    return listed([fenced(file["deleted_test"] or file["file"]) for file in files], most)


def _lost_tests(judgement: Judgement) -> Iterator[str]:
    """Yields a clause for each way in which the change takes tests away."""
    if ended := [file for file in judgement.removed_tests if file["deleted_test"]]:
        remains = any(file["status"] != "deleted" for file in ended)
        verb = "deletes or disables" if remains else "deletes"
        yield f"{verb} {counted(len(ended), 'test file')}: {_paths(ended, MAX_TEST_PATHS)}"
    others = [file for file in judgement.removed_tests if not file["deleted_test"]]
    if cut := [file for file in others if file["removed_cases"]]:
        cases = counted(sum(file["removed_cases"] for file in cut), "test case")
        yield f"removes {cases} from {_paths(cut)}"
    if cut := [file for file in others if file["tests"] == "removed" and not file["removed_cases"]]:
        yield f"removes most of the lines of {_paths(cut)}"
    if skipped := [file for file in others if file["tests"] == "skipped"]:
        yield f"newly skips tests in {_paths(skipped)}"


def _moved_tests(judgement: Judgement) -> Iterator[str]:
    """Yields the clauses that name the test files whose end takes no test away."""
    ended = [file for file in judgement.files if file["deleted_test"]]
    if moved := [file for file in ended if file["tests"] == "moved"]:
        yield f"moves the tests of {_paths(moved, MAX_TEST_PATHS)} to other files"
    if empty := [file for file in ended if not file["tests"]]:
        yield f"removes {_paths(empty, MAX_TEST_PATHS)}, in which no test was found"


def _gone_code(judgement: Judgement) -> Iterator[str]:
    for status in ("deleted", "renamed"):
        if files := [file for file in judgement.code if file["status"] == status]:
            to = ", now" if status == "renamed" else ":"
            paths = listed([fenced(file["file"]) for file in files])
            yield f"{_VERBS[status]} {counted(len(files), 'file')} of code{to} {paths}"


def _companions(rows: Sequence[Row]) -> str:
    first = rows[0]
    text = (
        f"It leaves {fenced(first['companion'])} untouched, which was in {first['together']:,} of "
        f"the {counted(first['changes'], 'earlier change')} to {fenced(first['file'])} "
        "(not counting very large ones)"
    )
    if others := [fenced(row["companion"]) for row in rows[1:]]:
        text += f", and likewise {listed(others, 3)}"
    return f"{text}."


def _size(judgement: Judgement) -> str | None:
    change, recent = judgement.change, judgement.recent_sizes
    if not change["code_added"] and not change["code_deleted"]:
        return None
    text = (
        f"It adds {counted(change['code_added'], 'line')} and deletes "
        f"{change['code_deleted']:,}, in {counted(change['code_files'], 'file')} of code"
    )
    if change["folders"] > 1:
        text += f" in {change['folders']:,} folders"
    if change["code_added"] and not change["tests_changed"]:
        text += ", and adds no test"
    if change["code_added"] and recent.size >= MIN_CHANGES:
        larger = int((recent > change["code_added"]).sum())
        text += f"; {larger or 'none'} of the last {recent.size:,} changes to code added more"
    if judgement.scored_level == "high":
        text += f"; start with {fenced(judgement.largest['file'])}"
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
        lines = f"the {counted(change['changed_lines'], 'deleted line')}"
        if others := change["code_deleted"] - change["changed_lines"]:
            lines += f" (not counting {others:,} blank, comment or moved)"
        clauses.append(f"of {lines}, {listed(written)}")
    if change["recent_fixes"]:
        fixes, file = (
            counted(change["recent_fixes"], "fix", "fixes"),
            fenced(change["most_fixed_file"]),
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
    chance = f"{replay}, the score did no better than chance (AUC {record.auc:.2f})"
    if judgement.basis == "nothing":
        return f"{chance}, so it does not set the level. {_NO_BUGS}"
    if judgement.basis == "size":
        size = f"the lines of code added did (AUC {record.size_auc:.2f})"
        return f"{chance}, but {size}, so they alone set the level. {_NO_BUGS}"
    if judgement.basis == "prior":
        return (
            f"{replay}, of which {checked.sum():,} needed a fix, the score could be neither "
            f"confirmed nor refuted (AUC {record.auc:.2f}). The level rests on "
            f"{len(judgement.prior.learned_from)} other projects. {_NO_BUGS}"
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

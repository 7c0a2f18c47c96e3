"""Words the findings of `untested`."""

from __future__ import annotations

from collections.abc import Sequence

from reducta.core.api import Finding, Row, counted, fenced, listed, percent
from reducta.plugins.analyses.untested.settings import UntestedSettings


def describe_mismatch(paths: Sequence[str]) -> Finding:
    """Returns the alert for a report that is about none of the repository's files.

    Args:
        paths: The paths in the report.
    """
    return Finding(
        "The coverage report measures nothing here: no path in it matches a file of the "
        f"repository (its first is {fenced(paths[0])}).",
        "alert",
        figures={"paths": len(paths)},
        rows={"files": [{}]},
    )


def describe(files: Sequence[Row], settings: UntestedSettings) -> list[Finding]:
    """Returns the answer, and what the coverage report cannot say.

    Args:
        files: The rows of the table `files`.
        settings: The settings of the analysis.
    """
    noun = "file"
    if settings.lines:
        noun = "changed file"
    elif settings.risk and len(files) == settings.top:
        noun = "riskiest file"
    if not files:
        subject = "new or edited lines" if settings.lines else "files"
        text = f"There are no {subject} to look up in the coverage report."
        return [Finding(text, "answer", figures={"files": 0}, rows={"files": [{}]})]

    def some(rows: Sequence[Row]) -> str:
        if len(files) == 1:
            return f"the {noun}"
        if len(rows) == len(files):
            return f"the {counted(len(files), noun)}"
        return f"{len(rows):,} of the {counted(len(files), noun)}"

    findings = []
    if outdated := _having(files, "outdated"):
        text = (
            f"The coverage report seems to be of another version of {some(outdated)} "
            f"({_names(outdated)}), so run the tests again on this commit."
        )
        figures, rows = {"files": len(outdated)}, {"files": [{"status": "outdated"}]}
        findings.append(Finding(text, "alert", figures=figures, rows=rows))

    measured = [row for row in files if row.get("coverable") is not None]
    poor = _having(files, "poorly covered")
    total, not_run = (sum(row[name] for row in measured) for name in ("coverable", "uncovered"))
    # The answer must not seem to speak for the files that the report cannot speak for.
    scope = "" if len(measured) == len(files) else f" in {some(measured)}"
    minimum = percent(settings.minimum)
    if not total:
        text = f"The coverage report counts none of the changed lines{scope} as code that can run."
        if not settings.lines:
            text = f"The coverage report finds no code that can run in {some(measured)}."
    elif settings.lines:
        lines = counted(total, "changed line")
        text = f"Tests ran the {lines}{scope} that the coverage report measures."
        if poor:
            text = (
                f"Of the {lines} that the coverage report measures, {not_run:,} "
                f"{'is' if not_run == 1 else 'are'} untested, in {_names(poor)}."
            )
    elif poor:
        text = f"Tests ran under {minimum} of the lines in {some(poor)}: {_names(poor)}."
    else:
        covered = _having(files, "covered")
        each = "each of " if len(covered) > 1 else ""
        text = f"Tests ran at least {minimum} of the lines in {each}{some(covered)}."
    if measured:
        figures = {"files": len(poor), "coverable": total, "uncovered": not_run}
        rows = {"files": [{"status": "poorly covered" if poor else "covered"}]}
        findings.append(Finding(text, "answer", figures=figures, rows=rows))

    if absent := _having(files, "not measured"):
        text = f"The coverage report does not measure {some(absent)}: {_names(absent)}."
        figures, rows = {"files": len(absent)}, {"files": [{"status": "not measured"}]}
        findings.append(Finding(text, "answer", figures=figures, rows=rows))
    return findings


def _having(files: Sequence[Row], status: str) -> list[Row]:
    return [row for row in files if row["status"] == status]


def _names(files: Sequence[Row]) -> str:
    return listed([fenced(row["file"]) for row in files], 3)

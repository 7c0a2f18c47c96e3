"""Merges coverage reports, checks them against the repository's files, and makes their rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from reducta.core.api import RawTable, Reading, counted, listed
from reducta.plugins.sources.ci.coverage_formats import LineCoverage, parse_report
from reducta.plugins.sources.ci.documents import read_text
from reducta.plugins.sources.ci.paths import RepositoryPaths
from reducta.plugins.sources.ci.settings import CoverageSettings
from reducta.plugins.sources.ci.tables import Record, make_table

_BRANCH_COLUMNS = {"branches": "BIGINT", "covered_branches": "BIGINT"}
_FILE_COLUMNS = {
    "file": "VARCHAR",
    **dict.fromkeys(("coverable", "covered", "uncovered"), "BIGINT"),
    "coverage": "DOUBLE",
    **_BRANCH_COLUMNS,
    "branch_coverage": "DOUBLE",
    **dict.fromkeys(("uncovered_lines", "covered_lines"), "VARCHAR"),
    **dict.fromkeys(("in_repository", "outdated"), "BOOLEAN"),
}
_LINE_COLUMNS = {
    "file": "VARCHAR",
    "line": "BIGINT",
    "covered": "BOOLEAN",
    "hits": "BIGINT",
    **_BRANCH_COLUMNS,
}
_BLANK_OR_COMMENT = re.compile(rb"|//.*|#(\s.*)?|(/\*|\*(?!\S))((?!\*/).)*(\*/)?|\*/")


@dataclass
class FileCoverage:
    """Holds what the tests did with one file. A fact that could not be checked is None."""

    path: str
    in_repository: bool | None
    outdated: bool | None = None
    lines: dict[int, LineCoverage] = field(default_factory=lambda: defaultdict(LineCoverage))

    def add(self, other: FileCoverage) -> None:
        """Adds `other`, which is what a further report says of the same file."""
        self.outdated = self.outdated or other.outdated
        for number, line in other.lines.items():
            self.lines[number].add(line)


def read_coverage(reading: Reading, settings: CoverageSettings) -> RawTable:
    """Returns a row for each file or line of some coverage reports, merged line by line.

    Args:
        reading: One of the reports. The first of its group gets all the rows.
        settings: The settings of the source.
    """
    columns = _FILE_COLUMNS if settings.rows == "files" else _LINE_COLUMNS
    noun = "file" if settings.rows == "files" else "line"
    reports = reading.group or [reading.file]
    if reading.file != reports[0]:
        empty = make_table(reading, columns, [], noun, [])
        note = f"merged line by line with the first report, {reports[0].name}"
        return replace(empty, whole_file=True, note_if_empty=note)

    notes: list[str] = []
    files: dict[tuple[Path | None, str], FileCoverage] = {}
    for path in reports:
        report = replace(reading, name=path.name, path=path)
        repository = RepositoryPaths(report, settings.repo)
        for file in _read_report(report, repository, notes):
            if (repository.root, file.path) in files:
                files[repository.root, file.path].add(file)
            else:
                files[repository.root, file.path] = file
    notes = list(dict.fromkeys(notes))
    if settings.rows == "files":
        return make_table(reading, columns, map(_file_row, files.values()), noun, notes)
    rows = (_line_row(file, number) for file in files.values() for number in sorted(file.lines))
    return make_table(reading, columns, rows, noun, notes)


def _read_report(
    reading: Reading, repository: RepositoryPaths, notes: list[str]
) -> list[FileCoverage]:
    by_path, roots = parse_report(read_text(reading, notes), reading)
    files: dict[str, FileCoverage] = {}
    for written, path in repository.resolve(by_path, notes, roots).items():
        in_repository = path in repository if repository.files else None
        file = files.setdefault(path, FileCoverage(path, in_repository))
        for number, line in by_path[written]:
            file.lines[number].add(line)

    not_code = 0
    for path, content in repository.read_files(files):
        file, source = files[path], [line.strip() for line in content.splitlines()] or [b""]
        file.lines.pop(0, None)  # Some tools give an empty file a line 0.
        file.outdated = _is_outdated(file.lines, source)
        if not file.outdated:
            for number in [n for n in file.lines if _BLANK_OR_COMMENT.fullmatch(source[n - 1])]:
                del file.lines[number]
                not_code += 1
    if not_code:
        notes.append(f"left out {counted(not_code, 'blank or comment line')} that it lists")
    if outdated := [path for path, file in files.items() if file.outdated]:
        notes.append(f"its lines do not fit the version at HEAD of {listed(outdated)}")
    return list(files.values())


def _is_outdated(numbers: Collection[int], source: Sequence[bytes]) -> bool:
    """Tells whether the lines that a report lists show that it is of another version of a file.

    The signs are a line past the end, and a blank line at the edge of a run of listed lines. Some
    tools list every line of a block or of a file, but then the blank ones lie inside a run. A list
    of every line, blank ones too, that stops before the code does is a further sign.
    """
    last = max(numbers, default=0)
    if last > len(source):
        return True
    if len(numbers) == last and not all(source[:last]) and any(source[last:]):
        return True
    for number in numbers:
        neighbours = [n for n in (number - 1, number + 1) if 1 <= n <= len(source)]
        if not source[number - 1] and any(n not in numbers for n in neighbours):
            return True
    return False


def _line_row(file: FileCoverage, number: int) -> Record:
    line = file.lines[number]
    place = {"file": file.path, "line": number}
    return place | {name: getattr(line, name) for name in line.__slots__}


def _file_row(file: FileCoverage) -> Record:
    lines = file.lines
    covered = sorted(number for number, line in lines.items() if line.covered)
    uncovered = sorted(lines.keys() - covered)
    branches = sum(line.branches for line in lines.values())
    covered_branches = sum(line.covered_branches for line in lines.values())
    return {
        "file": file.path,
        "coverable": len(lines),
        "covered": len(covered),
        "uncovered": len(uncovered),
        "coverage": len(covered) / len(lines) if lines else None,
        "branches": branches,
        "covered_branches": covered_branches,
        "branch_coverage": covered_branches / branches if branches else None,
        "uncovered_lines": _as_ranges(uncovered) or None,
        "covered_lines": _as_ranges(covered) or None,
        "in_repository": file.in_repository,
        "outdated": file.outdated,
    }


def _as_ranges(numbers: list[int]) -> str:
    """Writes ascending numbers as in `3-7,12`."""
    ranges = []
    for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(ranges)

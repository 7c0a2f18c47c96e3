"""Parses coverage reports in the formats of Cobertura, JaCoCo and LCOV."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from reducta.core.api import Reading, quote
from reducta.plugins.sources.ci.documents import (
    MAX_COUNT,
    line_of,
    parse_count,
    parse_xml,
    required,
)

_FORMATS = "`coverage` reads Cobertura XML, JaCoCo XML and LCOV"


@dataclass(slots=True)
class LineCoverage:
    """Holds what the tests did with one line. JaCoCo does not count `hits`."""

    covered: bool = False
    hits: int | None = None
    branches: int = 0
    covered_branches: int = 0

    def add(self, other: LineCoverage) -> None:
        """Adds `other`, which is a further record of the same line."""
        self.covered |= other.covered
        if other.hits is not None:
            self.hits = min((self.hits or 0) + other.hits, MAX_COUNT)
        self.branches = max(self.branches, other.branches)
        self.covered_branches = max(self.covered_branches, other.covered_branches)


LinesByPath = dict[str, list[tuple[int, LineCoverage]]]


def parse_report(text: str, reading: Reading) -> tuple[LinesByPath, list[str]]:
    """Returns the lines of each path in a report, and the folders that its paths are relative to.

    Args:
        text: The content of the report.
        reading: The report.
    """
    roots: list[str] = []
    if not text.lstrip().startswith("<"):
        by_path = _read_lcov(text, reading)
    elif (root := parse_xml(text, reading)).tag == "report":
        by_path = _read_jacoco(root, reading)
    elif root.tag == "coverage" and root.find("packages") is not None:
        by_path = _read_cobertura(root, reading)
        roots = [(source.text or "").strip() for source in root.iterfind("sources/source")]
    else:
        message = f"this `<{root.tag}>` is neither Cobertura's nor JaCoCo's"
        raise reading.fault(message, line_of(root), _FORMATS)
    if not any(by_path.values()):
        help = "check that the tests ran, and that the code was compiled with line numbers"
        raise reading.fault("has no coverage of any line", help=help)
    return by_path, roots


def _count(element: Element, name: str, reading: Reading, default: str | None = None) -> int:
    text = element.get(name, default) or required(element, name, reading)
    return parse_count(text, f"`{name}`", line_of(element), reading)


def _read_cobertura(root: Element, reading: Reading) -> LinesByPath:
    by_path: LinesByPath = {}
    for class_element in root.iter("class"):
        lines = by_path.setdefault(required(class_element, "filename", reading), [])
        # The lines under `methods` repeat these.
        for element in class_element.iterfind("lines/line"):
            hits = _count(element, "hits", reading)
            line = LineCoverage(hits > 0, hits)
            if match := re.search(
                r"\((\d{1,9})/(\d{1,9})\)", element.get("condition-coverage", "")
            ):
                line.covered_branches, line.branches = int(match[1]), int(match[2])
            lines.append((_count(element, "number", reading), line))
    return by_path


def _read_jacoco(root: Element, reading: Reading) -> LinesByPath:
    by_path: LinesByPath = {}
    for package in root.iter("package"):
        for file in package.iterfind("sourcefile"):
            path = posixpath.join(package.get("name", ""), required(file, "name", reading))
            lines = by_path.setdefault(path, [])
            for element in file.iterfind("line"):
                instructions, missed, taken = (
                    _count(element, name, reading, "0") for name in ("ci", "mb", "cb")
                )
                line = LineCoverage(instructions > 0, None, missed + taken, taken)
                lines.append((_count(element, "nr", reading), line))
    return by_path


def _read_lcov(text: str, reading: Reading) -> LinesByPath:
    by_path: LinesByPath = {}
    # A file has a record for each test, and a branch is covered if any of them took it.
    branches: dict[tuple[str, int], dict[str, bool]] = defaultdict(dict)
    path, place = None, 0
    for place, record in enumerate(map(str.strip, text.rstrip().split("\n")), 1):
        kind, colon, value = record.partition(":")
        if record == "end_of_record":
            path = None
        elif not record or record.startswith("#"):
            continue
        elif not colon or not kind.isupper():
            raise reading.fault(f"{quote(record[:40])} is not a record of LCOV", place, _FORMATS)
        elif kind in ("SF", "KF"):
            path = value.strip()
            by_path.setdefault(path, [])
        elif kind in ("DA", "BRDA"):
            if not path:
                raise reading.fault(f"`{kind}` has no `SF` before it to name its file", place)
            first, _, rest = value.partition(",")
            number = parse_count(first, "the line number", place, reading)
            if kind == "DA":
                hits = parse_count(rest.partition(",")[0], "the number of hits", place, reading)
                by_path[path].append((number, LineCoverage(hits > 0, hits)))
            elif not re.match(r"[ef]?U", rest):  # `U` marks a branch as unreachable.
                branch, _, times = rest.rpartition(",")
                taken = times != "-" and parse_count(times, "`taken`", place, reading) > 0
                branches[path, number][branch] = taken or branches[path, number].get(branch, False)
    if path:
        help = "check that the tool finished writing it"
        raise reading.fault("ends without `end_of_record`", place, help)
    for path, lines in by_path.items():
        for number, line in lines:
            outcomes = branches.get((path, number), {})
            line.branches, line.covered_branches = len(outcomes), sum(outcomes.values())
    return by_path

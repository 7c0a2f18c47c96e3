"""Declares the sources `junit`, `coverage`, `sarif` and `codeowners`."""

from __future__ import annotations

import re

from reducta.core.api import RawTable, Reading, source
from reducta.plugins.sources.ci.settings import (
    CodeownersSettings,
    CoverageSettings,
    RepositoryFileSettings,
)


def _root_element(start: str) -> str | None:
    match = re.search(r"<(?:[\w.-]+:)?(\w[\w.-]*)", re.sub(r"(?s)<!--.*?(-->|\Z)", "", start))
    return match[1] if match else None


def _is_junit(start: str) -> bool:
    return _root_element(start) in ("testsuites", "testsuite")


def _is_coverage(start: str) -> bool:
    return _root_element(start) in ("coverage", "report")


def _is_sarif(start: str) -> bool:
    names_schema = re.search(r'"\$schema"\s*:\s*"[^"]*sarif', start)
    has_tool = re.search(r'"tool"\s*:\s*\{\s*"driver"\s*:', start)
    has_rule = re.search(r'"results"\s*:\s*\[', start) and '"physicalLocation"' in start
    return bool(names_schema or ('"runs"' in start and (has_tool or has_rule)))


@source("junit", RepositoryFileSettings, suffixes=(".xml",), recognizes=_is_junit)
def junit(reading: Reading, settings: RepositoryFileSettings) -> RawTable:
    """Reads test results in JUnit XML, with a row for each test case.

    `status` is passed, failed, error or skipped. `file` is the file of the test itself.
    """
    from reducta.plugins.sources.ci.junit import read_junit

    return read_junit(reading, settings)


@source("coverage", CoverageSettings, suffixes=(".xml", ".info", ".lcov"), recognizes=_is_coverage)
def coverage(reading: Reading, settings: CoverageSettings) -> RawTable:
    """Reads test coverage from Cobertura XML, JaCoCo XML or LCOV, with a row for each file or line.

    The format is told from the content, and paths become those of the repository. Several reports
    are merged line by line.
    """
    from reducta.plugins.sources.ci.coverage import read_coverage

    return read_coverage(reading, settings)


@source("sarif", RepositoryFileSettings, suffixes=(".sarif", ".json"), recognizes=_is_sarif)
def sarif(reading: Reading, settings: RepositoryFileSettings) -> RawTable:
    """Reads a static analyser's results in SARIF 2.1, with a row for each open result.

    Results that passed, are suppressed or are no longer present are left out, with a note.
    """
    from reducta.plugins.sources.ci.sarif import read_sarif

    return read_sarif(reading, settings)


@source("codeowners", CodeownersSettings, suffixes=("codeowners",))
def codeowners(reading: Reading, settings: CodeownersSettings) -> RawTable:
    """Reads a CODEOWNERS file of GitHub or GitLab, with a row for each file of the repository.

    The last rule that matches a file gives its owners. Each section of GitLab's adds its own.
    """
    from reducta.plugins.sources.ci.codeowners import read_codeowners

    return read_codeowners(reading, settings)

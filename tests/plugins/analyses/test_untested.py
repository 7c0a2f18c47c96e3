"""The analysis `untested`, on small reports whose answers can be counted by hand."""

import json
import random
import subprocess

import pytest

from reducta.reports.formats import sarif
from tests.support import by, column, without_part

FILES = 'file,score,added\na.py,0.9,"2-5,9"\nb.py,0.8,1-2\nc.py,0.7,"1,3"\nd.py,0.1,\n'


def lcov(**files):
    """Writes a report. In the text for each file, a line is run (1), not run (0) or unlisted."""
    text = ""
    for name, lines in files.items():
        records = (f"DA:{n},{hit}\n" for n, hit in enumerate(lines, 1) if hit != ".")
        text += f"SF:{name}.py\n{''.join(records)}end_of_record\n"
    return text


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def analyse(bench):
    for name in "abcd":
        bench.write(f"{name}.py", "code\n" * 10)
    git("init")
    git("add", ".")
    git("commit", "-m", "Start")

    def run(report, settings, files=FILES, source='"lcov.info"'):
        bench.write("lcov.info", report)
        bench.write("files.csv", files)
        spec = f'data files from "files.csv"\ndata tested from {source}\n'
        return bench.run(f"{spec}untested u on files {{ coverage tested; {settings} }}")["u"]

    return run


def test_the_riskiest_files_are_poorly_covered_or_not_measured(analyse):
    result = analyse(lcov(a="1100", b="11110", d="0"), "risk score; top 3")
    assert result.findings == [
        "Tests ran under 80% of the lines in 1 of the 3 riskiest files: `a.py`.",
        "The coverage report does not measure 1 of the 3 riskiest files: `c.py`.",
    ]
    assert column(result.tables["files"], "coverage") == [0.5, 0.8, None]
    assert column(result.tables["files"], "needs_attention") == [True, False, True]


def test_only_changed_lines_that_can_run_are_untested(analyse):
    result = analyse(lcov(a="000.1000.0", b="110", c=".0."), "lines added")
    assert result.findings == [
        "Of the 5 changed lines that the coverage report measures, 2 are untested, in `a.py`."
    ]
    assert without_part(result.tables["lines"]) == [
        {
            "file": "a.py",
            "line": 2,
            "end_line": 3,
            "uncovered": 2,
            "why": "No test runs lines 2 to 3.",
        }
    ]
    statuses = column(result.tables["files"], "status")
    assert statuses == ["poorly covered", "covered", "nothing to run"]


@pytest.mark.parametrize(
    ("report", "settings", "first"),
    [
        (lcov(a="1", b="1"), "risk score; top 2", "at least 80% of the lines in each of the 2 ris"),
        (lcov(a="1"), "risk score; top 2", "at least 80% of the lines in 1 of the 2 riskiest"),
        (lcov(a=".1"), "lines added", "Tests ran the 1 changed line in 1 of the 3 changed files"),
        (lcov(a="1"), "lines added; where score > 0.85", "counts none of the changed lines as"),
        (lcov(d="1"), "lines added", "does not measure the 3 changed files: `a.py`, `b.py` and"),
        (lcov(a="1"), "lines added; where score < 0.5", "There are no new or edited lines"),
        (lcov(x="1"), "risk score", "no path in it matches a file of the repository"),
    ],
)
def test_good_news_claims_only_what_was_measured(analyse, report, settings, first):
    assert first in analyse(report, settings).findings[0]


def test_a_report_of_another_version_blames_no_line(analyse):
    result = analyse(lcov(a="0" * 11, b="11", c="111"), "lines added")
    assert "another version of 1 of the 3 changed files (`a.py`)" in result.findings[0]
    assert result.finding_details[0].importance == "alert"
    assert result.tables["lines"] == []
    assert by(result.tables["files"], "file")["a.py"]["uncovered"] is None


def test_the_lines_agree_with_sets_of_numbers(analyse):
    generator = random.Random(1)
    report = {f"f{n}": "".join(generator.choices("001.", k=40)) for n in range(30)}
    changed = {name: sorted(generator.sample(range(1, 45), 15)) for name in report}
    rows = "".join(f'{name}.py,"{",".join(map(str, changed[name]))}"\n' for name in report)
    result = analyse(lcov(a="1", **report), "lines added", f"file,added\n{rows}")
    lines = {
        (row["file"], n)
        for row in result.tables["lines"]
        for n in range(row["line"], row["end_line"] + 1)
    }
    assert lines == {
        (f"{name}.py", n)
        for name in report
        for n in changed[name]
        if report[name][n - 1 : n] == "0"
    }


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ("lines score", {}, "`lines` needs text"),
        ("lines file", {}, '"a.py" is not a line or a range'),
        ("", {"source": 'coverage("lcov.info", rows: lines)'}, "is not the coverage of files"),
        ("", {"source": '"lcov.info", coverage("lcov.info", repo: ".")'}, "several rows for one"),
    ],
)
def test_wrong_input_is_refused(analyse, bench, settings, options, message):
    assert message in bench.fault(analyse, lcov(a="1"), settings, **options)


def test_a_gate_on_the_change_recipe_marks_the_untested_lines_in_sarif(bench):
    git("init")
    for content in ("a = 1\n", "a = 1\n\n# Why.\nb = 2\nif a > b:\n    c = 3\n"):
        bench.write("a.py", content)
        bench.write("tests/test_a.py", content)
        git("add", ".")
        git("commit", "-m", "Set values")
    bench.write("lcov.info", lcov(a="1..110"))
    report = bench.run("""
        use "std:change-risk" { repo "."; base "HEAD~1"; coverage "lcov.info" }
    """)
    assert report["untested"].findings == [
        "Of the 3 changed lines that the coverage report measures, 1 is untested, in `a.py`."
    ]
    results = json.loads(sarif.render(report))["runs"][0]["results"]
    (result,) = (result for result in results if result["ruleId"] == "lines_tested")
    assert (result["level"], report.passed) == ("warning", True)
    assert result["message"]["text"].startswith("No test runs line 6.\nWarning: Add tests")
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a.py", 6)

"""What a report opens with, in the terminal, in Markdown and on the page."""

from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from typer.testing import CliRunner

import reducta
from reducta.cli.main import app
from reducta.core.api import Finding, Highlight
from reducta.core.results.report import read_report
from reducta.reports.formats import markdown, terminal
from reducta.reports.formats.text_layout import wrap
from reducta.reports.opening import count_sentences, opening_of

DEEP = "src/main/java/org/apache/tools/ant/taskdefs/optional/junit/formatters/plain text"
FILES = pd.DataFrame(
    {
        "file": [f"{DEEP}/Runner{n}.java" for n in range(60)],
        "score": [n / 100 for n in range(60)],
        "why": "fixed 14 times in the last six months, and changed by nine people",
    }
)
DATA = 'data d from "d.csv" { id file; noun "file"; label { score "chance of a fix" } }\n'


def run(spec, **data):
    return reducta.run(reducta.Source("x", spec), data=data, store=None, jobs=1)


def saying(report, **findings):
    analyses = dict(report.analyses)
    for name, details in findings.items():
        update = {"findings": [finding.text for finding in details], "finding_details": details}
        analyses[name] = analyses[name].model_copy(update=update)
    return report.model_copy(update={"analyses": analyses})


def said(report):
    return [str(statement) for statement in opening_of(report).answer.statements]


def first_screens(report):
    page = BeautifulSoup(reducta.render(report, "html"), "html.parser")
    comment = reducta.render(report, "markdown").partition("<details>")[0]
    texts = [reducta.render(report, "terminal"), comment, page.select_one("#answer").text]
    return [" ".join(text.replace("`", "").split()) for text in texts]


@pytest.fixture(scope="module")
def chain():
    spec = (
        'table method on d { detail }\ntable aside on d\ntable main on method { heading "Files" }'
    )
    return run(DATA + spec, d=FILES)


@pytest.fixture(scope="module")
def releases():
    frames = {f"app-1.{n}": pd.DataFrame({"n": [n, n]}) for n in range(40)}
    spec = "table series on d { select total = sum(n) }\ntable both on d\n"
    return run(spec + "table across on d { across projects; by release }", d=frames)


def test_the_answer_and_one_statement_of_trust_come_first_and_the_method_is_folded(chain):
    report = saying(
        chain,
        main=[Finding("By wilcoxon.", "method"), Finding("Look at these.", "answer")],
        method=[Finding("Folded.", "answer"), *(Finding(t, "trust") for t in ("Held.", "Too."))],
        aside=[Finding("Besides.", "answer"), Finding("Unrelated.", "trust")],
    )
    assert said(report) == ["Look at these.", "Besides."]
    for text in first_screens(report):
        assert text.index("Look at these.") < text.index("chance of a fix") < text.index("Held.")
        assert not any(word in text for word in ("wilcoxon", "Folded", "Too.", "Unrelated"))
        assert "of 60 files" in text
    full = reducta.render(report, "terminal", full=True)
    assert all(word in full for word in ("wilcoxon", "Folded", "Too.", "Runner59.java"))


def test_an_alert_on_what_the_answer_stands_on_comes_before_it(chain):
    report = saying(
        chain,
        main=[Finding(f"Answer {n}.", "answer") for n in range(9)],
        method=[Finding("No better than chance.", "alert")],
        aside=[Finding("Claim.", "answer"), Finding("Doubt.", "alert")],
    )
    expected = ["No better than chance.", "Answer 0.", "Answer 1.", "Answer 2.", "aside: Doubt."]
    assert said(report) == expected


def test_plain_strings_are_an_answer_of_at_most_five_sentences(chain):
    findings = [Finding("One. Two, in `a. B`."), *(Finding(f"More {n}.") for n in range(9))]
    statements = said(saying(chain, main=findings))
    assert statements[0] == findings[0].text
    assert (len(statements), sum(map(count_sentences, statements))) == (4, 5)


def test_of_several_releases_the_latest_speaks(releases):
    findings = [Finding(f"app 1.{n}: Found.", "answer", part=f"app 1.{n}") for n in range(40)]
    assert said(saying(releases, series=findings)) == ["app 1.39: Found."]


def test_a_shortened_series_shows_its_latest_releases(releases):
    opening = opening_of(releases)
    series, both, across = (answer.excerpt for answer in (opening.answer, *opening.further))
    for excerpt in (series, across):
        assert [row["release"] for row in excerpt.rows(3)] == ["1.37", "1.38", "1.39"]
        assert excerpt.describe(3) == "the latest 3 of 40 rows"
    assert [column.name for column in series.columns] == ["release", "total"]
    assert (both.part, both.describe(3)) == ("1.39", "earlier releases left out")


def test_a_highlight_picks_sorts_and_formats(chain):
    highlight = Highlight(
        table="rows", columns=["file", "score"], order=["-score"], percentages=["score"]
    )
    main = chain["main"].model_copy(update={"highlight": highlight})
    text = reducta.render(chain.model_copy(update={"analyses": {"main": main}}), "terminal")
    assert text.split("\u2500\n")[1].split()[1:3] == ["text/Runner59.java", "59%"]
    assert "fixed 14 times" not in text


@pytest.mark.parametrize("gates", [1, 30])
def test_no_failed_gate_is_hidden_and_the_text_stays_short(gates):
    spec = DATA + 'table t on d { heading "Files" }\n'
    spec += "".join(
        f"expect w{n} on d {{ that score < 0.1; severity warn }}\n" for n in range(gates)
    )
    spec += 'expect last on d { that score < 0.5; detail; message "Review them" }'
    report = run(spec, d=FILES)
    for text in first_screens(report):
        assert "Fails: Review them (this applies to 10 of 60 files)" in text
        assert text.index("Fails") < text.index("w0")
    assert len(reducta.render(report, "markdown").splitlines()) <= markdown.MAX_LINES
    for width in (60, 100):
        text = terminal.render(report, width=width)
        assert len(text.splitlines()) <= terminal.MAX_LINES
        assert "failed: last" in text


@pytest.mark.parametrize("width", [60, 100])
def test_a_path_never_wraps(chain, width):
    report = saying(chain, main=[Finding(f"The riskiest is `{FILES.file[59]}`, by far.", "answer")])
    text = terminal.render(report, width=width)
    assert text.count("src/main") == text.count(f"{DEEP}/Runner") > 2


@settings(derandomize=True, deadline=None)
@given(st.text("ab \u65e5", max_size=80), st.integers(2, 30))
def test_wrapping_loses_nothing_and_fits(text, width):
    lines = wrap(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert max(map(cell_len, lines)) <= width


def test_one_table_is_never_shortened_and_full_is_on_run_and_show(bench):
    bench.write("d.csv", "n,text\n" + "".join(f"{n},x\n" for n in range(2_500)) + "9," + "y " * 400)
    bench.write("x.reducta", 'data d from "d.csv"\ntable t on d')

    def printed(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    assert len(printed("run", "x.reducta", "--full").splitlines()) > 2_500
    assert len(printed("show", "latest").splitlines()) <= 50
    for options in (["--full"], ["--table", "t.rows"]):
        text = printed("show", "latest", *options)
        assert "2499" in text
        assert text.count(" y") >= 400


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "stored/reports").glob("*.json")))
def test_a_report_of_an_earlier_release_has_an_answer(path):
    report = read_report(path)
    answer = opening_of(report).answer
    assert 1 <= len(answer.statements) <= 5
    assert answer.excerpt
    assert len(reducta.render(report, "terminal").splitlines()) <= 50

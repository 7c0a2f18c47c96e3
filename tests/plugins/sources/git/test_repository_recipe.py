"""Tests `std:repository` on small repositories."""

import pytest
from bs4 import BeautifulSoup

import reducta
from tests.plugins.sources.git.building import DAY, START, lines

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HEADINGS = [
    "Files to review",
    "Where the risk is",
    "Files that change together",
    "Code that few people know",
    "The share of fixes",
]


def run(repo, store=None, **params):
    return reducta.run("std:repository", params={"repo": repo.path, **params}, store=store, jobs=1)


@pytest.fixture
def shop(repo):
    repo.commit(
        0, "Start", {"pay/card.py": lines(50), "pay/tax.py": lines(30, "tax")}, author="ann"
    )
    repo.commit(1, "Add a form", {"ui/form.py": lines(40, "form")}, author="bob")
    repo.commit(2, "Explain", {"ui/form.py": [f"# note {n}" for n in range(20)]}, author="ann")
    repo.switch("topic", "main")
    repo.commit(3, "fix: round the tax", {"pay/tax.py": ["a = 1"]}, author="bob")
    repo.commit(4, "fix: charge once", {"pay/card.py": ["b = 1"]}, author="bob")
    repo.switch("main")
    repo.merge(5, "topic")
    repo.commit(6, "fix: bump", {"pay/card.py": ["c = 1"]}, author="dependabot[bot]")
    return repo


def test_each_answer_stands_first_under_its_own_heading(shop):
    report = run(shop)
    assert not any(analysis.gate for analysis in report.analyses.values())
    first = [a.findings_by_importance()[0].text for a in report.analyses.values() if a.heading]
    page = BeautifulSoup(reducta.render(report, "html"), "html.parser")
    titles = page.select("#answer h2, .further h2")
    assert [title.contents[0].strip() for title in titles] == HEADINGS
    assert [title.find_next("li").text for title in titles] == [t.replace("`", "") for t in first]
    for format in ("terminal", "markdown"):
        rest = " ".join(reducta.render(report, format).replace("`", "").split())
        for heading, answer in zip(HEADINGS, first, strict=True):
            rest = rest[rest.index(heading) + len(heading) :]
            assert rest.index(answer.replace("`", "")) <= len(" (HEAD) * ")

    # The merged branch is one fix, and neither the bot nor the comments count.
    (span,) = report["fixing"].tables["spans"]
    assert (span["changes"], span["fixes"]) == (3, 1)
    areas = {row["area"]: row["known_to"] for row in report["known"].tables["areas"]}
    assert areas == {"pay/": "only author 1", "ui/form.py": "only author 2"}


def test_names_reach_the_report_and_the_store_only_on_request(shop, bench):
    store = bench.folder / "store"
    report = run(shop, store)
    stored = b"".join(path.read_bytes() for path in store.rglob("*") if path.is_file())
    for content in (stored, reducta.render(report, "html").encode()):
        assert b"author 1" in content
        assert b"Person " not in content
        assert b"@example.com" not in content
    assert "only Person ann" in reducta.render(run(shop, store, names=True), "terminal")


@pytest.mark.parametrize("file", ["a.py", "README.md", "main.tf"])
def test_a_single_commit_runs_with_or_without_code(repo, file):
    repo.commit(0, "Start", {file: lines(10)})
    report = run(repo)
    assert [row["file"] for row in report["risk"].tables["predictions"]] == [file]
    assert reducta.render(report, "terminal").count("No product code was") == (file != "a.py")
    assert report["known"].findings[0].startswith("One person made every change")
    assert report["fixing"].findings[0].startswith("No fix was found in 1 change")


def test_a_history_that_only_a_bot_wrote_runs(repo):
    repo.commit(0, "Export", {"a.py": lines(10)}, author="mirror[bot]")
    assert run(repo)["known"].findings == ["No file of today has a dated edit by a person."]


def test_a_first_year_without_code_leaves_a_young_repository(repo):
    for day in (0, 100, 200):
        repo.commit(day, "Explain", {"README.md": lines(day + 1)})
    repo.commit(400, "Start", {"a.py": lines(10)})
    assert [row["file"] for row in run(repo)["risk"].tables["predictions"]] == ["a.py"]


def test_the_date_and_a_warning_on_the_data_stand_once_before_the_answers(shop, tmp_path):
    (tmp_path / "bugs.csv").write_text("key\nSHOP-1\nSHOP-2\n")
    report = run(shop, defects=tmp_path / "bugs.csv")
    page = BeautifulSoup(reducta.render(report, "html"), "html.parser")
    texts = [reducta.render(report, format) for format in ("terminal", "markdown")]
    for text in [*(text.partition(HEADINGS[0])[0] for text in texts), page.header.text]:
        top = " ".join(text.replace("`", "").split())
        assert f"This describes {shop.path.name} as it was on 2020-09-19" in top
        assert top.count("Few or none of the defects in bugs.csv") == 1
    assert "Few or none" in reducta.render(report, "sarif")


@pytest.mark.parametrize("fixes", [1, 2])
def test_a_long_history_with_hardly_any_fix_gets_a_warning(repo, fixes):
    stream = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.com> {START + n * DAY} +0000\n"
        f"data 3\n{'Fix' if 0 < n <= fixes else 'Add'}\nM 644 inline a.py\ndata 5\na={n:03}\n"
        for n in range(100)
    )
    repo.git("fast-import", "--quiet", input=stream.encode())
    for arguments in ("rows: commits", 'new: "HEAD"'):
        repo.rows(arguments)
        assert ("Under 2%" in reducta.render(repo.report, "terminal")) == (fixes == 1)


def test_much_code_that_a_guess_leaves_out_gets_a_warning(repo):
    files = [f"{folder}/{n}.py" for folder in ("shop", "docs", "examples") for n in range(5)]
    repo.released(*files)
    repo.rows('include: "code", exclude: "documentation"')
    (alert,) = repo.report.data["d"].inputs[0].alerts
    assert "is in `docs/`" in alert
    repo.rows('include: "code", exclude: "tests"')
    assert not repo.report.data["d"].inputs[0].alerts


def test_an_unknown_revision_is_shown_where_it_is_written(shop):
    with pytest.raises(reducta.ReductaError) as caught:
        shop.rows('new: "HEAD", base: "trunk"')
    span = caught.value.diagnostics[0].span
    assert span.source.text[span.start : span.end] == '"trunk"'

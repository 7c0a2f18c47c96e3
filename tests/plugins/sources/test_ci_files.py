"""The sources `junit`, `coverage`, `sarif` and `codeowners`, on small files written by hand."""

import gzip
import json
import subprocess

import pytest

from tests.support import by, column, without_part

FILES = [
    "README.md",
    "index.js",
    "core/src/main/java/shop/Cart.java",
    "core/src/test/java/shop/CartTest.java",
    "web/src/main/java/shop/Cart.java",
    "docs/start.md",
    "docs/deep/more.md",
    "src/app/a b.py",
    "src/app/cart.py",
    "tests/test_cart.py",
]
COBERTURA = """
    <?xml version="1.0" ?>
    <!-- Not a <testsuite>. -->
    <coverage><sources><source>/builds/shop/src/app</source></sources>
    <packages><package><classes><class filename="cart.py">
      <methods><method><lines><line number="1" hits="2"/></lines></method></methods>
      <lines><line number="1" hits="2" branch="true" condition-coverage="50% (1/2)"/>
      <line number="2" hits="0"/><line number="3" hits="0"/><line number="7" hits="0"/></lines>
    </class></classes></package></packages></coverage>
"""
JACOCO = """
    <?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">
    <report name="shop"><group name="g"><package name="shop"><sourcefile name="Cart.java">
    <line nr="3" mi="1" ci="2" mb="3" cb="1"/><line nr="4" mi="2" ci="0" mb="0" cb="0"/>
    </sourcefile></package></group></report>
"""
JUNIT = """
    <testsuites><testsuite name="outer"><testsuite name="inner">
    <testcase classname="tests.test_cart.TestTotal" name="adds" time="1,200.5"/>
    <testcase classname="shop.CartTest$Empty" name="a"><failure>wrong
    trace</failure></testcase></testsuite>
    <testcase name="b" file="./index.js"><error message="boom"/></testcase>
    <testcase name="c"><skipped/></testcase><testcase name="d"><flakyFailure/></testcase>
    </testsuite></testsuites>
"""


@pytest.fixture
def repository(bench):
    for file in FILES:
        bench.write(file, "text\n" * 9)
    bench.write("index.js", "a()\nb()\n\n// c\n/* d */ d()\n/*\n * e\n */\n*p = 1\n")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *command], cwd=bench.folder, check=True)
    return bench


def read(bench, origin, block=""):
    report = bench.run(f"data d from {origin} {{ {block} }}\ntable t on d {{}}")
    return without_part(report["t"].tables["rows"])


def test_cobertura_gives_files_and_lines(repository):
    repository.write("out.xml.gz", gzip.compress(COBERTURA.encode()))
    (row,) = read(repository, '"out.xml.gz"')
    assert (row["file"], row["coverable"], row["coverage"]) == ("src/app/cart.py", 4, 0.25)
    assert (row["branch_coverage"], row["uncovered_lines"]) == (0.5, "2-3,7")
    lines = read(repository, '"out.xml.gz"', "rows lines")
    assert [(row["line"], row["hits"]) for row in lines] == [(1, 2), (2, 0), (3, 0), (7, 0)]


def test_the_jacoco_reports_of_modules_join_to_the_files_of_git(repository):
    repository.write("core/target/jacoco.xml", JACOCO)
    repository.write("web/target/jacoco.xml", JACOCO.replace('ci="0"', 'ci="1"'))
    report = repository.run("""
        data tested from "*/target/jacoco.xml"
        data files from git(".", rows: changes) { join tested { on file } }
        table t on files { select file, coverage, branch_coverage }
    """)
    rows = by(report["t"].tables["rows"], "file")
    assert rows["core/src/main/java/shop/Cart.java"]["coverage"] == 0.5
    assert rows["core/src/main/java/shop/Cart.java"]["branch_coverage"] == 0.25
    assert rows["web/src/main/java/shop/Cart.java"]["coverage"] == 1
    assert rows["index.js"]["coverage"] is None


def test_a_path_that_two_files_could_have_is_not_guessed(repository):
    repository.write("jacoco.xml", JACOCO)
    assert column(read(repository, '"jacoco.xml"'), "file") == ["shop/Cart.java"]


def test_lcov_merges_the_records_of_tests_and_leaves_dependencies_alone(repository):
    record = (
        "TN:\nSF:C:\\ci\\{}\nDA:1,{},sum\nDA:2,0\nBRDA:1,0,0,{}\nBRDA:1,0,1,{}\nend_of_record\n"
    )
    records = [
        record.format("index.js", 0, "-", 1),
        record.format("index.js", 3, 1, 0),
        record.format("node_modules\\x\\index.js", 0, 0, 0),
    ]
    repository.write("lcov.info", "".join(records))
    ours, dependency = read(repository, '"lcov.info"')
    assert (ours["file"], ours["coverage"], ours["branch_coverage"]) == ("index.js", 0.5, 1)
    assert dependency["file"] == "C:/ci/node_modules/x/index.js"


def lcov(path, hits):
    records = "".join(f"DA:{line},{count}\n" for line, count in hits.items())
    return f"SF:{path}\n{records}end_of_record\n"


def test_the_reports_of_shards_are_merged_line_by_line(repository):
    repository.write("a.xml", COBERTURA)
    repository.write("b.info", lcov("/other/job/src/app/cart.py", {1: 3, 2: 1, 8: 0}))
    (row,) = read(repository, '"a.xml", "b.info"')
    assert (row["covered_lines"], row["uncovered_lines"], row["coverage"]) == ("1-2", "3,7-8", 0.4)
    assert read(repository, '"b.info", "a.xml"') == [row]
    lines = read(repository, '"a.xml", "b.info"', "rows lines")
    assert column(lines, "hits") == [5, 1, 0, 0, 0]


def test_a_change_to_any_shard_gives_another_report(repository):
    spec = 'data d from "*.info"\ntable t on d {}'
    repository.write("a.info", lcov("index.js", {1: 0}))
    repository.write("b.info", lcov("index.js", {1: 0}))
    assert column(repository.run(spec, store="store")["t"].tables["rows"], "coverage") == [0]
    repository.write("b.info", lcov("index.js", {1: 1}))
    assert column(repository.run(spec, store="store")["t"].tables["rows"], "coverage") == [1]
    repository.write("b.info", "SF:index.js\nDA:x\n")
    assert "b.info, line 2" in repository.fault(repository.run, spec)


def test_blank_lines_and_comments_are_not_code_even_if_a_report_lists_them(repository):
    repository.write("lcov.info", lcov("index.js", dict.fromkeys(range(1, 10), 0)))
    (row,) = read(repository, '"lcov.info"')
    assert (row["uncovered_lines"], row["outdated"]) == ("1-2,5,9", False)


@pytest.mark.parametrize(
    ("lines", "outdated"),
    [([1, 2, 5, 9], False), ([1, 2, 10], True), ([2, 3, 9], True), ([1, 2, 3, 4], True)],
)
def test_a_report_of_another_version_is_recognised(repository, lines, outdated):
    repository.write("lcov.info", lcov("index.js", dict.fromkeys(lines, 1)) + lcov("x.c", {1: 1}))
    rows = read(repository, '"lcov.info"')
    assert column(rows, "outdated") == [outdated, None]
    assert column(rows, "in_repository") == [True, False]


def test_junit_gives_each_case_its_status_and_file(repository):
    repository.write("results.xml", JUNIT)
    rows = read(repository, '"results.xml"')
    assert column(rows, "status") == ["passed", "failed", "error", "skipped", "passed"]
    assert column(rows, "file") == [FILES[-1], FILES[3], "index.js", None, None]
    assert column(rows, "flaky") == [False, False, False, False, True]
    assert (rows[0]["seconds"], rows[1]["message"], rows[1]["suite"]) == (1200.5, "wrong", "inner")
    repository.write("more.xml", JUNIT)
    report = repository.run('data d from "*.xml"\ntable t on d { select n = count() }')
    assert column(report["t"].tables["rows"], "n") == [10]


def sarif(results):
    rule = {
        "id": "R1",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"m": {"text": "Unused {0}"}},
    }
    bases = {"SRC": {"uri": "src/", "uriBaseId": "ROOT"}, "ROOT": {"uri": "file:///ci/"}}
    tool = {"driver": {"name": "lint", "rules": [rule]}}
    run = {"tool": tool, "originalUriBaseIds": bases, "results": results}
    return json.dumps({"version": "2.1.0", "runs": [run]})


def test_sarif_is_told_from_other_json_and_follows_its_references(repository):
    artifact = {"uri": "app/a%20b.py", "uriBaseId": "SRC"}
    locations = [{"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": 4}}}]
    results = [
        {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": locations},
        {"ruleId": "R2", "suppressions": [{"status": "rejected"}]},
        {"ruleId": "R1", "suppressions": [{"kind": "inSource"}]},
        {"ruleId": "R1", "kind": "pass"},
        {"ruleId": "R1", "baselineState": "absent"},
    ]
    repository.write("lint.json", sarif(results))
    first, second = read(repository, '"lint.json"')
    assert list(first.values()) == ["src/app/a b.py", 4, "lint", "R1", "error", "Unused x"]
    assert (second["file"], second["level"]) == (None, "warning")
    repository.write("plain.json", '[{"runs": 3}]')
    assert read(repository, '"plain.json"') == [{"runs": 3}]


def test_a_clean_sarif_report_passes_a_gate(bench):
    bench.write("lint.sarif", sarif([]))
    gate = 'expect e on d { that level != "error"; empty pass }'
    assert bench.run(f'data d from "lint.sarif"\n{gate}').passed


@pytest.mark.parametrize(
    ("rules", "file", "owners"),
    [
        ("* @all\n*.md @a @b # not @c", "docs/deep/more.md", ["@a", "@b"]),
        ("* @all\ndocs/* @a", "docs/deep/more.md", ["@all"]),
        ("* @all\ndocs/* @a", "docs/start.md", ["@a"]),
        ("* @all\n/docs/deep", "docs/deep/more.md", []),
        ("app/ @a\n/app/ @b\napp/cart.py @c", "src/app/cart.py", ["@a"]),
        ("/src/**/a\\ b.py a@example.com", "src/app/a b.py", ["a@example.com"]),
        ("* @all\n^[Python][2] @a\napp/cart.py", "src/app/cart.py", ["@all", "@a"]),
        ("[Docs]\n!start.md\n*.md @a", "docs/start.md", []),
    ],
)
def test_codeowners_follows_the_rules_of_github_and_gitlab(repository, rules, file, owners):
    repository.write(".github/CODEOWNERS", rules)
    row = by(read(repository, '".github/CODEOWNERS"'), "file")[file]
    assert (list(row["owners"] or []), row["owned"]) == (owners, bool(owners))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<testsuite>\n<testcase name='a'>", "line 2: is not well-formed XML"),
        ("a.xml", "<testsuite>\n<testcase/></testsuite>", "line 2: `<testcase>` has no `name`"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><testsuite/>', "line 1: declares an XML entity"),
        ("a.xml", COBERTURA.replace('"7"', '"x"'), 'line 7: `number` is "x"'),
        ("a.xml", "<coverage><project/></coverage>", "neither Cobertura's nor JaCoCo's"),
        ("a.xml", "<project/>", "is none of those that `coverage` and `junit` read"),
        ("a.info", "SF:a\nDA:1,x\n", 'line 2: the number of hits is "x"'),
        ("a.info", "SF:a\nDA:1,1\n", "line 2: ends without `end_of_record`"),
        ("a.sarif", sarif([{"locations": 3}]), "`$.runs[0].results[0].locations` should be a list"),
        ("a.sarif", "{}", "is not SARIF 2.1"),
        ("CODEOWNERS", "* @a\nmy docs/ @b", 'line 2: "docs/" is not an owner'),
        ("CODEOWNERS", "* @a", "is not in a git repository"),
    ],
)
def test_bad_input_gets_an_error_with_its_place(bench, name, content, message):
    bench.write(name, content)
    assert message in bench.fault(read, bench, f'"{name}"')

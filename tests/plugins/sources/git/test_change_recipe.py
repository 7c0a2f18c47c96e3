"""Tests `std:change-risk` on synthetic repositories."""

import json

import pytest

import reducta
from tests.plugins.sources.git.building import lines

AUTH = "package auth\n\nfunc Check(given, stored string) bool {\n\treturn given == stored\n}\n"


@pytest.fixture
def shop(repo):
    """Has two commits on `main`, and is on the branch `work`."""
    repo.commit(0, "Start", {"auth.go": AUTH, "auth_test.go": lines(20), "README.md": "Shop\n"})
    repo.commit(1, "Add a cart", {"cart.go": lines(30, "cart")})
    repo.switch("work", "main")
    return repo


def judge(repo, **params):
    """Runs the recipe on a `Repo` or a path."""
    params = {"repo": getattr(repo, "path", repo), "gate": "error"} | params
    return reducta.run("std:change-risk", params=params, store=None, jobs=1)


def level(report):
    return report["risk"].tables["change"][0]["level"]


def failures(report):
    return {row["file"]: (row["line"], row["why"]) for row in report["review"].tables["failures"]}


def test_comments_and_documents_are_low_however_many(shop):
    comments = "".join(f"// Remark {number}.\n" for number in range(900))
    shop.commit(2, "Explain", {"auth.go": comments + AUTH, "README.md": lines(900)})
    report = judge(shop)
    assert (level(report), report.passed) == ("low", True)
    assert report["risk"].findings[0].endswith("it changes only comments, layout or documents.")
    assert "<details>" not in reducta.render(report, "markdown")


def test_inverting_a_check_and_deleting_its_test_fails(shop):
    shop.commit(2, "Simplify", {"auth.go": AUTH.replace("==", "!="), "auth_test.go": None})
    report = judge(shop, base="main", include="*.go")
    assert (level(report), report.passed) == ("high", False)
    assert failures(report) == {"auth_test.go": (None, "This test file is deleted.")}
    for form in ("terminal", "markdown"):
        text = reducta.render(report, form)
        assert "It deletes 1 test file: `auth_test.go`." in text
        assert "why is null" not in text
        assert text.count("auth_test.go") == 1
    assert judge(shop, gate="warn").passed


def test_cutting_a_test_file_is_high_but_moving_it_is_not(shop):
    shop.move(2, "auth_test.go", "auth/check_test.go")
    assert level(judge(shop)) == "low"
    shop.commit(3, "Trim", {"auth/check_test.go": lines(6)})
    assert failures(judge(shop, base="HEAD^")) == {
        "auth/check_test.go": (6, "This test file loses 14 lines and gains 0.")
    }


def cases(*numbers):
    return "".join(f"def test_case_{n}():\n    assert compute({n}) == {n}\n\n" for n in numbers)


@pytest.mark.parametrize(
    ("edits", "expected", "sentence"),
    [
        (
            {"a": None, "x": cases(0, 1, 2), "y": cases(3, 4, 5), "z": cases(6, 7, 8)},
            "low",
            "It moves the tests of `tests/a.py` to other files.",
        ),
        ({"a": None, "b": [cases(*range(9))]}, "low", "It moves the tests of `tests/a.py` to"),
        ({"a": None, "b": [cases(*range(8))]}, "high", "It deletes 1 test file: `tests/a.py`."),
        ({"table": None, "b": [lines(9)]}, "low", "It moves the tests of `tests/table.py` to"),
        ({"__init__": None}, "low", "It removes `tests/__init__.py`, in which no test was found."),
        (
            {"a": cases(0), "b": [cases(*range(20, 40))]},
            "high",
            "It removes 8 test cases from `tests/a.py`.",
        ),
        ({"b": cases(11)}, "low", "it edits 1 test file"),
        ({"b": "@pytest.mark.skip\n" + cases(10)}, "high", "It newly skips tests in `tests/b.py`."),
        ({"b": "@pytest.mark.skipif(OLD)\n" + cases(10)}, "low", "it edits 1 test file"),
        ({"b": "# " + cases(10).replace("\n", "\n# ")}, "high", "It removes 1 test case from"),
    ],
)
def test_only_tests_that_stop_running_raise_the_level(repo, edits, expected, sentence):
    def in_tests(files):
        return {f"tests/{name}.py": content for name, content in files.items()}

    start = {"a": cases(*range(9)), "b": cases(10), "__init__": "", "table": lines(9)}
    repo.commit(0, "Start", {"shop.py": "a = 1\n"} | in_tests(start))
    repo.commit(1, "Tidy", in_tests(edits))
    report = judge(repo)
    assert level(report) == expected
    assert sentence in " ".join(report["risk"].findings)


def test_tests_inside_a_file_of_rust_are_seen(repo):
    code = "pub fn one() -> u8 {\n    1\n}\n"
    tests = "".join(
        f"    #[test]\n    fn is_{n}() {{\n        check({n});\n    }}\n" for n in "123"
    )
    repo.commit(0, "Start", {"src/lib.rs": code})
    repo.commit(1, "Test", {"src/lib.rs": f"{code}#[cfg(test)]\nmod tests {{\n{tests}}}\n"})
    assert "no test" not in " ".join(judge(repo)["risk"].findings)
    repo.commit(2, "Trim", {"src/lib.rs": code})
    assert failures(judge(repo)) == {"src/lib.rs": (3, "This file loses 3 test cases.")}


def test_deleted_and_renamed_code_is_named_and_is_not_low(shop):
    shop.move(2, "cart.go", "basket.go")
    base = shop.git("rev-parse", "main")
    report = judge(shop, base=base)
    answer, renamed, _ = report["risk"].findings
    assert f"against `{base[:10]}`: it adds no line of code" in answer
    assert (level(report), renamed) == ("usual", "It renames 1 file of code, now `basket.go`.")
    shop.commit(3, "Drop", {"basket.go": None})
    report = judge(shop)
    assert (level(report), report["risk"].tables["change"][0]["rate"]) == ("usual", None)
    assert report["risk"].findings[1] == "It deletes 1 file of code: `cart.go`."


def test_a_change_that_leaves_no_file_is_judged(shop):
    shop.commit(2, "Clear", dict.fromkeys(["auth.go", "auth_test.go", "README.md", "cart.go"]))
    assert list(failures(judge(shop))) == ["auth_test.go"]


def test_a_path_with_backticks_stays_one_piece_of_text(repo):
    path = "tests/old @octocat `x`|y.txt"
    repo.commit(0, "Start", {"a.py": "a = 1\n", path: lines(5), "tests/z.txt": lines(4, "z")})
    repo.commit(1, "Drop", {path: None, "tests/z.txt": None})
    assert f"files: ``{path}`` and `tests/z.txt`.\n" in reducta.render(judge(repo), "markdown")


def test_a_test_that_is_renamed_to_no_test_is_named_by_its_old_path(shop):
    shop.move(2, "auth_test.go", "auth_test.go.off")
    report = judge(shop)
    assert report["risk"].findings[1] == "It deletes or disables 1 test file: `auth_test.go`."
    assert list(failures(report)) == ["auth_test.go.off"]


def test_every_deleted_test_is_on_the_first_screen_as_text(repo):
    paths = [f"tests/checkout/test_payment_{number}.py" for number in range(45)]
    paths.append("tests/@all, <b>#1.py")
    repo.commit(0, "Start", {"a.py": "a = 1\n"} | {path: lines(3, path) for path in paths})
    repo.commit(1, "Rewrite", {"a.py": lines(900)} | dict.fromkeys(paths))
    report = judge(repo)
    assert set(failures(report)) == {"a.py", *paths}
    for form in ("terminal", "markdown"):
        text = " ".join(reducta.render(report, form).partition("<details>")[0].split())
        assert [path for path in paths if f"`{path}`" not in text] == []


def test_a_young_project_gets_the_figures_of_others_on_a_changed_line(shop):
    shop.commit(2, "Grow", {"cart.go": lines(30, "cart") + lines(2000), "old/a.go": lines(3000)})
    report = judge(shop, exclude="old/")
    assert "in other young projects, about" in report["risk"].findings[0]
    assert "The figures come from 38 other projects" in reducta.render(report, "markdown")
    (result,) = json.loads(reducta.render(report, "sarif"))["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"].endswith("cart.go")
    assert place["region"]["startLine"] == 31
    assert "2,000 of the 2,000 added lines" in result["message"]["text"]


def test_a_change_without_product_code_says_what_it_edits(shop):
    shop.commit(2, "Configure", {"ci.yml": "on: push\n", "auth_test.go": ["more"]})
    assert (
        "it adds 1 configuration file and edits 1 test file, and" in judge(shop)["risk"].findings[0]
    )


def test_a_usual_companion_that_is_left_untouched_is_named(repo):
    repo.commit(0, "Start", {"schema.py": "", "schema.sql": "", "a.py": "", "b.py": ""})
    for day in range(1, 31):
        names = ["schema.py", "schema.sql"] if day % 3 == 0 else ["a.py", "b.py"]
        repo.commit(day, "Extend", {name: [f"x{day} = 1"] for name in names})
    repo.commit(40, "Extend", {"schema.py": ["y = 1"]})
    report = judge(repo)
    expected = "`schema.sql` untouched, which was in 11 of the 11 earlier changes to `schema.py`"
    assert expected in report["risk"].findings[1]
    assert report.passed


def pending(repo):
    rows = repo.rows("rows: commits, pending: true", select="base, commits, pending")
    assert [row["pending"] for row in rows].count(True) == 1
    return rows[-1]["base"], rows[-1]["commits"]


def test_without_a_base_it_takes_the_default_branch_or_else_the_last_change(shop):
    assert pending(shop) == (None, 1)
    for day in (2, 3):
        shop.commit(day, "Extend", {"cart.go": [f"day {day}"]})
    assert pending(shop) == ("main", 2)
    shop.git("update-ref", "refs/remotes/origin/main", "main^")
    assert pending(shop) == ("main", 2)
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    assert pending(shop) == (None, 1)
    shop.git("update-ref", "refs/remotes/origin/trunk", "main^")
    shop.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert pending(shop) == ("origin/trunk", 3)
    assert "against `origin/trunk` (3 commits)" in judge(shop)["risk"].findings[0]


def test_the_head_of_a_bare_repository_is_its_default_branch(shop):
    for day in (2, 3):
        shop.commit(day, "Extend", {"cart.go": [f"day {day}"]})
    shop.git("clone", "-q", "--bare", ".", "../bare")
    report = judge(shop.path.parent / "bare")
    assert (
        f"the last change (`{shop.git('rev-parse', 'HEAD')[:10]}`; " in report["risk"].findings[0]
    )


def test_an_empty_change_is_low_and_passes(shop):
    report = judge(shop, base="main")
    assert report.passed
    assert report["risk"].findings[0].endswith("it is empty, and uncommitted work is not read.")


def test_what_cannot_be_judged_is_refused_with_the_reason(repo, bench):
    repo.commit(0, "Start", {"a.py": "a = 1\n"})
    assert "has only one commit" in bench.fault(judge, repo)
    assert 'has no revision "mian"' in bench.fault(judge, repo, base="mian")
    repo.commit(1, "Extend", {"a.py": ["b = 1"]})
    assert "the param `gate` cannot be `fail`" in bench.fault(judge, repo, gate="fail")
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    assert "is a shallow clone" in bench.fault(judge, repo.path.parent / "shallow")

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


def test_inverting_a_check_and_deleting_its_test_fails(shop):
    shop.commit(2, "Simplify", {"auth.go": AUTH.replace("==", "!="), "auth_test.go": None})
    report = judge(shop, base="main", include="*.go")
    assert (level(report), report.passed) == ("high", False)
    assert failures(report) == {"auth_test.go": (None, "This test file is deleted.")}
    for form in ("terminal", "markdown"):
        text = reducta.render(report, form)
        assert "It deletes 1 test file: `auth_test.go`." in text
        assert "why is null" not in text
    assert judge(shop, gate="warn").passed


def test_cutting_a_test_file_is_high_but_moving_it_is_not(shop):
    shop.move(2, "auth_test.go", "auth/check_test.go")
    assert level(judge(shop)) == "low"
    shop.commit(3, "Trim", {"auth/check_test.go": lines(12)})
    assert failures(judge(shop, base="HEAD^")) == {
        "auth/check_test.go": (12, "This test file loses 8 lines and gains 0.")
    }


def test_a_test_that_is_renamed_to_no_test_is_named_by_its_old_path(shop):
    shop.move(2, "auth_test.go", "auth_test.go.off")
    report = judge(shop)
    assert report["risk"].findings[1] == "It deletes or disables 1 test file: `auth_test.go`."
    assert list(failures(report)) == ["auth_test.go.off"]


def test_every_deleted_test_is_on_the_first_screen_as_text(repo):
    paths = [f"tests/checkout/test_payment_{number}.py" for number in range(30)]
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
    assert "1 test file and 1 configuration file but no" in judge(shop)["risk"].findings[0]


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
    assert f"the last change (`{shop.git('rev-parse', 'HEAD')[:10]}`)" in report["risk"].findings[0]


def test_an_empty_change_is_low_and_passes(shop):
    report = judge(shop, base="main")
    assert report.passed
    assert report["risk"].findings[0].endswith("against `main`: it is empty.")


def test_what_cannot_be_judged_is_refused_with_the_reason(repo, bench):
    repo.commit(0, "Start", {"a.py": "a = 1\n"})
    assert "has only one commit" in bench.fault(judge, repo)
    assert 'has no revision "mian"' in bench.fault(judge, repo, base="mian")
    repo.commit(1, "Extend", {"a.py": ["b = 1"]})
    repo.git("clone", "-q", "--depth=1", repo.path.as_uri(), "../shallow")
    assert "is a shallow clone" in bench.fault(judge, repo.path.parent / "shallow")

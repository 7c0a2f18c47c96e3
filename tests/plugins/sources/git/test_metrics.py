import os
import random

import pytest

from reducta.core.conformance import check_plugin
from reducta.plugins.sources.git import contents
from reducta.plugins.sources.git.paths import PathFilter
from reducta.plugins.sources.git.plugin import git
from tests.plugins.sources.git.building import PAIR, Repo, lines

CART = """\
def total(items):
    found = 0
    for item in items:
        found += item
    return found


def empty(items):
    return not items
"""
CART_LATER = """\
def total(items):
    found = 0
    for item in items:
        if item > 0:
            found += item
    return found


def empty(items):
    return not items
# the end
"""


def test_it_keeps_the_contract():
    check_plugin(git)


def test_every_metric_has_the_value_found_by_hand(repo):
    repo.commit(0, "Start", {"cart.py": CART + "draft()\n", "gone.py": lines(3)}, author="cat")
    repo.commit(300, "Fix a slip", {"cart.py": CART, "same.txt": "a\nb"}, tag="v1")
    repo.commit(400, "Fix refunds", {"cart.py": CART_LATER.removesuffix("# the end\n")})
    repo.commit(480, "Say so", {"cart.py": CART_LATER, "gone.py": None}, author="bob")
    repo.commit(500, "Add tax", {"tax.py": lines(4, "# tax")}, tag="v2")
    repo.commit(510, "Fix totals", {"cart.py": ["one()"]})
    repo.commit(520, "Add a prefix, to debug", {"tax.py": ["# two"]})
    repo.commit(680, "Bug: rounding", {"cart.py": ["three()"], "tax.py": ["three()"]})
    repo.commit(680.01, "Fix it too late", {"cart.py": ["four()"]})
    found = repo.files()
    assert list(found) == ["cart.py", "same.txt", "tax.py"]
    assert found["cart.py"] == {
        **{"project": "shop", "release": "v2", "file": "cart.py"},
        **{"loc_old": 9, "loc_new": 11, "added_loc": 3, "deleted_loc": 1, "different_blocks": 2},
        "size_difference_rate": pytest.approx(2 / 9),
        "expansion_rate": 3 / 4,
        "reuse_rate": pytest.approx(8 / 9),
        "modification_rate": pytest.approx(4 / 12),
        **{"commits": 2, "authors": 2, "recent_commits": 2, "recent_fixes": 1},
        **{"total_commits": 4, "total_authors": 3, "earlier_fixes": 2, "age": 500, "idle": 20},
        **{"ownership": 2 / 4, "knowledge": 3 / 4},
        **{"functions": 2, "complexity": 4, "max_complexity": 3, "faults": 2},
    }
    new, same = found["tax.py"], found["same.txt"]
    assert [new[name] for name in ("loc_old", "added_loc", "different_blocks")] == [0, 4, 1]
    assert [new[name] for name in ("reuse_rate", "modification_rate", "faults")] == [None, 1, 1]
    assert [same[name] for name in ("loc_new", "expansion_rate", "complexity")] == [2, None, None]
    assert [same[name] for name in ("commits", "faults")] == [0, 0]
    assert repo.each("touched") == {"cart.py": True, "same.txt": False, "tax.py": True}


def test_differences_are_those_of_git_diff(repo):
    chance = random.Random(1)
    words = ["@@ -1 +1 @@", "diff --git a b", "+", "-", "", "\r", *map(str, range(30))]

    def texts():
        return {
            f"{n}.txt": "\n".join(chance.choices(words, k=chance.randrange(40))) for n in range(25)
        }

    repo.commit(0, "One", texts(), tag="v1")
    repo.commit(1, "Two", texts(), tag="v2")
    found = repo.files()
    counted = repo.git("diff", "--numstat", "v1", "v2").splitlines()
    assert len(counted) == 25
    for added, deleted, name in map(str.split, counted):
        row = found[name]
        assert (row["added_loc"], row["deleted_loc"]) == (int(added), int(deleted))
        assert row["loc_new"] == row["loc_old"] + row["added_loc"] - row["deleted_loc"]
        assert row["different_blocks"] == repo.git("diff", "-U0", "v1", "v2", name).count("\n@@ -")


def test_a_file_is_followed_through_renames_however_much_it_changes(repo):
    repo.commit(0, "Start", {"a.py": lines(10)}, tag="v1")
    repo.move(1, "a.py", "b.py")
    repo.commit(2, "Rewrite", {"b.py": lines(1) + lines(9, "other"), "a.py": "new\n"}, tag="v2")
    repo.move(3, "b.py", "c.py", "Fix the layout")
    repo.commit(4, "Start anew", {"b.py": "unrelated\n"})
    repo.commit(5, "Fix the moved file", {"c.py": ["x"]})
    repo.commit(6, "Fix its namesake", {"b.py": ["y"]})
    repo.commit(7, "Fix its namesake again", {"b.py": ["z"]})
    repo.commit(400, "Later")
    found = repo.files()
    names = ("loc_old", "added_loc", "total_commits", "age", "faults")
    assert [found["b.py"][name] for name in names] == [10, 9, 3, 2, 1]
    assert [found["a.py"][name] for name in names] == [0, 1, 1, 0, 0]


def test_branches_are_followed_across_a_rename_and_merges_count_for_nothing(repo):
    repo.commit(0, "Start", {"old/a.py": lines(10), "old/b.py": lines(9, "b")}, tag="v1")
    repo.switch("topic", "v1")
    repo.commit(2, "Fix a", {"old/a.py": ["x"], "old/c.py": lines(5, "c")})
    repo.switch("main")
    repo.git("mv", "old", "new")
    repo.commit(1, "Move the folder")
    repo.merge(3, "topic", "Merge the fix")
    repo.git("tag", "v2")
    assert repo.each("commits") == {"new/a.py": 2, "new/b.py": 1, "new/c.py": 1}
    assert repo.each("earlier_fixes") == {"new/a.py": 1, "new/b.py": 0, "new/c.py": 1}
    assert repo.each("added_loc") == {"new/a.py": 1, "new/b.py": 0, "new/c.py": 5}


def test_nothing_later_changes_an_attribute(repo):
    repo.commit(0, "Start", {"a.py": lines(10), "b.py": lines(10, "b")}, tag="v1")
    repo.commit(10, "Extend", {"a.py": ["x"]}, author="bob", tag="v2")
    before = repo.rows()
    repo.commit(11, "Fix, written long ago and rebased", {"a.py": ["y"]}, authored=2, author="cat")
    repo.move(12, "b.py", "c.py")
    repo.move(13, "a.py", "b.py")
    repo.commit(5, "Fix by a wrong clock", {"c.py": ["z"]})
    repo.commit(300, "Map", {".mailmap": "<ann@example.com> <bob@example.com>\n"}, tag="v3")
    after = repo.rows()
    assert [row.pop("faults") for row in before] == [None, None]
    assert [row.pop("faults") for row in after] == [1, 1]
    assert after == before
    assert repo.each("total_authors", 'new: "v3"')["b.py"] == 2


def test_odd_names_are_kept_and_what_is_no_text_is_left_out(repo):
    names = [" a b.py", "new\nline.py", "q\"uo'te\\.py", "-x.py", ":é.py", "NA", "007", "tab\t.py"]
    raw = os.fsdecode(b"caf\xe9.py")
    files = {name: lines(3, ascii(name)) for name in [*names, raw]}
    (repo.path / "link.py").symlink_to("-x.py")
    repo.commit(0, "Start", {**files, "logo.png": b"\0\1", "was.bin": b"\0"}, tag="v1")
    repo.commit(1, "Extend", {**{name: ["x"] for name in files}, "was.bin": "x\n"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    repo.git("commit", "-m", ":100644 a submodule", day=2)
    repo.git("tag", "v2")
    assert repo.each("added_loc") == dict.fromkeys([*names, "caf\\xe9.py", "was.bin"], 1)
    assert set(repo.each("total_commits").values()) == {2}
    assert "left out 3 files: binary 1, links 1, submodules 1" in repo.notes


def test_vendored_generated_and_test_files_are_left_out_and_counted(repo):
    repo.commit(0, "Start", {"made.go": "// Code generated by a tool. DO NOT EDIT.\n"})
    repo.released("a.py", "notes.md", "vendor/x.py", "tests/y.py", "b_test.go", "app.min.js")
    assert list(repo.files()) == ["a.py", "notes.md"]
    assert "left out 5 files: generated 2, tests 2, vendored 1" in repo.notes
    assert len(repo.files(f"{PAIR}, exclude: []")) == 7
    assert list(repo.files(f'{PAIR}, include: "code"')) == ["a.py"]
    assert list(repo.files(f'{PAIR}, include: "*.go", exclude: "tests"')) == ["made.go"]
    assert "has no file to measure in v2" in repo.refusal(f'{PAIR}, include: "*.c"')


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("tests", "src/test/A.java src/CartTest.java a/b.spec.ts", "latest.py contest/a.py"),
        ("lib/", "lib/a.c src/lib/a.c", "lib glib/a.c"),
        ("src/old", "src/old src/old/a.c", "x/src/old/a.c src/older.c"),
        ("/a.c", "a.c", "src/a.c"),
        ("src/**/*.c", "src/a.c src/x/y/a.c", "a.c src/a.h"),
    ],
)
def test_patterns_of_paths(pattern, inside, outside):
    wanted = PathFilter([], [pattern])
    assert all(map(wanted.reason_to_skip, inside.split()))
    assert not any(map(wanted.reason_to_skip, outside.split()))


def test_complexity_is_measured_once_a_blob_and_not_in_a_large_file(repo, monkeypatch):
    measured, measure = [], contents._complexity
    monkeypatch.setattr(contents, "_complexity", lambda *a: measured.append(a) or measure(*a))
    repo.commit(0, "Start", {"a.py": CART, "b.py": CART, "big.py": "x = 1\n" * 100_000}, tag="v1")
    repo.commit(1, "Release", tag="v2")
    repo.commit(2, "Extend", {"a.py": CART_LATER}, tag="v3")
    rows = repo.rows('releases: "v*"')
    assert [row["complexity"] for row in rows] == [3, 3, None, 4, 3, None]
    assert rows[-1]["loc_new"] == 100_000
    assert "unknown for 1 file of over 250 kB" in repo.notes
    assert "complexity" not in repo.rows(f"{PAIR}, complexity: false")[0]
    assert len(measured) == 2


def test_a_repository_of_sha256_works(bench):
    repo = Repo(bench.folder / "shop", bench, "--object-format=sha256")
    repo.commit(0, "Start", {"a.py": lines(2)}, tag="v1")
    repo.commit(1, "Extend", {"a.py": ["x"]}, tag="v2")
    assert repo.each("added_loc") == {"a.py": 1}


def test_a_project_that_is_merged_in_shares_no_history_with_files_of_the_same_path(repo):
    repo.released("src/types.py")
    repo.commit(11, "Fix the types", {"src/types.py": ["a"]})
    repo.commit(12, "Fix them again", {"src/types.py": ["b"]})
    repo.git("switch", "-q", "--orphan", "cache")
    repo.commit(13, "Start", {"src/types.py": lines(9, "cache"), "store.py": lines(9, "store")})
    repo.commit(14, "Fix the cache", {"src/types.py": ["c"], "store.py": ["d"]})
    repo.move(15, "src/types.py", "cache/types.py")
    repo.switch("main")
    repo.git("merge", "-q", "--allow-unrelated-histories", "-m", "Merge", "cache", day=16)
    repo.commit(17, "Fix the types once more", {"src/types.py": ["e"]})
    fixes = repo.each("earlier_fixes", 'old: "v2", new: "HEAD"')
    assert fixes == {"cache/types.py": 1, "src/types.py": 3, "store.py": 1}

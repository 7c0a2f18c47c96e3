import random
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

import reducta
from reducta.plugins.sources.git.changes import cache, diffs
from tests.plugins.sources.git.building import DAY, START, lines
from tests.support import by, column

A = lines(12, "a")


def commit(repo, *arguments, **options):
    repo.commit(*arguments, **options)
    return repo.git("rev-parse", "HEAD")


def links(repo, more=""):
    return {(row["fix"], row["origin"]) for row in repo.rows(f"rows: links{more}")}


def commits(repo, select, more=""):
    return by(repo.rows(f"rows: commits{more}", select=f"commit, {select}"), "commit")


def test_every_attribute_of_a_commit_has_the_value_found_by_hand(repo):
    files = {"src/a.py": A, "lib/b.py": lines(4, "b"), "tests/test_a.py": lines(3), "README": "x\n"}
    start = commit(repo, 0, "Start", files)
    fix = commit(repo, 100, "Fix a", {"src/a.py": A.replace("a 1 ", "one ")}, author="bob")
    edits = {"src/a.py": A.replace("a 1 ", "uno ").replace("a 2 ", "dos "), "README": ["y"]}
    edits |= {"lib/b.py": ["x", "y", "z", "w"], "tests/test_a.py": None}
    last = commit(repo, 110, "Extend", edits, author="bob")
    repo.commit(285, "Later")
    labels = "known, window_faults, deleted_tests, most_fixed_file"
    rows = by(repo.rows("rows: commits", select=f"*, {labels}"), "commit")
    expected = {"added": 7, "deleted": 5, "files": 4, "code_added": 6, "code_deleted": 2}
    expected |= {"code_files": 2, "folders": 2, "entropy": 1, "familiarity": 0.5}
    expected |= {"author_commits": 1, "changed_lines": 2, "line_age": 10, "fixed_lines": 1}
    expected |= {"file_lines": 16, "file_commits": 3, "file_authors": 2, "recent_fixes": 1}
    expected |= {"file_fixes": pytest.approx(0.5 ** (10 / 365)), "most_fixed_file": "src/a.py"}
    expected |= {"tests_deleted": 1, "deleted_tests": "tests/test_a.py", "test_deleted": 3}
    expected |= {"fix": False, "cosmetic": False, "faults": None, "known": None}
    assert {name: rows[last][name] for name in expected} == expected
    assert (rows[start]["faults"], rows[start]["known"]) == (1, rows[fix]["time"])
    assert (rows[fix]["fix"], rows[fix]["faults"], rows[fix]["window_faults"]) == (True, 0, 0)


def test_links_and_counts_agree_with_git_on_random_edits(repo):
    chance, stream = random.Random(3), []
    texts = {name: [] for name in ("a.c", "b c.c", "é.c")}
    for number in range(40):
        stream.append(f"commit refs/heads/main\ncommitter A <a@b.c> {START + number * DAY} +0000\n")
        stream.append(f"data 4\n{'Fix ' if number % 3 == 2 else 'More'}\n")
        for name in chance.sample(sorted(texts), 2):
            for _ in range(3):
                at = chance.randint(0, len(texts[name]))
                fresh = [f"call({chance.random()});\n" for _ in range(chance.randint(0, 4))]
                texts[name][at : at + chance.randint(0, 2)] = fresh
            text = "".join(texts[name])
            stream.append(f"M 100644 inline {name}\ndata {len(text)}\n{text}\n")
    repo.git("fast-import", "--quiet", input="".join(stream).encode())
    expected, counts = set(), {}
    for row in repo.rows("rows: changes"):
        id, name = row["commit"], row["file"]
        numstat = repo.git("show", "--numstat", "--format=", id, "--", name).split()
        counts[id, name] = [row["added"], row["deleted"]] == [int(n) for n in numstat[:2]]
        if row["fix"] and row["deleted"]:
            after = repo.git("show", f"{id}:{name}")
            blamed = repo.git("blame", "-s", "-l", "--root", f"{id}^", "--", name).splitlines()
            expected |= {(id, line[:40]) for line in blamed if line.split()[-1] not in after}
    assert len(counts) > 70
    assert all(counts.values())
    assert len(expected) > 20
    assert links(repo) == expected


def test_a_link_passes_over_layout_comments_moves_and_ignored_revisions(repo):
    first = "    long_name_of_a_call(1, 2);\n"
    repo.commit(0, "Start", {"a.c": A, "b.c": lines(9, "b")})
    origin = commit(repo, 1, "Add a call", {"a.c": A + first})
    repo.commit(2, "Wrap", {"a.c": A + "long_name_of_a_call(1,\n  2);\n"})
    repo.commit(3, "Unwrap and explain", {"a.c": A + "// why\n" + first.replace(";", "; // so")})
    repo.commit(4, "Explain less", {"a.c": A + "// why\n" + first})
    repo.commit(5, "Move", {"a.c": A, "b.c": lines(9, "b") + "// how\n" + first})
    repo.move(6, "b.c", "c.c")
    sweep = commit(repo, 7, "Rename", {"c.c": lines(9, "b") + "// how\ncall(1, 2);\n"})
    repo.commit(8, "Ignore it", {".git-blame-ignore-revs": f"# Renaming\n{sweep}\n"})
    fix = commit(repo, 9, "Fix the call", {"c.c": lines(9, "b") + "call(2, 1);\n"})
    assert links(repo) == {(fix, origin)}


def test_a_formatting_sweep_keeps_the_origins(repo):
    names = [f"m{number}.py" for number in range(10)]
    origin = commit(repo, 0, "Start", {name: f"x = '{name}'\n" for name in names})
    repo.commit(1, "Run black", {name: f'x = "{name}"\n' for name in names})
    fix = commit(repo, 2, "Fix x", {"m0.py": "x = 1\n"})
    assert links(repo) == {(fix, origin)}


def test_a_merged_request_is_one_change_by_its_author(repo):
    repo.commit(0, "Start", {"a.py": A})
    repo.switch("topic", "main")
    repo.commit(1, "Add b", {"b.py": "b = 1\n"}, author="bob")
    repo.commit(2, "Fix my slip", {"b.py": "b = 2\n"}, author="bob")
    repo.switch("main")
    repo.merge(3, "topic", "Merge pull request #1 from bob/topic\n\nAdd b")
    feature = repo.git("rev-parse", "HEAD")
    repo.switch("other", "main")
    repo.commit(4, "Use three", {"b.py": "b = 3\n"})
    repo.switch("main")
    repo.merge(5, "other", "Merge pull request #2 from ann/other\n\nFix the value of b")
    rows = commits(repo, "author, commits, fix, added", ", names: true")
    assert len(rows) == 3
    assert list(rows[feature].values())[-4:] == ["Person bob", 2, False, 1]
    assert links(repo) == {(repo.git("rev-parse", "HEAD"), feature)}


def test_a_pull_does_not_make_one_change_of_the_shared_branch(repo):
    repo.commit(0, "Start", {"a.py": A})
    repo.switch("local", "main")
    repo.commit(1, "Mine", {"b.py": "b\n"})
    repo.switch("main")
    shared = [commit(repo, day, "Theirs", {"a.py": [f"x{day}"]}) for day in (2, 3)]
    repo.switch("local")
    repo.merge(4, "main", "Merge branch 'main' of example.com:shop")
    assert list(commits(repo, "added"))[1:3] == shared


def test_the_pending_change_is_all_since_the_merge_base(repo):
    repo.commit(0, "Start", {"a.py": A, "b.py": "b\n"})
    repo.switch("request", "main")
    repo.commit(1, "One", {"a.py": "x\ny\n" + A})
    repo.commit(2, "Two", {"a.py": ["z"], "README.md": "Read\n"})
    repo.switch("main")
    repo.commit(3, "Others' work", {"b.py": "c\n"})
    repo.switch("request")
    rows = repo.rows('rows: changes, base: "main"', select="file, pending, line, added_lines")
    pending = [(row["file"], row["line"], row["added_lines"]) for row in rows if row["pending"]]
    assert pending == [("README.md", 1, "1"), ("a.py", 1, "1-2,15")]
    assert column(repo.rows('rows: commits, base: "main"'), "added") == [13, 4]
    assert column(repo.rows('rows: commits, base: "HEAD"'), "files") == [2, 1, 2, 0]


def test_the_default_rule_wants_a_change_to_the_product(repo):
    repo.commit(0, "Start", {"a.py": A, "test_a.py": A, "README.md": "a\n", "ci.yml": "a: 1\n"})
    for day, name in enumerate(["test_a.py", "README.md", "ci.yml", "a.py"], 1):
        repo.commit(day, "Fix it", {name: ["x: 2"]})
    repo.commit(5, "Fix it", {"a.py": ["# Why."]})
    rows = repo.rows("rows: commits")
    assert column(rows, "fix") == [False, False, False, False, True, False]
    assert column(rows, "cosmetic") == [False, False, True, False, False, True]
    assert sum(column(repo.rows('rows: commits, fixes: "fix"'), "fix")) == 5


def test_a_file_is_followed_to_its_current_path(repo):
    repo.commit(0, "Start", {"a.py": A, 'odd "\t.py': "b\n"})
    repo.move(1, "a.py", "c.py")
    repo.commit(2, "Drop", {'odd "\t.py': None})
    rows = repo.rows("rows: changes", select="file, status, current_file")
    assert [tuple(row.values())[-3:] for row in rows] == [
        ("a.py", "added", "c.py"),
        ('odd "\t.py', "added", None),
        ("c.py", "renamed", "c.py"),
        ('odd "\t.py', "deleted", None),
    ]


def test_utf16_is_traced_and_a_missing_blob_costs_only_its_file(repo):
    origin = commit(repo, 0, "Start", {"a.cs": A.encode("utf-16"), "b.cs": "b\n", "c.cs": "c\n"})
    edits = {"a.cs": A.replace("a 1 ", "x ").encode("utf-16"), "b.cs": "d\n"}
    fix = commit(repo, 1, "Fix a", edits)
    blob = repo.git("rev-parse", "HEAD:b.cs")
    (repo.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert column(repo.rows("rows: changes"), "added") == [12, 1, 1, 1, None]
    assert "lacks 1 version of a file" in repo.notes
    assert links(repo) == {(fix, origin)}
    for arguments in ("every: 30", f'old: "{origin}"'):
        assert repo.each("loc_new", arguments) == {"a.cs": 12, "c.cs": 1}
        assert repo.each("deleted_loc", arguments) == {"a.cs": 1, "c.cs": 0}
        assert "missing from the repository 1" in repo.notes


def test_with_a_store_only_new_commits_are_read(repo, bench, monkeypatch):
    repo.commit(0, "Start", {"a.py": A})
    repo.commit(1, "Fix a", {"a.py": A.replace("a 1 ", "x ")})
    spec = bench.write("x.reducta", 'data d from git("shop", rows: commits)\ntable t on d {}')
    asked, read_diffs = [], diffs.read_diffs

    def count_and_read(repository, pairs):
        asked.append(len(pairs))
        return read_diffs(repository, pairs)

    def rows(store):
        return reducta.run(spec, store=store, jobs=1)["t"].tables["rows"]

    monkeypatch.setattr(diffs, "read_diffs", count_and_read)
    rows("store")
    repo.commit(2, "Fix a again", {"a.py": A.replace("a 1 ", "y ")})
    expected = rows(None)
    assert rows("store") == expected
    (path,) = (bench.folder / "store/cache").glob("*.sqlite")
    path.write_bytes(b"damaged" * 999)
    assert rows("store") == rows("store") == expected
    assert asked == [2, 3, 1, 3, 0]


def test_the_store_keeps_no_pending_change_and_drops_lost_commits(repo, bench, monkeypatch):
    monkeypatch.setattr(cache, "MOST_UNUSED", 2)
    repo.commit(0, "Start", {"a.py": A})
    text = 'data d from git("shop", rows: commits, base: "HEAD~1")\ntable t on d {}'
    spec, stored = bench.write("x.reducta", text), []
    for day in (1, 2, 3):
        repo.git("switch", "-qC", "request", "main")
        repo.commit(day, "Extend", {"a.py": ["x"] * day})
        repo.commit(day, "Extend again", {"a.py": ["y"]})
        rows = reducta.run(spec, store="store", jobs=1)["t"].tables["rows"]
        assert column(rows, "added") == [12, day, 1]
        (path,) = (bench.folder / "store/cache").glob("*.sqlite")
        with closing(sqlite3.connect(path)) as database, database:
            stored += database.execute("SELECT count(*) FROM diffs").fetchone()
            if day == 3:
                database.execute("UPDATE diffs SET files = (SELECT max(files) FROM diffs)")
    assert stored == [2, 3, 2]
    assert reducta.run(spec, store="store", jobs=1)["t"].tables["rows"] == rows


def test_calls_that_share_a_main_line_keep_their_own_settings(repo, bench):
    repo.commit(0, "Start", {"a.py": A, "b.py": A})
    repo.commit(1, "Fix both", {"a.py": ["x"], "b.py": ["x"]})
    repo.commit(2, "Mend a", {"a.py": ["y"]})
    settings = ["largest_fix: 1", "window: 9", 'fixes: "mend"', 'include: "b.py"']
    report = bench.run(
        "".join(
            f'data d{i} from git("shop", rows: commits, {more})\ntable t{i} on d{i} {{}}\n'
            for i, more in enumerate(settings)
        )
    )
    tables = [report[f"t{i}"].tables["rows"] for i in range(4)]
    assert [column(rows, "fix") for rows in tables] == [[0, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 0]]
    assert [rows[1]["code_files"] for rows in tables] == [2, 2, 2, 1]


@pytest.mark.parametrize(
    ("days", "expected"),
    [
        ([0, 1, 9000, 9000, 2, 3, 4], [0, 1, 2, 2, 2, 3, 4]),
        ([9000, 1, 2], [1, 1, 2]),
        ([-START / DAY, 1, 2, -START / DAY], [1, 1, 2, 2]),
        ([0, 100, -900, 101, 99], [0, 100, 100, 101, 101]),
        ([0, 1, 500_000], [0, 1, 1]),
    ],
)
def test_a_wrong_clock_moves_only_its_own_commits(repo, days, expected):
    header = "commit refs/heads/main\ncommitter A <a@b.c> {} +0000\ndata 0\n"
    stream = "".join(header.format(START + round(day * DAY)) for day in days)
    repo.git("fast-import", "--quiet", input=stream.encode())
    times = [datetime.fromisoformat(f"{row['time']}Z") for row in repo.rows("rows: commits")]
    assert [(time.timestamp() - START) / DAY for time in times] == expected


def test_an_orphan_branch_and_a_head_without_commits_need_no_setting(repo):
    repo.commit(0, "Start", {"a.py": A})
    repo.git("switch", "-q", "--orphan", "pages")
    assert list(repo.files('new: "HEAD"')) == ["a.py"]
    repo.commit(1, "Start anew", {"b.py": "b\n"})
    repo.commit(2, "Extend", {"b.py": ["c", "d"]})
    assert column(repo.rows("rows: commits, pending: true"), "added") == [1, 2]


def test_an_old_git_is_refused_with_the_version_that_is_needed(repo, bench, monkeypatch):
    bench.write("bin/git", "#!/bin/sh\necho git version 2.17.1\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(bench.folder / "bin"))
    assert "git 2.17 is too old; 2.25 or later is needed" in repo.refusal()

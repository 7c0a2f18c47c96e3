import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reducta import ReductaError
from reducta.plugins.sources.git import words
from reducta.plugins.sources.git.fixes import match_keys, match_words
from reducta.plugins.sources.git.messages import is_fix_message
from reducta.plugins.sources.git.settings import FIXES, NOT_FIXES
from tests.plugins.sources.git.building import PAIR

is_fix = match_words(FIXES, NOT_FIXES)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("fix(cart): round down", True),
        ("Hotfix for the CRASH", True),
        ("Round down\n\nFixes #12", True),
        ("Fix totals\n\nAlso mend a typo.", True),
        ("Add a prefix and a fixture, to debug the default", False),
        ("Fix a typo\n\nFixes #12", False),
        ("Release 2.0\n\n* fix totals, and\n  fix tax", False),
        ("", False),
    ],
)
def test_a_fix_is_told_by_whole_words(message, expected):
    assert is_fix(message) is expected


def test_a_pattern_that_would_backtrack_gives_its_answer():
    is_fix = match_words(r"(\w+\s?)+ #\d+", "")
    subject = "Keep the cookies and the headers of a session whenever it is redirected"
    assert is_fix(f"{subject} #12")
    assert not is_fix(subject)
    assert not is_fix(f"{subject}, as in #x")


def test_a_pattern_keeps_lookarounds_and_the_letters_of_any_script():
    is_fix = match_words(r"(?<!not )fixed|napraw\w+", "")
    assert [is_fix(text) for text in ("Fixed", "Not fixed", "NAPRAWIŁ")] == [True, False, True]


def test_a_pattern_that_never_ends_is_stopped(monkeypatch):
    monkeypatch.setattr(words, "SPARE_SECONDS", 0.05)
    with pytest.raises(ReductaError, match="takes too long"):
        match_words(r"(\w|\w\w|\s)+ #\d+", "")("redirected sessions " * 9 + ", as in #x")


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("a)(b", "not a regular"), ("(a{999}){999}", "multiply"), ("(" * 999 + ")" * 999, "nested")],
    ids=["brackets", "counts", "depth"],
)
def test_an_unusable_pattern_is_refused(pattern, cause):
    with pytest.raises(ValueError, match=cause):
        match_words(pattern, "")


@given(st.integers(1, 999), st.integers(1, 999))
def test_a_key_matches_only_itself(key, named):
    assert match_keys([f"SHOP-{key}"])(f"shop-{named}-round: mend") == (key == named)
    assert match_keys([str(key)])(f"Mend it (#{named})") == (key == named)
    assert not match_keys([f"SHOP-{key}", str(key)])(f"WORKSHOP-{key}: wait {key} s for a/b#{key}")


def test_the_window_is_open_until_there_is_a_later_commit(repo):
    repo.released("a.py")
    repo.commit(40, "Fix on the last day", {"a.py": ["x"]})
    assert repo.each("faults", f"{PAIR}, window: 30") == {"a.py": None}
    assert "still open for v2" in repo.notes
    assert repo.each("faults", f"{PAIR}, window: 29") == {"a.py": 0}
    repo.commit(41, "Go on")
    assert repo.each("faults", f"{PAIR}, window: 30") == {"a.py": 1}


def test_a_fix_counts_once_however_it_arrives(repo):
    repo.released("merged.py", "early.py", "picked.py", "lost.py", "stray.py")
    for branch, day in (("early", 5), ("lost", 6), ("merged", 11), ("stray", 12)):
        repo.switch(branch, "v1")
        repo.commit(day, f"Fix {branch}", {f"{branch}.py": ["x"]})
    repo.switch("main")
    repo.merge(20, "early", "Merge a fix")
    repo.merge(21, "merged", "Merge a fix")
    repo.commit(22, "Fix picked", {"picked.py": ["x"]})
    repo.switch("stable", "v2")
    repo.git("cherry-pick", "-x", "main", day=23)
    repo.git("tag", "v2.1")
    repo.switch("main")
    repo.merge(400, "lost")
    expected = {"merged.py": 1, "early.py": 1, "picked.py": 1, "lost.py": 0, "stray.py": 0}
    assert repo.each("faults") == expected
    assert set(repo.each("earlier_fixes").values()) == {0}


def test_a_backport_of_a_fix_that_the_release_has_is_no_fault_of_it(repo):
    repo.commit(0, "Start", {"a.py": "a\n"}, tag="v1")
    repo.commit(10, "Fix a", {"a.py": ["x"]}, tag="v2")
    repo.switch("stable", "v1")
    repo.git("cherry-pick", "v2", day=12)
    repo.git("tag", "v1.1")
    repo.switch("main")
    repo.commit(400, "Later")
    assert repo.each("faults") == {"a.py": 0}


def test_the_words_and_the_largest_fix_can_be_set(repo):
    repo.released("a.py", "b.py")
    repo.commit(11, "Herstel a", {"a.py": ["x"]})
    repo.commit(12, "Fix both", {"a.py": ["y"], "b.py": ["y"]})
    repo.commit(13, "Fix a typo", {"b.py": ["z"]})
    repo.commit(400, "Later")
    assert repo.each("faults") == {"a.py": 1, "b.py": 1}
    assert repo.each("faults", f'{PAIR}, fixes: "herstel|opgelost"') == {"a.py": 1, "b.py": 0}
    assert repo.each("faults", f'{PAIR}, not_fixes: ""') == {"a.py": 1, "b.py": 2}
    assert repo.each("faults", f"{PAIR}, largest_fix: 1") == {"a.py": 0, "b.py": 0}
    assert "1 other is not counted" in repo.notes
    assert "not a regular expression" in repo.refusal(f'{PAIR}, fixes: "fix("')


def test_a_tracker_export_decides_in_place_of_words(repo, bench):
    repo.released("a.py", "b.py", "c.py")
    repo.commit(11, "SHOP-1: round down", {"a.py": ["x"]})
    repo.commit(12, "SHOP-12: fix the logo", {"b.py": ["x"]})
    repo.commit(13, "Round up\n\nCloses #7", {"c.py": ["x"]})
    repo.commit(400, "Later")
    bench.write("jira.csv", "Summary;Issue key;Ticket\nRounding;SHOP-1;SHOP-12\n")
    bench.write("bare.csv", "SHOP-1\nSHOP-12\n")
    bench.write("hub.json", '[{"id": 900, "number": 7}]')
    pd.DataFrame({"Bugs": [7.0]}).to_excel("sheet.xlsx", index=False)

    def faults(rest):
        return list(repo.each("faults", f"{PAIR}, defects: {rest}").values())

    assert faults('"jira.csv"') == [1, 0, 0]
    assert faults('"jira.csv", key: "ticket"') == [0, 1, 0]
    assert faults('"bare.csv"') == [1, 1, 0]
    assert faults('"hub.json"') == faults('"sheet.xlsx"') == [0, 0, 1]
    assert "did you mean `Ticket`" in repo.refusal(f'{PAIR}, defects: "jira.csv", key: "Tiket"')
    assert "does not exist" in repo.refusal(f'{PAIR}, defects: "none.csv"')


@pytest.mark.parametrize(
    ("fix", "other"),
    [
        ("修复Excel样式污染问题", "新增代码生成详情页"),
        ("ログインの不具合を修正", "誤字を修正"),
        ("로그인 버그를 수정", "디버그 로그 추가"),
        ("Исправлена загрузка файлов", "Добавлен багаж"),
        ("Corregido el cálculo del total", "Ordena el arreglo de precios"),
        ("Correção do login", "Corrige erro de digitação"),
        ("Absturz beim Start behoben", "Tippfehler korrigiert"),
        ("Corrigé le calcul de la TVA", "Ajoute la page des factures"),
    ],
)
def test_the_default_rule_knows_fixes_in_other_languages(fix, other):
    assert is_fix_message(fix)
    assert not is_fix_message(other)


def test_words_and_keys_are_found_in_scripts_without_spaces():
    by_words, by_keys = match_words("修复|bug", ""), match_keys(["SHOP-1", "12"])
    assert all(map(by_words, ["修复Excel问题", "紧急修复了", "解决bug了"]))
    assert not by_words("新增debug日志")
    assert all(map(by_keys, ["修复SHOP-1问题", "修复#12问题"]))
    assert not by_keys("修复SHOP-12问题")

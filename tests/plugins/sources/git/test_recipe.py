import random
import re
import shutil

import pytest

import reducta
from tests.plugins.sources.git.building import DAY, START, Repo, lines
from tests.support import EXAMPLES, ROOT, by, column, needs

FRAGILE = {f"src/m{number}.py" for number in range(0, 30, 5)}


def stream(fragility=0.9, fix_share=0.3):
    """Five releases, in which six files of all sizes draw most of the fixes."""
    chance = random.Random(1)
    texts = {f"src/m{n}.py": lines(chance.randrange(20, 200), f"# {n}") for n in range(30)}
    texts["CHANGES.txt"] = ""
    for day in range(0, 1001, 4):
        fix = chance.random() < fix_share
        pool = sorted(FRAGILE if fix and chance.random() < fragility else texts)
        message = f"SHOP-{day}: {'fix' if fix else 'extend'}"
        yield f"commit refs/heads/main\ncommitter A <a@example.com> {START + day * DAY} +0000\n"
        yield f"data {len(message)}\n{message}\n"
        for name in {chance.choice(pool), "CHANGES.txt"} if day else texts:
            texts[name] += f"day = {day}\n"
            yield f"M 100644 inline {name}\ndata {len(texts[name])}\n{texts[name]}\n"
        if day % 200 == 0:
            yield f"reset refs/tags/v1.{day // 200}\nfrom refs/heads/main\n"


def make_shop(bench, **habits):
    needs("git", shutil.which("git"))
    repo = Repo(bench.folder / "shop", bench)
    repo.git("fast-import", "--quiet", input="".join(stream(**habits)).encode())
    repo.git("reset", "-q", "--hard")
    return repo


@pytest.fixture
def shop(bench):
    return make_shop(bench)


def run(**params):
    return reducta.run("std:release-risk", params={"repo": "shop", **params}, store=None)


def said(report, importance):
    return [f.text for f in report["risk"].finding_details if f.importance == importance]


def test_with_no_setting_the_recipe_takes_snapshots_and_gives_chances(shop):
    shop.git("tag", "-d", *shop.git("tag").split())
    report = run()
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\d", p.release) for p in report.data["history"].parts)
    assert set(column(report["risk"].tables["highest"][:6], "file")) == FRAGILE
    least = min(row["score"] for row in report["risk"].tables["predictions"] if row["predicted"])
    meaning = f"the chance of fixes in the next six months is at least {least:.0%}."
    assert said(report, "answer")[1].endswith(meaning)
    (trust,) = said(report, "trust")
    assert trust.startswith("Tried at earlier dates, the top tenth")
    assert "best of several" not in trust
    assert re.search(r"src/m\d+\.py +\d\d% ", reducta.render(report, "terminal"))


@pytest.mark.parametrize("days", [0, 100, 200])
def test_a_young_repository_is_ranked_by_the_prior_and_is_told_so(shop, days):
    shop.git("reset", "-q", "--hard", f"HEAD~{(1000 - days) // 4}")
    report = run(gate="error")
    assert report.passed
    assert report["forwards"].findings[0].startswith("No technique could be tested: ")
    assert not said(report, "alert")
    assert said(report, "answer")[0].startswith("The riskiest of the 30 files are")
    assert re.search(r"rests on a model learned from \d+ public rep", said(report, "trust")[0])
    assert all(0 < row["score"] < 1 for row in report["risk"].tables["predictions"])


def test_a_repository_with_no_fix_is_ranked_and_is_told_so(bench):
    make_shop(bench, fix_share=0)
    report = run()
    assert "has too few faulty files" in said(report, "trust")[0]
    assert len(report["risk"].tables["predictions"]) == 30


def test_with_few_fixes_the_report_has_one_verdict(bench):
    make_shop(bench, fragility=0, fix_share=0.06)
    report = run()
    assert not report["forwards"].tables["best"][0]["beyond_chance"]
    text = " ".join(reducta.render(report, "terminal").split())
    assert "start there" in text
    assert "too few faulty files, to confirm this ranking" in text
    assert "do not act" not in text
    assert report["risk"].layouts["highest"].noun == ("top file", "top files")


def test_fixes_that_fall_at_random_name_no_file(bench):
    make_shop(bench, fragility=0)
    report = run()
    assert "no better than chance" in said(report, "alert")[0]
    assert not said(report, "answer")
    assert reducta.render(report, "terminal").count("no better than chance") == 1


def test_a_young_repository_is_refused_by_a_ranker_that_must_learn(shop):
    shop.git("reset", "-q", "--hard", "HEAD~240")
    with pytest.raises(reducta.ReductaError, match="no technique of `forwards` has a score"):
        run(ranker="auto")


def test_the_model_of_a_young_repository_is_stored_and_scores_alike(shop, bench):
    shop.git("reset", "-q", "--hard", "HEAD~240")
    report = run()
    bench.write("model.json", reducta.render(report, "json"))
    again = bench.run("""
    data today from git("shop", every: 180, new: "HEAD", include: ["code"], complexity: false)
    predict risk on today { from "model.json" }
    """)
    scores = column(report["risk"].tables["predictions"], "score")
    assert column(again["risk"].tables["predictions"], "score") == pytest.approx(scores)
    assert said(again, "trust") == said(report, "trust")


@pytest.mark.parametrize("ranker", ["pretrained", "auto"])
def test_the_recipe_finds_the_fragile_files_when_head_is_the_last_tag(shop, monkeypatch, ranker):
    monkeypatch.chdir(shop.path)
    report = run(repo=".", releases="*", ranker=ranker)
    assert report.passed
    assert not report.warnings
    auc = {row["technique"]: row["auc"] for row in report["forwards"].tables["overall"]}
    assert auc[ranker] > auc["size_only"]
    highest = report["risk"].tables["highest"][:6]
    assert set(column(highest, "file")) == FRAGILE
    assert all(re.search(r"fix|commit", row["reason"]) for row in highest)
    assert not any(re.search("_|lower risk", row["reason"]) for row in highest)
    assert "CHANGES.txt" not in column(report["risk"].tables["predictions"], "file")
    assert "from v1.4 " in report.data["today"].inputs[0].notes[0]


def test_the_gate_looks_at_the_files_of_a_pull_request(shop):
    shop.commit(1001, "Before it", {"src/m0.py": ["# x"]})
    shop.switch("request", "main")
    shop.commit(1002, "The request", {"src/m5.py": ["# x"], "src/m1.py": ["# x"]})
    report = run(base="main", gate="error", releases="*", ranker="auto")
    assert not report.passed
    (failure,) = report["review"].tables["failures"]
    assert failure["file"] == "src/m5.py"
    assert failure["why"] == by(report["risk"].tables["predictions"], "file")["src/m5.py"]["reason"]


def test_by_default_the_gate_lists_the_flagged_files_of_a_request_and_no_others(shop):
    shop.commit(1001, "Before it", {"src/m0.py": ["# x"]})
    shop.switch("request", "main")
    changed = {f"src/m{number}.py" for number in range(1, 10)}
    shop.commit(1002, "The request", {name: ["# x"] for name in changed})
    report = run(base="main", gate="error")
    flagged = {row["file"] for row in report["risk"].tables["predictions"] if row["predicted"]}
    assert flagged >= FRAGILE
    assert changed - flagged
    assert set(column(report["review"].tables["failures"], "file")) == flagged & changed
    assert not report.passed


def test_the_gate_ignores_a_model_that_is_no_better_than_chance(shop):
    shop.switch("request", "main")
    shop.commit(1002, "The request", {f"src/m{n}.py": ["# x"] for n in range(20)})
    params = {"repo": "shop", "base": "main", "gate": "error", "ranker": "size_only"}
    report = reducta.run("std:release-risk", params=params, store=None)
    assert not report["risk"].tables["evidence"][0]["beyond_chance"]
    flagged = {row["file"] for row in report["risk"].tables["predictions"] if row["predicted"]}
    assert flagged & {f"src/m{n}.py" for n in range(20)}
    assert report.passed


def test_neither_the_file_nor_touched_is_an_attribute(shop, bench):
    spec = """
    data d from git("shop", old: "v1.1", new: "v1.2")
    logistic l on d { target faults > 0 }
    """
    tables = bench.run(spec)["l"].tables
    assert {"file", "touched", "faults"}.isdisjoint(column(tables["screen"], "attribute"))
    assert "earlier_fixes" in column(tables["screen"], "attribute")
    assert "src/m0.py" in column(tables["predictions"], "file")


def test_each_spec_in_the_manual_runs(shop, bench):
    bench.write("defects.csv", "Issue key\n" + "".join(f"SHOP-{n}\n" for n in range(0, 999, 12)))
    page = (ROOT / "docs" / "git.md").read_text("utf-8")
    specs = re.findall(r"^```reducta\n(data .*?)^```", page, re.DOTALL | re.MULTILINE)
    assert len(specs) == 5
    for spec in specs:
        assert bench.run(spec).analyses
        assert not bench.warnings


def test_the_demo_ranks_the_files_of_the_measured_table():
    report = reducta.run(EXAMPLES / "measured" / "demo.reducta", store=None)
    assert report.passed
    assert not report.warnings
    riskiest = report["risk"].tables["highest"][0]["file"]
    assert riskiest.startswith("src/")
    assert riskiest in "".join(reducta.render(report, "terminal").splitlines()[:10])


def test_a_pull_request_cannot_close_a_window(shop):
    params = {"repo": "shop", "ranker": "size_only"}
    main = reducta.run("std:release-risk", params=params, store=None)
    shop.switch("request", "main")
    shop.commit(1400, "Much later", {"src/m5.py": ["# x"]})
    request = reducta.run("std:release-risk", params=params | {"base": "main"}, store=None)
    assert request["forwards"].tables == main["forwards"].tables

"""`reducta init` on a folder."""

import subprocess
from pathlib import Path

import pytest

import reducta
from reducta.cli.specs import init

LCOV = "SF:src/a.py\nDA:1,0\nend_of_record\n"


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def shop(bench):
    git("init", "shop")
    for version in range(2):
        bench.write("shop/src/a.py", f"a = {version}\n")
        git("-C", "shop", "add", ".")
        git("-C", "shop", "commit", "-m", "Set a")
    return bench


def test_the_spec_runs_from_elsewhere_with_the_coverage_that_is_there(shop):
    shop.write("shop/coverage.xml", "<coverage><project/></coverage>")
    shop.write("shop/coverage/lcov.info", LCOV)
    init("shop/src", out=Path("specs/mine.reducta"))
    text = Path("specs/mine.reducta").read_text()
    assert 'param repo = "../shop"' in text
    assert 'param coverage = "../shop/coverage/lcov.info"' in text
    report = reducta.run("specs/mine.reducta", store=None, jobs=1)
    assert "`src/a.py`" in report["untested"].findings[0]


def test_the_spec_changes_none_of_the_defaults(shop, monkeypatch):
    monkeypatch.chdir("shop")
    init(".")
    ours, recipe = (reducta.run(s, store=None, jobs=1) for s in ("shop.reducta", "std:repository"))
    assert [a.key for a in ours.analyses.values()] == [a.key for a in recipe.analyses.values()]
    assert "untested" not in ours.analyses


def test_its_params_can_be_set_on_the_command_line(shop):
    init("shop")
    report = reducta.run("shop.reducta", params={"names": "true"}, store=None, jobs=1)
    assert report["known"].tables["files"][0]["people"] == ["Test"]


def test_it_says_what_to_run_and_overwrites_nothing(shop, capsys):
    init("shop")
    assert "reducta run shop.reducta" in capsys.readouterr().err
    shop.write("shop.reducta", "# Mine.")
    init("shop")
    assert "is not overwritten" in shop.fault(init, "shop", out=Path("shop.reducta"))
    assert Path("shop.reducta").read_text() == "# Mine."


@pytest.mark.parametrize(("folder", "repo"), [("b.git/refs", "b.git"), ("shop/.git", "shop")])
def test_a_bare_repository_and_a_git_folder_are_found(shop, folder, repo):
    git("clone", "--bare", "shop", "b.git")
    init(folder)
    assert f'param repo = "{repo}"' in Path(f"{repo.removesuffix('.git')}.reducta").read_text()


def test_the_reports_of_modules_become_a_pattern(shop):
    shop.write("shop/packages/web/coverage/lcov.info", LCOV)
    init("shop")
    assert (
        'param coverage = "shop/packages/*/coverage/lcov.info"' in Path("shop.reducta").read_text()
    )


def test_a_folder_with_no_history_to_mine_is_refused(shop):
    shop.write("plain/a.csv", "a\n1\n")
    git("init", "empty")
    git("clone", "--depth", "1", (shop.folder / "shop").as_uri(), "shallow")
    assert "is not in a git repository" in shop.fault(init, "plain")
    assert "has no commits" in shop.fault(init, "empty")
    assert "git fetch --unshallow" in shop.fault(init, "shallow")
    assert "are for a data file" in shop.fault(init, "shop", target="faults")
    assert not list(shop.folder.glob("*.reducta"))

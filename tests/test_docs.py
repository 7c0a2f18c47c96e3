"""The manual is true: its specs and programs run, and its reference is that of the code."""

import re
import runpy
import shutil
import tomllib

import pytest

import reducta
from tests.support import EXAMPLES, ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(
            re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
        )
    ]


@pytest.fixture
def examples(bench):
    shutil.copytree(EXAMPLES, bench.folder, dirs_exist_ok=True)
    return bench


@pytest.mark.parametrize("text", blocks("reducta"))
def test_each_spec_in_the_manual_runs(examples, text):
    assert examples.run(text).passed
    assert not examples.warnings


@pytest.mark.parametrize("text", blocks("python"))
def test_each_program_in_the_manual_runs(examples, text):
    names = runpy.run_path(str(examples.write("program.py", text)))
    assert {"report", "stump"} & names.keys()


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.reducta")), ids=lambda path: path.name)
def test_each_example_runs_and_says_that_it_is_synthetic(path):
    report = reducta.run(path, store=None)
    assert report.passed
    assert "synthetic" in report.title


def test_the_readme_shows_a_real_spec_and_its_real_output():
    readme = (ROOT / "README.md").read_text("utf-8")
    (output,) = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)
    assert (EXAMPLES / "risk.reducta").read_text() in readme
    assert output in reducta.render(reducta.run(EXAMPLES / "risk.reducta", store=None), "terminal")


def test_the_reference_is_that_of_the_code():
    for path, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        "reducta." + ".".join(path.parent.relative_to(ROOT).parts)
        for top in ("spec", "core", "plugins", "reports")
        for path in (ROOT / top).rglob("*.py")
    }
    assert set(listed) == {
        "reducta",
        "reducta.commands",
        "reducta.lsp",
        "reducta.service",
        *folders,
    }

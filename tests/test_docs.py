"""The manual is true: its examples run and print what it shows, and its site builds.

Each page is followed from top to bottom, as a reader would, in a copy of `examples/`:

| a block that opens with | is |
| --- | --- |
| ```LANGUAGE title="NAME.ENDING" | saved as that file, or added to it if "(continued)" follows |
| ```reducta | run as a spec |
| ```python | run as a program |
| ```sh | run, as far as its lines call `reducta`; `# exits with 1` expects that status |
| ```text title="Output" | sought in the latest output; a line `…` stands for any text |
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import reducta
from reducta.cli.main import app
from reducta.core.plugin.roles import ROLES
from tests.support import EXAMPLES, ROOT, needs, public

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

STANDS_FOR = {
    "your-data.csv": "data/atlas-2.0.csv",
    "export.csv": "data/defects.csv",
    "past.csv": "data/projects.csv",
}
PUBLIC_FOLDERS = {
    "datatrieve.arff": "datatrieve",
    "aptness.csv": "aptness",
    "bugzilla.csv": "kamei_jit",
    "coc81.arff": "effort",
    "nasa93.arff": "effort",
}


@dataclass
class Block:
    language: str
    title: str
    text: str

    @property
    def commands(self):
        """The lines that run Reducta and then end."""
        return re.findall(r"^reducta (?!serve|lsp).*", self.text, re.MULTILINE)

    @property
    def runs(self):
        if self.language == "sh":
            return bool(self.commands)
        if self.language == "reducta":
            # The tests of the git source run those that need a repository.
            return "from git(" not in self.text
        return self.language == "python"


def blocks(page):
    pattern = r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```'
    text = page.read_text("utf-8")
    return [Block(*groups) for groups in re.findall(pattern, text, re.DOTALL | re.MULTILINE)]


def run_command(line):
    for name, folder in PUBLIC_FOLDERS.items():
        if name in line:
            shutil.copy(public(f"{folder}/{name}"), name)
    # The whole study takes minutes, and has a shorter test of its own.
    line = re.sub(r"run (std:coseekmo.*) --out.*", r"check \1", line)
    result = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
    expected_status = 1 if line.endswith("# exits with 1") else 0
    assert result.exit_code == expected_status, f"{line}\n{result.output}"
    return result.stdout


def run_spec(bench, text):
    report = bench.run(text)
    assert report.passed, text
    assert all("no earlier report" in warning.message for warning in bench.warnings)
    return reducta.render(report, "terminal", full=True)


def save(block):
    name, _, remark = block.title.partition(" ")
    with Path(name).open("a" if remark == "(continued)" else "w", encoding="utf-8") as file:
        file.write(block.text)


def assert_shows(output, excerpt):
    """Checks that the excerpt's fragments are in the output, in order, however they are wrapped."""
    rest = " ".join(output.split())
    for fragment in excerpt.split("…\n"):
        _, match, rest = rest.partition(" ".join(fragment.split()))
        assert match, f"the manual shows:\n{fragment}\nbut the output is:\n{output}"


def pages_with_examples():
    for page in PAGES:
        if page != DOCS / "plugins.md" and any(block.runs for block in blocks(page)):
            name = page.relative_to(ROOT).with_suffix("").as_posix().removeprefix("docs/")
            marks = [] if name in ("README", "tutorial") else [pytest.mark.exhaustive]
            yield pytest.param(page, id=name, marks=marks)


@pytest.mark.parametrize("page", [*pages_with_examples()])
def test_the_examples_of_each_page_run_and_print_what_it_shows(bench, page):
    shutil.copytree(EXAMPLES, bench.folder, dirs_exist_ok=True)
    (bench.folder / "examples").symlink_to(".")
    for name, source in STANDS_FOR.items():
        shutil.copy(source, name)
    output = ""
    for block in blocks(page):
        if block.title == "Output":
            assert_shows(output, block.text)
        elif block.title:
            save(block)
        elif not block.runs:
            continue
        elif block.language == "sh":
            output = "".join(run_command(line) for line in block.commands)
        elif block.language == "reducta":
            output = run_spec(bench, block.text)
        else:
            runpy.run_path(str(bench.write("program.py", block.text)))


@pytest.mark.exhaustive
def test_the_package_on_the_page_about_plugins_installs_and_runs(bench):
    shutil.copytree(EXAMPLES / "data", "data")
    *files, output = [block for block in blocks(DOCS / "plugins.md") if block.title]
    for block in files:
        save(block)
    install = ["install", "--quiet", "--no-deps", "--no-build-isolation", "--target", "site", "."]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    site = str(bench.folder / "site")

    done = bench.shell("run", "team.reducta", "--full", PYTHONPATH=site)
    assert done.returncode == 0, done.stderr
    assert_shows(done.stdout, output.text)
    assert "stump(depth: 3)" in done.stdout

    bench.write("team.fixlog", "a.py: 1\nb.py 2\n")
    done = bench.shell("check", "team.reducta", PYTHONPATH=site)
    assert "team.fixlog, line 2: has no colon" in done.stderr


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.reducta")), ids=lambda path: path.name)
def test_each_example_runs_and_says_that_it_is_synthetic(path):
    report = reducta.run(path, store=None)
    assert report.passed
    assert "synthetic" in report.title


def test_the_readme_and_the_tutorial_quote_the_real_example_files():
    assert (EXAMPLES / "risk.reducta").read_text() in (ROOT / "README.md").read_text("utf-8")
    (rows,) = [block.text for block in blocks(DOCS / "tutorial.md") if block.language == "csv"]
    assert (EXAMPLES / "data" / "atlas-1.10.csv").read_text().startswith(rows)


def test_the_reference_is_that_of_the_code():
    generator = runpy.run_path(str(DOCS / "generate.py"))
    assert {"analysis", "source", *generator["TECHNIQUE_SECTIONS"]} == set(ROLES)
    for path, text in generator["pages"]().items():
        assert path.read_text("utf-8") == text, "run `make docs`"


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


def test_the_files_that_the_manual_names_exist():
    folders = "benchmarks|core|docs|editors|examples|plugins|reducta|reports|spec|tests"
    for page in PAGES:
        for path in re.findall(rf"`((?:{folders})/[\w./-]+\w/?)`", page.read_text("utf-8")):
            is_example_of_a_pattern = page == DOCS / "details" / "git.md" and path.endswith("/")
            assert (ROOT / path).exists() or is_example_of_a_pattern, f"{page.name}: {path}"


def test_the_page_on_performance_names_every_benchmark():
    commands = runpy.run_path(str(ROOT / "benchmarks" / "page.py"))["commands"]()
    scripts = {ROOT / script for script, *_ in commands}
    helpers = {ROOT / "benchmarks" / name for name in ("page.py", "repositories.py")}
    assert scripts == set(ROOT.glob("benchmarks/*.py")) - helpers


@pytest.mark.exhaustive
def test_the_site_builds_strictly_and_works_from_disk_without_a_network(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for path in tmp_path.rglob("*.html"):
        loads = re.findall(r'<(?:\w+ [^>]*src|link [^>]*href)="(.*?)"', path.read_text("utf-8"))
        assert not [address for address in loads if re.match(r"(https?:)?//", address)], path
    reference = BeautifulSoup((tmp_path / "api" / "reducta.html").read_text("utf-8"), "html.parser")
    assert [name for name in reducta.__all__ if not reference.find(id=f"reducta.{name}")] == []

    chromium = needs("Chromium", shutil.which("chromium") or shutil.which("chromium-browser"))
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        tab = playwright.chromium.launch(executable_path=chromium, args=flags).new_page()
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto((tmp_path / "gallery.html").as_uri())
        expect(tab.frame_locator("iframe.report").first.locator("h1")).to_contain_text("libuv")
        tab.get_by_role("textbox", name="Search").press_sequentially("lower approximation")
        results = tab.locator(".md-search-result__list")
        expect(results).to_contain_text("Rough sets", timeout=60_000)
    assert [url for url in requests if not url.startswith(("file:", "data:"))] == []


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {
        "reducta." + ".".join(path.parent.relative_to(ROOT).parts)
        for top in ("spec", "core", "plugins", "reports")
        for path in (ROOT / top).rglob("*.py")
    }
    folders |= {
        ".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "reducta").rglob("*.py")
    }
    assert set(listed) == folders

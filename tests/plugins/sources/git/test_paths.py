import pytest

from reducta.plugins.sources.git.paths import PathFilter

KINDS = {
    "code": """
        src/testing/runner.py spec/types.go template/parse.go packages/template-compiler/index.js
        src/main/java/org/acme/test/RepeatedTest.java core/src/jvmMain/kotlin/acme/samples/A.kt
        lib/rack/test/session.rb lib/acme/test/conn.ex lib/mix/tasks/acme.gen.html.ex
        src/acme/benchmark/clock.cpp include/benchmark/benchmark.h web/src/app/playground/page.tsx
        src/app/app.config.ts acme/setup.py src/commands/build.rs app/scripts/main.js build/build.go
        packages/cli/src/scripts/start.js tools/linker/main.cpp db/migrate/001_add.rb index.d.ts
        doc/man_docs.go public/app/plugins/panel.ts static/js/cart.js
    """,
    "configuration": """
        vitest.config.ts packages/a/rollup.config.mjs .eslintrc.cjs .github/release.py setup.py
        noxfile.py acme.gemspec app/build.gradle.kts buildSrc/src/main/kotlin/A.kt core/build.rs
        mix.exs Package.swift scripts/release.js packages/a/scripts/pack.js Makefile.am gradlew
        .github/workflows/test.yml .github/actions/test/action.yml tsconfig.test.json
    """,
    "test": """
        src/Acme.Tests/A.cs src/Acme.Tests.Unit/A.cs src/UnitTests/A.cs pkg/testdata/a.go
        src/test/java/org/acme/A.java shop-tests/src/main/java/A.java spec/lib/cart_spec.rb
        lib/acme/tests/test_a.py lib/cart_test.rb fuzz/fuzz_targets/a.rs src/Benchmark/A.cs
        src/acme/benchmark/clock_test.cpp integration_test/cases/a.exs features/cart.feature
        doc/man_docs_test.go tests/cases/a.json
    """,
    "documentation": """
        Example/App.swift sample/server.c website/src/index.js packages/create-a/template-b/main.js
        src/Button.stories.tsx lib/acme/README.md LICENSE-MIT packages/site/src/app.js
    """,
    "vendored": """
        include/fmt/bundled/core.h web/wwwroot/lib/a.js ThirdParty/zlib/zlib.h
        src/main/resources/static/ajax/libs/select2/select2.js static/lib/chart.js
    """,
    "generated": "packages/a/dist/index.js db/schema.rb api.gen.go",
    "other": "app/views/cart.html.erb src/parser.y bin/acme",
}

GROUPS = ["vendored", "generated", "tests", "documentation"]


@pytest.mark.parametrize(("include", "exclude"), [([], []), (["code"], GROUPS)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_path_tells_the_kind_of_its_file(kind, include, exclude):
    path_filter = PathFilter(include, exclude)
    kinds = {path: path_filter.kind(path.encode()) for path in KINDS[kind].split()}
    assert kinds == dict.fromkeys(kinds, kind)


@pytest.mark.parametrize(
    ("include", "exclude"),
    [
        (["docs/"], GROUPS),
        (["code", "./docs/*.go"], GROUPS),
        (["docs/man.go"], GROUPS),
        (["code"], ["tests"]),
        (["*.go"], ["vendored"]),
    ],
)
def test_include_and_exclude_can_make_a_file_product_code(include, exclude):
    path_filter = PathFilter(include, exclude)
    assert path_filter.reason_to_skip("docs/man.go") is None
    kinds = map(path_filter.kind, [b"docs/man.go", b"docs/man_test.go", b"docs/man.md"])
    assert list(kinds) == ["code", "test", "documentation"]


def test_to_include_an_ordinary_folder_changes_no_kind():
    paths = [b"src/main/java/test/A.java", b"src/test/java/A.java", b"src/vendor/a.c"]
    assert list(map(PathFilter(["src/"], GROUPS).kind, paths)) == ["code", "test", "vendored"]


@pytest.mark.parametrize(("others", "measured"), [(20, 25), (21, 21)])
def test_five_scripts_are_product_code_if_they_are_a_fifth_of_the_sources(repo, others, measured):
    repo.released(*(f"scripts/{i}.py" for i in range(5)), *(f"a/{i}.py" for i in range(others)))
    assert len(repo.files('new: "HEAD", include: "code"')) == measured


def test_settings_and_programs_among_the_documentation_are_no_documents():
    paths = "docs/a.txt docs/a.png README docs/conf.py docs/requirements.txt examples/package.json"
    is_document = PathFilter([], []).is_document
    assert [is_document(path.encode()) for path in paths.split()] == [True] * 3 + [False] * 3


def test_scripts_are_the_product_where_they_are_most_of_the_code(repo):
    repo.released("scripts/a.py", "scripts/b.py", "setup.py")
    wanted = 'new: "HEAD", include: "code"'
    assert list(repo.files(wanted)) == ["scripts/a.py", "scripts/b.py"]
    repo.commit(20, "Add the product", {"shop/a.py": "a\n", "shop/b.py": "b\n"})
    assert list(repo.files(wanted)) == ["shop/a.py", "shop/b.py"]
    assert len(repo.files('new: "HEAD", include: ["code", "tooling"]')) == 5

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
    """,
    "configuration": """
        vitest.config.ts packages/a/rollup.config.mjs .eslintrc.cjs .github/release.py setup.py
        noxfile.py acme.gemspec app/build.gradle.kts buildSrc/src/main/kotlin/A.kt core/build.rs
        mix.exs Package.swift scripts/release.js packages/a/scripts/pack.js Makefile.am gradlew
    """,
    "test": """
        src/Acme.Tests/A.cs src/Acme.Tests.Unit/A.cs src/UnitTests/A.cs pkg/testdata/a.go
        src/test/java/org/acme/A.java shop-tests/src/main/java/A.java spec/lib/cart_spec.rb
        lib/acme/tests/test_a.py lib/cart_test.rb fuzz/fuzz_targets/a.rs src/Benchmark/A.cs
        src/acme/benchmark/clock_test.cpp integration_test/cases/a.exs features/cart.feature
    """,
    "documentation": """
        Example/App.swift sample/server.c website/src/index.js packages/create-a/template-b/main.js
        src/Button.stories.tsx lib/acme/README.md LICENSE-MIT
    """,
    "vendored": "include/fmt/bundled/core.h web/wwwroot/lib/a.js ThirdParty/zlib/zlib.h",
    "generated": "packages/a/dist/index.js db/schema.rb api.gen.go",
    "other": "app/views/cart.html.erb src/parser.y bin/acme",
}


@pytest.mark.parametrize("include", [[], ["code"]])
@pytest.mark.parametrize("kind", KINDS)
def test_a_path_tells_the_kind_of_its_file(kind, include):
    path_filter = PathFilter(include, [])
    kinds = {path: path_filter.kind(path.encode()) for path in KINDS[kind].split()}
    assert kinds == dict.fromkeys(kinds, kind)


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

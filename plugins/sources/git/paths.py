"""Decides by their paths which files get a row, and which are product code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fnmatch import translate
from functools import lru_cache

from reducta.plugins.sources.git.repository import Repository, decode_name

_CODE = (
    "ada adb ads asm bash bli c c++ cbl cc cjs clj cljc cljs cob coffee cpp cr cs cts cu cxx d "
    "dart el elm erl ex exs f f03 f90 f95 fs gd go groovy h hh hpp hrl hs hxx inl ipp java jl js "
    "jsx kt kts lisp lua m mjs ml mli mm mts nim pas php pl pm ps1 pxd py pyx r R rb rkt rs s S "
    "scala scm sh sol sql sv svelte swift tcl ts tsx v vb vhd vhdl vue zig"
)
_GROUPS = {
    "code": " ".join(f"*.{ending}" for ending in _CODE.split()),
    "vendored": """
        vendor/ vendored/ _vendor/ _vendored/ third[-_]party/ [Tt]hird[Pp]arty/ 3rdparty/
        3rd[-_]party/ node_modules/ bower_components/ site-packages/ Pods/ Carthage/ .yarn/
        bundled/ /deps/ /external/ /externals/ /extern/ **/wwwroot/lib/ jquery-[0-9]*.js
        **/static/**/libs/ **/static/**/lib/*.js **/static/**/plugins/*.js **/assets/**/libs/*.js
        **/public/**/libs/*.js **/webapp/**/libs/*.js **/webapp/**/lib/*.js
    """,
    "generated": """
        generated/ __generated__/ /dist/ */dist/*.js /priv/static/ *.generated.* *_generated.*
        *.gen.go *.gen.ts *_amalgamated.* *.min.js *.min.css *.bundle.js *.map *_pb2.py
        *.pb.go *.pb.cc *.pb.h *.g.dart *.g.cs *.[Dd]esigner.cs /db/*schema.rb /db/structure.sql
        *_pb2_grpc.py *.lock package-lock.json pnpm-lock.yaml go.sum
    """,
    "tests": """
        [Tt]est/ [Tt]ests/ *[a-z.]Test/ *[a-z.]Tests/ *.Tests.*/ *.Specs/ *TestApp/ __tests__/
        __tests_*/ test-*/ tests[-_]*/ *[-_]tests/ unittests/ testsuite/ /testing/ /integration/
        *integration[-_]test/ e2e/ cypress/ /t/ /src/it/ */src/it/
        test_* test-* *[-_]test.* *_tests.* *_unittest.* *.test.* *.test-d.* *.spec.* *.cy.*
        *[a-z0-9]Test.* *[a-z0-9]Tests.* test.* tests.* conftest.py *_spec.rb *_spec.lua
        spec/*.rb */spec/*.rb spec/*.js spec/*.cr *.feature /features/support/ step_definitions*
        testdata/ test_data/ [Ff]ixture/ [Ff]ixtures/ _fixture/ *[-_]fixtures/ __fixtures__/
        testFixtures/ mocks/ __mocks__/ __snapshots__/ testutil/ testutils/ test_utils/
        *-test-utils/ *-testing-support/ playground/ playgrounds/ *-playground/
        bench/ benches/ *[-_]bench/ [Bb]enchmark/ [Bb]enchmarks/ *.Benchmarks/ __benchmarks__/
        benchsuite/ jmh/ /profiling/ *.bench.* /fuzz/ /fuzzing/ fuzz_targets/ *_fuzz.go *_fuzzer.*
    """,
    "documentation": """
        doc/ [Dd]ocs/ Documentation/ /guides/ /man/ /site/ /website/ [Ee]xamples/ *[-_]examples/
        /example/ *Example/ [Ss]amples/ *-samples/ /[Ss]ample/ /[Dd]emo/ /demos/
        /packages/site/ /packages/website/ **/create-*/template*/ *.stories.* *.md *.rst *.adoc
    """,
    "tooling": """
        .* .*/ /scripts/ /script/ /tools/scripts/ /packages/*/scripts/ /ci/ /hack/ /cmake/ /CMake/
        /build/*.js /build/*.sh /build/*.cs /[Bb]uild*.sh /[Bb]uild*.ps1 autogen.sh
        *.config.[jt]s *.config.[cm][jt]s *.config.*.[jt]s *.conf.js *.conf.cjs vitest.*
        jest.setup.* [Gg]ulpfile.* Gruntfile.* /setup.py noxfile.py conanfile.py versioneer.py
        *.gradle.kts buildSrc/ build-logic/ build-support/ /project/*.scala project.clj build.rs
        xtask/ magefile.go mix.exs Package.swift Package@*.swift build.zig
    """,
}
_CODE_ENDINGS = tuple(f".{ending}".encode() for ending in _CODE.lower().split())
_DOCUMENT = re.compile(
    r".*\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc|pod)"
    r"|(.*/)?(readme|changelog(-[\d.]+)?|changes|history|news|(un)?licen[cs]e([-_]\w+)?|copying"
    r"|notice|authors|contributors|maintainers|thanks|release[-_]notes)(\.txt)?",
    re.IGNORECASE,
)
_CONFIGURATION = re.compile(
    r".*\.(ac|am|bazel|bzl|cff|cfg|cmake|config|csproj|dist|gemspec|gradle|ini|json|m4|mk|mod|neon"
    r"|nix|pbxproj|pc\.in|podspec|properties|props|sbt|slnx?|targets|toml|txt|xml|ya?ml)"
    r"|(.*/)?((Docker|Doxy|Earth|Gem|Make|Rake|just)file|MANIFEST\.in|meson\.build"
    r"|(gradlew|mvnw)(\.\w+)?)"
)
_TEXT_DOCUMENT = re.compile(r"(?!.*(requirements|CMakeLists)).*\.txt")
# A build ships all that lies below these folders, so `org/acme/test/` is a package there.
_SHIPPED = re.compile(
    r"/src/(main|\w+Main)/(java|kotlin|scala|groovy)/|/lib/(?=.*(?<!_spec|_test)\.(rb|ex|dart)$)"
    r"|/include/(?=.*\.h(pp)?$)|/(?=doc/[^/]*(?<!_test)\.go$)"
)
_FEATURE = re.compile(r"(/src/.+)/(benchmark|playground)s?(?=/)")
_SOURCES = re.compile(r"/(src|lib)/")
_POSSIBLE_PRODUCTS = ("scripts", "script", "site", "website", "integration", "packages/site")
_MANY_FILES = 5
_PLAINLY_NO_PRODUCT = re.compile(r"^\.|example|sample|demo", re.IGNORECASE)
_WILDCARD_ONWARDS = re.compile(r"[^/]*[*?[].*")
_LINGUIST = {"linguist-vendored": "vendored", "linguist-generated": "generated"}


def is_source_file(path: bytes) -> bool:
    """Tells whether a file has the ending of a programming language.

    Args:
        path: The file's path.
    """
    return path.lower().endswith(_CODE_ENDINGS)


class PathFilter:
    """Applies the settings `include` and `exclude` to paths.

    Args:
        include: Patterns or groups of the files to keep. With none, all files are candidates.
        exclude: Patterns or groups of the files to leave out.
    """

    def __init__(self, include: Sequence[str], exclude: Sequence[str]) -> None:
        self._included = [name for name in include if name]
        self._excluded = [name for name in exclude if name]
        self._known: dict[str, str | None] = {}
        self._kinds: dict[bytes, str] = {}
        self._declared: dict[tuple[str, str], bool] = {}
        patterns = (name.removeprefix("./") for name in self._included if name not in _GROUPS)
        self._named = [_WILDCARD_ONWARDS.sub("", pattern).strip("/") for pattern in patterns]
        """The folders and files that `include` names."""
        self._product_folders: list[str] = []

    def read_layout(
        self, repository: Repository, files: Mapping[bytes, str], paths: Iterable[bytes]
    ) -> None:
        """Learns where a commit keeps its code, and what its `.gitattributes` declares.

        Args:
            repository: The repository.
            files: The blob of each file of the commit.
            paths: The paths that will be asked about.
        """
        declared = {
            (decode_name(path), _LINGUIST[name]): is_on
            for path, name, is_on in repository.attributes(files, paths, list(_LINGUIST))
        }
        sources = [decode_name(path) for path in files if is_source_file(path)]
        folders = [folder for folder in _POSSIBLE_PRODUCTS if _is_product_folder(folder, sources)]
        if (declared, folders) != (self._declared, self._product_folders):
            self._declared, self._product_folders = declared, folders
            self._known, self._kinds = {}, {}

    def kind(self, path: bytes) -> str:
        """Returns what a file is, such as `code`, `test` or `documentation`.

        Args:
            path: The file's path from the root of the repository.
        """
        if path not in self._kinds:
            self._kinds[path] = self._find_kind(path)
        return self._kinds[path]

    def _find_kind(self, path: bytes) -> str:
        name = decode_name(path)
        is_test = self._is_test(name)
        is_kept = not self.reason_to_skip(name)
        if self._included and is_kept and is_source_file(path) and not is_test:
            return "code"
        for group in ("vendored", "generated"):
            if self._matches(name, group):
                return group
        if _DOCUMENT.fullmatch(name):
            return "documentation"
        if is_test:
            return "test"
        if self._matches(name, "documentation"):
            return "documentation"
        is_code = self._included or self._matches(name, "code")
        if is_code and is_kept:
            return "code"
        is_configuration = _CONFIGURATION.fullmatch(name) or self._matches(name, "tooling")
        return "configuration" if is_configuration else "other"

    def _is_test(self, path: str) -> bool:
        """Tells a test from the settings that run it, such as `.github/workflows/test.yml`."""
        if _CONFIGURATION.fullmatch(path):
            return not path.startswith(".") and self._matches(
                path.rpartition("/")[0] + "/", "tests"
            )
        return self._matches(path, "tests")

    def doubtful_folders(self, files: Iterable[bytes]) -> list[str]:
        """Returns the top folders that hold much source code, and that only a guess leaves out.

        Args:
            files: The paths of a commit's files.
        """
        sources = list(filter(is_source_file, files))
        measured = [_top_folder(path) for path in sources if self.kind(path) == "code"]
        guessed = Counter(
            _top_folder(path)
            for path in sources
            if self.kind(path) in ("documentation", "configuration")
        )
        return [
            folder
            for folder, count in guessed.items()
            if count >= max(_MANY_FILES, len(measured) / 3)
            if folder not in ("", *measured) and not _PLAINLY_NO_PRODUCT.search(folder)
        ]

    def is_product(self, path: bytes) -> bool:
        """Tells whether a file is part of the product, as its code and its templates are.

        Args:
            path: The file's path from the root of the repository.
        """
        return self.kind(path) in ("code", "other") and not self.reason_to_skip(decode_name(path))

    def is_document(self, path: bytes) -> bool:
        """Tells whether a file is documentation, and not a program or its settings among it.

        Args:
            path: The file's path from the root of the repository.
        """
        if self.kind(path) != "documentation" or is_source_file(path):
            return False
        name = decode_name(path)
        return bool(_TEXT_DOCUMENT.fullmatch(name) or not _CONFIGURATION.fullmatch(name))

    def reason_to_skip(self, path: str) -> str | None:
        """Returns why a file is left out, or None if it is kept.

        Args:
            path: The file's path from the root of the repository.
        """
        if path not in self._known:
            self._known[path] = next(self._reasons(path), None)
        return self._known[path]

    def _reasons(self, path: str) -> Iterator[str]:
        for name in self._excluded:
            if self._matches(path, name):
                yield name if name in _GROUPS else f"`{name}`"
        if self._included and not any(self._matches(path, name) for name in self._included):
            yield "not included"

    def _matches(self, path: str, name: str) -> bool:
        """Tells whether a path is in a group, or matches a user's pattern."""
        if name not in _GROUPS:
            return _patterns(name).match(f"/{path}")
        if (path, name) in self._declared:
            return self._declared[path, name]
        if name == "code":
            return _patterns(name).match(f"/{path}") and not self._matches(path, "tooling")
        # In a folder that is known to be the product, only the rest of the path counts.
        for place in filter(None, [*self._named, *self._product_folders]):
            above, found, below = f"/{path}".partition(f"/{place}/")
            if path == place or (found and _is_in_group(above + found, name)):
                path = below
        return _is_in_group(f"/{path}", name)


def _top_folder(path: bytes) -> str:
    folder, slash, _ = decode_name(path).partition("/")
    return folder if slash else ""


def _is_product_folder(folder: str, sources: Sequence[str]) -> bool:
    """Tells whether a folder holds too many of the source files to be only an aid to the rest."""
    count = sum(path.startswith(f"{folder}/") for path in sources)
    if folder.startswith("script") and count >= _MANY_FILES:
        return 5 * count >= len(sources)
    return 2 * count > len(sources)


def _is_in_group(path: str, group: str) -> bool:
    """Matches a path to a group, without the part of it that names the product's own modules."""
    if group == "tooling" and (sources := _SOURCES.search(path)):
        path = path[: sources.end()]
    elif group in ("tests", "documentation") and not _DOCUMENT.fullmatch(path):
        shipped = _SHIPPED.search(path)
        path = path[: shipped.end()] if shipped else _FEATURE.sub(r"\1", path)
    return _patterns(group).match(path)


class _Patterns:
    """Matches paths as `.gitignore` does.

    A pattern with no `/` before its end matches a name at any depth, one that ends in `/` matches a
    folder, and any other path is matched from the root.
    """

    def __init__(self, name: str) -> None:
        files, folders, paths = [], [], []
        for pattern in _GROUPS[name].split() if name in _GROUPS else [name]:
            bare = pattern.rstrip("/")
            if "/" in bare:
                whole = f"/{bare.removeprefix('./').lstrip('/')}".replace("/**/", "/*")
                paths += [f"{whole}/*", *([whole] if bare == pattern else [])]
            else:
                folders += [bare] if bare != pattern or not re.search(r"[*?[]", bare) else []
                files += [bare] if bare == pattern else []
        patterns = ("|".join(map(translate, group)) or "(?!)" for group in (files, folders, paths))
        self._file, folder, self._path = (re.compile(pattern).match for pattern in patterns)
        self._folder = lru_cache(maxsize=4096)(folder)

    def match(self, path: str) -> bool:
        """Tells whether a path, with a `/` before it, matches."""
        *folders, name = path.split("/")[1:]
        return bool(any(map(self._folder, folders)) or self._file(name) or self._path(path))


_patterns = lru_cache(maxsize=256)(_Patterns)

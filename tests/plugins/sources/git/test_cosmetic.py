import pytest

from reducta.plugins.sources.git.changes.lines import code_of, is_same_code, syntax_of
from tests.plugins.sources.git.building import lines
from tests.support import column

# Each source has the word `OLD` in one place, where the edit puts `NEW`.
IN_COMMENTS = [
    ("c", "f(); /* a\nOLD\n*/\ng();"),
    ("cs", '/// <summary>OLD</summary>\nvar path = @"c:\\";'),
    ("ex", 'defmodule A do\n  @moduledoc """\n  It\'s "OLD".\n  """\nend'),
    ("ex", '  @doc ~S"""\n  OLD\n  """\n  def f, do: 1'),
    ("go", "var a = `\\`\nx := 1 // OLD"),
    ("hs", "{- a\nOLD -}\nf' = 1"),
    ("java", "/**\n * It's OLD.\n */\nclass A {}"),
    ("js", "const quote = /['\"`]/;\n/** @param {OLD} a */\nf(a / 2);"),
    ("jsx", "<p>{/* OLD */}</p>"),
    ("lua", "--[[\nOLD\n]]\nf()"),
    ("makefile", "# OLD\nall:\n\tcc a.c"),
    ("php", "<?php\n/**\n * @param int $a OLD\n */\nf('it\\'s');"),
    ("php", "<?php\nf(); # OLD"),
    ("pl", "f();\n\n=head1 OLD\n\n=cut\n"),
    ("py", '"""OLD"""\n\nimport a'),
    ("py", 'def f(\n    a,\n):\n    r"""Why.\n\n    OLD\n    """\n    return a'),
    ("py", "A = 1\n'''OLD'''\n"),
    ("rb", "=begin\nOLD\n=end\nf"),
    ("rb", 'a = <<~SQL\n  it\'s\nSQL\nputs "#{a}" # OLD'),
    ("rs", "fn f<'a>(a: &'a str, b: char = '\"') {}\n/// OLD\n//! It's so.\nfn g() {}"),
    ("sh", "echo '\\' $# # OLD"),
    ("sql", "select 'it''s' -- OLD\nfrom a"),
    ("vue", "<template>\n  <!--\n  OLD\n  -->\n</template>"),
    ("yml", "a: |\n  b\n# OLD\nc: 1"),
]
IN_CODE = [
    ("c", "#include <OLD.h>"),
    ("c", "a = b\n  * OLD;"),
    ("cpp", 'auto a = R"x(\n// OLD\n)x";'),
    ("cs", 'var a = @"\n// OLD\n";'),
    ("ex", 'a = """\n# OLD\n"""'),
    ("go", "//go:build OLD\n\npackage a"),
    ("go", '/*\n#include <a.h>\nint OLD;\n*/\nimport "C"'),
    ("go", "a := `\n// OLD\n`"),
    ("hs", "{-# LANGUAGE OLD #-}"),
    ("java", 'String a = """\n  // OLD\n  """;'),
    ("js", 'f("a //OLD")'),
    ("js", "a = `\n/* OLD */\n`"),
    ("js", "a = /x\\/*OLD/"),
    ("js", "import(/* webpackChunkName: 'OLD' */ './a')"),
    ("lua", "a = [[\n-- OLD\n]]"),
    ("php", "<?php\n#[OLD]\nclass A {}"),
    ("php", '<?php\n/**\n * @Route("/OLD")\n */'),
    ("php", "<?php\n$a = <<<'TEXT'\n# OLD\nTEXT;"),
    ("py", "#!/usr/bin/OLD"),
    ("py", "# -*- coding: OLD -*-"),
    ("py", "x = a // OLD"),
    ("py", 'A = """\n# OLD\n"""'),
    ("py", 'run(\n    """\n    OLD\n    """\n)'),
    ("py", 'A = \\\n    """OLD"""\n'),
    ("rb", "# frozen_string_literal: OLD"),
    ("rb", "a = <<~TEXT\n  # OLD\nTEXT"),
    ("rb", 'a = "\n  #{OLD}\n"'),
    ("rs", 'let a = r#"\n" // OLD\n"#;'),
    ("rs", "#[cfg(OLD)]"),
    ("sh", "echo ${#OLD}"),
    ("sh", "cat << EOF\n# OLD\nEOF"),
    ("sql", "select /*+ OLD */ 1"),
    ("sql", "select '\n-- OLD\n'"),
    ("ts", '/// <reference types="OLD" />'),
    ("txt", "# OLD"),
    ("yml", "a: |\n  b\n  # OLD\nc: 1"),
]


@pytest.mark.parametrize(("language", "source"), IN_COMMENTS + IN_CODE)
def test_an_edit_is_cosmetic_only_inside_a_comment(language, source):
    versions = source.encode(), source.replace("OLD", "NEW").encode()
    assert is_same_code(*versions, syntax_of(language)) is ((language, source) in IN_COMMENTS)


@pytest.mark.parametrize(
    ("language", "before", "after", "same"),
    [
        ("go", "x := 1", "// Why.\nx  :=  1 // So.", True),
        ("c", "if (a)\n{\n\tf(a,b);\n}\n", "if (a) {\r\n  f(a,\r\n    b);\r\n}", True),
        ("py", "f(a, b)", "f(\n    a, b\n)", True),
        ("py", "def f():\n    g()", 'def f():\n    """Why."""\n\n    g()', True),
        ("sh", "if a; then\nb\nfi", "if a; then\n  b\nfi", True),
        ("cs", "\ufeffusing A;", "\ufeff// Why.\nusing A;", True),
        ("c", "check();", "/*\ncheck();\n*/", False),
        ("c", "a = b - -c;", "a = b--c;", False),
        ("c", "#define F(x) x", "#define F (x) x", False),
        ("css", "a .b {}", "a.b {}", False),
        ("js", 'f("a b")', 'f("ab")', False),
        ("js", "a.split(/, /)", "a.split(/,/)", False),
        ("js", "return {a}", "return\n{a}", False),
        ("js", "a();\nb();", "b();\na();", False),
        ("makefile", "a:\n\tb", "a:\n b", False),
        ("py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()", False),
        ("py", "not a", "nota", False),
        ("rb", "puts a", "puts\na", False),
        ("sh", "rm -r /tmp/a", "rm -r / tmp/a", False),
        ("yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2", False),
    ],
)
def test_layout_is_cosmetic_only_where_it_has_no_meaning(language, before, after, same):
    assert is_same_code(before.encode(), after.encode(), syntax_of(language)) is same


def test_the_lines_of_a_diff_that_are_only_comments_have_no_code():
    comments = ["/**", " * Why.", " *", " */ ", "\t// So.\r", "/* So. */", ""]
    code = ["*p = 1;", "/* why */ f();", "//go:build linux", "+ 1", "*/ g();"]
    diff = "".join(f"\n+{line}" for line in comments + code).encode()
    expected = [b""] * len(comments) + [line.replace(" ", "").encode() for line in code]
    assert code_of(diff, syntax_of("go")) == expected


def test_whole_files_tell_what_their_changed_lines_cannot(repo):
    python, c = 'def f():\n    """Why.\n\n    It is the way.\n    """\n', "/*\nSo.\n*/\ncheck();\n"
    files = {"doc.py": python, "doc.c": c, "off.c": c, "text.py": 'A = """\n# One\n"""\n'}
    files |= {"help.py": python.replace("def f():\n   ", "A ="), "auth.c": lines(9)}
    repo.commit(0, "Start", files)
    edits = {name: files[name].replace("way", "rule") for name in ("doc.py", "help.py")}
    edits |= {"doc.c": c.replace("So", "How"), "off.c": c.replace("check();", "/*\ncheck();\n*/")}
    edits |= {"text.py": 'A = """\n# Two\n"""\n', "auth.c": None, "auth.md": lines(9)}
    repo.commit(1, "Reword", edits)
    rows = repo.rows('rows: changes, base: "HEAD~1"', select="file, cosmetic")
    assert [row["file"] for row in rows if row["cosmetic"]] == ["doc.c", "doc.py"]
    past = repo.each("cosmetic", "rows: changes")
    assert (past["doc.py"], past["help.py"]) == (True, False)


def test_a_new_mode_or_submodule_commit_is_not_cosmetic(repo):
    repo.commit(0, "Start", {"a.sh": "a\n"})
    blob = repo.git("hash-object", "-w", "--stdin", input=b"# Why.\na\n")
    for entry in (f"160000,{'1' * 40},b", f"160000,{'2' * 40},b"):
        repo.git("update-index", "--add", "--cacheinfo", entry)
        repo.git("commit", "-qm", "Update b")
    repo.git("update-index", "--cacheinfo", f"100755,{blob},a.sh")
    repo.git("commit", "-qm", "Explain")
    assert not any(column(repo.rows('rows: changes, base: "HEAD~2"'), "cosmetic"))


def test_a_test_is_deleted_if_it_is_emptied_or_renamed_to_no_test(repo):
    names = ["a_test.go", "b_test.go", "c_test.go", "d_test.go", "e_test.go", "f_test.go"]
    texts = {name: "package shop\n" + lines(9, name) for name in names}
    repo.commit(0, "Start", texts)
    moves = {"a_test.go": "a.go", "b_test.go": "b_test.go.off", "c_test.go": "x/c_test.go"}
    edits = dict.fromkeys(moves) | {new: texts[old] for old, new in moves.items()}
    edits |= {"d_test.go": "", "e_test.go": "package shop\n", "f_test.go": ["more"]}
    repo.commit(1, "Tidy", edits)
    rows = repo.rows("rows: commits", select="tests_changed, tests_deleted, deleted_tests")
    assert column(rows, "deleted_tests") == [None, "a_test.go, b_test.go, d_test.go, e_test.go"]
    assert (rows[1]["tests_changed"], rows[1]["tests_deleted"]) == (2, 4)

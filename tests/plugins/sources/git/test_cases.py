"""Tests how test cases and the marks that skip them are found in a diff."""

from zlib import crc32

import pytest

from reducta.plugins.sources.git.changes.cases import find_cases
from reducta.plugins.sources.git.changes.file_diffs import FileDiff


@pytest.mark.parametrize(
    ("ending", "text", "names", "skips"),
    [
        ("py", "  async def test_a(self):\ndef helper():\n# def test_b():", ["test_a"], 0),
        ("py", "@unittest.skip('slow')\n@pytest.mark.skipif(x)\ndef test_a():", ["test_a"], 1),
        ("go", "func TestA(t *T) {\n\tt.Skip()\n\tif x {\n\t\tt.Skip()", ["TestA"], 1),
        ("go", "func (s *Suite) TestB() {\nfunc testHelper(t *T) {", ["TestB"], 0),
        ("ts", "it('a', () => {\ntest.skip(`b`, f)\nitem('c')\nit(\n  'd',", ["a", "b", "d"], 1),
        ("rb", "  it \"adds\" do\n  xit 'waits' do\n  def test_c", ["adds", "waits", "test_c"], 1),
        ("java", "@Test\n@Timeout(5)\npublic void testA() {\n@TestOnly", ["testA"], 0),
        ("java", "@Test void a() {\n@Test\n@Disabled\nvoid b() {", ["a", "b"], 1),
        ("java", "public void testA() {\nvoid testHelper(int n) {", ["testA"], 0),
        ("cs", "[Fact]\npublic async Task Adds()", ["Adds"], 0),
        ("rs", "#[cfg(test)]\n#[tokio::test]\n#[ignore]\nasync fn a() {\n#[test]", ["a", ""], 1),
        ("zig", 'test "adds" {', ["adds"], 0),
        ("cc", "TEST_F(Cart, Adds) {", ["Cart, Adds) {"], 0),
        ("txt", "def test_a():", [], 0),
    ],
)
def test_cases_are_found_by_name(ending, text, names, skips):
    path = f"a.{ending}".encode()
    file = FileDiff(path, path, "added", 0, 0, True, False, [], [], [])
    found = find_cases(file, f"\n{text}".replace("\n", "\n+").encode())
    assert list(found.added_cases) == [crc32(name.encode()) for name in names]
    assert (list(found.deleted_cases), found.skips) == ([], skips)

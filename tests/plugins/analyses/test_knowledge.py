"""`knowledge` on histories that can be checked by hand."""

import pandas as pd
import pytest

from reducta.plugins.analyses.knowledge.analysis import knows

OLD, NOW = "2020-01-01", "2024-06-01"


def analyse(bench, *edits):
    columns = ["current_file", "lines", "author", "added", "time"]
    frame = pd.DataFrame(edits, columns=columns).astype({"time": "datetime64[s]"})
    return bench.analyse(frame, "knowledge", "size lines")


def areas(result):
    return [(row["area"], row["known_to"], row["lines"]) for row in result.tables["areas"]]


@pytest.mark.parametrize(
    ("size", "wrote", "edits", "expected"),
    [
        (10, 1, 1, False),
        (3, 3, 1, True),
        (400, 39, 4, False),
        (400, 40, 1, True),
        (9_000, 100, 1, True),
        (9_000, 5, 5, True),
    ],
)
def test_a_small_edit_is_no_knowledge(size, wrote, edits, expected):
    assert knows(size, wrote, edits) is expected


def test_areas_are_folders_where_they_can_be_and_changing_code_comes_first(bench):
    result = analyse(
        bench,
        ("src/pay/a.py", 100, "ann", 100, OLD),
        ("src/pay/b.py", 100, "ann", 100, NOW),
        ("src/pay/b.py", 100, "bob", 1, NOW),
        ("src/old.py", 500, "cy", 500, OLD),
        ("src/both.py", 300, "ann", 200, OLD),
        ("src/both.py", 300, "bob", 100, OLD),
        ("src/both.py", 300, None, 300, "2030-01-01"),
    )
    assert areas(result) == [("src/pay/", "only ann", 200), ("src/old.py", "nobody active", 500)]
    assert result.findings[:2] == [
        "Of the 1,000 lines, 20% are known to only one active person, and 50% to none. "
        "The most that one person alone knows is 20% (ann).",
        "Only ann knows 200 lines in `src/pay/`, which had 2 edits in the last year.",
    ]


def test_an_edit_to_a_file_that_is_gone_keeps_its_author_active(bench):
    edits = [
        ("a.py", 50, "ann", 50, OLD),
        ("a.py", 50, "bob", 50, NOW),
        (None, None, "ann", 1, NOW),
    ]
    assert analyse(bench, *edits).findings[0] == "At least two active people know every file."


def test_one_person_gets_one_sentence_and_no_list(bench):
    result = analyse(bench, ("a.py", 50, "ann", 50, OLD), ("b.py", 50, "ann", 50, NOW))
    assert len(result.findings) == 1
    assert result.findings[0].startswith("One person made every change")
    assert areas(result) == []


def test_the_last_active_person_is_shown_only_what_they_do_not_know(bench):
    result = analyse(bench, ("a.py", 25, "cy", 25, OLD), ("b.py", 75, "ann", 75, NOW))
    assert result.findings[0].startswith("Only one person is still active. They know 75% of the")
    assert areas(result) == [("a.py", "nobody active", 25)]


def test_a_history_with_no_file_of_today(bench):
    result = analyse(bench, ("a.py", 0, "ann", 1, NOW))
    assert result.findings == ["No file of today has a dated edit by a person."]

"""The words by which a spec says how its report reads: heading, detail, noun, label, message."""

import pytest

from reducta import ReductaError
from reducta.core import api

FILES = 'data d from "files.csv" { id file; noun "file"; label { fixes "recent fixes" } }\n'


@pytest.fixture
def run(bench):
    bench.write("files.csv", "file,team,fixes\na.py,x,4\nb.py,x,0\nc.py,y,9\n")
    bench.write("teams.csv", "team,fixes\nx,1\ny,2\n")
    return bench.run


def labels(analysis):
    return {c.name: c.label for c in analysis.layouts["rows"].columns if c.label}


def test_any_analysis_takes_a_heading_and_may_be_detail(run):
    report = run(FILES + 'table a on d { heading "Files" }\ntable b on a { detail }')
    assert (report["a"].heading, report["a"].detail) == ("Files", False)
    assert (report["b"].heading, report["b"].detail, report["b"].stands_on) == (None, True, ["a"])


def test_a_heading_changes_the_report_and_not_the_analysis(run):
    plain, headed = (run(FILES + f"table a on d {{ {block} }}") for block in ("", 'heading "F"'))
    assert plain.id != headed.id
    assert plain["a"].key == headed["a"].key
    assert "heading" not in plain["a"].model_dump()


def test_a_noun_and_a_label_change_the_analysis(run):
    specs = [FILES, FILES.replace('"file"', '"module"'), FILES.replace("recent", "old")]
    assert len({run(spec + "table a on d")["a"].key for spec in specs}) == 3


def test_the_words_follow_the_rows_through_data_and_results(run):
    report = run(
        FILES
        + 'data teams from "teams.csv" { noun "team"; label { fixes "fixes by the team" } }\n'
        + "data joined from d { join teams { on team } }\n"
        + "table listed on joined\n"
        + "table again on listed\n"
        + "table grouped on again { by team }\n"
        + "data doubled from d { derive fixes = 2 * fixes }\n"
        + "table replaced on doubled"
    )
    assert report["again"].layouts["rows"].noun == ("file", "files")
    assert labels(report["again"]) == {"fixes": "recent fixes", "teams.fixes": "fixes by the team"}
    assert report["grouped"].layouts["rows"].noun is None
    assert labels(report["replaced"]) == {}


@pytest.mark.parametrize(
    ("words", "plural"),
    [
        (["file"], "files"),
        (["class"], "classes"),
        (["story"], "stories"),
        (["day"], "days"),
        (["person", "people"], "people"),
    ],
)
def test_plurals(words, plural):
    assert api.Noun.of(*words).counted(2) == f"2 {plural}"


@pytest.mark.parametrize(
    ("settings", "finding"),
    [
        ("that fixes < 5", "Fails: `fixes < 5` (broken on 1 of 3 files: `c.py`)."),
        (
            'that fixes < 5; message "Review them."',
            "Fails: Review them (this applies to 1 of 3 files).",
        ),
        (
            'that fixes < 0; message "Look"; severity warn',
            "Warning: Look (this applies to 3 files).",
        ),
        ('that fixes < 50; message "Review them"', "Holds: `fixes < 50` (3 files checked)."),
    ],
)
def test_a_gate_speaks_with_its_message_and_the_noun(run, settings, finding):
    assert run(FILES + f"expect e on d {{ {settings} }}")["e"].findings == [finding]


@pytest.mark.parametrize(
    ("spec", "error"),
    [
        ('data d from "files.csv" { label { fixs "x" } }', "no column called `fixs`"),
        ('data d from "files.csv" { label { fixes } }', "must be one piece of text"),
        ('data d from "files.csv" { noun "" }', "the word for one row"),
        ('data d from "files.csv" { noun "a"; noun "b" }', "set twice"),
        (FILES + 'table a on d { headng "x" }', "`heading`"),
        (FILES + "table a on d { heading }", "needs a value"),
    ],
)
def test_mistakes_are_explained(run, spec, error):
    with pytest.raises(ReductaError, match=error):
        run(spec)

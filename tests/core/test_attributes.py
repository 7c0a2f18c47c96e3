"""What `*` leaves out, and what a target means."""

import numpy as np
import pandas as pd
import pytest

from tests.support import by, column, public


@pytest.fixture
def modules():
    random = np.random.default_rng(3)
    rows = 120
    bugs = random.poisson(0.5, rows)
    return pd.DataFrame(
        {
            "path": [f"src/f{n}.c" for n in range(rows)],
            "summary": [f"the thing number {n} went quite wrong" for n in range(rows)],
            "line": np.arange(rows) + 100,
            "ticket_id": random.permutation(rows) * 7,
            "loc": random.permutation(rows) * 3 + 10,
            "effort": np.sort(random.random(rows)),
            "kind": random.choice(["a", "b"], rows),
            "same": 1,
            "nothing": None,
            "opened": pd.date_range("2021-01-01", periods=rows),
            "release": random.choice(["1.0", "2.0"], rows),
            "bugs": bugs,
            "fixes": bugs * 2,
            "fix_hours": np.where(bugs > 0, random.random(rows), np.nan),
        }
    )


def left_out(analysis):
    return {row["attribute"]: row["reason"] for row in analysis.tables["left_out"]}


def test_star_leaves_out_all_that_would_leak_or_mislead(bench, modules):
    derives = "derive bad = bugs > 0\nderive density = bugs / loc\nderive big = loc > 100"
    found = bench.analyse(modules, "logistic", "target bad", derives)
    assert left_out(found) == {
        "path": "an identifier",
        "summary": "free text",
        "line": "an identifier",
        "ticket_id": "an identifier",
        "same": "constant",
        "nothing": "empty",
        "opened": "a date",
        "release": "names the project or release",
        "bugs": "a source of the target",
        "fixes": "gives the target away",
        "fix_hours": "gives the target away",
        "bad": "the target",
        "density": "computed from the target's source",
    }
    assert sorted(column(found.tables["screen"], "attribute")) == ["big", "effort", "kind", "loc"]
    assert "`fixes` and `fix_hours` (gives the target away)" in found.notes[0]


def test_lineage_is_kept_through_a_table(bench, modules):
    spec = (
        "table t on d { select loc, bugs, noisy = bugs + effort * 9 }\nlogistic a on t { target "
        "bugs > 0 }"
    )
    assert "noisy" in left_out(bench.run(spec, data={"d": modules})["a"])


def test_the_weights_sources_are_left_out(bench, modules):
    found = bench.analyse(modules, "logistic", "target bugs > 0; weight 1 + effort; select l*, e*")
    assert left_out(found)["effort"] == "a source of the weight"


def test_what_is_named_is_used_with_a_note(bench, modules):
    found = bench.analyse(modules, "roughset", "target bugs > 0; select fixes, line")
    assert found.tables["summary"][0]["attributes"] == 2
    assert "`fixes` is used as named, but alone gives the target away." in found.notes


def test_a_count_beside_its_flag_is_left_out_of_real_data(bench):
    found = bench.analyse(
        public("yatish/jruby-1.1.csv"),
        "roughset",
        "target RealBug; reducts none; rules none",
        "ignore Heu*",
    )
    assert left_out(found)["RealBugCount"] == "gives the target away"
    assert left_out(found)["File"] == "an identifier"


@pytest.mark.parametrize(
    ("faulty", "clean"),
    [
        ("true", "false"),
        ("Y", "N"),
        ("yes", "NO"),
        ("1", "0"),
        ("buggy", "clean"),
        ("Defective", "ok"),
        ("1", "-1"),
    ],
)
@pytest.mark.parametrize("faulty_first", [True, False])
def test_the_faulty_label_is_known_by_its_word_and_not_its_place(
    bench, faulty, clean, faulty_first
):
    labels = f"{faulty},{clean}" if faulty_first else f"{clean},{faulty}"
    rows = "".join(f"{x},{faulty if x in (3, 5, 9) else clean}\n" for x in (3, 1, 5, 4, 9, 2, 2))
    path = bench.write(
        "d.arff", f"@relation r\n@attribute x real\n@attribute c {{{labels}}}\n@data\n{rows}"
    )
    found = bench.analyse(path, "logistic", "target c; select x")
    assert found.tables["fit"][0]["faulty"] == 3
    assert by(found.tables["coefficients"], "term")["x"]["estimate"] > 0


@pytest.mark.parametrize("labels", [("good", "bad"), ("1", "2")])
def test_other_labels_need_a_condition(bench, labels):
    data = "x,c\n" + "".join(f"{x},{labels[x % 2]}\n" for x in range(6))
    assert "write a condition: `target c " in bench.fault(
        bench.analyse, data, "logistic", "target c"
    )


def test_rows_with_an_unknown_target_are_never_trained_on(bench):
    found = bench.analyse(
        "x,bug\n1,0\n5,?\n2,1\n7,\n1,1\n2,0\n", "logistic", "target bug; select x"
    )
    assert found.tables["fit"][0]["n"] == 4
    assert column(found.tables["predictions"], "row") == [1, 3, 5, 6]
    assert found.notes[0] == "The target is unknown on 2 rows, left out here."


@pytest.mark.parametrize("kind", ["roughset", "logistic", "compare"])
@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        ("", "", "the file is empty"),
        ("x,bug\n", "", "has no rows of data"),
        ("x,bug\n1,0\n2,0\n", "", "has one class only"),
        ("x,bug\n1,\n2,\n", "", "is missing on every row"),
        (
            "x,y,bug\n1,,0\n1,,1\n1,,0\n1,,1\n",
            "",
            "no attribute is left to learn from (`x` (constant); `y` (empty)",
        ),
        ("x,y,bug\n1,,0\n2,,1\n", "select x, y", "`y` is missing on every row"),
        ("x,w,bug\n1,-1,0\n2,1,1\n", "weight w", "the weight `w` is negative on 1 row"),
    ],
)
def test_bad_input_names_its_cause(bench, kind, data, settings, cause):
    assert cause in bench.fault(bench.analyse, data, kind, f"target bug\n{settings}")


def test_a_part_that_cannot_be_analysed_is_skipped_and_fails_an_expectation(bench):
    bench.write("a.csv", "x,bug\n1,0\n2,1\n1,0\n3,1\n")
    bench.write("b.csv", "x,bug\n1,0\n2,0\n")
    report = bench.run(
        """
        data d from "*.csv"
        roughset r on d { target bug }
        expect all on r.summary { that quality == 1 }
        expect one on r.summary { that quality == 1; where project == "a" }
        """
    )
    assert column(report["r"].tables["summary"], "project") == ["a"]
    assert report["r"].notes[0].startswith("b is skipped: the target `bug` has one class only")
    assert (report["all"].passed, report["one"].passed) == (False, True)


def test_a_file_sorted_by_size_keeps_its_size(bench):
    data = "loc,metric,ref,bug\n" + "".join(
        f"{10 + 3 * n},{10 + n * n},{900 + 7 * n + n % 3},{int(n % 4 == 0)}\n" for n in range(40)
    )
    assert left_out(bench.analyse(data, "logistic", "target bug")) == {
        "ref": "an identifier",
        "bug": "the target",
    }


def test_a_leak_with_a_slip_or_on_some_rows_is_left_out_and_a_near_one_noted(bench):
    random = np.random.default_rng(0)
    bug = np.arange(300) % 3 == 0
    frame = pd.DataFrame(
        {"x": random.random(300), "bug": bug, "slip": bug * (1 + random.random(300))}
    )
    frame["reported"] = np.where(bug & (random.random(300) < 0.6), 1.0, np.nan)
    frame["near"] = frame.slip.mask(frame.index < 20, 0)
    frame.loc[0, "slip"] = 0
    found = bench.analyse(frame, "roughset", "target bug")
    assert set(left_out(found)) == {"bug", "slip", "reported"}
    assert "`near` nearly gives the target away" in " ".join(found.notes)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("select exp(loc * 1.9)", "too extreme to compute with"),
        ("weight bugs / 10", "has fractions, so its"),
        ("select -loc", "write `* except loc`"),
    ],
)
def test_what_would_give_a_wrong_model_is_refused(bench, modules, settings, cause):
    assert cause in bench.fault(bench.analyse, modules, "logistic", f"target bugs > 0; {settings}")


def test_yes_and_no_compare_alike_however_each_file_spells_them(bench):
    for name, rows in {"a": "1\n0", "b": "Y\nN", "c": "true\nfalse"}.items():
        bench.write(f"{name}.csv", f"bug\n{rows}\n")
    report = bench.run(
        'data d from "*.csv"\ntable t on d { select n = count(bug == 1), m = count(bug != "N") }'
    )
    assert [(row["n"], row["m"]) for row in report["t"].tables["rows"]] == [(1, 1)] * 3


def test_a_second_label_of_faults_is_left_out_and_an_earlier_count_is_not(bench):
    random = np.random.default_rng(0)
    names = ["HeuBugCount", "post_defects", "prior_bugs", "default_args", "debugCalls"]
    frame = pd.DataFrame(random.poisson(2, (80, 5)), columns=names)
    frame["bug_type"], frame["RealBug"] = random.choice(list("abc"), 80), random.random(80) < 0.3
    found = bench.analyse(frame, "logistic", "target RealBug")
    assert list(found["left_out"].attribute) == ["HeuBugCount", "post_defects", "RealBug"]

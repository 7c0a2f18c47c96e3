"""Params and `use`."""

import pytest

from reducta.spec.reading import read_spec
from tests.support import column

DATA = "name,loc,bug\na,10,0\nb,20,1\nc,30,1\n"
SPEC = """
    param source = "d.csv"
    param least = 15
    param shown = name, loc
    param wanted = bug > 0
    data d from source { where loc >= least and wanted }
    table t on d { select shown }
"""


@pytest.fixture(autouse=True)
def _data(bench):
    bench.write("d.csv", DATA)


@pytest.mark.parametrize(
    ("params", "rows"),
    [
        ({}, [["b", 20], ["c", 30]]),
        ({"least": "25"}, [["c", 30]]),
        ({"least": 25.5}, [["c", 30]]),
        ({"shown": "bug, loc"}, [[1, 20], [1, 30]]),
        ({"shown": ["loc"]}, [[20], [30]]),
        ({"shown": "* except bug, loc"}, [["b"], ["c"]]),
        ({"wanted": 'name != "c"', "least": "-1"}, [["a", 10], ["b", 20]]),
    ],
)
def test_a_param_holds_any_value(bench, params, rows):
    found = bench.run(SPEC, params=params)["t"].tables["rows"]
    assert [list(row.values())[1:] for row in found] == rows


def test_a_path_is_relative_to_its_spec_but_a_set_one_to_the_shell(bench):
    bench.write("specs/a.reducta", SPEC)
    bench.write("specs/d.csv", "name,loc,bug\nnear,99,1\n")
    assert "near" in bench.shell("run", "specs/a.reducta").stdout
    assert "near" not in bench.shell("run", "specs/a.reducta", "--set", "source=d.csv").stdout


def test_set_text_stays_text(bench):
    name = 'o"dd, } #name.csv'
    bench.write(name, DATA)
    assert len(bench.run(SPEC, params={"source": name})["t"].tables["rows"]) == 2


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"least": "many"}, "the param `least` takes a number"),
        ({"lest": "1"}, "did you mean `least`?"),
        ({"wanted": "bug >"}, "the line stops after `>`"),
        ({"least": object()}, "cannot be of type object"),
    ],
)
def test_a_bad_param_is_named(bench, params, message):
    assert message in bench.fault(bench.run, SPEC, params=params)


def test_a_param_with_a_columns_name_is_an_error(bench):
    spec = 'param loc = 3\ndata d from "d.csv"\ntable t on d { where loc > 1 }'
    assert "`loc` is both a param and a column" in bench.fault(bench.run, spec)


def test_a_word_that_a_setting_knows_is_not_taken_for_a_param(bench):
    spec = 'param all = 1\ndata d from "d.csv"\ntable t on d { top all; where loc > all }'
    assert len(bench.run(spec)["t"].tables["rows"]) == 3


def test_use_includes_a_spec_as_often_as_needed(bench):
    bench.write(
        "lib/count.reducta", SPEC.replace("d.csv", "../d.csv") + "table n on t { select count(*) }"
    )
    bench.write("other.csv", DATA + "d,40,1\n")
    report = bench.run(
        """
        param floor = 25
        use "lib/count.reducta"
        use "lib/count.reducta" as strict { least floor }
        use "lib/count.reducta" as other { source "other.csv" }
        table all on n, strict.n.rows, other.n.rows
        """
    )
    assert list(report.analyses) == ["t", "n", "strict.t", "strict.n", "other.t", "other.n", "all"]
    assert column(report["all"].tables["rows"], "count(*)") == [2, 1, 3]
    assert [spec.name for spec in report.specs] == ["x.reducta", "count.reducta"]


def test_a_used_spec_can_be_given_the_data_of_its_user(bench):
    bench.write("lib.reducta", "param input = d\ntable t on input { top 1 }")
    report = bench.run('data mine from "d.csv"\nuse "lib.reducta" as a { input mine }')
    assert column(report["a.t"].tables["rows"], "name") == ["a"]


def test_statements_may_come_in_any_order(bench):
    report = bench.run('expect e on t { that loc > 0 }\ntable t on d\ndata d from "d.csv"')
    assert list(report.analyses) == ["t", "e"]
    assert report.passed


def test_params_that_double_each_other_are_refused_at_once(bench):
    lines = ["param p0 = 1", *(f"param p{n + 1} = p{n}, p{n}" for n in range(60))]
    assert "is too large" in bench.fault(bench.run, "\n".join(lines))


def test_uses_that_double_each_other_are_refused(bench):
    for n in range(15):
        bench.write(f"u{n}.reducta", f'use "u{n + 1}.reducta" as a\nuse "u{n + 1}.reducta" as b')
    bench.write("u15.reducta", "")
    assert "includes over 1,000 files" in bench.fault(bench.run, 'use "u0.reducta"')


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_saved_on_windows_is_the_same_spec(bench, encoding):
    text = 'title "Qualit\u00e9"\ndata d from "d.csv"\ntable t on d\n'
    assert bench.run(text.replace("\n", "\r\n").encode(encoding)).id == bench.run(text).id


@pytest.mark.parametrize("end", ["", " / 1", " * 0.5"])
def test_arithmetic_in_a_setting_does_not_overflow(bench, end):
    huge = " * ".join(["9" * 18] * 30) + end
    assert "`skip` cannot be" in bench.fault(bench.rows, "a\n1\n", data=f"skip {huge}")


def test_an_empty_spec_logs_nothing(bench, caplog):
    assert read_spec(bench.write("empty.reducta", "")).text == ""
    assert not caplog.records


OPTIONAL = """
    param extra = ""
    data d from "d.csv"
    data more from extra { if_set extra }
    table t on d
    table u on more { if_set extra }
"""


def test_if_set_leaves_statements_out_while_their_param_is_empty(bench):
    report = bench.run(OPTIONAL)
    assert (list(report.data), list(report.analyses), bench.warnings) == (["d"], ["t"], [])
    report = bench.run(OPTIONAL, params={"extra": "d.csv"})
    assert report["u"].tables == report["t"].tables


def test_a_gate_on_a_statement_that_is_left_out_is_an_error(bench):
    bench.write("optional.reducta", OPTIONAL)
    spec = 'use "optional.reducta" as o\nexpect e on o.u.rows { that true; empty pass }'
    assert "`o.u` is left out, because the param `extra` is empty" in bench.fault(bench.run, spec)


@pytest.mark.parametrize("value", ["", "unknown", '""', "extra, extra"])
def test_if_set_takes_one_param(bench, value):
    spec = f'param extra = ""\ndata d from "d.csv" {{ if_set {value} }}'
    assert "`if_set` takes the name of one param" in bench.fault(bench.run, spec)

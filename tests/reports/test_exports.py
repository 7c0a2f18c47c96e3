import csv
import io

import pytest

import reducta

SPEC = 'data d from "d.csv"\ntable t on d\nrank r on d { by name; higher x }'
ODD = "=50% & a_b {c} $d$ #e \\input ~^ [f]"


@pytest.fixture
def report(bench):
    bench.write("d.csv", f"name,x\n{ODD},-0.5\nplain,0.25\n")
    return bench.run(SPEC, store=".reducta")


def test_one_table_as_csv_with_no_formula(bench, report):
    done = bench.shell("show", "latest", "--table", "t.rows", "--format", "csv")
    assert list(csv.reader(io.StringIO(done.stdout)))[1] == ["d", f"'{ODD}", "-0.5"]
    assert "--table t.rows" in bench.fault(reducta.render, report, "csv")
    assert "did you mean `r.pairs`" in bench.fault(reducta.render, report, "csv", "r.pair")
    assert reducta.render(report, "csv", "pairs").startswith("project,name_a,name_b,")


def test_latex_holds_the_main_tables_with_text_as_text(bench, report):
    assert bench.shell("run", "x.reducta", "--out", "t.tex").returncode == 0
    text = (bench.folder / "t.tex").read_text()
    assert text.count(r"\begin{tabular}") == 2
    escaped = (
        r"=50\% \& a\_b \{c\} \$d\$ \#e \textbackslash{}input "
        r"\textasciitilde{}\textasciicircum{} {[}f] & $-$0.500 \\"
    )
    assert escaped in text

"""Ordinary files that tools of this sort misread. Each gives the right rows, or names the line."""

import bz2
import io
import json
import lzma
import random
import sqlite3
import zipfile
from contextlib import closing

import duckdb
import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from odf import opendocument, table, text
from xopen import xopen

import reducta
from reducta.core.data import raw
from reducta.core.data.inference import totals
from reducta.plugins.sources.tabular import grid
from tests.support import column


def read(bench, content, data="", settings="", name="d.csv"):
    content = content if isinstance(content, bytes) else content.encode()
    return bench.rows(bench.write(name, content), settings, data)


def values(bench, *cells, name="x", data=""):
    lines = [f"{name}|other", *(f"{cell}|a" for cell in cells)]
    return column(read(bench, "\n".join(lines), f'separator "|"; header true; {data}'), name)


def notes(bench):
    return " ".join(bench.report.data["d"].inputs[0].notes)


def likeliest_setting(action, *arguments, **options):
    with pytest.raises(reducta.ReductaError) as caught:
        action(*arguments, **options)
    return caught.value.diagnostics[0].setting


A, B, ALL = "a,10,1\nb,20,2\n", "c,30,0\nd,45,4\n", "Razem,105,7\n"
TOTAL_A, TOTAL_B = "Equipe A,30,3\n", "Equipe B,75,4\n"


@pytest.mark.parametrize(
    "rows",
    [
        A + B + ALL,
        ALL + A + B,
        A + TOTAL_A + B + TOTAL_B,
        A + TOTAL_A + B + TOTAL_B + ALL,
        ALL + TOTAL_A + A + TOTAL_B + B,
        TOTAL_A + A + TOTAL_B + B + ALL,
        A + "Subtotal,30,3\n" + B + "Subtotal,75,4\nTotal,105,7\n",
        A + B + "Total,105,\n",
    ],
)
def test_totals_are_found_by_their_sums(bench, rows):
    assert column(read(bench, "module,loc,faults\n" + rows), "loc") == [10, 20, 30, 45]
    assert "totals of other rows" in notes(bench)


def test_a_total_beside_an_average_in_another_number_format(bench):
    rows = "a;1.200,5;3;2,5\nb;800,0;4;1,5\nc;310,2;1;2,0\nd;90,1;5;4,0\nAlle;2.400,8;13;2,5\n"
    assert column(read(bench, "Modul;Aufwand;Fehler;Mittel\n" + rows), "Fehler") == [3, 4, 1, 5]


@pytest.mark.parametrize(
    ("rows", "line", "setting"),
    [
        ("a,3\nb,4\nc,2\nYhteensä,9\n", 5, "footer 1"),
        ("Yhteensä,9\na,3\nb,4\nc,2\n", 2, "totals drop"),
    ],
)
def test_a_sum_that_may_be_chance_names_its_line(bench, rows, line, setting):
    content = "team,n\n" + rows
    assert f"line {line}: " in bench.fault(read, bench, content)
    assert likeliest_setting(read, bench, content) == setting
    assert column(read(bench, content, setting), "n") == [3, 4, 2]
    assert len(read(bench, content, "totals keep")) == 4


def test_a_total_of_two_rows_is_asked_about(bench):
    content = "module,loc,faults\na,12,1\nb,25,2\nAlle,37,3\n"
    assert likeliest_setting(read, bench, content) == "footer 1"


def test_rows_after_a_total_are_a_footer(bench):
    content = "module,loc,faults\n" + A + B + ALL + "Średnia,26.25,1.75\n"
    assert likeliest_setting(read, bench, content) == "footer 2"


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("subtotals", [False, True])
def test_totals_in_a_long_file(bench, monkeypatch, large, subtotals):
    monkeypatch.setattr(raw, "LARGE_BYTES", 100 if large else 10**9)
    chance, lines, sizes = random.Random(1), ["module,loc"], []
    for _ in range(grid.FEW_LINES + 10):
        group = [chance.randrange(1, 900) for _ in range(50)]
        sizes += group
        lines += [f"m,{size}" for size in group]
        if subtotals:
            lines.append(f"Team,{sum(group)}")
    if not subtotals:
        lines.append(f"All,{sum(sizes)}")
    rows = read(bench, "\n".join(lines), settings="select n = count(*), loc = sum(loc)")
    assert rows == [{"n": len(sizes), "loc": sum(sizes)}]


def test_rows_that_count_up_are_no_totals(bench):
    assert len(read(bench, "module,loc,faults\na,10,1\nb,20,2\nc,30,3\n")) == 3


@pytest.mark.parametrize("cycle", [(1, 2, 3), (0, 1, 2, 3), (10, 20, 30), (3, 2, 1), (1, 1, 2)])
@pytest.mark.parametrize("rows", [60, 1200])
def test_a_column_that_repeats_a_cycle_holds_no_subtotals(bench, cycle, rows):
    lines = [f"m{row},{cycle[row % len(cycle)]},{100 + row * 37 % 91}" for row in range(rows)]
    assert len(read(bench, "\n".join(["module,trial,ms", *lines]))) == rows


@pytest.mark.parametrize("blank", [",\n", " \n", "\n"])
def test_a_blank_row_leaves_a_large_file_to_duckdb(bench, monkeypatch, blank):
    monkeypatch.setattr(raw, "LARGE_BYTES", 10)
    monkeypatch.delattr(grid.Grid, "read_rows")
    assert column(read(bench, f"k,n\na,1\n{blank}b,5\n"), "n") == [1, 5]


def sheet(bench, rows, *merges):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(bench.folder / "d.xlsx")
    return bench.folder / "d.xlsx"


def test_cells_merged_down_rows_below_a_merged_title(bench):
    rows = [["Report"], ["team", "module", "n"], ["ui", "a", 1], [None, "b", 5], ["db", "c", 2]]
    assert column(bench.rows(sheet(bench, rows, "A1:C1", "A3:A4")), "team") == ["ui", "ui", "db"]


def test_cells_merged_across_a_header(bench):
    rows = [["module", "Open", None, "Closed"], [None, "high", "low", "high", "low"]]
    path = sheet(bench, [*rows, ["a", 1, 2, 3, 4]], "A1:A2", "B1:C1", "D1:E1")
    assert bench.rows(path) == [
        {"module": "a", "Open high": 1, "Open low": 2, "Closed high": 3, "Closed low": 4}
    ]
    path = sheet(bench, [["key", "Labels"], ["A", "ui", "db"], ["B", "ui"]], "B1:C1")
    assert column(bench.rows(path), "Labels") == [["ui", "db"], ["ui"]]


def test_merged_cells_in_opendocument(bench):
    book, cells = opendocument.OpenDocumentSpreadsheet(), table.Table(name="s")
    for words in (["team", "module"], ["ui", "a"], [None, "b"]):
        cells.addElement(row := table.TableRow())
        for word in words:
            span = {"numberrowsspanned": 2} if word == "ui" else {}
            cell = table.TableCell(valuetype="string", **span) if word else table.CoveredTableCell()
            if word:
                cell.addElement(text.P(text=word))
            row.addElement(cell)
    book.spreadsheet.addElement(cells)
    book.save(str(bench.folder / "d.ods"))
    assert column(bench.rows(bench.folder / "d.ods"), "team") == ["ui", "ui"]


@pytest.mark.parametrize("writer", ["openpyxl", "xlsxwriter", "calculated"])
def test_a_formula_that_was_never_calculated(bench, writer):
    path = sheet(bench, [["k", "a", "b", "both"], ["x", 1, 4, "=B2+C2"]])
    if writer != "openpyxl":
        with xlsxwriter.Workbook(path) as book:
            cells = book.add_worksheet()
            cells.write_row(0, 0, ["k", "a", "b", "both"])
            cells.write_row(1, 0, ["x", 1, 4])
            cells.write_formula(1, 3, "=B2+C2", None, 5 if writer == "calculated" else 0)
    if writer == "calculated":
        assert column(bench.rows(path), "both") == [5]
    else:
        assert "line 2: the formula in column 4 was never" in bench.fault(bench.rows, path)
        setting = likeliest_setting(bench.rows, path)
        assert column(bench.rows(path, data=setting), "both") == [None]


PAGES = [[{"n": 1}, {"n": 2}], [{"n": 3}], []]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(json.dumps({"total_count": 3, "items": page}) for page in PAGES),
        json.dumps([{"startAt": 2 * i, "bugs": page} for i, page in enumerate(PAGES)]),
        "".join(map(json.dumps, PAGES)),
        json.dumps(PAGES),
        "".join(
            json.dumps({"data": {"edges": [{"node": n} for n in page], "pageInfo": {"end": i}}})
            for i, page in enumerate(PAGES)
        ),
    ],
)
def test_paged_json(bench, content):
    assert read(bench, content, name="d.json") == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_records_that_hold_lists_are_no_pages(bench):
    lines = [json.dumps({"module": m, "count": 1, "items": [{"name": "x"}]}) for m in "ab"]
    assert column(read(bench, "\n".join(lines), name="d.jsonl"), "module") == ["a", "b"]


def test_a_nested_object_stands_for_its_name(bench):
    status = {"self": "https://x.test/5", "description": "Done.", "name": "Resolved", "id": "5"}
    issue = {"status": status, "assignees": [{"id": "x", "login": "bob", "name": ""}]}
    issue["module"] = {"name": "a.c", "loc": 12}
    content = json.dumps([issue, issue])
    assert read(bench, content, name="d.json")[0] == {
        "status": "Resolved",
        "assignees": ["bob"],
        "module": "a.c",
        "module.loc": 12,
    }
    assert read(bench, content, "", "select status.name", "d.json")[0] == {
        "status.name": "Resolved"
    }


def test_exports_with_different_numbers_of_repeated_columns(bench):
    bench.write("a.csv", "key,Labels,Labels\nA,db,ui\n")
    bench.write("b.csv", "key,Labels\nB,ui\nC,\n")
    report = bench.run('data d from "?.csv"\ntable t on d { select key, ui = Labels == "ui" }')
    assert column(report["t"].tables["rows"], "ui") == [True, True, False]


@pytest.mark.parametrize(
    "unset",
    [
        *("0001-01-01T00:00:00Z", "1970-01-01T00:00:00Z", "1900-01-01", "9999-12-31 23:59:59"),
        "0000-00-00 00:00:00",
    ],
)
def test_a_date_that_stands_for_not_set(bench, unset):
    assert values(bench, "2024-03-21T10:00:00Z", unset) == ["2024-03-21 10:00:00", None]
    assert "missing" in notes(bench)


def test_1970_is_a_date_among_its_neighbours_and_unset_in_a_frame(bench):
    assert values(bench, "1970-01-01", "1970-02-01") == ["1970-01-01", "1970-02-01"]
    frame = pd.DataFrame({"x": pd.to_datetime(["1970-01-01 00:00", "2024-03-21 10:00"])})
    assert column(bench.rows(frame), "x") == [None, "2024-03-21 10:00:00"]


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("21/Mär/24 15:05", "2024-03-21 15:05:00"),
        ("02/avr./24 09:00", "2024-04-02 09:00:00"),
        ("21/Sept/24", "2024-09-21"),
        ("2024-03-21 15:05 PDT", "2024-03-21 22:05:00"),
        ("Thu Mar 21 15:05:00 2024 +0100", "2024-03-21 14:05:00"),
        ("Fri Mar  1 15:05:00 CET 2024", "2024-03-01 14:05:00"),
        ("Thu Mar 21 2024 15:05:00 GMT+0100 (Central European Time)", "2024-03-21 14:05:00"),
        ("March 21st, 2024 at 3:05 p.m.", "2024-03-21 15:05:00"),
        ("Donnerstag, 21. März 2024 um 15:05 Uhr", "2024-03-21 15:05:00"),
        ("mar, 19 de marzo de 2024", "2024-03-19"),
        ("21 октября 2024 г.", "2024-10-21"),  # noqa: RUF001
        ("21/paź/24 3:05 PM", "2024-10-21 15:05:00"),
        ("2024年3月21日 15:05", "2024-03-21 15:05:00"),
        ("21/三月/24 3:05 下午", "2024-03-21 15:05:00"),
        ("2024. 3. 21. 오후 3:05", "2024-03-21 15:05:00"),
        ("20240321T150500Z", "2024-03-21 15:05:00"),
        ("21/03/2024 15h05", "2024-03-21 15:05:00"),
    ],
)
def test_dates_in_other_languages_and_spellings(bench, written, moment):
    assert values(bench, written) == [moment]


def test_several_languages_in_one_column(bench):
    assert values(bench, "21/Mär/24", "02/avr./24", "21/Sept/24") == [
        *("2024-03-21", "2024-04-02", "2024-09-21")
    ]


@pytest.mark.parametrize("data", ["", 'dates "%d/%b/%y"', "dates day_first"])
def test_a_foreign_month_late_in_a_column(bench, data):
    early = [f"{day:02}/Jan/{year}" for year in range(18, 24) for day in range(1, 29)]
    assert values(bench, *early, "03/Okt/24", "04/Dez/24", data=data)[-3:] == [
        *("2023-01-28", "2024-10-03", "2024-12-04")
    ]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("Moduł;Ważność", "cp1250"),
        ("Größe der Änderung;Priorität", "cp1252"),
        ("Описание ошибки;Важность", "cp1251"),
        ("Описание ошибки;Важность", "koi8-r"),
        ("不具合の概要です;重要度", "cp932"),
        ("Moduł;Ważność", "utf-16"),
    ],
)
@pytest.mark.parametrize("rows_before", [0, 30_000])
def test_other_encodings_at_any_size(bench, monkeypatch, words, encoding, rows_before):
    monkeypatch.setattr(raw, "LARGE_BYTES", 1000)
    content = "a;b\n" + "plain;text\n" * rows_before + words
    rows = read(bench, content.encode(encoding), 'header true; where a != "plain"')
    assert ";".join(rows[0].values()) == words
    assert "read as " in notes(bench)


def test_plain_ascii_gets_no_note(bench):
    read(bench, "key,summary\nAB-1,it fails\n")
    assert not notes(bench)


def test_a_spec_is_decoded_as_data_is(bench):
    bench.write("d.csv", "Moduł,Ważność\na,1\n")
    spec = 'data d from "d.csv"\ntable t on d { select `Moduł`, `Ważność` }'
    assert bench.run(spec.encode("cp1250"))["t"].tables["rows"][0]["Ważność"] == 1


@pytest.mark.parametrize("separator", [";", "\t", " "])
def test_decimal_commas_with_no_header(bench, separator):
    rows = read(bench, "1,5;2,25\n3,5;4,75\n".replace(";", separator))
    assert [list(row.values()) for row in rows] == [[1.5, 2.25], [3.5, 4.75]]


def test_lists_that_look_like_numbers(bench):
    content = 'sprints,hours\n23,1.5\n"2,3",2\n'
    assert column(read(bench, content), "sprints") == ["23", "2,3"]
    assert column(read(bench, content, "number sprints"), "sprints") == [23, 2.3]
    assert values(bench, *"1234567", "2,3", "1,2,3")[-2:] == ["2,3", "1,2,3"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("commit", ["1234e56", "9081e02"]),
        ("id", ["1234567", "12e4567"]),
        ("Found in", ["2023.1.2", "2023.10.11"]),
        ("Target", ["2023.1.2", "2024.2.1"]),
        ("hash", ["-7234567890123456789", "12"]),
        ("region", ["EU", "APAC", "NA"]),
        ("office", ["EMEA", "NA"]),
    ],
)
def test_labels_that_look_like_something_else(bench, name, cells):
    assert values(bench, *cells, name=name) == cells


def test_na_among_other_words_is_missing(bench):
    assert values(bench, "HIGH", "LOW", "NA") == ["HIGH", "LOW", None]


@pytest.mark.parametrize("storage", ["ubigint", "decimal(38, 0)"])
@pytest.mark.parametrize("start", [17 * 10**17, 17 * 10**18])
def test_long_integer_keys_match_exactly(bench, storage, start):
    keys = f"select k::{storage} k, k % 10 n from unnest([{start + 1}, {start + 2}]) t(k)"
    duckdb.sql(keys).write_parquet("a.parquet")
    bench.write("b.csv", f"k,x\n{start + 1},yes\n")
    spec = 'data b from "b.csv"\ndata a from "a.parquet" { join b { on k } }\ntable t on a'
    assert column(bench.run(spec)["t"].tables["rows"], "x") == ["yes", None]


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "titles",
    [['"Save" does nothing', "ok"], ['"Save fails', "ok"], ['"Save fails', "ok", 'on 5"']],
)
def test_quotes_in_a_tsv_are_ordinary_characters(bench, monkeypatch, titles, large):
    monkeypatch.setattr(raw, "LARGE_BYTES", 10 if large else 10**9)
    content = "id\ttitle\tn\n" + "".join(f"1\t{title}\t1\n" for title in titles)
    assert column(read(bench, content, name="d.tsv"), "title") == titles


def test_a_tsv_from_a_spreadsheet_keeps_its_quoting(bench):
    content = 'id\ttitle\n1\t"two\nlines"\n2\t"say ""hi"""\n'
    assert column(read(bench, content, name="d.tsv"), "title") == ["two\nlines", 'say "hi"']


@pytest.mark.parametrize("odd", ['"1,5"', "\uff13", "~4"])
def test_an_odd_number_names_its_line(bench, odd):
    content = f"k,x\na,2.1\nb,7.5\nc,{odd}\n"
    assert "d.csv, line 4" in bench.fault(read, bench, content, settings="select sum(x)")


def test_durations(bench):
    written = {"1h 30m": 1.5, "26:15": 26.25, "PT1H30M": 1.5, "1 day, 2:00:00": 26, "2": 2}
    written |= {"1,5 h": 1.5, "1h30": 1.5, "2 hours and 15 minutes": 2.25, "soon": None}
    content = "k;x\n" + "".join(f"a;{cell}\n" for cell in written)
    assert column(read(bench, content, "derive h = hours(x)"), "h") == list(written.values())
    assert "`h` is missing on 1 row" in bench.report.data["d"].notes[0]


def test_working_days_and_weeks(bench):
    content = "k,x\na,1w 2d 3h\nb,0.5d\n"
    assert column(read(bench, content, "derive h = hours(x, 8)"), "h") == [59, 4]
    assert column(read(bench, content, "derive h = hours(x)"), "h") == [219, 12]
    assert "count as 24 hours" in str(bench.warnings)


@pytest.mark.parametrize("ending", ["csv.xz", "csv.bz2", "csv.zst", "csv.zip", "zip"])
def test_compressed_files(bench, ending):
    path = bench.folder / f"ant-1.7.{ending}"
    if ending.endswith("zip"):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("export.csv", "k,n\na,1\n")
    else:
        with xopen(path, "w", threads=0) as file:
            file.write("k,n\na,1\n")
    assert bench.rows(path) == [{"k": "a", "n": 1}]
    assert bench.report.data["d"].parts[0].release == "1.7"


def test_a_broken_archive_says_so(bench):
    several = io.BytesIO()
    with zipfile.ZipFile(several, "w") as archive:
        archive.writestr("a.csv", "k\n1\n")
        archive.writestr("b.csv", "k\n1\n")
    assert "holds 2 files" in bench.fault(read, bench, several.getvalue(), name="d.zip")
    for name, content in {"xz": lzma.compress(b"k\n")[:-9], "zst": bz2.compress(b"k\n")}.items():
        assert "cannot be read" in bench.fault(read, bench, content, name=f"d.csv.{name}")


def test_a_null_within_a_list(bench):
    duckdb.sql("select ['ui', NULL] labels").write_parquet("d.parquet")
    assert bench.rows(bench.folder / "d.parquet") == [{"labels": ["ui"]}]


def test_sqlite_with_full_text_search_and_json(bench):
    path = bench.folder / "d.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "create virtual table bugs using fts5(title); insert into bugs values ('it fails')"
        )
    assert bench.rows(path) == [{"title": "it fails"}]
    query = "select value from bugs, json_each('[4, 7]') where bugs match 'fails'"
    assert column(bench.rows(path, data=f'query "{query}"'), "value") == [4, 7]


def test_arff_with_weighted_attributes_and_zones(bench):
    content = """@relation r
        @attribute k {a,b} {0.5}
        @attribute n numeric {2}
        @attribute at date "yyyy-MM-dd'T'HH:mm:ssXXX" {1}
        @data
        b,1,2024-03-21T15:05:00Z
        a,2,2024-03-21T15:05:00+01:00"""
    assert read(bench, content, name="d.arff") == [
        {"k": "b", "n": 1, "at": "2024-03-21 15:05:00"},
        {"k": "a", "n": 2, "at": "2024-03-21 14:05:00"},
    ]


def test_arithmetic_does_not_overflow(bench):
    data = "derive big = 2000000000 + 2000000000, z = x * x - x * x"
    rows = read(bench, "k,x\na,1e200\n", data, "select big, z, high = z > 5, low = x * x < 5")
    assert rows == [{"big": 4_000_000_000, "z": None, "high": None, "low": None}]


@pytest.mark.parametrize("spec", ["", "# Nothing yet.\n"])
def test_an_empty_spec_does_not_pass(bench, spec):
    assert "the spec has no statements" in bench.fault(bench.run, spec)


@pytest.mark.parametrize(
    ("content", "setting"),
    [
        ("x\n03/01/2020\n03/02/2020\n", "dates month_first"),
        ("x;y\n1.234;a\n2.500;b\n", 'decimal ","'),
        ("x,y\n1,2\n3\n", "ragged pad"),
        ("x\n" + "".join(f"{n}\n" for n in range(9)) + "unknown\n", 'missing "unknown"'),
    ],
)
def test_an_error_carries_the_setting_that_corrects_it(bench, content, setting):
    assert likeliest_setting(read, bench, content, settings="select x") == setting
    assert read(bench, content, setting, "select x")


def test_a_merged_number_may_be_an_amount_or_a_label(bench):
    rows = [["year", "hours", "module"], [2023, 40, "a"], [None, None, "b"], [2024, 25, "c"]]
    path = sheet(bench, rows, "A2:A3", "B2:B3")
    assert "line 2: the number in column 2 is merged" in bench.fault(bench.rows, path)
    once = bench.rows(path, data=likeliest_setting(bench.rows, path))
    assert column(once, "hours") == [40, None, 25]
    assert column(once, "year") == [2023, 2023, 2024]
    assert column(bench.rows(path, data="merged fill"), "hours") == [40, 40, 25]


def stored_as(bench, ending, rows):
    frame, path = pd.DataFrame(rows, columns=["m", "loc", "f"]), bench.folder / f"d.{ending}"
    if ending == "frame":
        return frame
    if ending == "parquet":
        duckdb.from_df(frame).write_parquet(str(path))
    elif ending == "json":
        frame.assign(tags=[["x"]] * len(frame)).to_json(path, orient="records")
    elif ending == "arff":
        header = "@attribute m string\n@attribute loc real\n@attribute f real\n@data\n"
        path.write_text(header + frame.to_csv(header=False, index=False))
    else:
        with closing(sqlite3.connect(path)) as connection:
            frame.to_sql("modules", connection, index=False)
    return path


RECORD_FORMATS = ["frame", "parquet", "json", "arff", "sqlite"]
RECORDS = [("a", 10, 1), ("b", 25, 2), ("c", 30, 0), ("d", 45, 4)]


@pytest.mark.parametrize("ending", RECORD_FORMATS)
def test_a_record_called_total_is_left_out(bench, ending):
    source = stored_as(bench, ending, [*RECORDS, ("Total", 110, 7)])
    assert column(bench.rows(source), "loc") == [10, 25, 30, 45]
    assert "totals of other rows are left out" in notes(bench)
    assert len(bench.rows(source, data="totals keep")) == 5


@pytest.mark.parametrize("ending", RECORD_FORMATS)
def test_a_sum_under_another_name_may_be_a_record(bench, ending):
    source = stored_as(bench, ending, [*RECORDS, ("Epic", 110, 7)])
    assert "looks like a total of other rows" in bench.fault(bench.rows, source)
    assert column(bench.rows(source, data="totals drop"), "loc") == [10, 25, 30, 45]


@pytest.mark.parametrize("last", [("e", 110, 3), ("Total", 12, 3)], ids=["chance", "no sum"])
def test_a_record_that_only_resembles_a_total_is_kept(bench, last):
    assert len(bench.rows(stored_as(bench, "frame", [*RECORDS, last]))) == 5


def test_a_long_table_is_not_searched_for_an_outlier_or_a_cycle(bench, monkeypatch):
    monkeypatch.delattr(totals, "_best_groups")
    rows = [(f"m{row}", 1000 if row == 0 else 1, row % 4) for row in range(10_000)]
    source = stored_as(bench, "frame", rows)
    assert bench.rows(source, "select n = count(*)") == [{"n": len(rows)}]


def test_a_total_in_a_long_parquet_file(bench):
    rows = [(f"m{row}", 1 + row * 37 % 91, row % 4) for row in range(5000)]
    total = ("Total", sum(row[1] for row in rows), sum(row[2] for row in rows))
    assert len(bench.rows(stored_as(bench, "parquet", [*rows, total]))) == len(rows)


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("1.234,5;2,25;a\n3,5;4,75;b\n", 2),
        ("120 a.c\n85 b.c\n310 c.c\n45 d.c\n", 4),
        ("module,0\na.c,120\nb.c,85\n", 2),
        ("module,2024\na.c,120\nb.c,85\n", 2),
    ],
)
def test_a_first_row_of_amounts_is_no_header(bench, content, rows):
    assert len(read(bench, content)) == rows


def test_quotes_between_bars_may_be_ordinary_characters(bench):
    content = 'id|title|n\n1|"Save fails|1\n2|ok|2\n3|on 5"|3\n'
    assert column(read(bench, content), "title") == ['"Save fails', "ok", 'on 5"']
    assert column(read(bench, 'id|title\n1|"a|b"\n2|c\n'), "title") == ["a|b", "c"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Versión", ["1.10", "1.2", "2.0"]),
        ("Sürüm", ["24.03.01", "24.10.02"]),
        ("Build", ["10.11.12", "10.11.13"]),
        ("part_no", ["12E3", "45E1"]),
        ("Depends on", ["101,102", "103", "7,12"]),
        ("Zone", ["Europe", "NA", "Asia"]),
    ],
)
def test_a_name_or_a_neighbour_shows_that_cells_are_labels(bench, name, cells):
    assert values(bench, *cells, name=name) == cells


@pytest.mark.parametrize("unset", ["00.01.1900", "01.01.1904", "31.12.2099"])
def test_the_unset_dates_of_spreadsheets(bench, unset):
    assert values(bench, "21.03.2024", unset) == ["2024-03-21", None]


@pytest.mark.parametrize(
    ("written", "data"),
    [
        (["29/02/2567", "15/12/2566"], ""),
        (["2567-02-29", "2566-12-15"], ""),
        (["29 กุมภาพันธ์ 2567", "15 ธันวาคม 2566"], ""),
        (["29/02/2567", "15/12/2566"], 'dates "%d/%m/%Y"'),
    ],
)
def test_years_of_the_buddhist_era(bench, written, data):
    assert values(bench, *written, data=data) == ["2024-02-29", "2023-12-15"]
    assert "Buddhist era" in notes(bench)


def test_a_buddhist_year_that_first_appears_late(bench):
    early = [f"{day}/{month}/2566 9:30" for month in range(1, 13) for day in range(13, 29)]
    assert values(bench, *early, "29/2/2567 9:30", "21/3/2024 9:30")[-2:] == [
        *("2024-02-29 09:30:00", "2024-03-21 09:30:00")
    ]


def test_a_buddhist_year_among_others_names_its_line(bench):
    content = "key,x\nAB-2567,2024-03-21\nAB-2568,2024-03-22\nAB-2569,2567-03-23\n"
    message = bench.fault(read, bench, content, settings="select max(x)")
    assert 'line 4: "2567-03-23" in `x` has a mistyped year, or one of the Buddhist era' in message
    assert read(bench, content, settings="select key")[0] == {"key": "AB-2567"}
    assert not notes(bench)


def test_a_buddhist_year_that_is_stored_as_a_date_names_its_row(bench):
    duckdb.sql("select date '2567-03-21' as x").write_parquet(str(bench.folder / "d.parquet"))
    message = bench.fault(bench.rows, bench.folder / "d.parquet", "select max(x)")
    assert "row 1: " in message
    assert "in that era it is 2024" in message


def test_2099_is_a_date_among_its_neighbours(bench):
    assert values(bench, "2098-12-31", "2099-12-31") == ["2098-12-31", "2099-12-31"]


@pytest.mark.parametrize(
    "written",
    ["21-MAR-24 03.05.00.000000 PM", "2024-03-21 15:05:00,000", "2024-03-21 20:35 IST"],
)
def test_the_times_of_databases_and_logs(bench, written):
    assert values(bench, written) == ["2024-03-21 15:05:00"]


def test_a_frame_takes_only_the_settings_of_the_source_that_it_replaces(bench):
    frame = pd.DataFrame({"a": [1]})
    assert bench.rows(frame, data='separator ";"') == [{"a": 1}]
    assert "no setting called `sheet`" in bench.fault(bench.rows, frame, data="sheet 2")


def test_a_wide_file_gives_the_same_rows_at_any_size(bench, monkeypatch):
    header = "day,Labels,Labels,flag,empty," + ",".join(f"n{i}" for i in range(60))
    lines = [f"{day}/Mar/24,ui,,true,," + ",".join(["1.5", f"{day}"] * 30) for day in (9, 2, 21)]
    content = "\n".join([header, *lines])
    small = read(bench, content)
    monkeypatch.setattr(raw, "LARGE_BYTES", 10)
    assert read(bench, content) == small
    assert column(small, "n1") == [9, 2, 21]

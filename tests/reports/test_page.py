import math
import random
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

import reducta
from reducta.core.results.report import ColumnLayout, Layout
from reducta.core.results.result import Chart, Series
from reducta.reports.html import page
from reducta.reports.html.charts import drawing, scales, text_layout
from reducta.reports.html.charts.rows import cliques
from tests.support import EXAMPLES, needs

KINDS = ("bars", "intervals", "lines", "heatmap", "boxes", "ranks", "tiles")
NAMES = [
    "loc",
    "",
    "log + naive_bayes",
    "org.apache.tools.ant.taskdefs.optional.junit/JUnitTestRunner.java" * 3,
    "\u65e5\u672c\u8a9e\u306e\u540d\u524d" * 9,
    "WMW" * 30,
    "\u0416\u0443\u0440\u043d\u0430\u043b \u043e\u0448\u0438\u0431\u043e\u043a " * 4,
    "Type: timing\nFound in: system test",
    "\"'></svg><script>alert(1)</script> $x$ {0} {{ 7 * 7 }} \x1b\x00\u202e",
]


def run(spec, **data):
    return reducta.run(reducta.Source("x", spec), data=data, store=None, jobs=1)


def soup(report, **options):
    return BeautifulSoup(page.render(report, **options), "html.parser")


def changed(report, name, **fields):
    analysis = report[name].model_copy(update=fields)
    return report.model_copy(update={"analyses": report.analyses | {name: analysis}})


def drawn(kind, series, **fields):
    chart = Chart(kind=kind, title="t", series=[Series(**s) for s in series], **fields)
    return BeautifulSoup(drawing.draw(chart).svg, "html.parser")


def tips(svg):
    return [title.text for title in svg.select("title")]


@pytest.fixture(scope="module")
def example():
    return reducta.run(EXAMPLES / "risk.reducta", store=None, jobs=1)


@pytest.fixture(scope="module")
def review():
    return reducta.run(EXAMPLES / "review.reducta", store=None, jobs=1)


@pytest.fixture(scope="module")
def fleet():
    """Forty synthetic projects, with an overall finding after those on the parts."""
    noise = np.random.default_rng(1)
    frames = {}
    for at in range(40):
        loc = noise.integers(1, 500, 200)
        frames[f"p{at}"] = pd.DataFrame({"loc": loc, "bug": loc + noise.normal(0, 99, 200) > 300})
    report = run(
        'goal { purpose "understand"; question "Is size enough?" }\n'
        "logistic odds on d { target bug; select loc }\ntable all on d\n"
        "expect small on d { that loc < 499 }",
        d=frames,
    )
    return changed(report, "odds", findings=[*report["odds"].findings, "Overall: size matters."])


@pytest.fixture(scope="module")
def mixed():
    frame = pd.DataFrame(
        {
            "name": ["m10", "M9", None, "m100", "a", "b"],
            "amount": [10, 9, None, -2, 1.00002, 1.00001],
        }
    )
    return run("table t on d", d=frame)


def test_the_page_goes_from_the_goal_to_the_versions(fleet):
    found = soup(fleet)
    assert "Is size enough?" in found.header.text
    assert found.header.select_one(".badge").text == "Failed: small"
    order = ["findings", "charts", "tables", "data", "method"]
    assert [section["id"] for section in found.select("#checked > section")] == order
    assert found.header.find_next_sibling()["id"] == "answer"
    assert f"duckdb {fleet.versions['duckdb']}" in found.select_one("#method").text
    assert all(found.find(id=link["href"][1:]) for link in found.select("a"))


def test_a_failure_comes_first_with_its_rows(fleet):
    card = soup(fleet).select_one("#findings .card")
    assert card.h3.text.split()[0] == "small"
    assert len(card.select("tbody tr")) == len(fleet["small"].tables["failures"]) > 0


def test_forty_parts_bury_nothing_and_lose_nothing(fleet):
    found = soup(fleet)
    card = found.select("#findings .card")[1]
    assert card.li.text == "Overall: size matters."
    assert len(card.select("details.parts:not([open]) .part")) == 40
    assert len(card.select(".findings li")) == len(fleet["odds"].findings)
    assert len(found.select("#checked figure > svg")) == len(fleet["odds"].charts) == 80
    assert len(page.render(fleet).encode()) < 1_000_000


def test_a_cut_table_says_so_and_keeps_every_part(fleet):
    sheet = soup(fleet).select("#tables .sheet")[-1]
    rows = sheet.select("tbody tr")
    assert len({row.td.text for row in rows}) == 40
    said = f"Only {len(rows):,} of the 8,000 rows are here, the first of each part. Sorting"
    assert sheet.select_one(".cut").text.startswith(said)


def test_a_huge_report_gives_a_bounded_page_that_says_what_it_left_out(fleet):
    odds = fleet["odds"]
    many = [odds.charts[1].model_copy(update={"part": f"q{at}"}) for at in range(5_000)]
    huge = changed(fleet, "odds", charts=many, findings=odds.findings * 500, notes=["n"] * 9_999)
    huge = changed(
        huge,
        "all",
        tables={"rows": [{"project": "p1", "loc": 1, "bug": "x" * 10**6}] * 50_000},
        sql=["x" * 10**7],
    )
    text = page.render(huge)
    assert len(text.encode()) < 2_200_000
    left = {what: int(n.replace(",", "")) for n, what in re.findall(r"([\d,]+) more (\w+)", text)}
    assert left["charts"] + text.count("<svg") == 5_000
    assert left.keys() >= {"findings", "notes", "characters"}


def test_no_record_and_no_model_is_on_the_page_unless_asked_for():
    size = np.arange(1, 41) * 37
    frame = pd.DataFrame({"name": [f"m{at}" for at in range(40)], "size": size})
    frame["hours"] = 70_001 + size * 7 + np.random.default_rng(1).integers(0, 999, 40)
    frame["remark"] = [f"private remark {at}" for at in range(40)]
    spec = (
        "regress r on d { target hours; select size }\n"
        "compare c on d { target hours; select size; estimators lsr; validate kfold(2) }\n"
        "predict p on d { from c }\nprofile q on d { select remark }\n"
    )
    report = changed(run(spec, d=frame), "r", model={"weights": "private weights"})
    found = soup(report)
    assert "private remark" not in str(found)
    assert "private weights" not in str(found)
    assert "actual" not in {header.text for header in found.select("th")}
    assert "residuals (40 rows)" in found.text
    scored = found.select("#tables-3 ~ .sheet:not([open])")[0]
    assert [header.text for header in scored.select("th")] == ["row", "name", "estimate"]
    assert "private remark 7" in page.render(run("table t on d", d=frame))
    assert "<td>" + str(frame.hours[3]) in reducta.render(report, "html", "r.residuals")


def test_rows_with_a_condition_link_to_their_records(example):
    found = soup(example, records_link=lambda *place: '/r?at="{}.{}:{}"'.format(*place))
    links = {link["href"]: link for link in found.find_all("a", string="records")}
    for number, rule in enumerate(example["risk"].tables["rules"], 1):
        assert links[f'/r?at="risk.rules:{number}"'].find_parent("tr").td.text == rule["rule"]
    assert not any("odds" in address for address in links)
    assert not soup(example).find_all("a", string="records")


def test_another_template_gets_the_macros_the_style_and_the_policy(example):
    template = page.environment().from_string(
        '{% extends "base.html" %}{% from "table.html" import table %}'
        '{% from "chart.html" import chart %}{% block title %}{{ name }}{% endblock %}'
        "{% block main %}{{ table(name, layout, rows) }}{{ chart(data) }}{% endblock %}"
    )
    columns = [ColumnLayout(name="n", type="number")]
    layout = Layout(doc="", columns=columns, key=[], part=[], detail=False)
    values = {"layout": layout, "rows": [{"n": 2}, {"n": None}], "data": example["risk"].charts[0]}
    found = BeautifulSoup(template.render(name="<b>\x07", **values), "html.parser")
    assert found.title.text == "<b>\\x07"
    assert [cell.text for cell in found.select("td")] == ["2", "\u2013"]
    assert found.select("figure > svg")
    assert page.report_assets()["POLICY"] in page.environment().get_template("base.html").render()


def test_any_process_gives_the_same_bytes_and_loads_no_numerical_library(example, tmp_path):
    (tmp_path / "r.json").write_text(example.model_dump_json(), "utf-8")
    code = (
        "import pathlib, sys; from reducta.core.results.report import read_report\n"
        "from reducta.reports.html.page import render\n"
        "sys.stdout.buffer.write(render(read_report(pathlib.Path('r.json'))).encode())\n"
        "assert not {'numpy', 'pandas', 'matplotlib'} & sys.modules.keys()"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert not done.stderr
    assert done.stdout.decode() == page.render(example)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e300, 1e300), max_size=4))
def test_ticks_are_round_and_take_in_every_value(values):
    ticks = scales.round_ticks(values)
    places = [place for place, _ in ticks]
    assert 2 <= len(ticks) == len({label for _, label in ticks}) <= scales.MAX_STEPS + 1
    assert all(f"{b - a:.2e}"[:4] in ("1.00", "2.00", "5.00") for a, b in pairwise(places))
    assert all(-0.01 <= scales.Axis(ticks, 0, 1)(value) <= 1.01 for value in values)


def test_ticks_read_as_people_write_them():
    def labels(*values):
        return " ".join(label for _, label in scales.round_ticks(values))

    assert labels(0.1, 0.1 + 0.2) == "0.10 0.15 0.20 0.25 0.30"
    assert labels(0, 3) == "0 1 2 3"
    assert labels(-900, 41_000) == "-10k 0 10k 20k 30k 40k 50k"


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=90), st.integers(40, 200), st.integers(1, 4))
def test_a_label_fits_its_room(text, room, most):
    lines = text_layout.wrap(text, room, most)
    assert 1 <= len(lines) <= most
    assert max(map(text_layout.text_width, lines)) <= room + 1e-6


def test_bars_are_as_long_as_their_values_and_a_null_is_no_zero():
    svg = drawn("bars", [{"y": [4, -2, None]}], labels=["a", "b", "c"])
    a, b = ({key: float(bar[key]) for key in ("x", "width")} for bar in svg.select("rect"))
    assert a["width"] == pytest.approx(2 * b["width"], abs=0.2)
    assert a["x"] == pytest.approx(b["x"] + b["width"], abs=0.2)
    assert tips(svg) == ["a: 4", "b: -2", "c: undefined"]


def test_a_point_stands_at_its_ticks_and_a_line_breaks_at_a_null():
    line = {"x": [0, 1, 2, 3, 4], "y": [0, 10, None, 30, 40], "low": [0] * 5, "high": [40] * 5}
    svg = drawn("lines", [line, {"x": [3], "y": [10], "style": "points"}], marks={"m": 3})
    assert svg.select_one(".line")["d"].count("M") == 2
    assert svg.select_one(".band")["d"].count("M") == 1
    assert svg.circle["cx"] == svg.find("text", string="3")["x"]
    assert float(svg.circle["cy"]) == pytest.approx(
        float(svg.find("text", string="10")["y"]), abs=4
    )
    assert svg.select_one(".mark")["d"].startswith(f"M{svg.circle['cx']} ")


def test_the_other_kinds_tell_their_values_on_hover():
    interval = drawn("intervals", [{"y": [2], "low": [1], "high": [4]}], labels=["a"])
    assert tips(interval) == ["a: 2 (1 to 4)"]
    boxes = drawn("boxes", [{"name": "a", "y": [1, 2, 3, 4, 5], "group": 2}])
    assert tips(boxes) == ["a: median 3, quartiles 2 to 4, whiskers 1 to 5"]
    assert "group 2" in boxes.text
    heat = drawn("heatmap", [{"name": "r", "y": [0.2, -0.1], "x": [7, 8]}], labels=["a", "b"])
    assert [cell["class"] for cell in heat.select("rect")] == [["warm"], ["cool"]]
    assert "r, b: 8 (colour: -0.1)" in tips(heat)


def test_a_bar_joins_each_longest_run_of_close_ranks():
    assert cliques([1, 1.5, 2, 2.8, 5], 1) == [(0, 2), (2, 3)]


def odd_chart(kind, seed):
    dice = random.Random(seed)
    size = dice.choice([1, 1, 1e-7, 1e4, 1e11, 1e300])
    middle = dice.choice([0, 0, 1e6]) * (size < 1e300)

    def values(count):
        gaps = [None, math.nan, math.inf]
        return [
            dice.choice(gaps) if dice.random() < 0.1 else middle + size * dice.uniform(-0.3, 1)
            for _ in range(count)
        ]

    count = dice.choice([0, 1, 3, 5, 9, 25])
    series = [
        Series(
            name=dice.choice(NAMES),
            style=dice.choice(["line", "dashed", "points", "columns"]),
            group=dice.choice([None, 1, 12]),
            **{name: values(count) for name in ("x", "y", "low", "high")},
        )
        for _ in range(dice.choice([1, 2, 3, 12]))
    ]
    texts = {name: dice.choice(NAMES) for name in ("x_title", "y_title")}
    return Chart(
        kind=kind,
        title=dice.choice(NAMES) or "t",
        series=series,
        labels=dice.choices(NAMES, k=count),
        marks={dice.choice(NAMES): middle},
        reach=size / 3,
        **texts,
    )


@pytest.fixture(scope="module")
def browser():
    chromium = needs("Chromium", shutil.which("chromium") or shutil.which("chromium-browser"))
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. No page may ask for another file, break the policy, or raise an error."""
    tabs, trouble = [], []

    def opened(report, **options):
        path = tmp_path / f"{len(tabs)}.html"
        path.write_text(page.render(report), "utf-8")
        tabs.append(tab := browser.new_page(**options))
        tab.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        for event in ("console", "pageerror"):
            tab.on(event, lambda said: trouble.append(str(said)))
        tab.goto(path.as_uri())
        return tab

    opened.trouble = trouble
    yield opened
    for tab in tabs:
        tab.close()
    assert not trouble


def seen(tab, column):
    return tab.locator(f".sheet tbody tr:visible td:nth-child({column})").all_inner_texts()


def test_keys_sort_by_value_with_nulls_last(visit, mixed):
    tab = visit(mixed)
    before, header = seen(tab, 1), tab.locator("th").nth(1)
    tab.locator(".scroll").focus()
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    assert seen(tab, 1) == ["a", "b", "M9", "m10", "m100", "\u2013"]
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    assert tab.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    assert seen(tab, 2) == ["-2", "1", "1", "9", "10", "\u2013"]
    assert seen(tab, 1)[1:3] == ["b", "a"]
    assert header.get_attribute("aria-sort") == "ascending"
    assert tab.locator("[aria-sort]").count() == 1
    tab.keyboard.press("Space")
    assert seen(tab, 1) == ["m10", "M9", "a", "b", "m100", "\u2013"]
    assert header.get_attribute("aria-sort") == "descending"
    tab.keyboard.press("Enter")
    assert seen(tab, 1) == before


def test_a_filter_keeps_the_rows_with_every_word_and_counts_them(visit, mixed):
    tab = visit(mixed)
    tab.get_by_label("Filter the rows").press_sequentially("M1")
    assert seen(tab, 1) == ["m10", "m100"]
    assert tab.inner_text("output").startswith("2 of the 6 rows")
    tab.keyboard.type(" -2")
    assert seen(tab, 1) == ["m100"]


def test_the_picker_shows_one_part_and_what_is_overall(visit, fleet):
    tab = visit(fleet)
    tab.get_by_text("How this was checked").click()
    tab.select_option("#part", label="p3")
    checked = tab.locator("#checked")
    assert tab.locator("h4:visible").all_inner_texts() == ["p3"]
    assert checked.get_by_text("Overall: size matters.").is_visible()
    names = [chart.get_attribute("aria-label") for chart in checked.locator("svg:visible").all()]
    assert names == [f"p3: {c.title}" for c in fleet["odds"].charts if c.part == "p3"]
    assert set(seen(tab, 1)) == {"p3"}
    tab.select_option("#part", label="All")
    assert len(set(seen(tab, 1))) == 40


def test_releases_sort_as_versions_and_are_picked_alone_or_together(visit):
    frames = {name: pd.DataFrame({"n": [1]}) for name in ("a-1.9", "a-1.10", "b-1.2")}
    tab = visit(run("table t on d", d=frames))
    tab.get_by_role("button", name="release").click()
    assert seen(tab, 2) == ["1.2", "1.9", "1.10"]
    for label, releases in {"a, every release": ["1.9", "1.10"], "a 1.10": ["1.10"]}.items():
        tab.select_option("#part", label=label)
        assert seen(tab, 2) == releases


def test_with_scripts_off_all_can_be_read_and_no_control_is_dead(visit, example):
    tab = visit(example, java_script_enabled=False)
    tab.get_by_text("How this was checked").click()
    assert tab.locator("button, select:visible, [type=search]:visible").count() == 0
    assert tab.locator("#checked svg:visible").count() == sum(
        len(a.charts) for a in example.analyses.values()
    )
    sql = tab.get_by_text(example["risk"].tables["rules"][0]["sql"], exact=True)
    assert not sql.is_visible()
    tab.locator(".sheet", has=sql).get_by_label("also show").check()
    assert sql.is_visible()


def test_the_policy_stops_any_other_script(visit, mixed):
    tab = visit(mixed)
    tab.evaluate(
        """document.body.append(Object.assign(document.createElement("script"),
            {textContent: "document.title = 'ran'"}))"""
    )
    assert tab.title() == mixed.title
    assert "Content Security Policy" in visit.trouble.pop()


def test_charts_are_light_on_dark_but_not_on_paper(visit, example):
    tab = visit(example, color_scheme="dark")

    def brightness(selector, style):
        found = tab.locator(selector).first.evaluate(f"e => getComputedStyle(e).{style}")
        return sum(map(int, re.findall(r"\d+", found))) / 3

    assert brightness("body", "backgroundColor") < 50 < 150 < brightness("svg text", "fill")
    tab.emulate_media(media="print")
    assert brightness("svg text", "fill") < 100 < 250 < brightness("body", "backgroundColor")


@pytest.mark.exhaustive
def test_a_handout_prints_its_items_and_no_table_overflows_the_paper(visit, review, example):
    wide = run("table t on d", d=pd.DataFrame(np.eye(3, 60) / 3).add_prefix("a_long_name_"))
    for report in (example, wide, review):
        tab = visit(report, viewport={"width": 700, "height": 900})
        tab.evaluate("document.querySelector('#checked')?.setAttribute('open', '')")
        for box in tab.locator("[type=checkbox]:visible").all() * (report is example):
            box.check()
        tab.emulate_media(media="print")
        assert tab.evaluate("document.documentElement.scrollWidth") <= 700
    assert tab.locator("nav:visible, input:visible").count() == 0
    printed = tab.inner_text("main")
    items = [*review["review"].tables["one_way"], *review["review"].tables["two_way"]]
    assert all(row["sentence"] in printed and row["key"] in printed for row in items)
    assert "verdict: implication: timing defects are found late" in printed


def test_a_link_opens_the_fold_at_the_whole_table(visit, fleet):
    tab = visit(fleet)
    assert not tab.locator(".sheet:visible").count()
    tab.get_by_role("link", name="See the whole table").last.click()
    assert tab.locator(".sheet:target table").is_visible()


@pytest.mark.parametrize("scripts", [True, False])
def test_paper_holds_every_project(visit, scripts):
    frames = {f"p{n}": pd.DataFrame({"n": range(105)}) for n in range(5)}
    report = run("table t on d\ntable one on d { top 1 }", d=frames)
    chart = Chart(kind="bars", title="t", labels=["a"], series=[Series(y=[1])])
    charts = [chart.model_copy(update={"part": name}) for name in frames]
    report = changed(report, "t", findings=[f"{name}: Found." for name in frames], charts=charts)
    tab = visit(report, java_script_enabled=scripts)
    tab.emulate_media(media="print")
    printed = tab.inner_text("#checked")
    assert all(f"{name}\nFound." in printed and f"{name}: t\n" in printed for name in frames)
    assert all(f"{name}\t99\n" in printed + "\n" for name in frames)
    assert "\t100" not in printed
    assert "At most 100 rows of each part are printed." in printed


def test_a_series_has_one_colour_in_every_chart(mixed):
    def chart(kind, *names):
        series = [Series(name=name, x=[1], y=[1]) for name in names]
        return Chart(kind=kind, title="t", labels=["a"], series=series)

    charts = [chart("bars", "a", "b"), chart("lines", "c", "b", "a"), chart("intervals", "c", "d")]
    keys = soup(changed(mixed, "t", charts=charts)).select(".legend li")
    pairs = {(key.text, key.i["class"][-1]) for key in keys}
    assert len(keys) == 7
    assert len(pairs) == len({colour for _, colour in pairs}) == 4


CLASHES = """() => [...document.querySelectorAll("svg")].flatMap((svg, chart) => {
  const frame = svg.getBoundingClientRect(), found = [];
  const texts = [...svg.querySelectorAll("text")]
    .map(text => [text.textContent, text.getBoundingClientRect()]);
  texts.forEach(([text, a], at) => {
    if (frame.left - a.left > 1 || a.right - frame.right > 1) found.push([chart, text]);
    if (frame.top - a.top > 1 || a.bottom - frame.bottom > 1) found.push([chart, text]);
    for (const [other, b] of texts.slice(0, at)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (Math.min(across, down) > 1.5) found.push([chart, text, other]);
    }
  });
  return found;
})"""


@pytest.mark.exhaustive
def test_short_rules_on_a_long_name_fit_a_phone(visit):
    sizes = np.arange(300)
    frame = pd.DataFrame({"LINES_OF_CODE_AND_COMMENTS": sizes, "faulty": sizes >= 200})
    report = run('data d from "d.csv"\nrules r on d { target faulty }', d=frame)
    excerpt = visit(report, viewport={"width": 390, "height": 800}).locator(".excerpt").first
    assert "LINES_OF_CODE_AND_COMMENTS" in excerpt.text_content()
    assert excerpt.evaluate("box => box.scrollWidth <= box.clientWidth")


@pytest.mark.exhaustive
def test_no_label_clips_or_overlaps_and_a_phone_never_scrolls_sideways(
    visit, example, review, fleet
):
    odd = [odd_chart(kind, seed) for kind in KINDS for seed in range(10)]
    names = {"findings": NAMES, "notes": NAMES, "on": NAMES[3], "charts": odd}
    strange = changed(example, "risk", **names).model_copy(update={"title": NAMES[3]})
    for report in (strange, review, fleet):
        tab = visit(report, viewport={"width": 360, "height": 800})
        tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        assert (
            tab.locator("svg[role=img][aria-label]:visible").count()
            == tab.locator("figure").count()
            > 9
        )
        assert tab.evaluate(CLASHES) == []
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360

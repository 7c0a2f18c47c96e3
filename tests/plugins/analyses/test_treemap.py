"""`treemap` on tables that can be checked by hand, and its drawing."""

import random
from itertools import combinations

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st

import reducta
from reducta.core.results.result import Chart, Series
from reducta.reports.html.charts.drawing import draw
from reducta.reports.html.charts.treemap import Rectangle, squarify
from tests.support import by

SETTINGS = "path file; size lines; value risk"
FILES = """file,lines,risk
src/pay/card.py,100,0.9
src/pay/bank/iban.py,100,0.7
src/ui/form.py,200,0.1
src/main.py,400,0.1
setup.py,200,0.1
"""


def drawing(paths, sizes, values):
    series = [Series(x=sizes, y=values)]
    fields = {"x_title": "lines", "y_title": "risk", "shares": True}
    return draw(Chart(kind="tiles", title="t", labels=paths, series=series, **fields))


def wide_layout(drawn):
    return BeautifulSoup(drawn.svg, "html.parser").select_one("svg.roomy")


def test_a_folder_with_more_than_its_share_is_named(bench):
    result = bench.analyse(FILES, "treemap", SETTINGS)
    folders = by(result.tables["folders"], "folder")
    assert list(folders) == ["src/pay/", "src/*", "./*", "src/ui/"]
    assert folders["src/pay/"]["value_share"] == pytest.approx(160 / 240)
    assert sum(row["files"] for row in folders.values()) == 5
    assert result.findings[0] == (
        "`src/pay/` holds more than its share of the risk: 67% of it, in 20% of the lines."
    )


def test_an_even_value_singles_out_no_folder(bench):
    result = bench.analyse(FILES.replace("0.9", "0.1").replace("0.7", "0.1"), "treemap", SETTINGS)
    assert result.findings[0].startswith("No folder holds much more than its share of the risk.")


def test_rows_that_cannot_be_mapped(bench):
    result = bench.analyse("file,lines,risk\na/x,1,0\nb/y,2,0\nc,,1\n", "treemap", SETTINGS)
    assert result.findings[0] == "No file has any risk."
    assert result.notes == ["Left out: 1 row with no path, size or value."]
    empty = bench.analyse("file,lines,risk\na,0,1\n", "treemap", SETTINGS)
    assert empty.findings == ["There is nothing to map."]
    message = bench.fault(bench.analyse, "file,lines,risk\na,1,-1\n", "treemap", SETTINGS)
    assert "must not be negative" in message


def test_squarify_gives_the_layout_in_the_paper_of_bruls_and_others():
    tiles = list(squarify([6, 6, 4, 3, 2, 2, 1], Rectangle(0, 0, 6, 4)))
    sides = [side for tile in tiles for side in (tile.width, tile.height)]
    expected = [3, 2, 3, 2, 12 / 7, 7 / 3, 9 / 7, 7 / 3, 1.2, 5 / 3, 1.2, 5 / 3, 0.6, 5 / 3]
    assert sides == pytest.approx(expected)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10_000), min_size=1, max_size=20))
def test_tiles_fill_the_space_in_proportion_and_do_not_overlap(sizes):
    sizes.sort(reverse=True)
    tiles = list(squarify(sizes, Rectangle(0, 0, 300, 200)))
    areas = [tile.width * tile.height for tile in tiles]
    assert areas == pytest.approx([60_000 * size / sum(sizes) for size in sizes])
    assert all(t.x + t.width < 300.001 and t.y + t.height < 200.001 for t in tiles)
    for a, b in combinations(tiles, 2):
        across = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
        down = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
        assert min(across, down) < 1e-6


def test_each_tile_has_its_shade_its_tip_and_its_name_as_text():
    drawn = drawing(["a/b/<i>.py", "a/b/y.py", "z.py"], [300, 200, 100], [0.95, 0.5, 0.0])
    svg = wide_layout(drawn)
    shades = {tile.title.text: tile["class"][1] for tile in svg.select(".tile")}
    assert shades == {
        "a/b/<i>.py\nlines: 300\nrisk: 95%": "heat4",
        "a/b/y.py\nlines: 200\nrisk: 50%": "heat2",
        "z.py\nlines: 100\nrisk: 0%": "heat0",
    }
    assert [text.text for text in svg.select("text")] == ["a/b/", "<i>.py", "y.py", "z.py"]
    assert [entry.name for entry in drawn.legend[:2]] == ["risk:", "0% to 20%"]


@pytest.mark.parametrize("folders", [1, 40, 3_000])
def test_twenty_thousand_files_are_all_on_a_small_map(folders):
    chance = random.Random(folders)
    paths = [f"src/p{n % folders % 30}/q{n % folders}/module_{n}.py" for n in range(20_000)]
    sizes = [1 + int(chance.lognormvariate(4, 1.2)) for _ in paths]
    drawn = drawing(paths, sizes, [chance.random() ** 4 for _ in paths])
    assert len(drawn.svg) < 500_000
    assert not drawn.omission
    tips = [tile.title.text.partition("\n")[2] for tile in wide_layout(drawn).select(".tile")]
    mapped = sum(int(tip.split()[1].replace(",", "")) for tip in tips)
    assert mapped == pytest.approx(sum(sizes), rel=0.001)


def test_the_page_shows_the_map_and_the_terminal_the_folders(bench):
    bench.analyse(
        pd.DataFrame({"file": ["a/x", "b/y"], "lines": 9, "risk": 3}), "treemap", SETTINGS
    )
    page = BeautifulSoup(reducta.render(bench.report, "html"), "html.parser")
    assert len(page.select("#answer svg.roomy .tile")) == 2
    assert "share of risk" in reducta.render(bench.report, "terminal")

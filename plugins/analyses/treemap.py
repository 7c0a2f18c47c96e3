"""Declares `treemap`, which maps files by size and a value, and sums the value by folder."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reducta.core import api
from reducta.core.api import COUNT, NUMBER, TEXT, Data, Field, Finding, Row, Term, sql

LARGEST_FOLDER = 0.25
"""A folder with over this share of the size is divided into its subfolders."""
LEAST_RATIO, LEAST_EXCESS = 1.1, 0.02
"""A folder stands out if its share of the value exceeds its share of the size by both."""
MAX_NAMED = 3


class TreemapSettings(api.Settings):
    """The settings of `treemap`."""

    path: api.Key = Field(description="Each row's path, with `/` between its folders.")
    size: api.Amount = Field(description="What gives a tile its area, such as lines of code.")
    value: api.Amount = Field(
        description="What gives a tile its colour, such as risk. It must not be negative."
    )


class _File(NamedTuple):
    path: str
    size: float
    value: float


FOLDERS = api.Table(
    "Folders that hold each file once. `value_share` is a folder's share of the sum of size times "
    "value. It `stands_out`, and comes first, if that exceeds `size_share` by a tenth and by 2 "
    "points. A folder with over a quarter of the size is divided, and `src/*` then stands for the "
    "files directly in `src/`.",
    {
        "folder": TEXT,
        "files": COUNT,
        "value_share": NUMBER,
        "size_share": NUMBER,
        "stands_out": api.FLAG,
    },
    key=("folder",),
    watch=api.Watch(noun="folder", measures=["value_share"]),
)


def _words(data: Data, term: Term) -> str:
    return data.vocabulary.labels.get(term.name, term.name)


def _tables(data: Data, settings: TreemapSettings) -> dict[str, api.Table]:
    shares = {
        name: replace(NUMBER, label=f"share of {_words(data, term)}")
        for name, term in (("value_share", settings.value), ("size_share", settings.size))
    }
    return {"folders": replace(FOLDERS, columns={**FOLDERS.columns, **shares})}


def _query(data: Data, settings: TreemapSettings) -> sql.Query:
    numbers = [sql.cast(term.sql, "DOUBLE") for term in (settings.size, settings.value)]
    return data.select([sql.cast(settings.path.sql, "VARCHAR"), *numbers], order=data.file_order)


@api.analysis(
    "treemap",
    TreemapSettings,
    tables={"folders": FOLDERS},
    shape=_tables,
    queries=lambda data, settings: [_query(data, settings)],
)
def treemap(data: Data, settings: TreemapSettings) -> api.Result:
    """Draws files as tiles within their folders, and names the folders that hold most of a value.

    A tile's area is its size, and its colour is its value. The shares describe the rows as they
    are, and are not tested against chance.
    """
    rows = data.rows(_query(data, settings))
    files = [_File(*row) for row in rows if None not in row]
    size, value = _words(data, settings.size), _words(data, settings.value)
    if any(file.size < 0 or file.value < 0 for file in files):
        raise api.Unfit(f"`{settings.size.name}` and `{settings.value.name}` must not be negative")
    notes = []
    if len(files) < len(rows):
        left_out = api.counted(len(rows) - len(files), "row")
        notes.append(f"Left out: {left_out} with no path, size or value.")
    if not any(file.size for file in files):
        return api.Result(findings=[Finding("There is nothing to map.", "answer")], notes=notes)

    folders = _folder_rows(files)
    chart = api.Chart(
        kind="tiles",
        title=f"Files in their folders: area shows {size}, and colour shows {value}",
        labels=[file.path for file in files],
        series=[api.Series(x=[file.size for file in files], y=[file.value for file in files])],
        x_title=size,
        y_title=value,
        shares=all(file.value <= 1 for file in files),
        highlight=True,
    )
    shares = ["value_share", "size_share"]
    highlight = api.Highlight(
        table="folders", columns=["folder", "files", *shares], percentages=shares, title="Folders"
    )
    weighting = f"In a folder's share, each file's {value} is weighted by its {size}."
    findings = [_describe(folders, size, value)]
    if any(row["folder"].endswith("*") for row in folders):
        weighting += " A `*` stands for the files directly in a folder."
    if len(folders) > 1:
        findings.append(Finding(weighting, "answer"))
    return api.Result({"folders": folders}, findings, notes, [chart], highlight=highlight)


def _size(files: Sequence[_File]) -> float:
    return math.fsum(file.size for file in files)


def _weighted_value(files: Sequence[_File]) -> float:
    return math.fsum(file.size * file.value for file in files)


def _folder_rows(files: Sequence[_File]) -> list[Row]:
    size, value = _size(files), _weighted_value(files)
    rows: list[Row] = []
    for name, members in _divide(files, LARGEST_FOLDER * size):
        value_share, size_share = _weighted_value(members) / (value or 1), _size(members) / size
        row = {
            "folder": name,
            "files": len(members),
            "value_share": value_share,
            "size_share": size_share,
            "stands_out": value_share >= max(LEAST_RATIO * size_share, size_share + LEAST_EXCESS),
        }
        rows.append(row)

    def order(row: Row) -> tuple[bool, float, str]:
        return not row["stands_out"], -row["value_share"], row["folder"]

    return sorted(rows, key=order)


def _divide(files: Sequence[_File], most_size: float) -> Iterator[tuple[str, Sequence[_File]]]:
    """Yields the name and the files of each folder, with the large folders divided."""
    waiting = [("", files)]
    while waiting:
        folder, members = waiting.pop()
        if _size(members) <= most_size:
            yield folder, members
            continue
        own: list[_File] = []
        subfolders: dict[str, list[_File]] = {}
        for file in members:
            name, slash, _ = file.path[len(folder) :].partition("/")
            (subfolders.setdefault(f"{folder}{name}/", []) if slash else own).append(file)
        if own:
            yield f"{folder or './'}{'*' if subfolders else ''}", own
        waiting += subfolders.items()


def _describe(folders: Sequence[Row], size: str, value: str) -> Finding:
    """Names the folders that stand out or, if none does, the one that holds most."""
    if len(folders) == 1:
        return Finding("All the files are in one folder.", "answer", rows={"folders": [{}]})
    if not folders[0]["value_share"]:
        return Finding(f"No file has any {value}.", "answer", rows={"folders": [{}]})
    named = [row for row in folders if row["stands_out"]][:MAX_NAMED] or folders[:1]
    names = api.listed([api.coded(row["folder"]) for row in named])
    if not named[0]["stands_out"]:
        claim = f"No folder holds much more than its share of the {value}. {names} has the most"
    elif len(named) == 1:
        claim = f"{names} holds more than its share of the {value}"
    else:
        claim = f"{names} hold more than their share of the {value}"
    figures = {name: sum(row[name] for row in named) for name in ("value_share", "size_share")}
    of_value, of_size = (api.percent(share, whole=True) for share in figures.values())
    text = f"{claim}: {of_value} of it, in {of_size} of the {size}."
    return Finding(text, "answer", figures=figures, rows={"folders": named})

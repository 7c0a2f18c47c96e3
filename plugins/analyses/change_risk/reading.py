"""Reads the past changes, the pending change with its files, and the files that it leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reducta.core import api
from reducta.core.api import Data, Row, Term, sql
from reducta.plugins.analyses.change_risk.model import Columns

MIN_CONFIDENCE, MIN_TOGETHER = 0.8, 5
"""A companion was in at least this share of a file's changes, and in at least so many."""
MAX_FILES = 30
"""`coupling` learns from changes of at most so many files, so larger ones are not held to it."""

_NUMBERS = (
    "time window_end window_faults sweep added code_added code_files changed_lines young_lines "
    "line_age fixed_lines file_lines recent_fixes removes_tests"
)
_CHANGE = (
    "commit base commits files cosmetic code_added code_deleted code_files folders changed_lines "
    "young_lines fixed_lines recent_fixes most_fixed_file most_fixed_count tests_changed"
)
_FILE = "file line status kind added deleted cosmetic deleted_test tests removed_cases"
_PAIR = "a b together a_count b_count"


def read_commits(data: Data) -> tuple[list[str], Columns]:
    """Returns the ids of the changes and their numeric columns, with the pending change last.

    Args:
        data: The source `git`, with `rows: commits`.
    """
    commit, pending, time = _terms(data, "commit pending time")
    numbers = _terms(data, _NUMBERS)
    values = [sql.named(_as_number(term), term.name) for term in numbers]
    order = [pending.sql, time.sql, *data.file_order]
    ids, *arrays = data.arrays(data.select([commit.sql, *values], order=order))
    filled = (np.ma.filled(array, np.nan) for array in arrays)
    return ids.tolist(), dict(zip(_NUMBERS.split(), filled, strict=True))


def read_change(data: Data) -> Row:
    """Returns the row of the pending change.

    Args:
        data: The source `git`, with `rows: commits`.
    """
    rows = _rows(data, _CHANGE, where="pending")
    if len(rows) != 1:
        message = f"it needs one pending change, and the data has {len(rows):,}"
        raise api.Unfit(message, "give the source `git` a `base`, or `pending: true`")
    return rows[0]


def read_files(changes: api.Other, part: api.Part | None) -> list[Row]:
    """Returns the rows of the pending change's files.

    Args:
        changes: The source `git`, with `rows: changes`.
        part: The part that is being analysed.
    """
    return _rows(replace(changes.data, part=part), _FILE, where="pending")


def read_companions(pairs: api.Other, part: api.Part | None, files: Sequence[Row]) -> list[Row]:
    """Returns the untouched files that usually change with the edited ones, the surest first.

    Args:
        pairs: The table `pairs` of a `coupling`.
        part: The part that is being analysed.
        files: The files of the pending change.
    """
    return missing_companions(_rows(replace(pairs.data, part=part), _PAIR, "beyond_chance"), files)


def missing_companions(pairs: Sequence[Row], files: Sequence[Row]) -> list[Row]:
    """Returns a row for each usual companion that a change leaves untouched, the surest first.

    Args:
        pairs: The pairs that are beyond chance.
        files: The files of the change.
    """
    if len(files) > MAX_FILES:
        return []
    touched = {file["file"] for file in files}
    edited = {file["file"] for file in files if not file["cosmetic"]}
    rows = []
    for pair in pairs:
        for one, other in (("a", "b"), ("b", "a")):
            together, changes = pair["together"], pair[f"{one}_count"]
            is_usual = together >= MIN_TOGETHER and together / changes >= MIN_CONFIDENCE
            if is_usual and pair[one] in edited and pair[other] not in touched:
                names = {"file": pair[one], "companion": pair[other]}
                rows.append(names | {"together": together, "changes": changes})
    surest: dict[str, Row] = {}
    for row in sorted(rows, key=lambda row: -row["together"] / row["changes"]):
        surest.setdefault(row["companion"], row)
    return list(surest.values())


def _terms(data: Data, names: str) -> list[Term]:
    columns = {column.name: column for column in data.columns}
    if missing := [api.coded(name) for name in names.split() if name not in columns]:
        message = f"`{data.dataset.name}` has no column {api.listed(missing, 3)}"
        raise api.Unfit(message, "`reducta fmt --stdout std:change-risk` shows what it reads")
    return [columns[name] for name in names.split()]


def _as_number(term: Term) -> api.Sql:
    return sql.cast(
        sql.call("epoch", term.sql) if term.type is api.Type.DATE else term.sql, "DOUBLE"
    )


def _rows(data: Data, names: str, where: str) -> list[Row]:
    condition, *terms = _terms(data, f"{where} {names}")
    query = data.select([term.sql for term in terms], condition.sql, order=data.file_order)
    return [dict(zip(names.split(), row, strict=True)) for row in data.rows(query)]

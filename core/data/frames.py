"""Reads a pandas DataFrame as a raw table."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from reducta.core import sql
from reducta.core.data.inference.totals import TotalsChoice, without_totals
from reducta.core.data.raw import RawTable, Reading
from reducta.core.schema.terms import Type, as_label
from reducta.core.settings.model import Settings


class FrameSettings(Settings):
    """Holds the settings of a `data` block that bear on reading a DataFrame."""

    totals: TotalsChoice = None


def read_frame(frame: Any, reading: Reading, settings: FrameSettings) -> RawTable:
    """Returns a DataFrame as a raw table.

    A named index becomes columns, and the categories of a categorical column become its declared
    values.

    Args:
        frame: What the caller gave as the data.
        reading: The source that is being read.
        settings: What the spec says about reading it.
    """
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        help = "give a pandas DataFrame, or a dict of them by project"
        raise reading.fault(f"is a {type(frame).__name__}, not a DataFrame", help=help)
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if not frame.shape[1]:
        if len(frame):
            raise reading.fault("has no columns")
        return RawTable(reading.cells(0, []), [])
    columns, levels = {}, []
    for index in range(frame.shape[1]):
        values = frame.iloc[:, index].reset_index(drop=True)
        declared = isinstance(values.dtype, pd.CategoricalDtype)
        levels.append(tuple(map(as_label, values.cat.categories.tolist())) if declared else None)
        if values.dtype == object:
            values = values.convert_dtypes()
        if values.empty and values.dtype.kind == "f":
            # pandas makes floats of an empty list, whatever it was meant to hold.
            values = values.astype(object)
        lists = values.dtype == object and pd.api.types.is_list_like(next(iter(values.dropna()), 0))
        if declared or (values.dtype.kind not in "biufM" and not lists):
            values = values.astype(object).map(as_label, na_action="ignore").astype("string")
        columns[f"c{index}"] = values
    relation = reading.database.register(f"#{reading.name}", pd.DataFrame(columns))
    table = reading.typed(relation, sql.row_number())
    fields = [
        replace(
            field,
            name=str(name).strip(),
            levels=declared,
            exact=declared is not None,
            # pandas keeps a column of numbers with a `?` in it as text, so text is typed anew.
            type=None if field.type is Type.TEXT and declared is None else field.type,
        )
        for field, name, declared in zip(table.fields, frame.columns, levels, strict=True)
    ]
    return without_totals(reading, replace(table, fields=fields), settings.totals)

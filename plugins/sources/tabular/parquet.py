"""Declares the source `parquet`."""

from __future__ import annotations

from dataclasses import replace

from reducta.core.api import RawTable, Reading, Settings, source, sql
from reducta.core.api.sources import TotalsChoice, parquet_row_number, without_totals


class ParquetSettings(Settings):
    """Holds the settings of the source `parquet`."""

    totals: TotalsChoice = None


@source("parquet", ParquetSettings, suffixes=(".parquet", ".pq"))
def read(reading: Reading, settings: ParquetSettings) -> RawTable:
    """Reads a Parquet file. Its columns keep their stored types."""
    with reading.open() as stream:
        if stream.read(4) != b"PAR1":
            raise reading.fault("is not a Parquet file")
    path = reading.database.link(reading.file)
    relation = sql.call("read_parquet", path, hive_partitioning=sql.literal(False))
    names = reading.database.describe(sql.select([sql.everything()], relation))
    # A column of this name hides DuckDB's own numbering of the rows.
    is_hidden = any(name.casefold() == "file_row_number" for name, _ in names)
    table = reading.typed(relation, sql.row_number() if is_hidden else parquet_row_number())
    return without_totals(reading, replace(table, streamed=True), settings.totals)

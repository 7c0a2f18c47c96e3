"""Parquet."""

from __future__ import annotations

from dataclasses import replace

from reducta.core.api import RawTable, Reading, Settings, source, sql


@source("parquet", suffixes=(".parquet", ".pq"))
def read(reading: Reading, _: Settings) -> RawTable:
    """Parquet. Columns keep their stored types."""
    with reading.open() as stream:
        if stream.read(4) != b"PAR1":
            raise reading.fault("is not a Parquet file")
    path = reading.database.link(reading.file)
    relation = sql.call("read_parquet", path, hive_partitioning=sql.literal(False))
    return replace(reading.typed(relation), streamed=True)

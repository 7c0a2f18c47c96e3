from contextlib import closing

import pytest

from reducta import ReductaError
from reducta.core import sql
from reducta.core.database import Database


def test_duckdb_opens_only_the_inputs(bench):
    given, other = bench.write("given.csv", "a\n1\n"), bench.write("other.csv", "a\n2\n")

    def read(path):
        return database.rows(sql.select([sql.everything()], sql.call("read_csv", path)))

    with closing(Database([given])) as database:
        assert read(database.link(given)) == [(1,)]
        for path in (sql.literal(str(other)), database.link(other)):
            with pytest.raises(ReductaError, match="Permission"):
                read(path)
        scratch = database.scratch_file().parent
    assert not scratch.exists()
    assert given.exists()

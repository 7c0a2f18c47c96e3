"""The interval of a share of rows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reducta.core.learning.statistics.proportions import wilson_interval


@given(st.integers(0, 60), st.integers(1, 60))
def test_the_interval_is_scipys(misses, rows):
    hits = max(rows - misses, 0)
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert wilson_interval(hits, rows) == pytest.approx(tuple(expected), abs=1e-6)


@given(st.floats(0.5, 1e6))
def test_the_interval_of_none_or_all_reaches_its_end_exactly(rows):
    assert wilson_interval(0, rows)[0] == 0
    assert wilson_interval(rows, rows)[1] == 1

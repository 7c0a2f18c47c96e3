import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reducta.core import api
from reducta.plugins.compare.ranking import holm


@given(st.integers(2, 40), st.integers(2, 40), st.integers(2, 12), st.integers(0, 9))
def test_folds_divide_the_rows_evenly_in_size_and_class(clean, faulty, k, seed):
    y = np.random.default_rng(seed).permutation([0] * clean + [1] * faulty)
    found = api.choice(api.Validation, "kfold", folds=k)(api.Sample(y, np.arange(len(y)), seed))
    assert len(found.folds) == min(k, clean, faulty)
    assert bool(found.notes) == (k > min(clean, faulty))
    assert sorted(np.concatenate([fold.test for fold in found.folds])) == list(range(len(y)))
    for counted in (y >= 0, y == 0, y == 1):
        assert np.ptp([counted[fold.test].sum() for fold in found.folds]) <= 1


@given(st.lists(st.tuples(st.integers(0, 14), st.integers(0, 1)), max_size=60), st.integers(2, 6))
def test_a_group_stays_in_one_fold_and_every_fold_trains_on_both_classes(rows, k):
    groups, y = np.array([(20, 0), (21, 0), (22, 1), (23, 1), *rows]).T
    groups = np.unique(groups, return_inverse=True)[1]
    for fold in api.choice(api.Validation, "kfold", folds=k, repeats=2)(
        api.Sample(y, groups, 1)
    ).folds:
        train = np.delete(np.arange(len(y)), fold.test)
        assert len(fold.test)
        assert not set(groups[train]) & set(groups[fold.test])
        assert set(y[train]) == {0, 1}


def corrected_t(differences, share):
    return api.choice(api.Test, "corrected_t")(
        api.Paired(np.array(differences), np.zeros(len(differences)), share)
    )


def test_the_corrected_t_of_a_worked_example():
    differences = [0.02, 0.01, 0.03, -0.01, 0.02, 0.04, 0, 0.01, 0.03, 0.02]
    assert corrected_t(differences, 1 / 9) == pytest.approx(0.035233, abs=1e-6)
    assert corrected_t(differences, 0) == pytest.approx(stats.ttest_1samp(differences, 0).pvalue)


@pytest.mark.parametrize("size", [10, 30])
def test_no_spread_gives_no_nan(size):
    assert (corrected_t([0.0] * size, 0.1), corrected_t([0.1] * size, 0.1)) == (1, 0)


@settings(max_examples=15)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_equals_statsmodels(ps):
    expected = [*multipletests(ps, method="holm")[1], None]
    assert holm([*ps, None]) == pytest.approx(expected)

import itertools
import math

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from reducta.core.learning.evidence.chance import (
    EVIDENCE,
    Evidence,
    permutation_p_value,
    simes_p_value,
)
from reducta.core.learning.statistics.ranking import holm


def test_the_p_value_over_all_permutations_is_scipys_exact_one():
    x, y = np.array([1.0, 2, 3, 4, 5]), np.array([0.3, 0.1, 0.7, 0.7, 0.9])
    others = [x @ y[list(order)] for order in itertools.permutations(range(5))][1:]
    exact = stats.permutation_test(
        (y,), lambda shuffled: x @ shuffled, permutation_type="pairings", alternative="greater"
    )
    assert permutation_p_value(x @ y, others) == pytest.approx(exact.pvalue)


def test_ties_and_undefined_statistics_count_against_a_result():
    assert permutation_p_value(0.1 + 0.2, [0.3, math.nan, 0.0]) == 3 / 4
    assert permutation_p_value(math.nan, [0.0] * 99) == 1
    assert permutation_p_value(math.inf, [0.0] * 19) == 0.05


@pytest.mark.parametrize(("p", "beyond"), [(0.05, True), (0.051, False), (None, False)])
def test_a_result_is_beyond_chance_up_to_the_level(p, beyond):
    row = Evidence(p, "shuffled targets").row()
    assert row == {"beyond_chance": beyond, "p": p, "method": "shuffled targets"}
    assert list(row) == list(EVIDENCE.columns)


def test_the_finding_tells_a_failed_test_from_no_test():
    assert "no better than chance" in Evidence(0.4, "shuffled targets").chance_finding("The model")
    untested = Evidence(math.nan, "too few rows")
    assert untested.row()["p"] is None
    assert "could not be tested" in untested.chance_finding("The model")


@pytest.mark.parametrize("seed", range(5))
def test_holm_equals_statsmodels_with_the_results_not_kept_at_one(seed):
    kept = (np.random.default_rng(seed).random(4) ** 5).tolist()
    expected = multipletests([*kept, *[1] * seed], method="holm")[1][:4]
    assert holm(kept, 4 + seed).tolist() == pytest.approx(expected)


@pytest.mark.parametrize("tests", [1, 2, 9])
def test_simes_p_value_is_the_least_that_benjamini_and_hochberg_adjust(tests):
    p_values = np.random.default_rng(tests).uniform(0, 0.4, tests)
    expected = stats.false_discovery_control(p_values).min()
    assert simes_p_value(p_values.tolist()) == pytest.approx(expected)

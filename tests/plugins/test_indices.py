import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from reducta.core.api import Index, Predictions, choice, scores

PAPER = ["overall_correctness", "faulty_completeness", "faulty_correctness"]


def measure(names, actual, predicted, score=None):
    found = Predictions(
        np.array(actual) == 1, np.array(score or predicted, float), np.array(predicted, np.int8)
    )
    return list(scores([choice(Index, name) for name in names], found).values())


@pytest.mark.parametrize(
    ("instead", "expected"),
    [
        (-1, [116 / 130, 3 / 11, 3 / 8]),
        (0, [117 / 130, 3 / 11, 3 / 8]),
        (1, [119 / 130, 6 / 11, 6 / 12]),
    ],
    ids=["RS(0)", "RS(a)", "RS(b)"],
)
def test_the_papers_cross_validated_counts(instead, expected):
    predicted = np.repeat([instead, 0, 1, instead, 0, 1], [1, 113, 5, 3, 5, 3]).tolist()
    assert measure(PAPER, [0] * 119 + [1] * 11, predicted) == expected


def test_the_papers_regression_counts():
    predicted = np.repeat([0, 1, 0, 1], [104, 15, 3, 8]).tolist()
    found = measure([*PAPER, "mcc"], [0] * 119 + [1] * 11, predicted)
    assert found == pytest.approx([112 / 130, 8 / 11, 8 / 23, 0.438479], abs=1e-6)


def test_a_zero_denominator_is_undefined_and_not_zero():
    assert measure([*PAPER, "mcc", "auc"], [0, 0], [0, 0]) == [1, None, None, None, None]


def test_abstaining_never_raises_mcc():
    assert measure(["mcc"], [1, 1, 0, 0], [1, -1, 0, -1]) == [0]


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(0, 4)), max_size=30))
def test_indices_equal_scikit_learns(rows):
    actual, predicted, score = map(list, zip((1, 1, 2), (0, 0, 2), *rows, strict=True))
    peers = [
        metrics.accuracy_score,
        metrics.recall_score,
        metrics.precision_score,
        metrics.matthews_corrcoef,
    ]
    expected = [*(peer(actual, predicted) for peer in peers), metrics.roc_auc_score(actual, score)]
    assert measure([*PAPER, "mcc", "auc"], actual, predicted, score) == pytest.approx(expected)

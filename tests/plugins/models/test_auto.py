import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, ndtri
from scipy.stats import rankdata, zscore
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from reducta.core import api
from reducta.core.conformance import check_plugin
from reducta.core.learning.thresholds import best_threshold, calibrate
from reducta.plugins.models.auto import members
from reducta.plugins.models.auto.estimator import Auto
from reducta.plugins.models.auto.normal_scores import NormalScores
from reducta.plugins.models.auto.plugin import auto
from reducta.plugins.models.auto.transfer import TransferAuto


@pytest.fixture
def few_trees(monkeypatch):
    """For the tests that fit many times, and are not about accuracy."""
    monkeypatch.setattr(members, "TREES", 10)


def modules(rows, seed=0):
    """Synthetic metrics that mostly measure size, their classes, and their true risks."""
    random = np.random.default_rng(seed)
    size, own = random.normal(size=(rows, 1)), random.normal(size=(rows, 8))
    risk = expit(-2.7 + size[:, 0] + 0.8 * own[:, 1])
    return np.exp(3 + size + 0.4 * own).round(), (random.random(rows) < risk).astype(int), risk


def risks(model, X):
    return model.predict_proba(X)[:, 1]


@pytest.fixture(scope="module")
def fitted():
    return Auto().fit(*modules(1000)[:2])


@parametrize_with_checks([Auto()])
def test_the_scikit_learn_contract(estimator, check, few_trees):
    check(estimator)


def test_the_plugin_contract():
    check_plugin(auto)


def test_it_ranks_better_than_a_forest_and_is_nearer_the_true_risk(fitted):
    forest = RandomForestClassifier(random_state=0).fit(*modules(1000)[:2])
    X, y, truth = modules(5000, seed=1)
    ours, theirs = risks(fitted, X), risks(forest, X)
    assert roc_auc_score(y, ours) > roc_auc_score(y, theirs) + 0.02
    assert np.mean((ours - truth) ** 2) < np.mean((theirs - truth) ** 2) / 2
    for fifth in np.split(np.argsort(ours), 5):
        assert ours[fifth].mean() == pytest.approx(truth[fifth].mean(), abs=0.04)


def test_the_learned_threshold_beats_a_half_where_faults_are_rare(fitted):
    X, y, _ = modules(5000, seed=1)
    assert y.mean() < fitted.threshold_ < 0.5
    at_half = matthews_corrcoef(y, risks(fitted, X) > 0.5)
    assert matthews_corrcoef(y, fitted.predict(X)) > at_half + 0.05


def test_a_threshold_can_be_set(few_trees):
    X, y, _ = modules(200)
    for setting, value in ((0.3, 0.3), ("rate", y.mean())):
        model = api.choice(api.Classifier, "auto", threshold=setting)(api.Context((False,) * 8, 0))
        assert (model.fit(X, y).predict(X) == (risks(model, X) > value)).all()
    for wrong in (1.5, "best"):
        with pytest.raises(ValueError, match="threshold must be"):
            Auto(wrong).fit(X, y)
        with pytest.raises(ValueError, match="threshold must be"):
            TransferAuto(wrong).fit(X, y)


@pytest.mark.parametrize("seed", range(3))
def test_the_threshold_is_that_of_brute_force(seed):
    random = np.random.default_rng(seed)
    risk, weights = random.beta(1, 6, 40), random.uniform(1, 3, 40)

    def expected_mcc(threshold):
        counts = np.r_[weights * risk, weights * (1 - risk)]
        flagged = np.tile(risk > threshold, 2)
        return matthews_corrcoef(np.repeat([True, False], 40), flagged, sample_weight=counts)

    found = best_threshold(risk, weights, np.average(risk, weights=weights))
    assert expected_mcc(found) == pytest.approx(max(map(expected_mcc, risk)))


def test_calibration_recovers_a_line_and_never_reverses_the_order():
    x, ones = np.linspace(-3, 3, 20_000), np.ones(20_000)
    assert calibrate(x, expit(2 * x - 1), ones) == pytest.approx((-1, 2), abs=0.02)
    assert calibrate(x, expit(-x), ones)[1] > 0


def test_the_ridge_holds_rows_out_as_refitting_would():
    X, y, _ = modules(200)
    X = zscore(np.log1p(X))
    ridge, held_out = members.RidgeMember.fit(X, y.astype(float), np.ones(200))
    refitted = [
        LogisticRegression(C=1 / 8, tol=1e-8)
        .fit(np.delete(X, row, 0), np.delete(y, row))
        .decision_function(X[[row]])[0]
        for row in range(200)
    ]
    assert held_out == pytest.approx(refitted, abs=0.05)
    assert ridge.log_odds(X) != pytest.approx(refitted, abs=0.2)


@pytest.mark.parametrize("rows", [50, 5000])
def test_scores_are_those_of_mid_ranks(rows):
    X = np.random.default_rng(0).lognormal(size=(rows, 2))
    X[:, 0] = X[:, 0].round()
    expected = zscore(ndtri(rankdata(X, axis=0) / (rows + 1)))
    assert NormalScores.fit(X, np.zeros(2, bool)).transform(X) == pytest.approx(expected, abs=0.01)


def test_units_logarithms_and_the_order_of_rows_change_nothing(few_trees):
    X, y, _ = modules(200)
    expected = risks(Auto().fit(X, y), X)
    for same in (X * 1e60, X * 1e-60, np.log1p(X) - 9):
        assert risks(Auto().fit(same[::-1], y[::-1]), same) == pytest.approx(expected)


def test_copies_do_not_make_it_sure_of_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(300, 5)), random.random(300) < 0.2
    model = Auto().fit(np.repeat(X, 5, axis=0), np.repeat(y, 5))
    assert risks(model, random.normal(size=(500, 5))).std() < 0.05


def test_coarse_attributes_get_the_rates_of_their_cells():
    random = np.random.default_rng(0)
    X = random.integers(2, size=(3000, 2))
    y = random.random(3000) < np.where(X[:, 0] == X[:, 1], 0.1, 0.6)
    found = risks(Auto().fit(X, y), [[0, 0], [0, 1], [1, 0], [1, 1]])
    assert found == pytest.approx([0.1, 0.6, 0.6, 0.1], abs=0.04)


def test_it_learns_from_a_level_and_from_a_gap():
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(6, size=300), random.normal(size=(300, 2)), np.ones(300)])
    X[::7, 1] = np.nan
    y = (X[:, 0] == 3) | np.isnan(X[:, 1])
    model = Auto(categorical=[True, False, False, False]).fit(X, y)
    new = [[3, 0, 0, 1], [2, np.nan, 0, 1], [2, 0, 0, 1], [99, 0, np.nan, 5]]
    assert model.predict(new).tolist() == [True, True, False, False]
    level, gap, noise, constant = model.feature_importances_
    assert min(level, gap) > 5 * noise > constant == 0


def test_weights_move_the_risk(few_trees):
    X, y, _ = modules(400)
    weights = np.where(y, 5.0, 1.0)
    found = risks(Auto().fit(X, y, weights), X)
    assert found.mean() > 2 * risks(Auto().fit(X, y), X).mean()
    assert risks(Auto().fit(X, y, weights / 1024), X) == pytest.approx(found)


def test_eight_rows_with_one_faulty():
    X, y = np.arange(8.0)[:, None], np.arange(8) == 7
    model = Auto().fit(X, y)
    assert risks(model, X).argmax() == 7
    assert model.predict([[0], [7]]).tolist() == [False, True]


def test_with_nothing_to_learn_from_it_gives_the_rate():
    X = np.tile([3, np.nan], (8, 1))
    model = Auto().fit(X, np.arange(8) < 2)
    assert risks(model, X) == pytest.approx(0.25)
    assert not model.predict(X).any()


def test_one_telling_column_among_500():
    X = np.random.default_rng(0).normal(size=(400, 500))
    y = X[:, 123] > 0.8
    model = Auto().fit(X[:200], y[:200])
    assert model.feature_importances_.argmax() == 123
    assert roc_auc_score(y[200:], risks(model, X[200:])) > 0.9


@settings(max_examples=40)
@given(st.integers(2, 30), st.integers(1, 5), st.integers(0, 2**40))
def test_any_small_table_gives_probabilities(few_trees, rows, columns, seed):
    random = np.random.default_rng(seed)
    X = random.choice([np.nan, -1e90, -2, 0, 0, 1, 1e-90, 7.5], size=(rows, columns))
    y = np.r_[0, 1, random.random(rows - 2) < 0.2]
    model = Auto("mcc", random.random(columns) < 0.3, seed)
    found = risks(model.fit(X, y, 10 ** random.uniform(-3, 3, rows)), X)
    assert ((found >= 0) & (found <= 1)).all()
    assert 0 < model.threshold_ < 1
    for unused in np.flatnonzero(model.feature_importances_ == 0):
        X[:, unused] = 42
    assert risks(model, X) == pytest.approx(found)

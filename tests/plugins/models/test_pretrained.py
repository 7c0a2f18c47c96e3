import runpy

import numpy as np
import pytest
from scipy.special import expit, logit

import reducta
from reducta.plugins.models.pretrained import estimator
from reducta.plugins.models.pretrained.estimator import Pretrained
from reducta.plugins.models.pretrained.prior import ATTRIBUTES, PRIOR
from tests.support import ROOT

NAMES = list(ATTRIBUTES)
SHIFTS = np.array(list(ATTRIBUTES.values()))


def files(count, seed=0):
    """Returns synthetic files whose values are about the usual ones."""
    logs = np.random.default_rng(seed).normal(PRIOR.usual_means, 1, (count, len(NAMES)))
    return (np.exp(logs) - SHIFTS).clip(min=0)


def shipped_predictors(X):
    logs = np.log(X + SHIFTS)
    level = (logs.mean(axis=0) - PRIOR.usual_means) @ PRIOR.level_slopes
    return np.column_stack([np.ones(len(X)), logs - logs.mean(axis=0), np.full(len(X), level)])


SHIPPED = np.array([PRIOR.intercept, *PRIOR.slopes, 1])


def test_with_no_history_the_risks_are_those_of_the_shipped_equation():
    X = files(50)
    risks = Pretrained().start(X).predict_proba(X)[:, 1]
    assert risks == pytest.approx(expit(shipped_predictors(X) @ SHIPPED))


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_the_mode_of_the_posterior_by_newtons_method(seed):
    first, second = files(200, seed), 3 * files(150, seed + 10)
    X, parts = np.vstack([first, second]), np.repeat([0, 1], [200, 150])
    y = np.random.default_rng(seed).random(350) < 0.3
    design = np.vstack([shipped_predictors(first), shipped_predictors(second)])
    precision = np.diag([estimator.INTERCEPT_PRECISION] + [estimator.SLOPE_PRECISION] * 9)
    mode = SHIPPED.copy()
    for _ in range(30):
        p = expit(design @ mode)
        curvature = (design.T * p * (1 - p)) @ design + precision
        mode += np.linalg.solve(curvature, design.T @ (y - p) - precision @ (mode - SHIPPED))
    model = Pretrained().fit(X, y, parts=parts)
    assert [model.intercept_, *model.slopes_, model.level_slope_] == pytest.approx(mode, abs=1e-3)
    risks = model.adapted_to(first).predict_proba(first)[:, 1]
    assert risks == pytest.approx(expit(design[:200] @ mode), abs=1e-3)


def test_a_long_history_overrules_the_prior():
    X = files(40_000)
    truth = expit(-1 - 0.5 * shipped_predictors(X)[:, 1])  # Small files are the faulty ones.
    model = Pretrained().fit(X, np.random.default_rng(1).random(len(X)) < truth)
    assert np.abs(model.predict_proba(X)[:, 1] - truth).mean() < 0.01


def test_columns_are_found_by_name_and_a_missing_value_counts_as_the_mean():
    X = files(50)
    risks = Pretrained().start(X).predict_proba(X)[:, 1]
    mixed = np.column_stack([np.arange(50), X[:, ::-1]])
    model = Pretrained(["other", *NAMES[::-1]]).start(mixed)
    assert model.predict_proba(mixed)[:, 1] == pytest.approx(risks)
    unknown = model.predict_proba(np.full((1, 9), np.nan))[0, 1]
    assert logit(unknown) == pytest.approx(logit(risks).mean())


def test_no_file_is_flagged_where_every_chance_is_small():
    X = files(200)
    model = Pretrained().start(X)
    assert model.predict(X).any()
    model.intercept_ -= 5
    assert not model.adapted_to(X).predict(X).any()


def test_it_refuses_data_that_lacks_its_columns(bench):
    bench.write("d.csv", "loc_new,faults\n" + "".join(f"{n},{n % 2}\n" for n in range(40)))
    with pytest.raises(reducta.ReductaError, match="`pretrained` needs `age`"):
        bench.run(
            'data d from "d.csv"\ncompare c on d { target faults > 0; classifiers pretrained }'
        )


def test_the_prior_learned_from_no_repository_that_tests_it():
    lists = runpy.run_path(str(ROOT / "benchmarks" / "repositories.py"))
    assert PRIOR.repositories == lists["LEARNED_FROM"]
    assert not set(PRIOR.repositories) & set(lists["HELD_OUT"])

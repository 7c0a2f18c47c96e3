import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from reducta.core import api, tasks
from reducta.plugins.compare.fitting import Attempt
from reducta.plugins.compare.scoring import Trial
from reducta.plugins.naive_bayes.estimator import NaiveBayes
from tests.support import ATLAS, by, column, public

CHURN = "derive churn = (added + deleted) / (loc + added); id module"


def compare(bench, settings):
    return bench.analyse(ATLAS, "compare", f"target faults > 0\n{settings}", CHURN)


def test_predictions_and_indices_equal_scikit_learn_on_the_same_folds(bench):
    found = compare(
        bench, "select added, complexity; classifiers logistic; validate kfold(5, repeats: 2)"
    )
    frame, predictions = pd.read_csv(ATLAS), found["predictions"]
    X, y = frame[["added", "complexity"]].to_numpy(), (frame.faults > 0).to_numpy()
    areas = []
    for _, fold in predictions.groupby(["repeat", "fold"]):
        test = fold.row.to_numpy() - 1
        peer = LogisticRegression(C=1e12, solver="newton-cholesky", tol=1e-10)
        score = peer.fit(np.delete(X, test, 0), np.delete(y, test)).predict_proba(X[test])[:, 1]
        assert fold.score.to_numpy() == pytest.approx(score, abs=1e-6)
        assert list(fold.module) == list(frame.module[test])
        areas.append(metrics.roc_auc_score(y[test], score))
    (row,) = found.tables["indices"]
    repeats = [part for _, part in predictions.groupby("repeat")]
    assert row["auc"] == pytest.approx(np.mean(areas))
    assert row["mcc"] == pytest.approx(
        np.mean([metrics.matthews_corrcoef(r.actual, r.predicted) for r in repeats])
    )


def test_every_technique_gets_the_same_folds_and_the_planted_factor_is_agreed_on(bench):
    found = compare(
        bench, "classifiers logistic, roughset, hybrid, naive_bayes, size_only; validate kfold(4)"
    )
    assert found["predictions"].groupby("row").fold.nunique().max() == 1
    assert len(found.tables["predictions"]) == 5 * 300
    assert found.tables["agreement"][0]["factor"] == "churn"
    assert found.tables["agreement"][0]["share"] == 1
    indices, baselines = (by(found.tables[name], "technique") for name in ("indices", "baselines"))
    assert indices["logistic"]["auc"] > indices["size_only"]["auc"] == baselines["size_only"]["auc"]
    for row in found.tables["ranking"]:
        assert row["wins"] + row["ties"] + row["losses"] == 4


def test_a_clear_winner_gets_a_group_of_its_own(bench):
    settings = """
        classifiers logistic
        scheme noise { select comments }
        scheme planted { select churn, complexity, knowledge }
        validate kfold(10, repeats: 2)
    """
    found = compare(bench, settings)
    rows = [(row["technique"], row["group"], row["wins"]) for row in found.tables["ranking"]]
    assert rows == [("planted", 1, 1), ("noise", 2, 0)]
    assert "significantly ahead of `noise`" in found.findings[0]


def test_stages_and_lists_expand_and_arguments_become_columns(bench):
    settings = """
        select churn, loc
        transforms none, quantile(bins: [2, 4])
        classifiers logistic(threshold: [0.2, 0.5])
        scheme own { classifiers naive_bayes; transforms log }
        validate kfold(2)
    """
    rows = compare(bench, settings).tables["indices"]
    assert [(row["transform"], row["bins"], row["threshold"]) for row in rows] == [
        *(
            (name, bins, t)
            for name, bins in (("none", None), ("quantile", 2), ("quantile", 4))
            for t in (0.2, 0.5)
        ),
        ("log", None, None),
    ]
    assert column(rows, "technique")[-2:] == ["quantile(bins: 4) + logistic(threshold: 0.5)", "own"]


def test_the_three_rough_set_variants_differ_only_where_the_rules_abstain(bench):
    found = compare(
        bench, "classifiers roughset(abstain: [none, clean, faulty]); validate kfold(3)"
    )
    none, clean, faulty = (
        part.predicted.to_numpy()
        for _, part in found["predictions"].groupby("technique", sort=False)
    )
    assert np.isnan(none).any()
    assert list(clean) == list(np.nan_to_num(none, nan=0))
    assert list(faulty) == list(np.nan_to_num(none, nan=1))
    assert column(found.tables["indices"], "unclassified") == [np.isnan(none).mean(), 0, 0]


def test_all_that_is_learned_from_noise_scores_near_a_half(bench):
    areas = []
    for seed in range(4):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 40))).add_prefix("x")
        frame["bug"] = np.arange(60) % 2
        settings = "target bug; classifiers logistic, roughset; validate kfold(5)"
        areas += column(bench.analyse(frame, "compare", settings).tables["indices"], "auc")
    assert np.mean(areas) == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("validation", ["loo", "kfold(2, repeats: 3)"])
def test_copies_of_a_record_stay_in_one_fold(bench, validation):
    data = "loc,bug\n" + "10,0\n20,1\n35,0\n55,1\n" * 2
    found = bench.analyse(data, "compare", f"target bug; validate {validation}")
    predictions = found["predictions"]
    assert predictions.groupby(["repeat", predictions.row % 4]).fold.nunique().max() == 1
    assert "4 rows are copies of others; copies stay in one fold." in found.notes


def test_a_coarse_table_still_validates(bench):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(["yes", "no"], (1000, 3)), columns=list("abc"))
    frame["bug"] = random.random(1000) < np.where(frame.a == "yes", 0.8, 0.1)
    found = bench.analyse(frame, "compare", "target bug; classifiers naive_bayes")
    assert column(found.tables["folds"], "test") == [100] * 10
    assert found.tables["indices"][0]["auc"] > 0.8


def test_too_few_rows_lower_the_folds_or_stop_with_the_cause(bench):
    rows = "x,bug\n" + "".join(f"{x * 5 % 13},{int(x < 3)}\n" for x in range(12))
    found = bench.analyse(rows, "compare", "target bug")
    assert (
        "The rarer class has only 3 distinct rows, so there are 3 folds and not 10." in found.notes
    )
    assert "too few rows for the folds" in bench.fault(
        bench.analyse, "x,bug\n5,1\n2,0\n9,0\n", "compare", "target bug"
    )


def test_a_fold_with_one_class_is_left_out_of_the_mean():
    y = np.array([0, 0, 0, 0, 1, 0, 1, 0, 1])
    scores = np.array([0.1, 0.2, 0.3, 0.1, 0.4, 0.5, 0.8, 0.2, 0.9])
    tests = np.split(np.arange(9), [3, 7])
    folds = api.Folds([api.Fold(1, n, test) for n, test in enumerate(tests)], "")
    attempts = [
        Attempt(scores[test], (scores[test] > 0.5).astype(np.int8), np.arange(0), None)
        for test in tests
    ]
    trial = Trial("t", attempts, folds, y, [api.choice(api.Index, "auc")])
    assert trial.values == {"auc": 0.875}
    assert trial.notes() == [
        "`auc` of `t` covers 2 of 3 folds: in the others, the rows are all of one class."
    ]


def test_a_technique_that_fails_on_a_fold_is_recorded(bench, monkeypatch):
    fit, calls = NaiveBayes.fit, []

    def flaky(self, X, y):
        calls.append(len(y))
        if len(calls) == 2:
            raise ArithmeticError("no luck")
        return fit(self, X, y)

    monkeypatch.setattr(NaiveBayes, "fit", flaky)
    found = compare(bench, "classifiers naive_bayes; validate kfold(3)")
    assert column(found.tables["folds"], "error") == [None, "ArithmeticError: no luck", None]
    assert found.tables["indices"][0]["failed_folds"] == 1
    assert len(found.tables["predictions"]) == 200


def test_size_only_needs_a_size(bench):
    message = bench.fault(
        bench.analyse, "x,bug\n1,0\n2,1\n", "compare", "target bug; classifiers size_only"
    )
    assert "`size_only` needs `size`" in message


def test_workers_give_the_same_tables(bench, monkeypatch):
    spec = (
        f'data d from "{ATLAS}"\ncompare c on d '
        f"{{ target faults > 0; classifiers hybrid; validate kfold(6) }}"
    )
    alone = bench.run(spec, jobs=1)
    sent = []
    send = tasks.Tasks._in_workers
    monkeypatch.setattr(tasks, "WORTH_WORKERS_SECONDS", -1)
    monkeypatch.setattr(
        tasks.Tasks, "_in_workers", lambda *call: sent.extend(call[2]) or send(*call)
    )
    assert bench.run(spec, jobs=2) == alone
    assert sent


def test_leave_one_out_on_datatrieve(bench):
    settings = """
        target Faulty6_1
        weight inferred_faults
        select Added_LoC, rate, Mod_Know - 1, Added_LoC*rate
        classifiers logistic(threshold: [0.5, 0.22])
        validate loo
    """
    path = public("datatrieve/datatrieve_inferred_faults.csv")
    found = bench.analyse(
        path, "compare", settings, "derive rate = (Added_LoC + Del_LoC) / (LOC6_0 + Added_LoC)"
    )
    counts = found["predictions"].groupby(["technique", "actual", "predicted"], sort=True).size()
    assert list(counts) == [103, 16, 4, 7, 115, 4, 7, 4]
    assert found.tables["baselines"][0]["overall_correctness"] == 119 / 130
    assert "Calling every row clean is right 91.5% of the time" in " ".join(found.findings)

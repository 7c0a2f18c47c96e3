import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from reducta.core import api
from reducta.core.parallel import tasks
from reducta.core.plugin import registry
from reducta.plugins.analyses.compare.factors import stability
from reducta.plugins.models.naive_bayes.estimator import NaiveBayes
from reducta.plugins.preprocessing.selectors.filters import RankingSelector
from tests.support import ATLAS, by, column, details, public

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
    assert "`planted` leads `noise` by" in details(found)[1]
    assert "significantly ahead of every other" in details(found)[1]
    (best,) = found.tables["best"]
    assert best["expected"] == pytest.approx(best["value"], abs=0.005)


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


def test_a_fold_with_one_class_is_left_out_of_the_mean(bench, monkeypatch):
    tests = np.split(np.arange(9), [3, 7])
    folds = api.Folds([api.Fold(1, n, test) for n, test in enumerate(tests, 1)], "three folds")
    monkeypatch.setitem(vars(registry.find(api.Validation, "kfold")), "function", lambda *_: folds)
    frame = pd.DataFrame({"loc": [1, 2, 3, 1, 4, 5, 8, 2, 9], "bug": [0, 0, 0, 0, 1, 0, 1, 0, 1]})
    found = bench.analyse(frame, "compare", "target bug; classifiers size_only; indices auc")
    assert column(found.tables["folds"], "auc") == [None, 0.75, 1]
    (row,) = found.tables["intervals"]
    assert (row["value"], row["defined"], row["undefined"]) == (0.875, 2, 1)
    note = "`auc` of `size_only` covers 2 of 3 folds: in the others, the rows are all of one class."
    assert note in found.notes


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


@pytest.mark.exhaustive
def test_workers_give_the_same_tables(bench, monkeypatch):
    spec = f"""
        data d from "{ATLAS}"
        compare c on d {{
          target faults > 0
          transforms none, smote
          selectors none, cfs
          classifiers hybrid, mlp, boosting(trees: 10)
          validate kfold(3)
        }}
    """
    alone, from_workers, submit = bench.run(spec, jobs=1), [], tasks._submit_to_workers

    def noting(*arguments):
        from_workers.extend(submit(*arguments))
        return from_workers

    monkeypatch.setattr(tasks, "_submit_to_workers", noting)
    monkeypatch.setattr(tasks, "SERIAL_SECONDS", 0)
    monkeypatch.setattr(tasks, "WORKER_START_SECONDS", 0)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    assert bench.run(spec, jobs=2) == alone
    assert from_workers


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


@pytest.mark.quick_cases(1)
@pytest.mark.parametrize(
    "selector",
    [
        "ks(10)",
        "info_gain",
        "cfs",
        "ahs",
        "probabilistic",
        "reduct",
        "uncorrelated",
        "forward",
        "backward",
    ],
)
def test_with_shuffled_labels_each_selector_stays_near_a_half(bench, selector):
    areas = []
    for seed in range(5):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 30))).add_prefix("x")
        frame["bug"] = np.arange(100) % 2
        settings = f"target bug; selectors {selector}; classifiers naive_bayes; validate kfold(5)"
        areas += column(bench.analyse(frame, "compare", settings).tables["indices"], "auc")
    assert np.mean(areas) == pytest.approx(0.5, abs=0.07)


@pytest.mark.exhaustive
def test_ten_of_five_hundred_noise_columns_and_oversampling_leak_nothing(bench):
    settings = """
        target bug
        scheme picked { selectors ks(10); classifiers logistic }
        scheme copied { transforms oversample, smote; classifiers knn(k: 1) }
        validate kfold(5)
    """
    areas = []
    for seed in range(5):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 500))).add_prefix("x")
        frame["bug"] = np.arange(60) % 3 == 0
        areas.append(column(bench.analyse(frame, "compare", settings).tables["indices"], "auc"))
    assert np.mean(areas, axis=0) == pytest.approx([0.5] * 3, abs=0.1)


def test_a_neighbour_is_never_a_copy(bench):
    data = "loc,bug\n" + "10,0\n20,1\n35,0\n55,1\n" * 2
    found = bench.analyse(data, "compare", "target bug; classifiers knn(k: 1); validate loo")
    assert found.tables["indices"][0]["overall_correctness"] == 0


def test_the_winner_among_noise_is_not_expected_to_keep_its_lead(bench):
    schemes = "\n".join(f"scheme s{j} {{ select x{j} }}" for j in range(20))
    rows = []
    for seed in range(6):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 20))).add_prefix("x")
        frame["bug"] = np.arange(120) % 3 == 0
        settings = f"target bug; classifiers naive_bayes; indices auc; validate kfold(4)\n{schemes}"
        rows += bench.analyse(frame, "compare", settings).tables["best"]
    assert np.mean(column(rows, "value")) > 0.59
    assert np.mean(column(rows, "expected")) == pytest.approx(0.5, abs=0.05)


def test_gaps_and_text_work_in_every_stage(bench):
    frame = pd.read_csv(ATLAS).drop(columns="module")
    gaps = np.random.default_rng(0).random(frame.shape) < 0.1
    frame = frame.mask(gaps & (frame.columns != "faults"))
    names = {
        kind: ", ".join(
            name
            for name in registry.names(kind)
            # `pretrained` reads the columns of the source `git`.
            if registry.find(kind, name).targets != "amounts" and name != "pretrained"
        )
        for kind in (api.Transform, api.Selector, api.Classifier)
    }
    settings = f"""
        target faults > 0
        classifiers naive_bayes
        scheme t {{ transforms {names[api.Transform]}, log + standardize + smote }}
        scheme s {{ selectors {names[api.Selector]} }}
        scheme c {{ classifiers {names[api.Classifier]} }}
        weight faults
        validate kfold(2)
    """
    rows = bench.analyse(frame, "compare", settings).tables["indices"]
    assert len(rows) > 35
    assert [row["technique"] for row in rows if row["failed_folds"] or row["auc"] < 0.45] == []


def test_a_selection_is_made_once_for_all_the_learners(bench, monkeypatch):
    fit, calls = RankingSelector.fit, []
    monkeypatch.setattr(RankingSelector, "fit", lambda *call: calls.append(1) or fit(*call))
    monkeypatch.setattr(tasks, "SERIAL_SECONDS", 600)
    found = compare(
        bench, "selectors none, ks(3); classifiers naive_bayes, tree, knn; validate kfold(4)"
    )
    assert len(calls) == 4
    selected = found["selected"].query("technique == 'ks(3) + tree'")
    assert (selected.attribute.iloc[0] in ("churn", "added"), selected.share.sum()) == (True, 3)
    row = by(found.tables["stability"], "technique")["ks(3) + knn"]
    assert (row["attributes"], row["among"]) == (3, 9)
    assert by(found.tables["subsets"], "technique")["ks(3) + knn"]["against"] == "knn"


def test_stability_runs_from_chance_to_always_the_same():
    assert stability(np.array([1.0, 1, 0, 0]), 10) == 1
    picks = np.random.default_rng(0).random((4000, 10)).argsort(axis=1) < 3
    assert stability(picks.mean(axis=0), 4000) == pytest.approx(0, abs=0.001)


def test_a_subset_is_as_good_only_within_the_margin(bench):
    settings = "selectors none, ks(1), ks(9); classifiers naive_bayes; validate kfold(5, 2)"
    rows = by(compare(bench, settings).tables["subsets"], "technique")
    assert [rows[f"ks({k}) + naive_bayes"]["as_good"] for k in (1, 9)] == [False, True]
    assert all(column(compare(bench, f"{settings}; margin 0.5").tables["subsets"], "as_good"))


def test_intervals_are_the_corrected_t_on_folds_and_near_the_binomial_on_rows(bench):
    found = compare(bench, "classifiers naive_bayes; validate kfold(5, repeats: 2)")
    intervals, areas = by(found.tables["intervals"], "index"), found["folds"].auc
    reach = stats.t.ppf(0.975, 9) * np.sqrt((1 / 10 + 1 / 4) * areas.var())
    assert intervals["auc"]["low"] == pytest.approx(areas.mean() - reach)
    right = intervals["overall_correctness"]
    binomial = 2 * 1.96 * np.sqrt(right["value"] * (1 - right["value"]) / 300)
    assert right["high"] - right["low"] == pytest.approx(binomial, rel=0.4)


def test_effort_aware_indices_stand_beside_smallest_first(bench):
    found = compare(bench, "size loc; classifiers logistic; validate holdout(0.5)")
    tested = found["predictions"].assign(
        loc=pd.read_csv(ATLAS)["loc"][found["predictions"].row - 1].to_numpy()
    )

    def recall(ordered):
        return (
            ordered.actual[ordered["loc"].cumsum() <= 0.2 * tested["loc"].sum()].sum()
            / tested.actual.sum()
        )

    by_density = tested.loc[(-tested.score / tested["loc"]).sort_values().index]
    baselines = by(found.tables["baselines"], "technique")
    assert found.tables["indices"][0]["recall_at(0.2)"] == pytest.approx(recall(by_density))
    for name, ascending in {"size_only(direction: up)": True, "size_only": False}.items():
        ordered = tested.sort_values("loc", ascending=ascending, kind="stable")
        assert baselines[name]["recall_at(0.2)"] == pytest.approx(recall(ordered))
    assert any(text.startswith("Reading the smallest first scores") for text in found.findings)


def test_a_group_stays_in_one_fold_and_is_no_attribute(bench):
    found = compare(bench, "classifiers naive_bayes; group component; validate kfold(10)")
    components = pd.read_csv(ATLAS).component[found["predictions"].row - 1].to_numpy()
    assert list(found["predictions"].groupby(components).fold.nunique()) == [1] * 5
    assert "component" not in column(found.tables["factors"], "attribute")


def test_attributes_used_counts_what_must_be_collected(bench):
    settings = """
        scheme all { classifiers naive_bayes, one_r, size_only }
        scheme few { selectors ks(2); classifiers knn }
        indices auc, attributes_used
        validate kfold(2)
    """
    assert column(compare(bench, settings).tables["indices"], "attributes_used") == [9, 1, 1, 2]


def test_a_spec_that_names_no_classifier_gets_auto(bench):
    assert column(compare(bench, "validate kfold(2)").tables["indices"], "technique") == ["auto"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("target faults", "`faults` is a count, and does not say which rows are faulty"),
        ("target faults; classifiers tree", "does not say which rows are faulty"),
        ("target faults > 0; estimators lsr", "is true or false, but an amount is needed"),
        ("target faults > 0; indices mar", "`mar` is for amounts, but the target is a class"),
        ("target loc; selectors ks", "`ks` is for classes, but the target is an amount"),
        ("target loc; estimators lsr; scheme s { classifiers tree }", "not both"),
        ("target faults > 0; validate holdout(rows: 299)", "leaves too few to train"),
        ("target faults > 0; validate cross_project", "needs two projects or more"),
        ("target faults > 0; validate next_release", "needs two releases of a project"),
        (
            "target faults > 0; select added - 9, loc; transforms log(floor: 1)",
            "is negative: row 7,",
        ),
    ],
)
def test_what_cannot_work_says_why(bench, settings, message):
    assert message in bench.fault(bench.analyse, ATLAS, "compare", settings)


@pytest.mark.quick_cases(2)
@pytest.mark.parametrize(
    ("name", "target", "size", "area"),
    [
        ("nasa_clean/CM1.arff", "Defective", 0.7066, 0.74),
        ("nasa_clean/PC1.arff", "Defective", 0.7873, 0.81),
        ("nasa_clean/PC4.arff", "Defective", 0.7144, 0.82),
        ("jureczko/ant-1.7.csv", "bug > 0", 0.8306, 0.81),
        ("jureczko/poi-3.0.csv", "bug > 0", 0.7846, 0.83),
    ],
)
def test_the_reference_areas_of_size_and_naive_bayes(bench, name, target, size, area):
    settings = f"target {target}; transforms log; classifiers naive_bayes, size_only; indices auc"
    found = bench.analyse(public(name), "compare", settings)
    assert found.tables["indices"][0]["auc"] == pytest.approx(area, abs=0.03)
    whole = "LOC_TOTAL" if "nasa" in name else "loc"
    rows = bench.analyse(public(name), "table", f"select x = {whole}, y = {target}")["rows"]
    faulty = rows.y.isin([True, "Y"]).to_numpy()
    made = api.Predictions(faulty, rows.x.to_numpy(float), faulty)
    assert api.choice(api.Index, "auc")(made) == pytest.approx(size, abs=5e-5)

"""What `predict` claims: its evidence against chance, and the score that it promises."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from tests.support import ATLAS, by, column


def synthetic(seed, effect=0.0, rows=150):
    """Return rows whose faults depend on `a` alone. The size `loc` is noise."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)), columns=list("abcd"))
    frame["loc"] = random.integers(10, 999, rows)
    return frame.assign(bug=random.random(rows) < expit(effect * frame.a - 0.8))


def run(bench, history, comparing, settings="", new=None):
    """Run a `compare` and a `predict` on frames, which are named as their files would be."""
    for name, frame in history.items():
        bench.write(f"history/{name}.csv", frame.to_csv(index=False))
    bench.write("new.csv", (synthetic(99) if new is None else new).to_csv(index=False))
    spec = f"""
        data history from "history/*.csv"
        data new from "new.csv"
        compare c on history {{ validate kfold(3); {comparing} }}
        predict p on new {{ from c; {settings} }}
    """
    return bench.run(spec, store=".reducta")


def apply(bench, report):
    spec = f'data new from "new.csv"\npredict p on new {{ from "{report.id}" }}'
    return bench.run(spec, store=".reducta")["p"]


def claims_nothing(analysis):
    (evidence,) = analysis.tables["evidence"]
    text = " ".join(analysis.findings).lower()
    claims = [word for word in ("riskiest", "at risk", "top tenth", "expect") if word in text]
    says_so = "chance" in analysis.findings[0] and "no effect is claimed" in analysis.findings[0]
    return not evidence["beyond_chance"] and says_so and not claims


def test_a_model_of_noise_says_so_first_and_explains_no_row_even_when_it_is_stored(bench):
    report = run(bench, {"x": synthetic(1)}, "target bug; classifiers logistic, naive_bayes")
    later = apply(bench, report)
    assert claims_nothing(report["p"])
    assert (later.findings, later.tables["evidence"]) == (
        report["p"].findings,
        report["p"].tables["evidence"],
    )
    assert len(later.tables["predictions"]) == 150


def test_the_evidence_is_that_of_the_technique_that_is_fitted(bench):
    history, comparing = {"x": synthetic(1, 2)}, "target bug; classifiers naive_bayes, size_only"
    report = run(bench, history, comparing)
    (evidence,) = report["p"].tables["evidence"]
    assert evidence["beyond_chance"]
    assert evidence["p"] == report["c"].tables["evidence"][0]["p"]
    assert "best of 2 techniques" in evidence["method"]
    assert report["p"].findings[0].startswith("The riskiest of")
    assert apply(bench, report).tables["evidence"] == [evidence]
    assert claims_nothing(run(bench, history, comparing, "technique size_only")["p"])


def test_the_evidence_is_that_of_the_project_that_trains(bench):
    history = {"oak": synthetic(1, 2), "elm": synthetic(2)}
    comparing = "target bug; classifiers naive_bayes"
    (oak,) = run(bench, history, comparing, "project oak")["p"].tables["evidence"]
    assert oak["beyond_chance"]
    assert claims_nothing(run(bench, history, comparing, "project elm")["p"])
    unknown = run(bench, history, comparing)["p"]
    assert claims_nothing(unknown)
    assert unknown.tables["evidence"][0]["p"] is None


def test_estimates_of_a_random_amount_promise_nothing(bench):
    frame = synthetic(1)
    comparing = "target hours; select a, b; estimators atlm"
    assert claims_nothing(run(bench, {"x": frame.assign(hours=50 + frame.c)}, comparing)["p"])
    found = run(bench, {"x": frame.assign(hours=50 + frame.a + frame.c)}, comparing)["p"]
    assert found.tables["evidence"][0]["beyond_chance"]


def test_a_history_of_releases_promises_what_it_scores_on_a_later_release(bench):
    first, second = synthetic(1, 3), synthetic(2, 1)
    comparing = "target bug; select a, b; classifiers naive_bayes"
    found = run(bench, {"x-1": first, "x-2": second}, comparing)["p"]
    peer = GaussianNB().fit(first[["a", "b"]], first.bug)
    forwards = roc_auc_score(second.bug, peer.predict_proba(second[["a", "b"]])[:, 1])
    (model,) = found.tables["model"]
    assert model["expected"] == pytest.approx(forwards, abs=0.002)
    assert f"{model['expected']:.3g}, as under `{model['validation']}`" in found.findings[-1]


def test_an_effect_that_does_not_last_from_release_to_release_is_not_claimed(bench):
    history = {"x-1": synthetic(1, 2), "x-2": synthetic(2, -2)}
    report = run(bench, history, "target bug; classifiers naive_bayes")
    assert all(column(report["c"].tables["evidence"], "beyond_chance"))
    assert claims_nothing(report["p"])


def test_one_release_promises_nothing_for_the_next(bench):
    found = run(bench, {"x": synthetic(1, 2)}, "target bug; classifiers naive_bayes")["p"]
    assert "No score is promised for a later release" in found.findings[-1]


def test_a_release_that_does_not_train_adds_nothing_to_the_promise(bench):
    bench.write("x-1.csv", synthetic(1).to_csv(index=False))
    bench.write("x-2.csv", synthetic(2, 3).to_csv(index=False))
    report = bench.run("""
        data history from "x-*.csv"
        data new from "x-2.csv"
        compare c on history { target bug; classifiers naive_bayes; validate kfold(3) }
        predict p on new { from c }
    """)
    assert claims_nothing(report["p"])
    first = by(report["c"].tables["ranking"], "release")["1"]
    assert report["p"].tables["model"][0]["value"] == first["value"]


@pytest.mark.parametrize("learner", ["knn(k: 1)", "forest(trees: 10)"])
def test_the_history_itself_is_scored_by_refits_that_did_not_see_each_row(bench, learner):
    noise = synthetic(1, rows=300)
    twice = pd.concat([noise, noise])
    report = run(bench, {"x": twice}, f"target bug; classifiers {learner}", "keep rows", noise)
    rows = report["p"]["predictions"]
    assert roc_auc_score(noise.bug, rows.score) < 0.6
    assert list(rows.predicted) == list(rows.score > report["p"].tables["model"][0]["threshold"])
    assert "scored by a refit that did not see it" in report["p"].findings[-1]
    assert apply(bench, report).tables["predictions"] == report["p"].tables["predictions"]
    bench.write("new.csv", noise[:3].to_csv(index=False))
    assert list(apply(bench, report)["predictions"].score) == list(rows.score[:3])


def test_the_answers_of_compare_and_predict_lead_to_their_rows(bench):
    report = bench.run(f"""
        data d from "{ATLAS}"
        compare c on d {{ target faults > 0; classifiers naive_bayes; validate kfold(3) }}
        predict p on d {{ from c }}
    """)
    answer = report["c"].findings_by_importance()[0]
    (row,) = report["c"].rows_behind(answer, "overall")
    assert (answer.importance, answer.figures["value"]) == ("answer", row["value"])
    answer = report["p"].findings_by_importance()[1]
    flagged = report["p"].rows_behind(answer, "predictions")
    assert 0 < answer.figures["flagged"] == len(flagged) < answer.figures["rows"]


def test_the_statement_of_trust_says_where_size_ranks_the_whole_list_as_well(bench):
    """A flag marks the riskiest tenth, and in all the other rows size is what matters."""
    chance = np.random.default_rng(0)
    for name in ("shop-1.1", "shop-1.2", "shop-1.3", "shop-1.4", "new"):
        flag, loc = np.arange(600) < 60, chance.integers(10, 1000, 600)
        faults = chance.random(600) < np.where(flag, 0.98, 0.75 * (loc > 400))
        frame = pd.DataFrame({"loc": loc, "flag": flag.astype(int), "faults": faults.astype(int)})
        bench.write(f"{name}.csv", frame.to_csv(index=False))
    report = bench.run("""
    data history from "shop-1.*.csv"
    data today from "new.csv"
    compare c on history {
      target faults > 0; select flag; size loc; classifiers logistic; validate next_release
    }
    predict risk on today { from c }
    """)
    (model,) = report["risk"].tables["model"]
    assert model["top_tenth"] > model["largest_tenth"]
    (trust,) = (f.text for f in report["risk"].finding_details if f.importance == "trust")
    assert trust.endswith("Over the whole list, size alone did at least as well.")

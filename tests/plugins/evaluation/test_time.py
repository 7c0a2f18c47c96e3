"""Data with a `time`: which labels count, and validation that only looks back."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

import reducta
from reducta.core import api
from reducta.core.learning.temporal.timeline import Timeline
from tests.support import column

DAY, START = 86_400, 1_500_000_000


def commits(rows=600, seed=0):
    """A synthetic commit a day, whose risk rises with `x`."""
    random = np.random.default_rng(seed)
    x, noise = random.normal(size=(2, rows))
    at = START + DAY * np.arange(rows)
    return pd.DataFrame({"at": at, "x": x, "noise": noise, "bug": x + random.normal(size=rows) > 1})


def compare(bench, frame, settings="", data="time at"):
    return bench.analyse(frame, "compare", f"target bug\nclassifiers naive_bayes\n{settings}", data)


def over_time(time, known, y, **arguments):
    timeline = Timeline(np.asarray(time, float) * DAY, np.asarray(known, float) * DAY)
    sample = api.Sample(np.asarray(y), np.arange(len(y)), 1, timeline=timeline)
    return api.choice(api.Validation, "over_time", **arguments)(sample).folds


@given(st.integers(30, 200), st.integers(2, 8))
def test_the_folds_are_those_of_scikit_learn_where_labels_are_known_at_once(rows, periods):
    days = np.arange(rows)
    folds = over_time(days, days, days % 2, periods=periods)
    for fold, (train, test) in zip(folds, TimeSeriesSplit(periods).split(days), strict=True):
        assert (fold.train.tolist(), fold.test.tolist()) == (train.tolist(), test.tolist())


@given(st.integers(0, 999), st.integers(0, 10), st.none() | st.integers(20, 60))
def test_exactly_the_rows_known_before_a_period_train_for_it(seed, gap, window):
    random = np.random.default_rng(seed)
    time = random.integers(100, size=200)
    known = time + random.integers(20, size=200)
    folds = over_time(time, known, np.arange(200) % 2, gap=gap, window=window)
    assert len(folds) == 5
    tested = np.concatenate([fold.test for fold in folds])
    assert sorted(tested) == np.flatnonzero(time >= time[tested].min()).tolist()
    for fold in folds:
        start = time[fold.test].min()
        earliest = start - gap - (window or 1000)
        expected = [i for i in range(200) if known[i] < start and earliest <= time[i] < start - gap]
        assert fold.train.tolist() == expected


def test_dates_and_seconds_in_any_order_validate_over_time_by_default(bench):
    frame = commits()
    by_seconds = compare(bench, frame).tables["folds"]
    assert column(by_seconds, "train") == [100, 200, 300, 400, 500]
    assert (by_seconds[0]["start"], by_seconds[0]["end"]) == ("2017-10-22", "2018-01-29")
    (chart,) = (chart for chart in bench.report["a"].charts if "period by period" in chart.title)
    assert chart.series[0].y == pytest.approx(column(by_seconds, "auc"), abs=1e-4)
    assert len(bench.report["a"].tables["indices"]) == 1
    dated = frame.assign(at=pd.to_datetime(frame["at"], unit="s")).sample(frac=1, random_state=0)
    by_dates = compare(bench, dated).tables["folds"]
    assert column(by_dates, "auc") == pytest.approx(column(by_seconds, "auc"))
    assert "trains on later rows" in " ".join(compare(bench, frame, "validate kfold(3)").notes)


@pytest.mark.parametrize("unset", [0, -1])
@pytest.mark.parametrize("name", ["at", "fixed"])
def test_zero_among_seconds_since_1970_is_no_time(bench, name, unset):
    frame, data = commits(), "time at; known fixed"
    frame["fixed"] = (frame["at"] + 30 * DAY).where(frame.bug)
    frame[name] = frame[name].mask(frame.index % 7 == 0)
    expected = compare(bench, frame, data=data).tables["folds"]
    assert compare(bench, frame.fillna({name: unset}), data=data).tables["folds"] == expected
    assert f"`{name}` stands for no date" in " ".join(bench.report.data["d"].notes)


def test_zero_is_a_time_where_the_times_count_from_it(bench):
    frame = commits().assign(at=np.arange(600) * 4 * DAY)
    assert column(compare(bench, frame).tables["folds"], "train")[0] == 100


def test_a_fall_in_the_faulty_share_suggests_that_labels_come_late(bench):
    frame = commits()
    assert "add `known` or `wait`" not in " ".join(compare(bench, frame).notes)
    frame["bug"] &= (frame.index < 500) | (frame.index % 5 == 0)
    assert "add `known` or `wait`" in " ".join(compare(bench, frame).notes)


def last_tested(result):
    return max(column(result.tables["predictions"], "row"))


def test_rows_too_recent_for_a_label_neither_train_nor_are_tested(bench):
    frame = commits()
    assert last_tested(compare(bench, frame, data="time at; wait 50")) == 550
    # A fault is known after 5 days and a clean row after 50, but both wait as long.
    frame["seen"] = frame["at"] + np.where(frame["bug"], 5, 50) * DAY
    result = compare(bench, frame, data="time at; known seen")
    assert last_tested(result) == 550
    assert "The label of 50 rows is not known yet" in " ".join(result.notes)
    assert "seen" in column(result.tables["left_out"], "attribute")
    frame["seen"] = frame["at"].where(frame.index < 500)
    assert last_tested(compare(bench, frame, data="time at; known seen")) == 500


def test_clean_rows_with_no_known_wait_as_long_as_faults_take_to_be_found(bench):
    frame = commits()
    frame["fixed"] = (frame["at"] + 30 * DAY).where(frame["bug"])
    result = compare(bench, frame, data="time at; known fixed")
    assert last_tested(result) == 570
    assert "once it is 30 days old" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("validation", "rows"), [("over_time", 550), ("over_time(gap: 80, window: 200)", 201)]
)
def test_predict_trains_on_known_labels_within_the_gap_and_window(bench, validation, rows):
    spec = f"""
        data all from "d.csv" {{ time at; wait 50 }}
        data history from all {{ where at < {START + 590 * DAY} }}
        data new from all {{ where at >= {START + 590 * DAY} }}
        compare c on history {{ target bug; classifiers naive_bayes; validate {validation} }}
        predict p on new {{ from c }}
    """
    (model,) = bench.run(spec, data={"all": commits()})["p"].tables["model"]
    assert (model["trained_on"], model["validation"]) == (rows, validation)


def test_the_records_behind_a_rule_are_those_whose_label_was_known(bench):
    bench.write("d.csv", commits().to_csv(index=False))
    spec = 'data d from "d.csv" { time at; wait 200 }\nrules r on d { target bug }'
    report = bench.run(spec, store=".reducta")
    assert len(reducta.records(report, "r.rules:1")) == report["r"].tables["rules"][0]["support"]


def test_snapshots_that_are_releases_are_validated_together(bench):
    frame = commits()
    frame["release"] = np.array(["oak", "elm", "ash"])[frame.index // 200]
    frame["at"] = START + frame.index // 200 * 180 * DAY
    folds = compare(bench, frame, data="time at; split release").tables["folds"]
    assert {row["release"]: row["train"] for row in folds} == {"elm": 200, "ash": 400}


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ("", "validate over_time", "`over_time` needs a `time`"),
        ("known at", "", "`known` needs `time`"),
        ("time when", "", "no column called `when`"),
        ("time bug", "", "not a date or seconds since 1970"),
        ("derive ms = at * 1000; time ms", "", "too much for seconds since 1970"),
        (f"derive once = at * 0 + {START}; time once", "", "needs rows of two times"),
        ("time at; wait 9000", "", "no label is known yet"),
        ("time at", "validate over_time(gap: 9000)", "can test no period"),
        ("", "validate given(test: x > 99)", "no row with a known target meets"),
        ("", "validate given(test: x > 0, train: x < 1)", "would both train and be tested"),
        ("", "validate each_pair", "needs two projects"),
    ],
)
def test_bad_input_is_explained(bench, data, settings, message):
    assert message in bench.fault(compare, bench, commits(), settings, data)


def test_a_given_split_scores_as_scikit_learn_does(bench):
    from sklearn.metrics import roc_auc_score
    from sklearn.naive_bayes import GaussianNB

    frame = commits().assign(project=np.tile(["a", "b", "c"], 200))
    train, test = (frame[frame["project"] == name] for name in "ab")
    model = GaussianNB().fit(train[["x", "noise"]], train["bug"])
    expected = roc_auc_score(test["bug"], model.predict_proba(test[["x", "noise"]])[:, 1])
    split = 'validate given(test: project == "b", train: project == "a")'
    (row,) = compare(bench, frame, split, "split project").tables["indices"]
    assert (row["project"], row["auc"]) == ("b", pytest.approx(expected))

    result = compare(bench, frame, "validate each_pair", "split project")
    pairs = {(row["trained_on"], row["project"]): row["auc"] for row in result.tables["folds"]}
    assert (len(pairs), pairs["a", "b"]) == (6, pytest.approx(expected))
    (matrix,) = (chart for chart in result.charts if chart.kind == "heatmap")
    assert matrix.series[0].x[:2] == [None, pytest.approx(expected, abs=1e-4)]
    assert column(result.tables["indices"], "project") == ["a", "b", "c"]

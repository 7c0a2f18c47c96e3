"""Tests the kind `change_risk` on synthetic histories that are given as frames."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from benchmarks.repositories import HELD_OUT, LEARNED_FROM
from reducta.plugins.analyses.change_risk.model import ChangePrior
from reducta.plugins.analyses.change_risk.reading import missing_companions
from reducta.plugins.analyses.change_risk.track_record import placements, standard_error

ZEROS = "fixed_lines most_fixed_count tests_changed removes_tests"


def history(count, size_slope=0.6, youth_slope=0.0, level=-1.5, seed=0, last_added=10):
    """One change a day. The last is pending, and those of the last 180 days have no outcome."""
    random = np.random.default_rng(seed)
    added = np.expm1(random.normal(2.5, 1.4, count).clip(0)).round()
    added[-1] = last_added
    young = random.integers(0, 2, count)
    chance = expit(level + size_slope * (np.log1p(added) - 2.5) + youth_slope * (young - 0.5))
    time = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(count), unit="D")
    commits = pd.DataFrame({"commit": [f"{n:040x}" for n in range(count)], "time": time})
    return commits.assign(
        window_end=time + pd.Timedelta(days=180),
        window_faults=np.where(commits.index < count - 181, random.random(count) < chance, np.nan),
        pending=commits.index == count - 1,
        added=added.astype(int),
        code_added=added.astype(int),
        young_lines=9 * young,
        line_age=np.where(young, 20, 900),
        **{
            "code_deleted": 12,
            "changed_lines": 9,
            "file_lines": 400,
            "recent_fixes": 2,
            "most_fixed_file": "a.py",
        },
        **dict.fromkeys(["files", "code_files", "folders", "commits"], 1),
        **dict.fromkeys(ZEROS.split(), 0),
        **{"sweep": False, "cosmetic": False, "base": "main"},
    )


def judge(bench, commits):
    file = {"file": "a.py", "line": 7, "status": "modified", "kind": "code", "deleted": 0}
    file |= {"added": commits["added"].iloc[-1], "cosmetic": False, "pending": True}
    file |= dict.fromkeys(["deleted_test", "tests", "removed_cases"])
    frames = {"commits": commits, "changes": pd.DataFrame([file])}
    return bench.run("change_risk risk on commits { changes changes }", data=frames)["risk"]


def trust(risk):
    return next(finding.text for finding in risk.finding_details if finding.importance == "trust")


@pytest.mark.parametrize("level", [-3, -0.5])
def test_the_stated_rates_follow_the_project_and_not_the_prior(bench, level):
    replay = judge(bench, history(6000, level=level))["replay"][500:]
    for _, rows in replay.dropna().groupby("level"):
        assert rows["rate"].mean() == pytest.approx(rows["needed_fix"].mean(), abs=0.05)
    assert (replay["level"] == "high").mean() == pytest.approx(0.1, abs=0.02)


def test_a_past_rating_uses_no_outcome_that_was_still_unknown(bench):
    commits = history(900)
    before = judge(bench, commits)["replay"]
    commits.loc[400:700, "window_faults"] = 1
    after = judge(bench, commits)["replay"]
    shown = ["level", "rate", "score"]
    assert before[shown][:581].equals(after[shown][:581])
    assert after["rate"][650:].mean() > before["rate"][650:].mean() + 0.1


def test_a_large_change_is_high_and_its_counts_can_be_checked(bench):
    commits = history(900, last_added=300)
    risk = judge(bench, commits)
    (change,), (file,) = risk.tables["change"], risk.tables["files"]
    assert change["level"] == "high"
    assert f"about {change['rate']:.0%} of such changes need a fix within 180 days" in file["why"]
    larger = (commits["code_added"][-301:-1] > 300).sum()
    assert (
        f"; {larger} of the last 300 changes to code added more; start with `a.py`."
        in risk.findings[1]
    )
    known = risk["replay"].dropna(subset="needed_fix")
    high = known["needed_fix"][known["level"] == "high"]
    assert f"{high.sum()} of {len(high)} that scored high needed a fix" in trust(risk)
    assert f"AUC {roc_auc_score(known['needed_fix'].astype(bool), known['score']):.2f}" in trust(
        risk
    )


def test_it_says_whether_the_score_beats_lines_added(bench):
    assert "no better than lines added" in trust(judge(bench, history(900)))
    assert "them better than lines added" in trust(judge(bench, history(900, youth_slope=2)))


def test_on_noise_the_score_sets_no_level(bench):
    risk = judge(bench, history(900, size_slope=0, last_added=3000))
    (change,) = risk.tables["change"]
    assert (change["level"], change["rate"]) == ("usual", change["base_rate"])
    assert "no better than chance" in trust(risk)
    assert risk.tables["files"][0]["why"] is None


def test_lines_added_set_the_level_where_only_they_beat_chance(bench):
    commits = history(500, last_added=8000)
    # An attribute that says nothing swamps the score, faster than the model can learn.
    commits["recent_fixes"] = np.exp(np.random.default_rng(1).uniform(0, 30, 500)).round()
    risk = judge(bench, commits)
    assert "so they alone set the level" in trust(risk)
    assert risk.tables["change"][0]["level"] == "high"


def test_a_history_that_is_too_weak_to_confirm_the_prior_does_not_refute_it(bench):
    risk = judge(bench, history(270, size_slope=0.3, level=-0.7, seed=0, last_added=8000))
    assert "neither confirmed nor refuted" in trust(risk)
    assert risk.findings[0].startswith("The review level is high")
    assert "judging partly by other projects" in risk.findings[0]


def test_the_counts_of_deleted_lines_add_up(bench):
    commits = history(300).assign(young_lines=4)
    size, lines = judge(bench, commits).findings[1:3]
    assert "deletes 12" in size
    assert lines.startswith("Of the 9 deleted lines (not counting 3 blank, comment or moved), 4 ")


def test_a_history_without_fixes_is_not_said_to_check_the_level(bench):
    risk = judge(bench, history(600, level=-50))
    assert "419 changes to code over 180 days old, of which 0 needed a fix" in trust(risk)


def test_data_without_a_pending_change_or_a_column_is_refused(bench):
    commits = history(20)
    assert "`pending: true`" in bench.fault(judge, bench, commits.assign(pending=False))
    assert "no column `line_age`" in bench.fault(judge, bench, commits.drop(columns="line_age"))
    assert "`all_files: true`" in bench.fault(judge, bench, commits.assign(files=2))


@settings(max_examples=30)
@given(st.lists(st.integers(0, 5), min_size=4, max_size=30), st.randoms())
def test_the_auc_and_its_error_agree_with_scikit_learn_and_all_pairs(values, random):
    scores = np.array(values, dtype=float)
    fixed = np.array([True, True, False, False, *(random.random() < 0.4 for _ in values[4:])])
    places = placements(scores, fixed)
    assert places[fixed].mean() == pytest.approx(roc_auc_score(fixed, scores))
    wins = (np.sign(scores[fixed][:, None] - scores[~fixed]) + 1) / 2
    variance = sum(means.var(ddof=1) / means.size for means in (wins.mean(0), wins.mean(1)))
    assert standard_error(places, fixed) == pytest.approx(variance**0.5)


def test_a_companion_must_be_usual_for_the_file_that_is_edited():
    pairs = [{"a": "rare", "b": "busy", "together": 9, "a_count": 10, "b_count": 90}]

    def missing(*names, cosmetic=False):
        return missing_companions(pairs, [{"file": name, "cosmetic": cosmetic} for name in names])

    assert missing("rare") == [{"file": "rare", "companion": "busy", "together": 9, "changes": 10}]
    assert missing("busy") == missing("rare", "busy") == missing("rare", cosmetic=True) == []
    assert missing("rare", *map(str, range(30))) == []


def test_the_prior_learned_from_the_listed_repositories_and_none_that_test_it():
    learned_from = ChangePrior.load().learned_from
    assert learned_from == LEARNED_FROM
    assert not set(learned_from) & set(HELD_OUT)

"""`fix_share` against SciPy, and on synthetic histories with and without a trend."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reducta.plugins.analyses.fix_share.analysis import permutation_test


def history(days, before, after, step=1):
    """A change every `step` days. One in `before` is a fix, and later one in `after`."""
    day = np.arange(0, days, step)
    fix = np.arange(len(day)) % np.where(day < days // 2, before, after) == 0
    time = pd.Timestamp("2022-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"commit": day, "time": time, "fix": fix, "late": day >= days // 2})


def summary(result):
    return result.tables["summary"][0]


@pytest.mark.parametrize("seed", range(3))
def test_p_equals_that_of_scipys_exact_permutation_test(seed):
    random = np.random.default_rng(seed)
    changes = random.integers(1, 60, 8)
    fixes = random.binomial(changes, random.beta(2, 4, 8))

    def chi_squared(*halves):
        table = [[fixes[half].sum(), (changes - fixes)[half].sum()] for half in halves]
        return stats.chi2_contingency(table, correction=False).statistic

    halves = (np.arange(4), np.arange(4, 8))
    expected = stats.permutation_test(halves, chi_squared, alternative="greater").pvalue
    assert permutation_test(fixes, changes) == pytest.approx(expected)


def test_bursts_raise_few_false_alarms():
    random = np.random.default_rng(0)
    alarms = 0
    for _ in range(300):
        changes = 1 + random.negative_binomial(2, 0.02, 12)
        alarms += permutation_test(random.binomial(changes, random.beta(3, 7, 12)), changes) <= 0.05
    assert alarms <= stats.binom.ppf(0.99, 300, 0.05)


def test_a_rise_is_stated_and_a_change_with_many_rows_counts_once(bench):
    frame = history(730, 5, 2)
    result = bench.analyse(pd.concat([frame, *[frame[frame["fix"]]] * 3]), "fix_share")
    assert result.findings[0] == (
        "The share of fixes is rising: it was 50% of 365 changes in the year to 2023-12-31, and "
        "20% of 365 in the year before."
    )
    for table in ("spans", "periods"):
        assert sum(row["fixes"] for row in result.tables[table]) == frame["fix"].sum()
    assert summary(result)["p"] == pytest.approx(2 / 924)


@pytest.mark.parametrize(
    ("frame", "direction", "days"),
    [
        (history(730, 2, 5), "falling", 365),
        (history(3_000, 2, 5), "unclear", 365),
        (history(200, 9, 2), "rising", 100),
        (history(1_460, 3, 3, step=30), "unclear", 721),
        (history(730, 3, 3, step=60), "too few", 365),
        (history(60, 9, 2), "too few", 365),
    ],
)
def test_only_the_latest_spans_count_and_they_suit_the_history(bench, frame, direction, days):
    row = summary(bench.analyse(frame, "fix_share"))
    assert (row["direction"], row["days"]) == (direction, days)


def test_a_new_style_of_message_is_not_called_a_trend(bench):
    result = bench.analyse(history(730, 5, 2), "fix_share", "style late")
    assert summary(result)["direction"] == "not comparable"
    assert "100% follow a convention, against 0% before" in result.findings[1]


def test_a_history_with_no_fix_or_no_change(bench):
    frame = history(730, 2, 2).assign(fix=False)
    result = bench.analyse(frame, "fix_share")
    assert result.findings[0] == "No fix was found in 730 changes since 2022-01-01."
    assert not result.charts
    result = bench.analyse(frame, "fix_share", data="derive commit = if(fix, commit, null)")
    assert result.findings == ["There are no changes to count."]

"""The rules that the findings name, and their figures on unseen rows."""

import duckdb
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reducta.core.learning.evidence.held_out import FOLDS, SEED
from reducta.core.learning.folds import assign_folds
from reducta.core.learning.rules import Clause
from reducta.plugins.models.roughset.rules.validated import (
    HeldOutRule,
    fisher_p_value,
    surviving_rules,
)
from tests.plugins.models.test_held_out_evidence import synthetic


@given(st.lists(st.integers(1, 60), min_size=4, max_size=4))
def test_the_test_is_scipys(cells):
    a, b, c, d = cells
    expected = stats.fisher_exact([[a, b], [c, d]], alternative="greater").pvalue
    assert fisher_p_value(a, a + b, a + c, sum(cells)) == pytest.approx(expected)


@pytest.mark.parametrize("rules", ["lem2", "modlem"])
def test_each_figure_is_that_of_the_written_rule_on_one_fold(bench, rules):
    frame = synthetic(3, 8, rows=400, columns=4)
    result = bench.analyse(frame, "roughset", f"target faulty; rules {rules}")
    folds = assign_folds(frame.faulty.to_numpy().astype(int), np.arange(400), FOLDS, SEED)
    assert result.tables["validated_rules"]
    for rule in result.tables["validated_rules"]:
        matched = duckdb.from_df(frame.assign(fold=folds)).filter(rule["sql"]).df()
        right = (matched.faulty == (rule["decision"] == "true")).groupby(matched.fold)
        assert (rule["tested"], rule["correct"]) in zip(right.size(), right.sum(), strict=True)
        assert len(matched) == rule["rows"]
        assert rule["held_out"] > rule["share"]


def test_the_findings_lead_with_a_rule_and_have_one_statement_of_trust(bench):
    result = bench.analyse(synthetic(3, 8, rows=400, columns=4), "roughset", "target faulty")
    findings = result.findings_by_importance()
    (rule,) = result.rows_behind(findings[0], "validated_rules")
    assert (findings[0].importance, rule["decision"]) == ("answer", "true")
    assert findings[0].text == result.findings[0]
    assert findings[0].figures["held_out"] == rule["held_out"]
    assert "x0 is at least" in findings[0].text
    assert [finding.importance for finding in findings].count("trust") == 1
    assert not any("p =" in f.text for f in findings if f.importance in ("answer", "trust"))


def test_the_findings_use_the_noun_and_the_labels(bench):
    frame, data = synthetic(3, 8, rows=400, columns=4), 'noun "file"; label { x0 "churn" }'
    result = bench.analyse(frame, "roughset", "target faulty", data)
    assert "churn is at least" in result.findings[0]
    assert "unseen files" in result.findings[0]
    assert "x0" in result.tables["validated_rules"][0]["rule"]


def test_noise_has_no_validated_rule(bench):
    result = bench.analyse(synthetic(0), "roughset", "target faulty")
    assert result.tables["validated_rules"] == []
    assert result.findings_by_importance()[0].importance == "alert"


def test_a_rule_that_few_test_rows_match_is_not_listed():
    rows = np.arange(100)
    X, y = rows[:, None].astype(float), (rows < 30).astype(int)
    broad = HeldOutRule((Clause(0, high=25),), 1, 0, 0.5, rows, rows[:25], 25, 0.3)
    narrow = HeldOutRule((Clause(0, high=9),), 1, 0, 0.6, rows, rows[:9], 9, 0.3)
    assert surviving_rules([broad, narrow], X, y, rows) == [broad]


def test_copies_of_one_record_do_not_confirm_a_rule():
    rows = np.arange(100)
    X, y = rows[:, None].astype(float), (rows < 30).astype(int)
    rule = HeldOutRule((Clause(0, high=10),), 1, 0, 0.5, rows, rows[:10], 10, 0.3)
    assert surviving_rules([rule, rule], X, y, rows) == [rule]
    assert surviving_rules([rule], X, y, np.where(rows < 10, 0, rows)) == []

"""Says in plain words which technique to use, and how far to trust it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from reducta.core.api import Data, Finding, Highlight, Row, coded, listed
from reducta.core.learning.benchmark.track_record import unseen_unit
from reducta.core.learning.evidence.track_record import (
    ESTIMATE_RECORD,
    RANKING_RECORD,
    describe_track_record,
)
from reducta.plugins.analyses.compare.across import AcrossParts
from reducta.plugins.analyses.compare.comparison import Comparison
from reducta.plugins.analyses.compare.rows import Tables
from reducta.plugins.analyses.compare.settings import LARGEST_FIRST, MEDIAN, CompareSettings

TABLE = "overall_track_record"


def write_answers(data: Data, comparison: Comparison, tables: Tables) -> Iterator[Finding]:
    """Yields the answer and the statement of trust, unless nothing is better than chance.

    Args:
        data: The rows that the analysis is on.
        comparison: The ranking of its one part, or across its parts.
        tables: Its finished tables.
    """
    if not (comparison.winner and comparison.result.evidence.beyond_chance):
        return
    best = tables["overall"][0]
    text = _choice(data, comparison, tables)
    yield Finding(text, "answer", figures={"value": best["value"]}, rows={"overall": [best]})
    yield from _against_no_model(data, comparison, tables)
    yield _trust(data, comparison, tables)


def highlight(settings: CompareSettings) -> Highlight:
    """Marks the table of track records.

    Args:
        settings: The settings of the analysis.
    """
    shares = list(ESTIMATE_RECORD if settings.amounts else RANKING_RECORD)
    columns = ["technique", "value", *shares]
    return Highlight(table=TABLE, columns=columns, percentages=shares, title="The techniques")


def _choice(data: Data, comparison: Comparison, tables: Tables) -> str:
    settings, best = comparison.settings, f"`{comparison.winner}`"
    task = f"finding faulty {data.noun.plural}"
    if settings.amounts:
        task = f"estimating {data.label(settings.target)}"
    if len(settings.techniques) == 1:
        return f"{best} is better than chance at {task}."
    every = tables["overall_pairs" if isinstance(comparison, AcrossParts) else "pairs"]
    pairs = [row for row in every if row["technique_a"] == comparison.winner]
    if not pairs:
        return f"For {task}, {best} is the only technique that could be ranked."
    start = f"For {task}, {best} did best of the {len(comparison.candidates):,} techniques"
    if not comparison.ranking.tested:
        return f"{start}, but there is too little data to tell whether that is luck."
    alike = [f"`{row['technique_b']}`" for row in pairs if not row["significant"]]
    is_worth_using = all(_is_beaten(row) for row in _baseline_tests(comparison, tables))
    advice = ", so use it" if is_worth_using else ""
    if not alike:
        return f"{start}, and by a clear margin{advice}."
    if len(alike) == len(pairs):
        return f"{start}, but its lead could be luck, so use whichever is easiest for you."
    rivals = listed(alike, 2) if len(alike) <= 2 else "several others"
    return f"{start}{advice}, although {rivals} may be as good."


def _baseline_tests(comparison: Comparison, tables: Tables) -> list[Row]:
    """Returns the tests of the winner against what a team could do with no model at all."""
    return [
        row
        for row in tables["baseline_tests"]
        if row["technique"] == comparison.winner and row["baseline"] in (LARGEST_FIRST, MEDIAN)
    ]


def _is_beaten(test: Row) -> bool:
    return bool(test["significant"] and test["statistic"] > 0)


def _against_no_model(data: Data, comparison: Comparison, tables: Tables) -> Iterator[Finding]:
    alternatives = {
        LARGEST_FIRST: f"simply taking the largest {data.noun.plural} first",
        MEDIAN: f"giving every {data.noun} the same, typical estimate",
    }
    for row in _baseline_tests(comparison, tables):
        verdict = "is not shown to be better than"
        if row["significant"]:
            verdict = f"is clearly {'better' if _is_beaten(row) else 'worse'} than"
        text = f"Overall, {coded(row['technique'])} {verdict} {alternatives[row['baseline']]}."
        yield Finding(text, "answer", rows={"baseline_tests": [row]})


def _trust(data: Data, comparison: Comparison, tables: Tables) -> Finding:
    settings, row = comparison.settings, tables[TABLE][0]
    record = {name: row[name] for name in (*RANKING_RECORD, *ESTIMATE_RECORD) if name in row}
    unit = unseen_unit(settings.experiment.spans, data.parts)
    text = describe_track_record(record, unit, data.noun, f"the list by `{comparison.winner}`")
    is_logarithm = re.match(r"(?i)(ln|log\w*)\(", settings.target.formula or "")
    if text is None or (settings.amounts and is_logarithm):
        text = f"Each technique was scored only on {data.noun.plural} that it had not seen."
        return Finding(text, "trust", rows={"best": [{}]})
    return Finding(f"{text}.", "trust", figures=record, rows={TABLE: [row]})

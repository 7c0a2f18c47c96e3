"""Says whether a result is better than chance, once all the search behind it is allowed for.

An analysis that searches among attributes, rules or techniques finds something even in noise. It
therefore checks its result on rows that the search did not see, or against shuffled targets, and
reports the check in a table called `evidence`. Importing this module loads no numerical library.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from reducta.core.results.finding import Finding
from reducta.core.results.result import COUNT, FLAG, NUMBER, TEXT, Row, Table
from reducta.core.wording import coded, counted, p_value, percent
from reducta.spec.diagnostics import listed

SIGNIFICANCE_LEVEL = 0.05
"""A result is beyond chance where its p-value is at most this."""

_TIE_TOLERANCE = 1e-9

EVIDENCE = Table(
    "Whether the result is better than chance, allowing for all the searching that the analysis "
    f"did. `beyond_chance` is true where `p` is at most {SIGNIFICANCE_LEVEL}, and `method` says "
    "how that was tested. Where no test can be made, `p` is null and `beyond_chance` is false.",
    {"beyond_chance": FLAG, "p": NUMBER, "method": TEXT},
)
"""The declaration of the `evidence` table, which has one row for each part."""

TERM_EVIDENCE = Table(
    "Each term of a model that is beyond chance. `p` counts each record once, and `p_adjusted` "
    "allows by Holm's method for the number of terms that were `tried`. A finding claims a term's "
    "effect only where `p_adjusted` is significant.",
    {"term": TEXT, "p": NUMBER, "p_adjusted": NUMBER, "tried": COUNT},
    key=("term",),
    detail=True,
)
"""The declaration of the `term_evidence` table, for the kinds that fit an equation."""


@dataclass(frozen=True)
class Evidence:
    """Holds the outcome of testing one part's result against chance.

    Args:
        p: How often chance alone would give a result this good. It is None, or NaN, where no test
            can be made, as with too few rows.
        method: A short phrase that says how the result was tested, or why it could not be.
    """

    p: float | None
    method: str

    @property
    def tested(self) -> bool:
        """Returns whether a test could be made."""
        return self.p is not None and not math.isnan(self.p)

    @property
    def beyond_chance(self) -> bool:
        """Returns whether the result is shown to be better than chance. An untested one is not."""
        return self.p is not None and bool(self.p <= SIGNIFICANCE_LEVEL)

    def row(self) -> Row:
        """Returns the row of the `evidence` table."""
        p = self.p if self.tested else None
        return {"beyond_chance": self.beyond_chance, "p": p, "method": self.method}

    def chance_finding(self, subject: str, data: str = "this data") -> str:
        """Returns the first finding of a result that is not beyond chance.

        Args:
            subject: What was tested, as the start of a sentence, such as `The model`. It may be
                singular or plural.
            data: What it was tested on.
        """
        if not self.tested:
            return (
                f"{subject} could not be tested against chance on {data}, so no effect is claimed."
            )
        return (
            f"{subject} did no better than chance could on {data}, so no effect is claimed: do "
            "not act on this result."
        )

    def alert(self, subject: str, data: str = "this data") -> Finding:
        """Returns the `chance_finding` as an alert that rests on the table `evidence`.

        Args:
            subject: What was tested, as the start of a sentence.
            data: What it was tested on.
        """
        text = self.chance_finding(subject, data)
        return Finding(text, "alert", figures={"p": self.p}, rows={"evidence": [{}]})


TOO_FEW_ROWS = Evidence(None, "not tested: too few rows for any result to be significant")
"""The evidence of a part on which a test could never reject."""


@dataclass(frozen=True)
class EquationEvidence:
    """Says how far the rows bear out a fitted equation.

    Args:
        evidence: The test of the model as a whole.
        notes: What a reader should know of how the rows were counted.
        terms: The rows of `term_evidence`, which only a model that is beyond chance has.
        held_out: The row of `held_out`, likewise.
    """

    evidence: Evidence
    notes: list[str] = field(default_factory=list)
    terms: list[Row] = field(default_factory=list)
    held_out: list[Row] = field(default_factory=list)

    def tables(self) -> dict[str, list[Row]]:
        """Returns the rows of its three tables, by name."""
        return {
            "held_out": self.held_out,
            "evidence": [self.evidence.row()],
            "term_evidence": self.terms,
        }


def format_adjusted_p(term: Row) -> str:
    """Writes the p-value of a row of `term_evidence` for a sentence.

    Args:
        term: A row of `term_evidence`.
    """
    written = p_value(term["p_adjusted"])
    return f"adjusted {written}" if term["tried"] > 1 else written


def unsupported_terms_findings(terms: Sequence[Row], level: float) -> list[str]:
    """Returns the finding, if any, on the rows of `term_evidence` that miss the level.

    Args:
        terms: The rows of `term_evidence`.
        level: The level of significance.
    """
    names = [coded(row["term"]) for row in terms if row["p_adjusted"] > level]
    if not names:
        return []
    sentence = f"No effect shows for {listed(names)} at the {percent(level)} level"
    if len(terms) > 1:
        sentence += ", beside the other terms"
    if terms[0]["tried"] > 1:
        sentence += f", once the {terms[0]['tried']:,} terms tried are allowed for"
    return [f"{sentence}."]


def copies_notes(copies: int) -> list[str]:
    """Returns the note, if any, that so many rows repeat others and were not counted.

    Args:
        copies: How many rows are copies.
    """
    if not copies:
        return []
    rows = counted(copies, "row that repeats", "rows that repeat")
    return [f"The tests against chance leave out {rows} the attributes of another."]


def combined_evidence(rows: Sequence[Row], techniques: int) -> Evidence:
    """Tests one technique against chance on several parts together.

    The sum of the z-scores (Stouffer's method) finds an effect that is weak in every part, and
    Simes' method finds one that is strong in a few. Simes' method then allows for trying both.

    Args:
        rows: The technique's row of `BenchmarkResult.technique_evidence` for each part.
        techniques: How many techniques were tried.
    """
    if len(rows) > 1:
        rows = [row for row in rows if row["p"] is not None]
    if not rows:
        return Evidence(None, "not tested in any part")
    if len(rows) == 1:
        return Evidence(rows[0]["p"], rows[0]["method"])
    z = sum(row["z"] for row in rows) / math.sqrt(sum(row["design_effect"] for row in rows))
    upper_tail = math.erfc(z / math.sqrt(2)) / 2
    in_any_part = simes_p_value([row["p"] for row in rows])
    p = simes_p_value([min(1.0, techniques * upper_tail), in_any_part])
    return Evidence(p, f"{rows[0]['method']}; the parts combined by Stouffer's and Simes' methods")


def simes_p_value(p_values: Sequence[float]) -> float:
    """Returns the p-value that any of several tests rejects, given their number (Simes 1986).

    Args:
        p_values: The p-value of each test. The tests may be positively related.
    """
    return min(p * len(p_values) / rank for rank, p in enumerate(sorted(p_values), 1))


def permutation_p_value(observed: float, shuffled: Iterable[float]) -> float:
    """Returns the p-value of a permutation test in which a higher statistic is better.

    The observed statistic counts as one of the permutations, so the p-value is never 0 and the
    test holds its level (Phipson and Smyth 2010). It takes at least 19 shuffles to reach 0.05.
    A tie, to within rounding, counts against the result, and so does a NaN on either side.

    Args:
        observed: The statistic with the true targets.
        shuffled: The statistic of the same procedure with each shuffle of the targets.
    """
    bar = observed
    if math.isfinite(observed):
        bar -= _TIE_TOLERANCE * abs(observed)
    statistics = list(shuffled)
    worse = sum(1 for statistic in statistics if statistic < bar)
    return (1 + len(statistics) - worse) / (1 + len(statistics))

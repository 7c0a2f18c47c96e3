"""Learns the treatments of one part, and gives its tables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reducta.core.api import Row, sql
from reducta.core.tasks import Tasks
from reducta.plugins.treatments.checks import Chance, Stability, generator, shuffle, study
from reducta.plugins.treatments.coding import Tests
from reducta.plugins.treatments.evidence import evidence
from reducta.plugins.treatments.plugin import Settings
from reducta.plugins.treatments.search import Search, find
from reducta.plugins.treatments.tally import Examples, Ints, Treatment, class_counts

LISTED_SHARE = 0.01


@dataclass(frozen=True)
class Learned:
    tests: Tests
    top: list[Treatment]
    surest: Treatment
    """The one with the highest evidence, which need not be among the top."""
    exact: bool
    stability: Stability
    chance: Chance

    @classmethod
    def of(cls, tests: Tests, settings: Settings, shuffles: int | None, tasks: Tasks) -> Learned:
        search, seed = Search(settings.size, settings.support, settings.search), settings.seed
        found = find(tests.examples, search, generator(seed, "search"))
        top = found.top(settings.top, tests.name)

        def learn(examples: Examples, random: np.random.Generator) -> list[Treatment]:
            return find(examples, search, random).top(settings.top, tests.name)

        stability = study(tests.examples, learn, top, settings.repeats if top else 0, seed)
        chance = shuffle(tests.examples, search, shuffles if top else 0, seed, tasks)
        surest = (
            found.treatment(int(evidence(tests.examples, found.counts).argmax())) if top else ()
        )
        return cls(tests, top, surest, found.exact, stability, chance)

    def counts(self, treatments: list[Treatment]) -> Ints:
        return class_counts(self.tests.examples, treatments)

    def p(self, counts: Ints) -> float | None:
        return self.chance.p(float(evidence(self.tests.examples, counts)))

    def runs(self) -> list[tuple[str, Treatment, int]]:
        kinds = {"treatment": self.stability.treatments, "test": self.stability.tests}
        return [(kind, t, n) for kind, found in kinds.items() for t, n in found.items()]

    def treatment_rows(self, treatments: list[Treatment]) -> list[Row]:
        return [
            {"treatment": self.tests.name(t), "size": len(t), **self._figures(t, counts)}
            for t, counts in zip(treatments, self.counts(treatments), strict=True)
        ]

    def test_rows(self, support: float) -> list[Row]:
        examples = self.tests.examples
        counts = examples.single_counts()
        rows, best = counts.sum(axis=1), counts[:, -1]
        enough = (best > 0) & (best / examples.sizes[-1] >= support)
        shown = (enough | (rows >= LISTED_SHARE * examples.rows)) & (rows < examples.rows)
        found = [
            {
                "test": self.tests.name((test,)),
                "attribute": self.tests.attribute(test),
                **self._figures((test,), counts[test], searched=enough[test]),
            }
            for test in np.flatnonzero(shown).tolist()
        ]
        return sorted(found, key=lambda row: (-row["worth"], row["test"]))

    def stability_rows(self) -> list[Row]:
        if not self.stability.repeats:
            return []
        rows: list[Row] = [
            {
                "treatment": self.tests.name(treatment),
                "kind": kind,
                "runs": runs,
                "stable": self.stability.is_stable(runs),
                "worth": worth.mean() if len(worth := self.stability.worth[treatment]) else None,
                "sql": sql.render(self.tests.premise(treatment).sql),
            }
            for kind, treatment, runs in self.runs()
        ]
        return sorted(
            rows, key=lambda r: (-r["runs"], r["kind"], -(r["worth"] or 0), r["treatment"])
        )

    def summary(self) -> Row:
        examples = self.tests.examples
        return {
            "rows": examples.rows,
            "best_rows": examples.sizes[-1],
            "mean_weight": examples.sizes @ examples.weights / examples.rows,
            "search": "exact" if self.exact else "seeded",
            "p": self.p(self.counts([self.surest])[0]) if self.top else None,
            "shuffles": len(self.chance.highest),
        }

    def _figures(self, treatment: Treatment, counts: Ints, searched: bool = True) -> Row:
        examples = self.tests.examples
        return {
            "worth": float(examples.worth(counts)),
            "support": counts[-1] / examples.sizes[-1],
            "rows": counts.sum(),
            "best_share": counts[-1] / counts.sum(),
            "p": self.p(counts) if searched else None,
            "sql": sql.render(self.tests.premise(treatment).sql),
        }

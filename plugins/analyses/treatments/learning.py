"""Learns the treatments of one part, and gives the tables of each part and of all together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reducta.core.api import Row, TaskRunner, derived_seed, sql
from reducta.core.learning.arrays import Ints
from reducta.core.learning.evidence.chance import Evidence
from reducta.core.learning.evidence.later_rows import later_rows_p
from reducta.core.learning.temporal.timeline import Timeline
from reducta.plugins.analyses.treatments.checks import (
    ShuffleTest,
    Stability,
    evidence,
    is_significant,
    measure_stability,
    seeded_generator,
    shuffle_test,
)
from reducta.plugins.analyses.treatments.coding import SingleTests
from reducta.plugins.analyses.treatments.counting import RowsByClass, Treatment, class_counts
from reducta.plugins.analyses.treatments.search import (
    TreatmentCandidates,
    TreatmentSearch,
    find_treatments,
)
from reducta.plugins.analyses.treatments.settings import TreatmentsSettings

LISTED_SHARE = 0.01
PERIODS = 3


@dataclass(frozen=True)
class PartTreatments:
    """Holds the top treatments of one part, with the checks on them."""

    tests: SingleTests
    top: list[Treatment]
    most_significant: Treatment
    """The one with the highest evidence, which need not be among the top."""
    exact: bool
    stability: Stability
    chance: ShuffleTest
    held_out: Ints
    """By class, the rows that each sample left out and that its leading treatment selects."""
    later: Evidence | None = None
    """If the data has a `time`, how the search held up on later rows. `held_out` counts those."""

    @classmethod
    def of(
        cls,
        tests: SingleTests,
        settings: TreatmentsSettings,
        shuffles: int | None,
        tasks: TaskRunner,
        design_effect: float,
        timeline: Timeline | None = None,
    ) -> PartTreatments:
        """Searches one part, and checks the search on shuffled classes and on samples of the rows.

        Args:
            tests: The part's rows and single tests.
            settings: The analysis's settings.
            shuffles: How many shuffles to make. None makes as many as the work allows.
            tasks: Runs the shuffles.
            design_effect: The factor by which copies raise the variance of a worth.
            timeline: When the rows arose and were known, if the data has a `time`.
        """
        search, seed = (
            TreatmentSearch(settings.size, settings.support, settings.search),
            settings.seed,
        )
        candidates = find_treatments(tests.examples, search, seeded_generator(seed, "search"))
        top = candidates.top(settings.top, tests.name)
        chance = shuffle_test(
            tests.examples, search, shuffles if top else 0, seed, tasks, design_effect
        )
        critical_value = chance.critical_value
        held_out = np.zeros_like(tests.examples.sizes)

        def learn(sample: RowsByClass, random: np.random.Generator) -> list[Treatment]:
            in_sample = find_treatments(sample, search, random)
            sample_top = in_sample.top(settings.top, tests.name)
            if sample_top and critical_value is not None:
                lead = [_lead(in_sample, sample_top, critical_value)]
                held_out[:] += class_counts(tests.examples, lead)[0] - class_counts(sample, lead)[0]
            return sample_top

        stability = measure_stability(
            tests.examples, learn, top, settings.repeats if top else 0, seed
        )
        most_significant = _most_significant(candidates) if top else ()
        later = None
        if timeline and top and critical_value is not None:
            held_out, later = _check_on_later_rows(
                tests, search, settings, critical_value, timeline
            )
        return cls(
            tests, top, most_significant, candidates.exact, stability, chance, held_out, later
        )

    def counts(self, treatments: list[Treatment]) -> Ints:
        """Counts the rows that each of `treatments` selects in each class."""
        return class_counts(self.tests.examples, treatments)

    def p(self, counts: Ints) -> float | None:
        """Returns the p-value of a treatment with these class `counts`, if there is one.

        With a `time`, it is at least that of the search on later rows, or 1 if they are too few.
        """
        p = self.chance.p(float(evidence(self.tests.examples, counts)))
        return p if p is None or self.later is None else max(p, self.later.p or 1.0)

    def runs(self) -> list[tuple[str, Treatment, int]]:
        """Returns each treatment and single test, with its kind and the samples that had it."""
        kinds = {"treatment": self.stability.treatments, "test": self.stability.tests}
        return [(kind, t, n) for kind, counts in kinds.items() for t, n in counts.items()]

    def treatment_rows(self, treatments: list[Treatment]) -> list[Row]:
        """Returns a row of the table `treatments` for each of `treatments`."""
        return [
            {"treatment": self.tests.name(t), "size": len(t), **self._figures(t, counts)}
            for t, counts in zip(treatments, self.counts(treatments), strict=True)
        ]

    def test_rows(self, support: float) -> list[Row]:
        """Returns the rows of the table `tests`. Only a test with enough `support` has a p."""
        examples = self.tests.examples
        counts = examples.single_counts()
        rows, best = counts.sum(axis=1), counts[:, -1]
        enough = (best > 0) & (best / examples.sizes[-1] >= support)
        shown = (enough | (rows >= LISTED_SHARE * examples.rows)) & (rows < examples.rows)
        table = [
            {
                "test": self.tests.name((test,)),
                "attribute": self.tests.attribute(test),
                **self._figures((test,), counts[test], searched=enough[test]),
            }
            for test in np.flatnonzero(shown).tolist()
        ]
        return sorted(table, key=lambda row: (-row["worth"], row["test"]))

    def stability_rows(self) -> list[Row]:
        """Returns the rows of the table `stability`."""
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
        """Returns the row of the table `summary`."""
        examples, held_out = self.tests.examples, self.held_out
        return {
            "rows": examples.rows,
            "best_rows": examples.sizes[-1],
            "mean_weight": examples.sizes @ examples.weights / examples.rows,
            "search": "exact" if self.exact else "seeded",
            "p": self.p(self.counts([self.most_significant])[0]) if self.top else None,
            "shuffles": len(self.chance.highest),
            "held_out_rows": held_out.sum(),
            "held_out_best_share": held_out[-1] / held_out.sum() if held_out.any() else None,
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


def _check_on_later_rows(
    tests: SingleTests,
    search: TreatmentSearch,
    settings: TreatmentsSettings,
    critical_value: float,
    timeline: Timeline,
) -> tuple[Ints, Evidence]:
    """Searches the rows known before each period, and counts those that the lead selects in it."""
    examples, periods = tests.examples, []
    held_out = np.zeros_like(examples.sizes)
    for number, (train, test) in enumerate(timeline.splits(PERIODS, examples.y)):
        earlier, period = examples.subset(train), examples.subset(test)
        selected = np.zeros_like(held_out)
        if earlier.sizes[-1]:
            found = find_treatments(
                earlier, search, seeded_generator(settings.seed, "time", number)
            )
            if top := found.top(settings.top, tests.name):
                selected = class_counts(period, [_lead(found, top, critical_value)])[0]
        held_out += selected
        counts, classes = np.r_[selected, period.sizes - selected], np.arange(len(selected))
        is_selected = np.repeat([1.0, 0.0], len(classes))
        periods.append((np.repeat(is_selected, counts), np.repeat(np.tile(classes, 2), counts)))
    p = later_rows_p(periods, derived_seed(settings.seed, "time"))
    return held_out, Evidence(p, "the leading treatment of earlier rows, on later ones")


def _most_significant(candidates: TreatmentCandidates) -> Treatment:
    return candidates.treatment(
        int(evidence(candidates.counter.examples, candidates.counts).argmax())
    )


def _lead(
    candidates: TreatmentCandidates, top: list[Treatment], critical_value: float
) -> Treatment:
    """Returns the treatment that the findings would name: the first significant one of `top`."""
    examples = candidates.counter.examples
    beyond = evidence(examples, class_counts(examples, top)) > critical_value
    return top[int(beyond.argmax())] if beyond.any() else _most_significant(candidates)


def overall_rows(parts: Sequence[PartTreatments]) -> list[Row]:
    """Returns the rows of the table `overall`: what is stable in how many of the `parts`.

    Parts number their tests differently, so a treatment goes by the names of its tests.
    """
    stable = [
        {
            (kind, tuple(part.tests.name((test,)) for test in treatment))
            for kind, treatment, runs in part.runs()
            if part.stability.repeats and part.stability.is_stable(runs)
        }
        for part in parts
    ]
    counts = Counter(item for items in stable for item in items)
    significant = Counter[tuple[str, tuple[str, ...]]]()
    worths: dict[tuple[str, tuple[str, ...]], list[float]] = {item: [] for item in counts}
    for part, stable_here in zip(parts, stable, strict=True):
        used = np.flatnonzero(part.tests.examples.single_counts().any(axis=1)).tolist()
        numbers = {part.tests.name((test,)): test for test in used}
        items = [item for item in counts if numbers.keys() >= set(item[1])]
        selections = part.counts([tuple(numbers[name] for name in names) for _, names in items])
        for item, selected in zip(items, selections, strict=True):
            if selected.any():
                worths[item].append(float(part.tests.examples.worth(selected)))
                if item in stable_here and is_significant(part.p(selected)):
                    significant[item] += 1
    checked = any(part.chance.critical_value is not None for part in parts)
    rows: list[Row] = [
        {
            "treatment": " and ".join(item[1]),
            "kind": item[0],
            "parts": count,
            "significant": significant[item] if checked else None,
            "worth": float(np.mean(worths[item])),
        }
        for item, count in counts.items()
    ]
    return sorted(
        rows, key=lambda row: (-row["parts"], row["kind"], -row["worth"], row["treatment"])
    )

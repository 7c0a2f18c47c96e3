"""Picks the values, pairs and topics that are significant, large enough to matter, and news."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from reducta.core.api import Row, listed, sql
from reducta.core.learning.arrays import Ints, Mask
from reducta.plugins.analyses.focus.attributes import Attribute
from reducta.plugins.analyses.focus.describing import Side, format_share, item_key, item_premise
from reducta.plugins.analyses.focus.headlines.commonplaces import Subject, is_commonplace
from reducta.plugins.analyses.focus.headlines.sentences import (
    Headline,
    Wording,
    capitalized,
    share_of,
)
from reducta.plugins.analyses.focus.items import ItemArrays
from reducta.plugins.analyses.focus.verdicts import Verdicts

MOST_HEADLINES = {1: 2, 2: 4, 3: 1}
"""The most headlines for each depth."""
LEAST_GAP, WIDE_GAP, LEAST_RATIO = 0.05, 0.2, 1.5
LEAST_EXCESS = 5
LEADING_EXCESS, LEADING_SHARE = 50, 0.01
"""A pair in the answer has so many rows more than chance gives, or this share of all rows more."""
LEADING_TOPICS, LISTED_TOPICS, LEAST_TOPIC_SHARE = 3, 20, 0.05


def differ_enough(share: ArrayLike, usual: ArrayLike) -> Mask:
    """Tells whether shares are far enough from the usual ones to matter.

    Args:
        share: The shares.
        usual: The shares that they are compared with.
    """
    low, high = np.minimum(share, usual), np.maximum(share, usual)
    is_multiple = (high - low >= LEAST_GAP) & (high >= LEAST_RATIO * low)
    differ: Mask = is_multiple | (high - low >= WIDE_GAP)
    return differ


@dataclass(frozen=True)
class Patterns:
    """Makes headlines of the items of one part.

    Attributes:
        attributes: All the attributes.
        subjects: What each attribute is about.
        items: The items, by depth.
        standing: The positions of the items that stand out from chance, in order, by depth.
        project_words: The words that name the project.
        verdicts: The team's verdicts.
        wording: The reader's words.
    """

    attributes: Sequence[Attribute]
    subjects: Sequence[Subject]
    items: Mapping[int, ItemArrays]
    standing: Mapping[int, Ints]
    project_words: Container[str]
    verdicts: Verdicts
    wording: Wording

    def headlines(self, depth: int) -> list[Headline]:
        """Returns a headline on the first worthy item of each of a few attributes or pairs.

        Args:
            depth: How many values the items have.
        """
        if depth not in self.standing:
            return []
        items = self.items[depth][self.standing[depth]]
        items = items[_is_large(items)]
        # Where rows gather says more than where they are absent.
        items = items[np.argsort(items.difference < 0, kind="stable")]
        describe = {1: self._single_value, 2: self._pair, 3: self._triple}[depth]
        headlines: dict[tuple[int, ...], Headline] = {}
        named: set[str] = set()
        for index, which in enumerate(map(tuple, items.attributes.tolist())):
            if which in headlines or not self._is_news(items, index):
                continue
            sides = self._sides(items, index)
            verdict = self.verdicts.get(item_key(sides))
            if verdict and verdict.dismissed:
                continue
            headline = describe(items, index, sides)
            least = min(LEADING_SHARE, LEADING_EXCESS / items.n[index])
            is_major = items.difference[index] >= least
            # Several answers about one value would crowd out the others.
            values = {item_key([side]) for side in sides}
            if (depth > 1 and not is_major) or values & named:
                headline = replace(headline, may_lead=False)
            if verdict:
                text = f"{headline.text} The team's verdict: {verdict.text}."
                headline = replace(headline, text=text)
            headlines[which] = headline
            named |= values
            if len(headlines) == MOST_HEADLINES[depth]:
                break
        return list(headlines.values())

    def topics(self) -> tuple[list[Row], list[Headline]]:
        """Returns the rows of the table `topics`, and a headline on the largest topics.

        Some word is always the commonest. So the headline leads the report only with topics whose
        rows differ from the others in some attribute by more than chance.
        """
        rows = sorted(self._topic_rows(), key=lambda row: -row["count"])
        large = []
        for row in rows:
            is_large = row["share"] >= LEAST_TOPIC_SHARE and row["count"] >= 2 * LEAST_EXCESS
            is_of_best_text = row["attribute"] == rows[0]["attribute"]
            if is_large and is_of_best_text and not self.verdicts.is_dismissed(row["key"]):
                large.append(row)
        large = large[:LEADING_TOPICS]
        if not large:
            return rows, []
        distinct = [row for row in large if row["distinct"]]
        first, *others = named = distinct or large
        counts = [f'{first["count"]:,} mention "{first["topic"]}" ({format_share(first["share"])})']
        counts += [f'{r["count"]:,} "{r["topic"]}" ({format_share(r["share"])})' for r in others]
        opening = "Large topics stand out" if distinct else "The commonest words are these"
        if len(named) == 1:
            opening = "One topic stands out" if distinct else "One word is common"
        text = f"{opening}: of the {first['n']:,} {self.wording.noun}, {listed(counts)}."
        evidence = [
            {name: row[name] for name in ("key", "count", "n", "share", "sql")}
            | {"pattern": capitalized(f'{self.wording.noun} that mention "{row["topic"]}"')}
            for row in named
        ]
        figures = {"n": first["n"]} | {row["key"]: row["count"] for row in named}
        return rows, [Headline(text, evidence, figures, may_lead=bool(distinct))]

    def _topic_rows(self) -> Iterator[Row]:
        singles = self.items[1]
        for position, attribute in enumerate(self.attributes):
            if not attribute.term.topics:
                continue
            distinct = self._distinct_topics(position)
            topics = singles[singles.attributes[:, 0] == position]
            # Topics are numbered from the commonest, so these are the largest.
            for index in range(min(len(topics), LISTED_TOPICS)):
                sides = self._sides(topics, index)
                word, count, n = sides[0][1].label, int(topics.count[index]), int(topics.n[index])
                if word not in self.project_words:
                    yield {
                        "key": item_key(sides),
                        "attribute": attribute.name,
                        "topic": word,
                        "count": count,
                        "n": n,
                        "share": count / n,
                        "distinct": index in distinct,
                        "sql": sql.render(item_premise(sides).sql),
                    }

    def _distinct_topics(self, position: int) -> set[int]:
        """Returns the topics of an attribute that are in a pair which stands out from chance."""
        if 2 not in self.standing:
            return set()
        pairs = self.items[2][self.standing[2]]
        sources = self.attributes[position].term.sources
        is_independent = np.array([not a.term.sources & sources for a in self.attributes])
        pairs = pairs[np.flatnonzero(is_independent[pairs.attributes].any(axis=1))]
        return set(pairs.values[pairs.attributes == position].tolist())

    def _sides(self, items: ItemArrays, index: int) -> list[Side]:
        positions = zip(items.attributes[index].tolist(), items.values[index].tolist(), strict=True)
        return [(self.attributes[a], self.attributes[a].values[v]) for a, v in positions]

    def _is_news(self, items: ItemArrays, index: int) -> bool:
        """Tells whether an item says more than any tracker would."""
        sides = self._sides(items, index)
        terms = [attribute.term for attribute, _ in sides]
        subjects = [self.subjects[position] for position in items.attributes[index]]
        if any(a.term.topics and value.label in self.project_words for a, value in sides):
            return False
        if len(sides) == 1:
            return subjects[0] in (Subject.COMPONENT, Subject.OTHER) and not terms[0].topics
        for (attribute, _), subject, rows in zip(
            sides, subjects, items.margins[index], strict=True
        ):
            is_default = 2 * rows > items.n[index] and len(attribute.values) > 2
            # What changed over time is told by the surges, which say since when.
            is_period = subject is Subject.TIME and attribute.origin == "period"
            if is_period or (subject is Subject.PRIORITY and is_default):
                return False
        return not any(
            is_commonplace(terms[a], terms[b], {subjects[a], subjects[b]})
            for b in range(len(terms))
            for a in range(b)
        )

    def _single_value(self, items: ItemArrays, index: int, sides: Sequence[Side]) -> Headline:
        count, n, expected = int(items.count[index]), int(items.n[index]), items.expected[index]
        text = (
            f"{format_share(count / n)} of {self.wording.noun} {self.wording.predicate(sides[0])} "
            f"({count:,} of {n:,}), against {format_share(expected)} for an even spread."
        )
        row = _evidence(sides, self.wording.group(sides), count, n, expected)
        return Headline(text, [row], _figures(items, index), may_lead=2 not in self.items)

    def _pair(self, items: ItemArrays, index: int, sides: Sequence[Side]) -> Headline:
        count, n, margins = int(items.count[index]), int(items.n[index]), items.margins[index]
        rare, common = (0, 1) if margins[0] <= margins[1] else (1, 0)
        size, elsewhere = int(margins[rare]), int(margins[common]) - count
        group, predicate = self.wording.group([sides[rare]]), self.wording.predicate(sides[common])
        text = (
            f"Of the {size:,} {group}, {count:,} ({format_share(count / size)}) {predicate}, "
            f"against {share_of(elsewhere, n - size)} of the others."
        )
        row = _evidence(sides, f"{group}: {predicate}", count, size, elsewhere / (n - size))
        return Headline(text, [row], _figures(items, index) | {"group": size, "others": elsewhere})

    def _triple(self, items: ItemArrays, index: int, sides: Sequence[Side]) -> Headline:
        count, n, expected = int(items.count[index]), int(items.n[index]), items.expected[index]
        group = self.wording.group(sides)
        text = (
            f"There are {count:,} {group} among {n:,}, where these values taken two at a time "
            f"suggest {expected * n:,.0f}."
        )
        return Headline(text, [_evidence(sides, group, count, n, expected)], _figures(items, index))


def _is_large(items: ItemArrays) -> Mask:
    """Tells whether each item is far from chance, both in its share and in its number of rows."""
    has_rows = np.abs(items.difference) * items.n >= np.minimum(LEAST_EXCESS, items.n / 10)
    size = items.margins.min(axis=1)
    if items.depth == 1:
        share, usual = items.count / items.n, items.expected
    elif items.depth == 2:
        elsewhere = items.margins.max(axis=1) - items.count
        share, usual = items.count / size, elsewhere / np.maximum(items.n - size, 1)
    else:
        share, usual = items.count / size, items.expected * items.n / size
    is_large: Mask = has_rows & differ_enough(share, usual)
    return is_large


def _evidence(sides: Sequence[Side], pattern: str, count: int, n: int, usual: float) -> Row:
    return {
        "key": item_key(sides),
        "pattern": capitalized(pattern),
        "count": count,
        "n": n,
        "share": count / n,
        "usual": usual,
        "sql": sql.render(item_premise(sides).sql),
    }


def _figures(items: ItemArrays, index: int) -> dict[str, float]:
    count, n = int(items.count[index]), int(items.n[index])
    return {"count": count, "n": n, "observed": count / n, "expected": float(items.expected[index])}

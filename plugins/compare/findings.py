"""The sentences of a comparison."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from reducta.core.api import Choice, Index, Row, Term, counted, figure, listed, p_value, percent
from reducta.core.learning.effects import magnitude
from reducta.plugins.compare.across import Across
from reducta.plugins.compare.contest import Contest, sign_of
from reducta.plugins.compare.study import LARGEST_FIRST, MEDIAN, SMALLEST_FIRST
from reducta.plugins.compare.trial import Trial, mean
from reducta.plugins.compare.within import ALWAYS_CLEAN

_RIVALS = {
    LARGEST_FIRST: "Size alone",
    SMALLEST_FIRST: "Reading the smallest first",
    MEDIAN: "The training median",
}


def names(found: Sequence[str], most: int = 4) -> str:
    return listed([f"`{name}`" for name in found], most)


def of_contest(contest: Contest, how: str) -> list[str]:
    """`how` is the validation."""
    if not (best := contest.winner):
        return [
            f"`{contest.settings.ranked_by.label}` is undefined for every technique under {how}."
        ]
    practice = _of_estimates if contest.settings.amounts else _of_flags
    return [
        *_winner(contest, best, how),
        *practice(contest, best),
        *_against_rivals(contest, best),
        *_of_subsets(contest),
    ]


def _winner(contest: Contest, best: str, how: str) -> Iterator[str]:
    settings, ranking = contest.settings, contest.ranking
    metric, value = settings.ranked_by, contest.value(best, settings.ranked_by)
    where, shown = f"Under {how}", figure(value)
    if isinstance(contest, Across):
        where += f" on {counted(contest.counted.sum(), contest.noun)}"
        shown += " on average"
    if bounds := contest.bounds(best):
        level = percent(1 - settings.significance)
        shown += f" ({level} interval {figure(bounds[0])} to {figure(bounds[1])})"
    own = ranking.names.index(best)
    if not (others := [at for at in ranking.order if at != own]):
        yield f"{where}, `{best}` scores {shown} on `{metric.label}`."
        return
    leads = (ranking.sign * (value - ranking.values) >= -1e-12).all()
    has = f"has the best `{metric.label}`," if leads else f"ranks first on `{metric.label}`, at"
    yield f"{where}, `{best}` {has} {shown}."
    if own != ranking.order[0]:
        yield f"`{ranking.names[ranking.order[0]]}` ranks above it, but failed on some folds."
    yield _lead(contest, own, others)
    if math.isnan(contest.optimism):
        return
    if figure(expected := contest.expected(value)) != figure(value):
        yield (
            f"Being picked as the best of {len(others) + 1:,} flatters it: expect about "
            f"{figure(expected)}."
        )


def _lead(contest: Contest, own: int, others: list[int]) -> str:
    ranking, second = contest.ranking, others[0]
    gap = ranking.sign * (ranking.values[own] - ranking.values[second])
    size = f"by {figure(round(gap, 12), 2)}, a {magnitude(ranking.delta[own, second])} effect"
    lead = f"It leads `{ranking.names[second]}` {size}"
    if abs(gap) <= 1e-12:
        lead = f"It is level with `{ranking.names[second]}`"
    elif gap < 0:
        lead = f"`{ranking.names[second]}` has the better value while ranking lower more often"
    elif ranking.delta[own, second] < 0:
        lead = f"It leads `{ranking.names[second]}` by {figure(gap, 2)}, but not in most cases"
    alike = [ranking.names[at] for at in others if not ranking.verdict.ahead[own, at]]
    test = f"`{ranking.test.label}`"
    if not ranking.tested:
        return f"{lead}; there are too few scores to test that."
    if not ranking.verdict.ahead.any():
        few = isinstance(contest, Across) and contest.counted.sum() < 6
        why = (
            f"; so few {contest.noun}s can show little"
            if isinstance(contest, Across) and few
            else ""
        )
        return f"{lead}, but by {test} no technique can be told apart from another{why}."
    if not alike:
        return f"{lead}, and by {test} it is significantly ahead of every other."
    if not (beaten := len(others) - len(alike)):
        return f"{lead}, but by {test} it cannot be told apart from any other."
    return (
        f"{lead}. By {test} it beats {beaten:,} of the {len(others):,} others, but cannot be told "
        f"apart from {names(alike)}."
    )


def _share(contest: Contest, name: str, of: str) -> float:
    """A share of the rows, averaged as an index is."""

    def one(trial: Trial) -> Iterator[float]:
        for made, _ in trial.repeats:
            flagged = made.predicted == 1
            cases = {
                "found": flagged[made.actual],
                "right": made.actual[flagged],
                "correct": made.predicted == made.actual,
            }[of]
            yield float(cases.mean()) if len(cases) else math.nan

    voters = contest.voters.values() if isinstance(contest, Across) else [[contest]]
    return mean(mean(mean(one(t)) for own in parts for t in own.trials(name)) for parts in voters)


def _of_flags(contest: Contest, best: str) -> Iterator[str]:
    found, right = _share(contest, best, "found"), _share(contest, best, "right")
    if math.isnan(right):
        yield f"`{best}` flags no row as faulty."
    elif not math.isnan(found):
        yield (
            f"`{best}` finds {percent(found)} of the faulty rows, and {percent(right)} of those it "
            "flags are faulty."
        )
    if isinstance(contest, Across):
        return
    clean = _share(contest, ALWAYS_CLEAN, "correct")
    most, everyone = max(clean, 1 - clean), contest.entrants
    better = [name for name in everyone if _share(contest, name, "correct") > most + 1e-12]
    faulty = f", and calling every row faulty {percent(most)}" * (clean < 0.5)
    verdict = f"only {names(better)} can beat that" if better else "no technique does better"
    verdict = "every technique does better" if len(better) == len(everyone) else verdict
    yield f"Calling every row clean is right {percent(clean)} of the time{faulty}; {verdict}."


def is_logged(target: Term) -> bool:
    return bool(re.match(r"(?i)(ln|log\w*)\(", target.formula or ""))


def _of_estimates(contest: Contest, best: str) -> Iterator[str]:
    made = [found for trial in contest.trials(best) for found, _ in trial.everything]
    if is_logged(contest.settings.target):
        yield (
            "The target is a logarithm, and so are the estimates and their errors. Give the plain "
            "amount to have them in its unit: `lsr` and `atlm` take logarithms themselves."
        )
    elif all((found.actual > 0).all() for found in made):
        errors = np.concatenate([np.abs(found.predicted / found.actual - 1) for found in made])
        yield (
            f"Half of the estimates of `{best}` are within {percent(float(np.median(errors)))} of "
            f"the actual, and nine in ten within {percent(float(np.quantile(errors, 0.9)))}."
        )


def _against_rivals(contest: Contest, best: str) -> Iterator[str]:
    metric = contest.settings.ranked_by
    sized = [
        index for index in (metric, *contest.settings.measured) if index.plugin.needs == "sizes"
    ]
    if contest.settings.amounts:
        yield from _against(contest, best, MEDIAN, metric)
    elif metric.plugin.needs in ("scores", "labels"):
        yield from _against(contest, best, LARGEST_FIRST, metric)
    for index in sized[:1]:
        yield from _against(contest, best, SMALLEST_FIRST, index)


def _against(contest: Contest, best: str, rival: str, index: Choice[Index]) -> Iterator[str]:
    value, own = contest.value(rival, index), contest.value(best, index)
    if best == rival or math.isnan(value + own):
        return
    text = f"{_RIVALS[rival]} scores {figure(value)} on `{index.label}`"
    ranked = index.label == contest.settings.ranked_by.label
    text += "" if ranked else f", against {figure(own)} for `{best}`"
    if duel := contest.duel(best, rival, index):
        verdict = "better" if duel.better else "worse" if duel.significant else "different"
        significantly = "significantly" if duel.significant else "not significantly"
        text += f"; `{best}` is {significantly} {verdict} ({p_value(duel.p)}, unadjusted)"
        if duel.significant and duel.better != (sign_of(index) * (own - value) > 0):
            text += " in most cases, though a few large ones turn the mean"
        tries = len(contest.entrants)
        if ranked and duel.better and duel.p * tries > contest.settings.significance:
            text += f", though not once {tries:,} tries are allowed for"
    if ranked and not (duel.better if duel else sign_of(index) * (own - value) > 0):
        text += f", so no technique is shown to beat {_RIVALS[rival].lower()}"
    yield f"{text}."


def _of_subsets(contest: Contest) -> Iterator[str]:
    if not (rows := contest.subsets):
        return
    margin = contest.settings.margin
    within = f"within {figure(margin)}" if margin else "within the margin"
    good = [row for row in rows if row.get("as_good")]
    if not good:
        yield f"No selector is shown to do as well as all the attributes, {within}."
        return
    least = min(good, key=lambda row: row["attributes"])
    yield (
        f"With {figure(least['attributes'], 2)} attributes on average, `{least['technique']}` does "
        f"as well as with all, {within}; that is shown for {len(good):,} of "
        f"{counted(len(rows), 'technique')} with a selector"
        + ", each tested alone" * (len(rows) > 1)
        + "."
    )


def on_factors(agreement: Sequence[Row], techniques: int, run: int) -> list[str]:
    if not agreement:
        return []
    top = [row for row in agreement if row["share"] == agreement[0]["share"]]
    voters = len(top[0]["techniques"])
    if voters < 2 <= techniques:
        return ["The techniques agree on no factor: each leans on its own."]
    factors = [
        f"`{row['factor']}`"
        + f" (or the like: {names(row['attributes'][1:])})" * (len(row["attributes"]) > 1)
        for row in top
    ]
    if techniques == 1:
        return [f"{names(top[0]['techniques'])} leans on {listed(factors, 4)}."]
    who = "Both" if techniques == 2 else f"All {voters}"
    who = who if voters == techniques else f"{voters} of {techniques}"
    which = "techniques" if techniques == run else "techniques that show what they use"
    return [f"{who} {which} lean on {listed(factors, 4)}."]


def on_parts(across: Across) -> list[str]:
    ranked = [part for part in across.parts if part.winner]
    if len(across.entrants) < 2 or not ranked:
        return []
    firsts = Counter(part.winner for part in ranked if not _is_tied(part))
    counts = [f"`{name}` in {count}" for name, count in firsts.most_common()]
    tied = len(ranked) - firsts.total()
    said = [f"goes to {listed(counts, 4)}"] * bool(counts) + [f"is shared in {tied}"] * bool(tied)
    return [f"Of the {len(ranked)} parts, the first place {'; it '.join(said)}."]


def _is_tied(contest: Contest) -> bool:
    ranking = contest.ranking
    best = ranking.values[ranking.names.index(contest.winner or "")]
    return bool((np.abs(ranking.values - best) <= 1e-12).sum() > 1)


def caveats(trials: Sequence[Trial]) -> list[str]:
    """The notes on the techniques, with what several share said once."""
    found: dict[tuple[str, str], list[str]] = {}
    for trial in trials:
        for caveat in trial.caveats():
            found.setdefault(caveat, []).append(trial.name)
    notes = []
    for (before, after), own in found.items():
        who = "every technique" if before and len(own) == len(trials) > 1 else names(own)
        notes.append(f"{before}{who} {after}")
    return notes

"""Ranks the scores of each part, or of all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from reducta.core import api
from reducta.core.api import Choice, Data, Result, Row, Samples, Test, Unfit, counted, figure
from reducta.core.learning.effects import magnitude
from reducta.core.learning.ranking import Ranking, across_test
from reducta.core.terms import label
from reducta.plugins.rank.plugin import Settings, by_names, part_names
from reducta.plugins.rank.reading import Scores, read_scores

MOST_OUTLIERS = 5
FAR = 3


def analyse(data: Data, settings: Settings) -> Result:
    if settings.spans_parts(data):
        return _ranked(data, settings, across=True)[0]
    found = data.of_each(lambda part: _ranked(part, settings, across=False))
    result = data.merged({part: own for part, (own, _) in found.items()})
    if len(found) > 1:
        firsts = Counter(name for _, names in found.values() for name in names)
        counts = [f"`{name}` ({count})" for name, count in firsts.most_common()]
        most = api.listed(counts, 4)
        result.findings.insert(0, f"Of {len(found)} parts, the most often unbeaten are {most}.")
    return result


def _ranking(scores: Scores, settings: Settings, test: Choice[Test]) -> Ranking:
    if test.plugin.paired and scores.pairs is None:
        help = "name the column that pairs them, as in `pair dataset`, or use `mann_whitney`"
        raise Unfit(f"`{test.name}` needs scores in pairs, and no column pairs them", help)
    sign, matrix = -1 if settings.lower else 1, scores.matrix(test.plugin.paired)
    samples = Samples(sign * matrix, settings.significance, scores.test_share)
    return Ranking(scores.names, np.nanmean(matrix, axis=1), samples, sign, test)


def _usual_test(scores: Scores, settings: Settings, across: bool, own: bool) -> Choice[Test]:
    """`own` is whether the table is the user's, and not a result."""
    if scores.test_share:
        return api.choice(Test, "corrected_t")
    if scores.pairs is not None and (across or settings.pair or own):
        return across_test(len(scores.keys), scores.pairs.max() + 1, settings.significance, True)
    return api.choice(Test, "mann_whitney")


def _ranked(data: Data, settings: Settings, across: bool) -> tuple[Result, list[str]]:
    """The result, and the techniques that lose to none."""
    scores = read_scores(data, settings, across)
    ranking = _ranking(
        scores,
        settings,
        settings.test or _usual_test(scores, settings, across, not data.dataset.key),
    )
    beside = _ranking(scores, settings, settings.beside) if settings.beside else None
    keys = [dict(zip(by_names(settings), key, strict=True)) for key in scores.keys]
    sides = [[{f"{name}_{side}": v for name, v in key.items()} for key in keys] for side in "ab"]
    tables = {
        "ranking": [
            {**keys[at], **row} for at, row in _standings(scores, settings, ranking, beside)
        ],
        "pairs": [{**sides[0][a], **sides[1][b], **row} for a, b, row in ranking.pairs()],
    }
    result = Result(dict(tables), list(_findings(ranking, scores, settings)), list(scores.notes))
    paired = ranking.test.plugin.paired
    result.notes += [f"Scores are paired by `{scores.paired_by}`."] * paired
    result.notes += filter(None, [ranking.verdict.remark])
    if (
        scores.test_share or "fold" in scores.paired_by.casefold()
    ) and ranking.test.plugin.suits == "independent":
        result.notes.append(
            "Folds overlap, so this test is too quick to find a difference; use `corrected_t`."
        )
    measure = settings.score.name
    result.charts = [ranking.boxes(f"{measure}, in rank groups", measure)]
    if paired and ranking.test.plugin.suits == "independent":
        result.charts += ranking.diagram(measure)
    if beside:
        differ = ranking.verdict.ahead != beside.verdict.ahead
        differ |= differ.T
        far = {at: _outliers(scores, at) for at in ranking.order if differ[at].any()}
        result.tables["outliers"] = [{**keys[at], **row} for at, own in far.items() for row in own]
        result.findings.append(_disagreement(ranking, beside, differ, far))
    return result, [ranking.names[at] for at in ranking.order if not ranking.tally(at)["losses"]]


def _standings(
    scores: Scores, settings: Settings, ranking: Ranking, beside: Ranking | None
) -> Iterator[tuple[int, Row]]:
    parts, medians = part_names(settings), np.nanmedian(scores.matrix(paired=False), axis=1)
    ranks = ranking.mean_ranks() if ranking.test.plugin.paired else None
    counts = np.bincount(scores.owners)
    for at in ranking.order:
        second = beside.tally(at) if beside else {}
        yield (
            at,
            {
                **{name: of.get(label(scores.keys[at][j])) for name, (j, of) in parts.items()},
                "n": counts[at],
                "mean": ranking.values[at],
                "median": medians[at],
                "mean_rank": None if ranks is None else ranks[at],
                **ranking.tally(at),
                **{f"beside_{name}": count for name, count in second.items()},
            },
        )


def _findings(ranking: Ranking, scores: Scores, settings: Settings) -> Iterator[str]:
    best, *others = ranking.order
    name, test = f"`{ranking.names[best]}`", f"`{ranking.test.label}`"
    median = figure(float(np.median(scores.values[scores.owners == best])))
    value = f"a median `{settings.score.name}` of {median} (mean {figure(ranking.values[best])})"
    if not others:
        yield f"There is only {name}, with {value}."
    elif not ranking.verdict.ahead.any():
        why = "no technique can be told apart from another" if ranking.tested else "too few scores"
        yield f"By {test}, there is no difference: {why}. {name} comes first, with {value}."
    else:
        tally = ranking.tally(best)
        effect = magnitude(ranking.delta[best, others[0]])
        yield (
            f"By {test}, {name} comes first, with {value}: {counted(tally['wins'], 'win')}, "
            f"{counted(tally['ties'], 'tie')} and {counted(tally['losses'], 'loss', 'losses')}. "
            f"Against the next, `{ranking.names[others[0]]}`, the effect is {effect}."
        )


def _outliers(scores: Scores, at: int) -> list[Row]:
    values, rows = scores.values[scores.owners == at], scores.rows[scores.owners == at]
    low, high = np.quantile(values, [0.25, 0.75])
    beyond = np.maximum(values - high, low - values) - FAR * (high - low)
    squares = (values - np.median(values)) ** 2
    return [
        {"row": rows[j] or None, "value": values[j], "share": squares[j] / squares.sum()}
        for j in np.argsort(-beyond, kind="stable")[:MOST_OUTLIERS]
        if beyond[j] > 0
    ]


def _disagreement(
    ranking: Ranking, beside: Ranking, differ: np.ndarray, far: dict[int, list[Row]]
) -> str:
    pairs = counted(len(differ) * (len(differ) - 1) // 2, "pair")
    if not differ.any():
        return f"`{beside.test.label}` agrees on all {pairs}."
    text = (
        f"`{beside.test.label}` disagrees on {int(differ.sum()) // 2:,} of {pairs}, and puts "
        f"`{beside.names[beside.order[0]]}` first"
    )
    worst = max(far, key=lambda at: differ[at].sum())
    if outliers := far[worst]:
        share = api.percent(sum(row["share"] for row in outliers))
        text += (
            f". They differ most on `{ranking.names[worst]}`, which has {share} of its sum of "
            f"squares in {counted(len(outliers), 'outlier')}"
        )
    return f"{text}."

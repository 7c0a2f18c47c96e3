"""The sentences and charts of a comparison."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reducta.core.api import Chart, Predictions, Row, Series, figure, listed, p_value, percent
from reducta.plugins.compare.ranking import Ranking, test_pair
from reducta.plugins.compare.scoring import Trial
from reducta.plugins.compare.settings import Settings

MOST_DRAWN = 8


def _names(names: Sequence[str]) -> str:
    return listed([f"`{name}`" for name in names], 5)


def winner(ranking: Ranking, trials: Sequence[Trial], settings: Settings) -> list[str]:
    metric, how = settings.ranked_by.label, trials[0].folds.description
    rows = [row for row in ranking.rows if row.get("group")]
    if not rows:
        return [f"`{metric}` is undefined for every technique under {how}."]
    best = next(trial for trial in trials if trial.name == rows[0]["technique"])
    has = f"has the best `{metric}`, {{}}" if rows[1:] else f"scores {{}} on `{metric}`"
    text = f"Under {how}, `{best.name}` " + has.replace("{}", figure(rows[0]["value"]), 1)
    alike = [row["technique"] for row in rows[1:] if row["group"] == 1]
    if rows[1:] and all(pair["p"] is None for pair in ranking.pairs):
        text += "; the folds are too small to test the differences"
    elif alike:
        text += f", but it cannot be told apart from {_names(alike)}"
    elif rows[1:]:
        text += f", significantly ahead of `{rows[1]['technique']}` at {figure(rows[1]['value'])}"
    return [f"{text}.", *_in_practice(best)]


def _in_practice(trial: Trial) -> list[str]:
    """With several repeats, their mean, as in the table."""
    flagged = [made.actual[made.predicted == 1] for made in trial.repeats]
    if not any(map(len, flagged)):
        return [f"`{trial.name}` flags no row as faulty."]
    pairs = zip(flagged, trial.repeats, strict=True)
    found = percent(
        float(np.mean([hits.sum() / max(1, made.actual.sum()) for hits, made in pairs]))
    )
    right = percent(float(np.mean([hits.mean() for hits in flagged if len(hits)])))
    return [
        f"`{trial.name}` finds {found} of the faulty rows, and {right} of those it flags "
        "are faulty."
    ]


def against_baselines(
    ranking: Ranking, trials: Sequence[Trial], size: Trial | None, settings: Settings
) -> list[str]:
    clean = float((trials[0].y == 0).mean())
    most = max(clean, 1 - clean)
    better = [trial.name for trial in trials if trial.repeats and _accuracy(trial) > most + 1e-12]
    faulty = f", and calling every row faulty {percent(most)}" * (clean < 0.5)
    verdict = (
        "every technique does better"
        if len(better) == len(trials)
        else f"only {_names(better)} can beat that"
    )
    findings = [
        f"Calling every row clean is right {percent(clean)} of the time{faulty}; "
        f"{verdict if better else 'no technique does better'}."
    ]
    best = next(trial for trial in trials if trial.name == ranking.rows[0]["technique"])
    metric = settings.ranked_by
    if size and best.name != size.name and (value := size.values[metric.label]) is not None:
        difference, p = test_pair(best, size, settings)
        text = f"Size alone scores {figure(value)} on `{metric.label}`"
        if difference is not None and p is not None:
            ahead = (difference > 0) == (metric.plugin.best == "high")
            verdict = "better" if ahead else "worse"
            verdict = (
                f"significantly {verdict}"
                if p <= settings.significance
                else "not significantly different"
            )
            text += f"; `{best.name}` is {verdict} ({p_value(p)}, unadjusted)"
        findings.append(f"{text}.")
    return findings


def _accuracy(trial: Trial) -> float:
    return float(np.mean([(made.predicted == made.actual).mean() for made in trial.repeats]))


def on_factors(agreement: Sequence[Row], techniques: int) -> list[str]:
    if techniques < 2 or not agreement:
        return []
    top = [row for row in agreement if row["share"] == agreement[0]["share"]]
    voters = len(top[0]["techniques"])
    if voters < 2:
        return ["The techniques agree on no factor: each leans on its own."]
    factors = [
        f"`{row['factor']}`"
        + f" (or the like: {_names(row['attributes'][1:])})" * (len(row["attributes"]) > 1)
        for row in top
    ]
    who = (
        "Both"
        if voters == techniques == 2
        else f"All {voters}"
        if voters == techniques
        else f"{voters} of {techniques}"
    )
    return [f"{who} techniques lean on {listed(factors, 4)}."]


def charts(
    ranking: Ranking, trials: Sequence[Trial], baselines: Sequence[Trial], settings: Settings
) -> list[Chart]:
    by_name = {trial.name: trial for trial in trials}
    shown = [by_name[row["technique"]] for row in ranking.rows[:MOST_DRAWN]]
    shown += [trial for trial in baselines if trial.name not in by_name]
    which = f", for the best {MOST_DRAWN}" if len(trials) > MOST_DRAWN else ""
    indices = settings.measured
    bars = Chart(
        kind="bars",
        title=f"Validated indices{which}",
        labels=[index.label for index in indices],
        series=[Series(name=t.name, y=[t.values[index.label] for index in indices]) for t in shown],
    )
    curves = Chart(
        kind="lines",
        title=f"ROC curves of the first repeat{which}",
        series=[_roc(trial.name, trial.repeats[0]) for trial in shown if trial.repeats],
        x_title="share of the clean rows flagged",
        y_title="share of the faulty rows found",
        shares=True,
    )
    return [bars, curves]


def _roc(name: str, made: Predictions) -> Series:
    order = np.argsort(-made.score, kind="stable")
    ends = np.flatnonzero(np.diff(made.score[order], append=-np.inf))
    ends = ends[np.unique(np.linspace(0, len(ends) - 1, 150).round().astype(int))]
    found, flagged = np.cumsum(made.actual[order])[ends], np.cumsum(~made.actual[order])[ends]
    x, y = (np.append(0, count / max(count[-1], 1)).round(4).tolist() for count in (flagged, found))
    return Series(name=name, x=x, y=y)

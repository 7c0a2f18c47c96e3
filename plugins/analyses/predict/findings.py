"""Writes the findings of a `predict`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from reducta.core.api import Finding, Highlight, Noun, Row, as_label, coded, figure, listed, percent
from reducta.core.learning.evidence.track_record import describe_track_record
from reducta.core.learning.persistence.model import StoredModel

MAX_NAMED = 3


def write_findings(
    model: StoredModel, ranked: Sequence[Row], ids: Sequence[str], noun: Noun, event: str
) -> Iterator[Finding]:
    """Says what a model predicts and how far to trust it.

    Rows are named only by a model that is beyond chance, or that rests on other projects.

    Args:
        model: The model.
        ranked: The rows of `predictions`, the highest score first.
        ids: The columns that name a row.
        noun: What a row is called.
        event: What the score is the chance of, if it is a chance and there are words for that.
    """
    evidence = model.evidence
    if not (evidence.beyond_chance or model.rests_on):
        yield evidence.alert("The model", "its history")
    elif model.amounts:
        yield from _estimates(ranked, ids, noun)
    else:
        yield from _riskiest(ranked, ids, noun)
        yield _flagged(ranked, noun, event)
    yield _trust(model, noun)
    yield _of_fit(model, ranked, noun)
    figures = model.expectation.model_dump(include={"value", "expected"})
    yield Finding(_of_expectation(model), "method", figures=figures, rows={"model": [{}]})


def highlight(model: StoredModel, ids: Sequence[str], noun: Noun, is_chance: bool) -> Highlight:
    """Marks the highest scores, with their reasons only if the model can be relied on.

    Args:
        model: The model.
        ids: The columns that name a row.
        noun: What a row is called.
        is_chance: Whether a score is a calibrated probability.
    """
    columns, title = [*(ids or ["row"]), "score"], "The highest scores, which may mean nothing"
    if model.evidence.beyond_chance or model.rests_on:
        columns.append("reason")
        title = "The highest estimates" if model.amounts else f"The riskiest {noun.plural}"
    percentages = ["score"] if is_chance else []
    return Highlight(table="highest", columns=columns, title=title, percentages=percentages)


def _name(row: Row, ids: Sequence[str]) -> str:
    names = (coded(as_label(row[column])) for column in ids if row[column] is not None)
    return next(names, f"row {row['row']}")


def _riskiest(ranked: Sequence[Row], ids: Sequence[str], noun: Noun) -> Iterator[Finding]:
    total = noun.counted(len(ranked))
    # Rows that tie with many others, or that have the lowest score, do not stand out.
    bar = ranked[min(MAX_NAMED, len(ranked) - 1)]["score"]
    first = [row for row in ranked[:MAX_NAMED] if row["score"] > bar]
    if first:
        names = listed([_name(row, ids) for row in first])
        text = f"The riskiest of the {total} {'are' if first[1:] else 'is'} {names}: start there."
    else:
        first = [row for row in ranked if row["rank"] == 1]
        names = listed([_name(row, ids) for row in first], MAX_NAMED)
        text = f"Of the {total}, {len(first):,} share the highest risk: {names}."
    if len(ranked) > 1:
        rows = {"predictions": [{"row": row["row"]} for row in first[:MAX_NAMED]]}
        yield Finding(text, "answer", figures={"score": first[0]["score"]}, rows=rows)


def _flagged(ranked: Sequence[Row], noun: Noun, event: str) -> Finding:
    risks = [row["score"] for row in ranked if row["predicted"] == 1]
    verb = "is" if 1 in (len(risks), len(ranked)) else "are"
    text = f"In all, {len(risks):,} of {noun.counted(len(ranked))} {verb} flagged as at risk"
    if event and risks:
        text += f": the chance of {event} is at least {percent(min(risks), whole=True)}"
    elif event:
        highest = percent(ranked[0]["score"], whole=True)
        text = f"No {noun} is flagged as at risk: the highest chance of {event} is {highest}"
    figures = {"flagged": len(risks), "rows": len(ranked)}
    return Finding(f"{text}.", "answer", figures=figures, rows={"predictions": [{"predicted": 1}]})


def _estimates(ranked: Sequence[Row], ids: Sequence[str], noun: Noun) -> Iterator[Finding]:
    high, low = ranked[0], ranked[-1]
    text = f"The estimate for {_name(high, ids)} is {figure(high['score'])}."
    if len(ranked) > 1:
        text = (
            f"The estimates for the {noun.counted(len(ranked))} run from {figure(low['score'])} "
            f"({_name(low, ids)}) to {figure(high['score'])} ({_name(high, ids)})."
        )
    figures = {"lowest": low["score"], "highest": high["score"]}
    yield Finding(text, "answer", figures=figures, rows={"predictions": [{}]})


def _trust(model: StoredModel, noun: Noun) -> Finding:
    score = model.expectation
    rows: dict[str, list[Row]] = {"model": [{}]}
    if model.rests_on:
        text = (
            f"The history is too young, or has too few faulty {noun.plural}, to confirm this "
            f"ranking. It rests on a model learned from {model.rests_on}."
        )
        return Finding(text, "trust", rows=rows)
    if score.value is None:
        text = f"A model like this was not tested on unseen {noun.plural}, so it has no record."
        return Finding(text, "trust", rows=rows)
    if not model.evidence.beyond_chance:
        text = "Its record could be luck, so go by your own judgement until there is more history."
        return Finding(text, "trust", rows=rows)
    record = describe_track_record(score.track_record, score.tested_on, noun, "such a list")
    text = record or f"On {noun.plural} that it had not seen, the model did better than chance"
    top, largest = (score.track_record.get(name, 0) for name in ("top_tenth", "largest_tenth"))
    if score.behind_size and top > largest:
        text += ". Over the whole list, size alone did at least as well"
    caveats = []
    if score.within_parts and not model.amounts:
        caveats.append("was not tested on a later release")
    if figure(score.expected, 2) != figure(score.value, 2):
        caveats.append("was the best of several tried")
    if caveats:
        text += f". The model {listed(caveats)}, so it may do worse here"
    return Finding(f"{text}.", "trust", figures=score.track_record, rows=rows)


def _of_fit(model: StoredModel, ranked: Sequence[Row], noun: Noun) -> Finding:
    source = noun.counted(model.rows) + (f" of {model.project}" if model.project else "")
    who, total = f"`{model.technique}`, fitted on {source},", noun.counted(len(ranked))
    if model.amounts:
        ends = dict.fromkeys(figure(row["score"]) for row in (ranked[-1], ranked[0]))
        text = f"{who} estimates {' to '.join(ends)} for {total}."
    else:
        flagged = sum(row["predicted"] == 1 for row in ranked)
        text = f"{who} flags {flagged:,} of {total} ({percent(flagged / len(ranked))})."
    return Finding(text, "method", rows={"model": [{}]})


def _of_expectation(model: StoredModel) -> str:
    score, technique = model.expectation, f"`{model.technique}`"
    metric, validation = f"`{score.metric}`", f"`{score.validation}`"
    if score.value is None:
        if model.evidence.tested or model.project:
            return f"No score can be promised: {validation} gave {technique} no {metric}."
        return (
            f"No score can be promised: {validation} did not test a model like this one. "
            "Use `validate cross_project` for a new project, or name its own with `project`."
        )
    scored = f"{technique} scored {figure(score.value)} on {metric} under {validation}"
    if not model.evidence.beyond_chance:
        return f"No score can be promised, although {scored}."
    if score.expected is None:
        return (
            f"No score can be promised: {scored}, but it was picked as the best, and there are "
            "too few rows to measure how much of that was luck."
        )
    expected = figure(score.expected)
    lucky = expected != figure(score.value)
    if score.within_parts and not model.amounts:
        luck = f", or about {expected} without the luck of being picked as the best"
        return (
            f"Within its history, {scored}{luck if lucky else ''}. No score is promised for a "
            "later release, since it was not tested on one."
        )
    if lucky:
        return f"{scored}, but was picked as the best: expect about {expected}."
    return f"Expect {metric} of about {expected}, as under {validation}."

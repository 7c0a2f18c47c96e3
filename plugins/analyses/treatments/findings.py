"""The findings of `treatments`. Nothing is called a finding that chance would give as well."""

from collections.abc import Mapping, Sequence

from reducta.core.api import (
    Data,
    Finding,
    Highlight,
    Row,
    Type,
    coded,
    counted,
    figure,
    listed,
    p_value,
    percent,
    quote,
)
from reducta.core.learning.evidence.chance import simes_p_value
from reducta.plugins.analyses.treatments.checks import is_significant
from reducta.plugins.analyses.treatments.learning import PartTreatments
from reducta.plugins.analyses.treatments.reading import ScoredPart
from reducta.plugins.analyses.treatments.settings import TreatmentsSettings

Tables = Mapping[str, Sequence[Row]]
NAMED = 3
UNCHECKED = "Nothing here is checked against chance, which alone gives treatments a worth above 1."
NOTHING_STANDS_OUT = "No treatment stands out from chance, so there is none to act on."
UNTESTED = "This was not checked against chance, so it may be luck."


def highlight(findings: Sequence[str | Finding], several: bool) -> Highlight:
    """Marks the treatments that the answer rests on, or the summary if there is no answer.

    Args:
        findings: The findings of the analysis.
        several: Whether there are several parts.
    """
    if not any(isinstance(f, Finding) and f.importance == "answer" for f in findings):
        return Highlight(table="summary", columns=["rows", "best_rows"], title="What was searched")
    if several:
        return Highlight(table="overall", columns=["treatment", "parts", "significant"])
    columns = ["treatment", "rows", "best_share"]
    return Highlight(table="treatments", columns=columns, percentages=["best_share"])


def _best_rows(data: Data, settings: TreatmentsSettings, best_class: str | None) -> str:
    """Returns what the best rows have. `best_class` is its name, if the target has classes."""
    target = data.label(settings.target)
    if best_class is not None:
        return f"where {target} is {best_class}"
    return f"with the {'lowest' if settings.best == 'low' else 'highest'} {target}"


def on_goal(
    settings: TreatmentsSettings, classes: list[list[str]] | None, part: ScoredPart | None
) -> str:
    """Returns the finding that says which rows were taken as the best.

    Args:
        settings: The analysis's settings.
        classes: The labels of each class, worst first, or None if the target is an amount.
        part: The only part, or None if there are several.
    """
    target, name, rows = settings.target, coded(settings.target.name), "each part's rows"
    if part:
        rows = (
            f"the {(part.y == len(part.class_names) - 1).sum():,} of {counted(len(part.y), 'row')}"
        )
    if classes is None:
        end, other = ("lowest", "high") if settings.best == "low" else ("highest", "low")
        scores = f"{part.class_names[-1]}, " if part else ""
        which = f"with the {end} {name} ({scores}the best of {settings.bins} bins)"
    else:
        spell = str if target.type is not Type.TEXT else quote
        which = f"where {name} is {' or '.join(map(spell, classes[-1]))}"
        other = spell(classes[0][0])
        if len(classes) > 2:
            which += f", in the order {listed([names[0] for names in classes], 8)}"
    hint = "" if settings.best else f" For the opposite, write `best {other}`."
    return f"Taken as the best: {rows} {which}.{hint}"


def on_nothing(settings: TreatmentsSettings, parts: Sequence[ScoredPart]) -> str:
    """Returns the finding for `parts` in which the target of `settings` never varies."""
    what = "the same on every row of each part"
    if len(parts) == 1:
        what = f"{parts[0].class_names[0]} on every row"
    return f"There is nothing to learn: {coded(settings.target.name)} is {what}."


def on_part(
    data: Data,
    part: PartTreatments,
    tables: Tables,
    settings: TreatmentsSettings,
    best_class: str | None,
) -> list[str | Finding]:
    """Returns the findings on a single part.

    Args:
        data: The rows, for their noun and labels.
        part: The part's treatments.
        tables: Its tables.
        settings: The analysis's settings.
        best_class: The labels of the best class, or None if the target is an amount.
    """
    if not part.top:
        return [_on_no_treatment(settings)]
    top, checked = tables["treatments"], part.chance.critical_value is not None
    credible = {
        kind: [
            row
            for row in rows
            if row["worth"] > 1 and row["support"] >= settings.support
            if not checked or is_significant(row["p"])
        ]
        for kind, rows in (("treatment", top), ("test", tables["tests"]))
    }
    lead = (credible["treatment"] or part.treatment_rows([part.most_significant]))[0]
    if part.later and not part.later.beyond_chance:
        text = part.later.chance_finding("Treatments found on earlier rows", "later rows")
        return [Finding(text, "alert", rows={"summary": [{}]})]
    if checked and not is_significant(lead["p"]):
        return [
            Finding(NOTHING_STANDS_OUT, "alert", rows={"summary": [{}]}),
            f"The first, {coded(top[0]['treatment'])}, has a worth of {figure(top[0]['worth'])}, "
            f"but {_on_shuffles(part, top[0])}.",
        ]
    best = _best_rows(data, settings, best_class)
    sentences: list[str | Finding] = [
        *_answers(data, lead, tables, best, checked),
        _on_lead(lead, tables, part.exact),
    ]
    if checked:
        held_out = _on_held_out(tables["summary"][0])
        text = f"That is beyond chance: {_on_shuffles(part, lead)}. {held_out}"
        sentences.append(Finding(text, "method"))
    else:
        sentences.append(UNCHECKED)
    if credible["test"] and (single := credible["test"][0])["test"] != lead["treatment"]:
        subject = "The best single test beyond chance" if checked else "The best single test"
        worth = figure(single["worth"])
        sentences.append(f"{subject} is {coded(single['test'])}, with a worth of {worth}.")
    return [*sentences, *_on_stability(tables["stability"], credible, settings.repeats, checked)]


def _answers(data: Data, lead: Row, tables: Tables, best: str, checked: bool) -> list[Finding]:
    summary, plural = tables["summary"][0], data.noun.plural
    overall, held_out = summary["best_rows"] / summary["rows"], summary["held_out_best_share"]
    answer = (
        f"To find the {plural} {best}, look where {coded(lead['treatment'])}: "
        f"{percent(lead['best_share'])} of those {lead['rows']:,} are among them, against "
        f"{percent(overall)} of all."
    )
    trust = f"This is more than luck would give, but was not tried on unseen {plural}."
    if not checked:
        trust = UNTESTED
    elif held_out is not None:
        trust = (
            f"Of the unseen {plural} that were picked out in this way, {percent(held_out)} were "
            f"among the best, against {percent(overall)} of all."
        )
    figures = {"best_share": lead["best_share"], "rows": lead["rows"]}
    return [
        Finding(answer, "answer", figures=figures, rows={"treatments": [lead]}),
        Finding(trust, "trust", figures={"held_out": held_out}, rows={"summary": [{}]}),
    ]


def _on_lead(lead: Row, tables: Tables, exact: bool) -> str:
    top, summary, worth = tables["treatments"], tables["summary"][0], figure(lead["worth"])
    if lead is top[0]:
        claim = f"the highest worth{'' if exact else ' found'}, {worth}"
        if tied := sum(row["worth"] == lead["worth"] for row in top) - 1:
            claim += f", level with {counted(tied, 'other')} in the table"
    elif lead in top:
        claim = f"a worth of {worth}; those above it in the table could be luck"
    else:
        claim = f"a worth of {worth}; those in the table could be luck, so try a higher `support`"
    return (
        f"{coded(lead['treatment'])} has {claim}. Of its "
        f"{counted(lead['rows'], 'training row')}, "
        f"{percent(lead['best_share'])} are among the best, against "
        f"{percent(summary['best_rows'] / summary['rows'])} of all rows; it selects "
        f"{percent(lead['support'])} of the best."
    )


def _on_held_out(summary: Row) -> str:
    share = summary["held_out_best_share"]
    if share is None:
        return "It was not tried on held-out rows; more `repeats` would do that."
    return (
        f"Treatments chosen this way selected {counted(summary['held_out_rows'], 'held-out row')}, "
        f"of which {percent(share)} were among the best."
    )


def _on_shuffles(part: PartTreatments, row: Row) -> str:
    times = len(part.chance.highest)
    if part.later:
        return (
            f"it was checked against {counted(times, 'shuffle')} of the scores, and the search "
            f"was checked on later rows ({p_value(row['p'])})"
        )
    return (
        f"{round(row['p'] * (times + 1)) - 1:,} of {counted(times, 'shuffle')} of the scores gave "
        f"a treatment as striking ({p_value(row['p'])})"
    )


def _on_stability(rows: Sequence[Row], credible: Tables, repeats: int, checked: bool) -> list[str]:
    if not rows:
        return []
    runs = {(row["kind"], row["treatment"]): row["runs"] for row in rows if row["stable"]}
    sentences = []
    for kind, noun in (("treatment", "treatment"), ("test", "single test")):
        stable = [
            f"{coded(row[kind])} (in {runs[kind, row[kind]]})"
            for row in credible[kind]
            if (kind, row[kind]) in runs
        ]
        over = f"over {counted(repeats, 'sample')} of 90% of the rows"
        if stable:
            sentences.append(f"Stable {noun}s, {over}: {listed(stable, NAMED)}.")
        else:
            wanted = "both beyond chance and stable" if checked else "stable"
            sentences.append(f"No {noun} is {wanted} {over}.")
    return sentences


def on_parts(
    data: Data,
    parts: Sequence[PartTreatments],
    overall: Sequence[Row],
    settings: TreatmentsSettings,
    best_class: str | None,
) -> list[str | Finding]:
    """Returns the findings on several parts: what is stable in most of them.

    Args:
        data: The rows, for their noun and labels.
        parts: Each part's treatments.
        overall: The rows of the table `overall`.
        settings: The analysis's settings.
        best_class: The labels of the best class, or None if the target is an amount.
    """
    if not any(part.top for part in parts):
        return [_on_no_treatment(settings)]
    total = len(parts)
    if any(part.chance.critical_value is not None for part in parts):
        p_values = [part.summary()["p"] or 1.0 for part in parts]
        beyond = f"{sum(map(is_significant, p_values))} of {counted(total, 'part')}"
        if not is_significant(simes_p_value(p_values)):
            return [
                Finding(NOTHING_STANDS_OUT, "alert", rows={"summary": [{}]}),
                f"Some treatment has a p of at most 0.05 in {beyond}, which is too few once the "
                "number of parts is allowed for.",
            ]
        chance = f"Some treatment is beyond chance (p at most 0.05) in {beyond}."
        trust = f"The best treatment is more than luck would give in {beyond}."
    else:
        chance, trust = UNCHECKED, UNTESTED
    sentences = []
    for kind, noun in (("test", "single test"), ("treatment", "treatment")):
        rows = [row for row in overall if row["kind"] == kind and row["worth"] > 1]
        most = [
            f"{coded(row['treatment'])} (in {row['parts']}, mean worth {figure(row['worth'])})"
            for row in rows
            if row["parts"] > total / 2 and row["significant"] != 0
        ]
        if most:
            sentences.append(f"Stable {noun}s in most of the {total} parts: {listed(most, NAMED)}.")
        elif settings.repeats:
            near = next((row for row in rows if row["significant"] != 0), None)
            lead = f"; {coded(near['treatment'])} is stable in {near['parts']}" if near else ""
            sentences.append(f"No {noun} stands out as stable in most of the {total} parts{lead}.")
    return [
        _common_answer(data, overall, total, _best_rows(data, settings, best_class)),
        Finding(trust, "trust", rows={"summary": [{}]}),
        *sentences,
        Finding(f"{chance} Parts that share rows are not independent evidence.", "method"),
    ]


def _common_answer(data: Data, overall: Sequence[Row], total: int, best: str) -> Finding:
    common = [
        row
        for row in overall
        if row["worth"] > 1 and row["parts"] > total / 2 and row["significant"] != 0
    ]
    subject = f"the {data.noun.plural} {best}"
    if not common:
        text = f"No one condition picks out {subject} in most of the {total} parts."
        return Finding(text, "answer", rows={"overall": [{}]})
    row = max(common, key=lambda row: (row["parts"], row["worth"]))
    text = (
        f"To find {subject}, look where {coded(row['treatment'])}: that keeps coming up in "
        f"{row['parts']} of the {total} parts."
    )
    return Finding(text, "answer", figures={"parts": row["parts"]}, rows={"overall": [row]})


def _on_no_treatment(settings: TreatmentsSettings) -> Finding:
    text = (
        f"No treatment was found that selects {percent(settings.support)} of the best rows and "
        "does better than all the rows do. A lower `support` lets narrower ones through."
    )
    return Finding(text, "alert")

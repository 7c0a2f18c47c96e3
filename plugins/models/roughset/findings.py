"""The findings and charts of a rough-set analysis."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Literal

from reducta.core.api import Chart, Finding, Noun, Row, Series, counted, listed, p_value, percent
from reducta.core.learning.outcome import Outcome
from reducta.plugins.models.roughset.rules.validated import MIN_TESTED_RECORDS
from reducta.plugins.models.roughset.settings import RoughSetSettings

MAX_BARS = 15
MAX_RULES = 5
"""The most rules that the findings name."""

_Tables = Mapping[str, Sequence[Row]]


def listed_names(names: Sequence[str]) -> str:
    """Returns the first few of some attributes' `names` as a list for a sentence."""
    return listed([f"`{name}`" for name in names], 8)


def on_tables(summary: Row, all_reducts: bool, all_rules: bool) -> Finding:
    """Returns the finding on what the tables hold, for a result that is not beyond chance.

    Args:
        summary: The row of the `summary` table.
        all_reducts: Whether the search for reducts ended before a limit.
        all_rules: Whether the search for rules did.
    """
    counts = [
        ("" if complete else "at least ") + counted(summary[f"{noun}s"], noun)
        for noun, complete in (("rule", all_rules), ("reduct", all_reducts))
        if summary[f"{noun}s"] is not None
    ]
    text = f"The tables only describe these {counted(summary['objects'], 'row')}"
    if counts:
        text += f", which have {listed(counts)}"
    figures = {name: summary[name] for name in ("objects", "rules", "reducts")}
    return Finding(f"{text}.", figures=figures, rows={"summary": [{}]})


def on_rules(
    tables: _Tables, outcome: Outcome, noun: Noun, settings: RoughSetSettings
) -> list[Finding]:
    """Returns the answer: the rules that held on unseen rows, or that none did.

    With two classes the rules for the faulty come first, and one for the clean adds to them. With
    more, each class's best rule comes before any class's second.

    Args:
        tables: The result's tables.
        outcome: The classes.
        noun: What a row is called.
        settings: The analysis's settings.
    """
    if settings.rules == "none":
        return []
    rules_of = [
        [row for row in tables["validated_rules"] if row["decision"] == name]
        for name in outcome.classes
    ]
    if outcome.two_class:
        answers, additions = rules_of[1][:MAX_RULES], rules_of[0][:1]
        subject = f"rule for {noun.plural} that are {_class_words(outcome, outcome.classes[1])}"
    else:
        rules_of.sort(key=lambda rows: -rows[0]["rows"] if rows else 0)
        in_turns = [row for turn in zip_longest(*rules_of) for row in turn if row]
        answers, additions, subject = in_turns[:MAX_RULES], [], "rule"
    findings = [_on_rule(row, outcome, noun, "answer") for row in answers]
    if not findings:
        text = (
            f"No single {subject} held up on {MIN_TESTED_RECORDS} or more {noun.plural} that it "
            "had not seen, so there is none to act on."
        )
        findings = [Finding(text, "answer", rows={"held_out": [{}]})]
    return findings + [_on_rule(row, outcome, noun, "context") for row in additions]


def _class_words(outcome: Outcome, name: str) -> str:
    if outcome.two_class and not outcome.target.key:
        return name
    return f'of class "{name}"'


def _on_rule(
    row: Row, outcome: Outcome, noun: Noun, importance: Literal["answer", "context"]
) -> Finding:
    text = (
        f"Where {row['words']}, {row['correct']:,} of {row['tested']:,} unseen {noun.plural} "
        f"({percent(row['held_out'])}) were {_class_words(outcome, row['decision'])}, against "
        f"{percent(row['share'])} overall. The rule picks out {noun.counted(row['rows'])} in all."
    )
    figures = {name: row[name] for name in ("correct", "tested", "held_out", "share", "rows")}
    return Finding(text, importance, figures=figures, rows={"validated_rules": [row]})


def on_trust(subject: str, tables: _Tables, outcome: Outcome, noun: Noun) -> Finding:
    """Returns the finding on how all the rules together did on rows that they had not seen.

    Args:
        subject: What was tested, as the start of a sentence, in the plural.
        tables: The result's tables.
        outcome: The classes.
        noun: What a row is called.
    """
    table = tables["held_out"]
    tested = sum(row["rows"] for row in table)
    text = f"{subject} were tried on {noun.counted(tested)} that they had not seen. Together they"
    if outcome.two_class:
        faulty = table[1]
        figures = {
            name: faulty[name] for name in ("correct", "rows", "predicted", "precision", "share")
        }
        text += f" found {faulty['correct']:,} of the {faulty['rows']:,} faulty"
        if not faulty["predicted"] or faulty["precision"] <= faulty["share"]:
            text += f" and flagged {faulty['predicted']:,}, so they are of no use for flagging."
        else:
            text += (
                f", and {percent(faulty['precision'])} of those that they flagged were faulty, "
                f"against {percent(faulty['share'])} overall."
            )
    else:
        figures = {name: sum(row[name] for row in table) for name in ("predicted", "correct")}
        figures["commonest"] = max(row["rows"] for row in table)
        text += (
            f" gave a class to {figures['predicted']:,}, and the right one to "
            f"{figures['correct']:,}. Always naming the commonest class is right on "
            f"{figures['commonest']:,}."
        )
    return Finding(text, "trust", figures={"tested": tested, **figures}, rows={"held_out": [{}]})


def on_stability(tables: _Tables, subsamples: int, noun: Noun) -> list[Finding]:
    """Returns the finding, if any, on the attributes that are in the reducts of most subsamples.

    Args:
        tables: The result's tables.
        subsamples: How many subsamples were drawn.
        noun: What a row is called.
    """
    if not tables["stable_attributes"]:
        return []
    stable = [row for row in tables["stable_attributes"] if row["in_reduct"] > 0.5]
    names = listed_names([row["attribute"] for row in stable]) if stable else "no attribute"
    same = round(tables["dynamic_reducts"][0]["stability"] * subsamples)
    text = (
        f"In most of {counted(subsamples, 'random sample')} of the {noun.plural}, {names} "
        f"{'were' if len(stable) > 1 else 'was'} among those kept to tell the classes apart. "
    )
    if same > subsamples / 2:
        reduct = tables["dynamic_reducts"][0]["attributes"]
        text += f"One set of {counted(len(reduct), 'attribute')} was just enough in {same} of them."
    else:
        text += "The set changed from sample to sample, so an attribute may be in it by luck."
    rows = {"stable_attributes": stable, "dynamic_reducts": tables["dynamic_reducts"][:1]}
    return [Finding(text, figures={"subsamples": subsamples, "same_reduct": same}, rows=rows)]


def on_reducts(tables: _Tables, settings: RoughSetSettings, was_cut: bool) -> list[Finding]:
    """Returns the findings on the shortest reduct and the shortest approximate one.

    Without rules, the reducts are the answer to the analysis.

    Args:
        tables: The result's tables.
        settings: The analysis's settings.
        was_cut: Whether some amount was cut. Other cuts would then give other reducts.
    """
    scope = "On the training rows and under these cuts" if was_cut else "On the training rows"
    findings = []
    for row in tables["reducts"][:1]:
        other = "Other rows or other cuts" if was_cut else "Other rows"
        text = f"{scope}, {_enough(row)} as well as all the attributes. {other} may need others."
        importance: Literal["answer", "method"] = "answer" if settings.rules == "none" else "method"
        findings.append(Finding(text, importance, rows={"reducts": [row]}))
    for row in tables["approximate_reducts"][:1]:
        figures = {"quality": row["quality"], "full_quality": tables["summary"][0]["quality"]}
        text = (
            f"{scope}, {_enough(row)} nearly as well: the class is clear for "
            f"{percent(row['quality'])} of the rows, against {percent(figures['full_quality'])} "
            "with all the attributes."
        )
        findings.append(Finding(text, figures=figures, rows={"approximate_reducts": [row]}))
    return findings


def _enough(reduct: Row) -> str:
    if not reduct["size"]:
        return "using no attribute does"
    return f"{listed_names(reduct['attributes'])} {'does' if reduct['size'] == 1 else 'do'}"


def on_method(subject: str, tables: _Tables) -> list[Finding]:
    """Returns the findings on the test against chance, and on the quality of classification.

    Args:
        subject: What was tested, as the start of a sentence, in the plural.
        tables: The result's tables.
    """
    p, summary = tables["evidence"][0]["p"], tables["summary"][0]
    chance = f"{subject} are beyond chance on held-out rows ({p_value(p)})."
    quality = (
        f"The classes can be told apart on {percent(summary['quality'])} of the "
        f"{counted(summary['objects'], 'training row')}. That is a fit to those rows, and not an "
        "accuracy on new ones."
    )
    figures = {name: summary[name] for name in ("quality", "objects")}
    return [
        Finding(chance, "method", figures={"p": p}, rows={"evidence": [{}]}),
        Finding(quality, "method", figures=figures, rows={"summary": [{}]}),
    ]


def charts(ranking: Sequence[Row]) -> list[Chart]:
    """Returns the chart of the attributes that the rules use most, given the rows of `ranking`."""
    used = [row for row in ranking if row["occurrence"]][:MAX_BARS]
    if not used:
        return []
    return [
        Chart(
            kind="bars",
            title="How much the rules lean on each attribute",
            labels=[row["attribute"] for row in used],
            series=[
                Series(name="rows matched by its rules", y=[row["occurrence"] for row in used]),
                Series(name="quality lost without it", y=[float(r["significance"]) for r in used]),
            ],
            x_title="share of the rows",
        )
    ]

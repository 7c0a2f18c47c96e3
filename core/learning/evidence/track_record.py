"""Says how a technique did on unseen rows, in figures that need no statistics to read.

`benchmark/track_record.py` measures them. Importing this module loads no numerical library.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from reducta.core.results.result import HIGHER, LOWER, NUMBER
from reducta.core.schema.vocabulary import Noun
from reducta.core.wording import percent

TestedOn = Literal["rows", "releases", "snapshots", "projects"]
"""What a validation kept from the model: rows, later releases or snapshots, or other projects."""

RANKING_RECORD = {
    "top_tenth": replace(HIGHER, label="faulty found in its top tenth"),
    "largest_tenth": replace(NUMBER, label="in the largest tenth"),
}
ESTIMATE_RECORD = {
    "mre_50": replace(LOWER, label="half are within"),
    "mre_90": replace(LOWER, label="nine in ten are within"),
}
TRACK_RECORD_DOC = (
    "`top_tenth` is the share of the faulty rows that were among the tenth with the highest "
    "scores, and `largest_tenth` the same for the largest rows. Of an amount, half of the "
    "estimates were within `mre_50` of the actual, and nine in ten within `mre_90`."
)


def describe_track_record(
    record: Mapping[str, float], tested_on: TestedOn, noun: Noun, ranking: str
) -> str | None:
    """Returns a sentence on a track record, without its full stop, or None if it has no figures.

    Args:
        record: The figures that are defined, by the names of their columns.
        tested_on: What the model had not seen.
        noun: What a row is called.
        ranking: What to call the rows in order of their scores, such as `such a list`.
    """
    where = {
        "rows": f"On {noun.plural} that it had not seen",
        "releases": "On past releases",
        "snapshots": "Tried at earlier dates",
        "projects": "On projects that it had not seen",
    }[tested_on]
    if "mre_50" in record:
        return (
            f"{where}, half of the estimates were within {percent(record['mre_50'])} of the "
            f"actual, and nine in ten within {percent(record['mre_90'])}"
        )
    if "top_tenth" not in record:
        return None
    found, largest = record["top_tenth"], record.get("largest_tenth")
    text = f"{where}, the top tenth of {ranking} held {percent(found)} of the faulty {noun.plural}"
    if largest is None:
        return f"{text}; a tenth picked at random would hold a tenth of them"
    text += f"; the largest {noun.plural} held {percent(largest)}"
    return f"{text}, so size alone did at least as well" if largest >= found else text

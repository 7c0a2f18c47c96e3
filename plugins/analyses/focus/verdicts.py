"""Sets the team's verdicts beside their items, and shows what a filter on p would have kept."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from reducta.core.api import Row, did_you_mean
from reducta.plugins.analyses.focus.attributes import Attribute
from reducta.plugins.analyses.focus.describing import item_key, normalize_key
from reducta.plugins.analyses.focus.settings import VerdictSettings

THRESHOLDS = (1.0, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)


class Verdicts:
    """Matches the team's verdicts to items.

    Args:
        given: The verdicts, by their keys as the spec writes them.
    """

    def __init__(self, given: Mapping[str, VerdictSettings]) -> None:
        self.given = given
        self._by_key = {normalize_key(key): verdict for key, verdict in given.items()}

    def get(self, key: str) -> VerdictSettings | None:
        """Returns the verdict on an item, if there is one.

        Args:
            key: The item's key.
        """
        return self._by_key.get(normalize_key(key)) if self._by_key else None

    def is_dismissed(self, key: str) -> bool:
        """Tells whether the team has dismissed an item.

        Args:
            key: The item's key.
        """
        verdict = self.get(key)
        return bool(verdict and verdict.dismissed)

    def review(
        self, tables: Mapping[str, Sequence[Row]], attributes: Sequence[Attribute]
    ) -> tuple[list[Row], list[str]]:
        """Returns a row for each verdict, and a note on each whose item is not in the data.

        Args:
            tables: The tables of items, by name.
            attributes: All the attributes.
        """
        if not self.given:
            return [], []
        table_of = {normalize_key(row["key"]): name for name in tables for row in tables[name]}
        sides = [item_key([(a, value)]) for a in attributes for value in a.values]
        known = set(map(normalize_key, sides))
        rows: list[Row] = []
        notes = []
        for written, verdict in self.given.items():
            key = normalize_key(written)
            item = f"in {table_of[key]}" if key in table_of else "below the cut"
            if unknown := [side for side in key.split(",") if side not in known]:
                item, near = "not found", did_you_mean(unknown[0], sides)
                ending = f"; {near}" if near else "."
                notes.append(f"No item has the key of the verdict `{written}`{ending}")
            remarks = verdict.model_dump(exclude={"want", "dismissed"})
            rows.append({"key": written, "outcome": verdict.outcome, "item": item, **remarks})
        return rows, notes

    def retention(self, tables: Mapping[str, Sequence[Row]], rows: int) -> list[Row]:
        """Returns the rows of `retention`. A filter on p frees no place for another item.

        Args:
            tables: The items that fit the meeting, by the name of their table.
            rows: The number of rows in the part.
        """
        retention: list[Row] = []
        for name, items in {**tables, "all": [row for t in tables.values() for row in t]}.items():
            problems = [r for r in items if (v := self.get(r["key"])) and v.outcome == "action"]
            for threshold in THRESHOLDS if items else ():
                most = threshold * (1 + 1e-12)
                kept = sum(row["p"] <= most for row in items)
                keys = [row["key"] for row in problems if row["p"] <= most]
                counts = {"items": kept, "share": kept / len(items), "problems": keys, "rows": rows}
                retention.append({"table": name, "threshold": threshold, **counts})
        return retention

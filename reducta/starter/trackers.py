"""Fills in `std:defect-review` for an export that says when each issue was opened and closed.

The names are those of Jira, GitHub, GitLab, Bugzilla, Azure DevOps and Redmine, in both their CSV
and their JSON. Each list of names is in order of preference.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.learning.tracker.columns import (
    CLOSED_DATE_NAMES,
    ID_NAMES,
    OPENED_DATE_NAMES,
    StatusColumn,
    columns_named,
    field_name,
    find_status_column,
    is_resolved,
    undated_statuses,
)
from reducta.core.schema.terms import Term, Type, unique_name
from reducta.spec.syntax import quote, quote_name
from reducta.starter.preview import DataPreview, block, comment
from reducta.starter.proposal import Proposal

MIN_BUGS = 30
"""The other types of issue are left out only if at least this many bugs remain."""

_SUMMARY_NAMES = ("summary", "title", "subject", "short desc", "short short desc")
_TYPE_NAMES = ("issue type", "work item type", "tracker", "bug type", "type")
_CHANGED_DATE_NAMES = (
    *("status category changed", "status category change date", "state change date"),
    *("last change time", "changed date", "changed", "updated", "updated at", "updated on"),
)
_GROUP_NAMES = (
    ("priority",),
    ("severity", "bug severity"),
    ("components", "component", "area path", "category"),
    ("affects versions", "versions", "version"),
    ("labels", "tags", "keywords"),
    ("found in", "how found", "phase found"),
    ("product",),
    ("op sys", "os"),
)
"""Fields that are known when an issue is opened, unlike its resolution or its fix version."""
_LIST_SEPARATORS = {"labels": ",", "keywords": ",", "tags": ";"}


@dataclass(frozen=True)
class TrackerExport:
    """Holds the columns that make a table the export of a tracker.

    Attributes:
        preview: The data.
        opened: When each issue was opened.
        closed: The columns that may say when it was closed. The first that has a date counts.
        changed: When it last changed, which stands in where a closed issue has no other date.
        summary: Its title.
        status: The column that says whether it is open.
    """

    preview: DataPreview
    opened: Term
    closed: Sequence[Term]
    changed: Term | None
    summary: Term | None
    status: StatusColumn | None

    @property
    def is_certain(self) -> bool:
        """Tells whether the table also has a tracker's titles and statuses."""
        return bool(self.summary and self.status)


def find_export(preview: DataPreview) -> TrackerExport | None:
    """Returns the export's columns, or None if nothing says when issues were opened and closed.

    Args:
        preview: The data.
    """
    opened = _first(preview, OPENED_DATE_NAMES, Type.DATE)
    closed = [
        column
        for column in columns_named(preview.columns, CLOSED_DATE_NAMES)
        if column.type in (Type.DATE, Type.NOTHING)
    ]
    status = find_status_column(Data(preview.dataset))
    changed = _first(preview, _CHANGED_DATE_NAMES, Type.DATE) if status else None
    if opened is None or not (closed or changed):
        return None
    return TrackerExport(preview, opened, closed, changed, find_summary(preview), status)


def find_summary(preview: DataPreview) -> Term | None:
    """Returns the column that holds the title of each issue, if there is one.

    Args:
        preview: The data.
    """
    return _first(preview, _SUMMARY_NAMES, Type.TEXT)


def propose_review(export: TrackerExport, noun: str, categories: Sequence[Term]) -> Proposal:
    """Returns a spec that uses `std:defect-review`.

    Args:
        export: The export.
        noun: What the rows are called, unless the spec keeps only the bugs among them.
        categories: Further columns among which to look for patterns.
    """
    preview = export.preview
    group_columns = [
        column for names in _GROUP_NAMES for column in columns_named(preview.columns, names)[:1]
    ]
    settings = [*_naming_rows(export), *_without_pull_requests(preview)]
    type_column = _first(preview, _TYPE_NAMES, Type.TEXT)
    if type_column and (only_bugs := _only_bugs(preview, type_column)):
        settings += only_bugs
        noun = "defects"
    elif type_column:
        group_columns.append(type_column)
    closed, closing_settings = _closing_date(export)
    params = [f"export {noun}", f"opened_column {export.opened.spelled}", f"closed_column {closed}"]
    params.append(f"summary_column {export.summary.spelled if export.summary else 'null'}")
    if flag := _first(preview, ["is open"], Type.BOOLEAN):
        params.append(f"open_when {flag.spelled}")
    if groups := _as_terms(preview, group_columns):
        params.append(f"group_columns {groups}")
    known = {field_name(column).casefold() for column in [*group_columns, type_column] if column}
    others = [column for column in categories if field_name(column).casefold() not in known]
    if patterns := _as_terms(preview, [*group_columns, *others]):
        params.append(f"pattern_columns {patterns}")
    analyses = (
        "\n# To edit the analyses, copy them from `reducta fmt --stdout std:defect-review`.\n"
        f'use "std:defect-review"{block(params)}\n'
    )
    assumption = f"Took the rows to be {noun} from a tracker, with no target."
    question = "What is worth discussing?"
    return Proposal(noun, question, assumption, analyses, [*settings, *closing_settings])


def _first(preview: DataPreview, names: Sequence[str], type: Type) -> Term | None:
    return next((c for c in columns_named(preview.columns, names) if c.type is type), None)


def _naming_rows(export: TrackerExport) -> list[str]:
    """Returns the setting that shows an issue's key and title wherever it is listed."""
    if any(line.startswith("id ") for line in export.preview.settings):
        return []
    keys = columns_named(export.preview.columns, ID_NAMES)[:1]
    spelled = [column.spelled for column in [*keys, export.summary] if column]
    return [f"id {', '.join(spelled)}"] if spelled else []


def _without_pull_requests(preview: DataPreview) -> list[str]:
    """Returns the lines that drop the pull requests, which GitHub's API lists among the issues."""
    for name in ("pull_request.url", "pull_request.html_url"):
        for column in preview.dataset.schema.matching(name):
            return [comment("Pull requests are left out."), f"where {column.spelled} is null"]
    return []


def _only_bugs(preview: DataPreview, column: Term) -> list[str]:
    """Returns the lines that keep only the bugs, if there are enough of them among other types."""
    bugs = sorted(v for v in preview.sample[column] if v.casefold() in ("bug", "defect"))
    if not bugs:
        return []
    (count,) = preview.aggregate(sql.count(sql.among(column.sql, [*map(sql.literal, bugs)])))
    # Where most issues have no type at all, those that have one are not all of the bugs.
    (typed,) = preview.aggregate(sql.call("count", column.sql))
    if not MIN_BUGS <= count < typed or typed < preview.rows / 2:
        return []
    reason = f"{count:,} of the {preview.rows:,} issues are bugs. Delete this to review them all."
    return [comment(reason), f"where {column.spelled} in [{', '.join(map(quote, bugs))}]"]


def _closing_date(export: TrackerExport) -> tuple[str, list[str]]:
    """Returns the name of the closing date, and the lines that derive it if no column is enough."""
    data, status = Data(export.preview.dataset), export.status
    dated = [column for column in export.closed if column.type is Type.DATE]
    dates = [column.spelled for column in dated]
    lines = []
    if status and export.changed:
        undated = status.closed
        if dated:
            has_date = sql.any_of([sql.is_known(column.sql) for column in dated])
            # `flow` takes an undated "Resolved" to be waiting for its closure.
            undated = [v for v in undated_statuses(data, status, has_date) if not is_resolved(v)]
        if undated:
            condition = f"{status.term.spelled} in [{', '.join(map(quote, undated))}]"
            dates.append(f"if({condition}, {export.changed.spelled}, null)")
            lines.append(comment("Where a closed issue has no closing date, its last change"))
            lines.append(comment("stands in. A later edit then makes it seem slower than it was."))
    if not dates:
        return export.closed[0].spelled if export.closed else "null", []
    if len(dates) == 1 and dated:
        return dates[0], []
    taken = {column.name.casefold() for column in export.preview.dataset.schema}
    name = unique_name("closing_date", taken)
    formula = dates[0] if len(dates) == 1 else f"coalesce({', '.join(dates)})"
    return name, [*lines, f"derive {name} = {formula}"]


def _as_terms(preview: DataPreview, columns: Sequence[Term]) -> str:
    """Returns the columns that vary as a spec lists them, with short names and as lists."""
    terms: dict[str, str] = {}
    for column in columns:
        if column.type is not Type.LIST and column not in preview.varying_columns:
            continue
        if column is preview.project_column and preview.is_split:
            continue
        name, value = field_name(column), column.spelled
        separator = _LIST_SEPARATORS.get(name.casefold())
        if separator and column.type is Type.TEXT:
            value = f"split({value}, {quote(separator)})"
        is_renamed = value != quote_name(name)
        terms.setdefault(name, f"{quote_name(name)} = {value}" if is_renamed else value)
    return ", ".join(terms.values())

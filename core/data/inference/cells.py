"""Infers the type of one column of text from its distinct values."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Protocol

from reducta.core import sql
from reducta.core.data.inference import dates, numbers
from reducta.core.data.raw import RawField
from reducta.core.schema.terms import Type, TypeAmbiguity, normalize_case
from reducta.core.sql import Sql
from reducta.spec.diagnostics import listed
from reducta.spec.syntax import quote, quote_name

MISSING = ("?", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "<NA>", "---", "\\N")
MISSING_AMOUNT = (
    *("-", "--", "\u2013", "\u2014", ".", "na", "n.a.", "NaT"),
    *("inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"),
    *("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?"),
    *("infinity", "-infinity", "0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "00/00/0000"),
    # A spreadsheet shows the number 0 as such a date.
    *(
        f"{day}{time}"
        for day in ("1/0/1900", "00.01.1900", "00/01/1900", "1900-01-00")
        for time in ("", " 0:00", " 00:00", " 00:00:00")
    ),
)
MAX_LABELS = 1_000

_VERSION = re.compile(r"[vV]?[0-9]+(\.[0-9]+)+([-.]?[a-zA-Z]+[-.]?[0-9]*)?")
_VERSION_NAME = re.compile(
    r"(?i)(^|[^a-z]|fix|affects)(version|release|rel|ver)(s|/s)?$|^(found|fixed)[ _-]?in$"
    r"|(versión|versão|versione|versie|wersja|verze|sürüm|версия|バージョン|版本|버전)$"
)
_BUILD_NAME = re.compile(r"(?i)(^|[^a-z])(build|milestone|firmware|revision|tag|wbs)$")
_KEY_NAME = re.compile(r"(?i)(^|[^a-z])(id|key|no|nr|code|sku|serial|sha|hash|commit)$")
_LINKS_NAME = re.compile(
    r"(?i)(^|[^a-z])(ids|keys|sprints|blocks|related|predecessors|successors|(depends|blocked).*)$"
)
_CALENDAR_VERSION = re.compile(r"[0-9]{4}\.([0-9]\.[0-9]+|[0-9]+\.[0-9])")
_DATE_NAME = re.compile(r"(?i)dat[eu]|day|time|created|opened|closed|updated|resolved|due|日")
_REGION_NAME = re.compile(r"(?i)region|country|continent|market|territor|geo")
_REGION_CODE = re.compile(
    r"(?!NO|OK)[A-Z]{2}|EMEA|APAC|APJ|EUR|MEA|ANZ|(?i:latam|asia|europe|africa|oceania)"
)


class CellForm(Protocol):
    """Describes how the cells of a column are written."""

    def fits(self, cell: Sql) -> Sql:
        """Returns SQL that tells whether a cell is written in this form.

        Args:
            cell: SQL for the cell's text.
        """

    def convert(self, cell: Sql) -> Sql:
        """Returns SQL that converts a cell to its value.

        Args:
            cell: SQL for the cell's text.
        """


@dataclass(frozen=True)
class InferredType:
    """Holds the type of a column, and how its cells become values."""

    type: Type
    form: CellForm | None = None
    """With None, the cells stay as they are, and no further value can change the type."""
    whole: bool = False
    versions: bool = False
    missing: tuple[str, ...] = ()
    note: str | None = None
    doubt: TypeAmbiguity | None = None
    not_a_number: str | None = None
    """For text that is mostly numbers, a cell that is not one."""


@dataclass(frozen=True)
class ParseConventions:
    """Says how a file writes its values, as its settings state or its other columns show."""

    separator: str = ","
    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    stated_decimal: bool = False
    stated_dates: bool = False
    mostly_points: bool = False
    """Whether some columns show a decimal point, and no more than that show a decimal comma."""
    na_among_numbers: bool = False
    """Whether a column of numbers has `NA`, which is then the file's mark of a missing value."""


@dataclass(frozen=True)
class LabelForm:
    """Describes a set of labels, each of which may be written in more than one letter case."""

    spellings: dict[str, str]

    def fits(self, cell: Sql) -> Sql:
        """Returns SQL that tells whether a cell is one of the known spellings.

        Args:
            cell: SQL for the cell's text.
        """
        return sql.is_known(sql.code(cell, list(self.spellings)))

    def convert(self, cell: Sql) -> Sql:
        """Returns SQL that converts a cell to the usual spelling of its label.

        Args:
            cell: SQL for the cell's text.
        """
        swaps = [
            (sql.operate(cell, "==", sql.literal(written)), sql.literal(usual))
            for written, usual in self.spellings.items()
            if written != usual
        ]
        return sql.case(*swaps, otherwise=cell) if swaps else cell


class _BooleanForm(LabelForm):
    def convert(self, cell: Sql) -> Sql:
        return sql.cast(cell, "BOOLEAN")


def is_version_name(name: str) -> bool:
    """Tells whether a column is named like one of versions, such as `Fix Version/s`.

    Args:
        name: The name of the column.
    """
    return _VERSION_NAME.search(name) is not None


def infer_type(
    field: RawField, counts: Counter[str], conventions: ParseConventions
) -> InferredType:
    """Returns the type of a column of text, and how its cells become values.

    Args:
        field: What the source and the spec declare about the column.
        counts: How often each distinct cell has been seen.
        conventions: How the file writes its values.
    """
    stated = conventions.missing
    marks = stated if field.exact else (*MISSING, *stated)
    marks = tuple(mark for mark in marks if mark in stated or mark not in (field.levels or ()))
    values = [value for value in counts if value not in marks]
    if "NA" in marks and "NA" not in stated and _has_regions(field, values, conventions):
        marks = tuple(mark for mark in marks if mark != "NA")
        values = [value for value in counts if value not in marks]
    amount_marks = (*marks, *MISSING_AMOUNT)
    amounts = [value for value in values if value not in amount_marks]
    if not (amounts if field.type in (Type.NUMBER, Type.DATE) else values) and not field.levels:
        missing = amount_marks if field.type else marks
        return InferredType(field.type or Type.NOTHING, LabelForm({}), missing=missing)
    if amounts and not field.levels:
        is_exact_text = field.exact and field.type is Type.TEXT
        inferred = None
        if field.type in (None, Type.NUMBER):
            inferred = _as_numbers(field, amounts, conventions)
        if not inferred and field.type is not Type.NUMBER and not is_exact_text:
            inferred = _as_dates(field, amounts, conventions)
        if inferred:
            return replace(inferred, missing=marks if inferred.type is Type.TEXT else amount_marks)
    labels = replace(_as_labels(field, values, counts), missing=marks)
    if "NA" in values and not (field.exact or field.levels):
        return replace(labels, note='"NA" is read as a label; `missing "NA"` makes it missing')
    words = numbers.non_numbers(amounts[:MAX_LABELS], ".")
    is_mostly_numbers = 0 < 2 * len(words) <= len(amounts[:MAX_LABELS])
    return replace(labels, not_a_number=words[0]) if is_mostly_numbers else labels


def _has_regions(field: RawField, values: list[str], conventions: ParseConventions) -> bool:
    """Tells whether a column holds codes like `EU` or names of regions, so that `NA` is one too."""
    if not values or any(value[0].isdigit() for value in values):
        return False
    are_codes = 2 * sum(bool(_REGION_CODE.fullmatch(value)) for value in values) >= len(values)
    is_named_so = _REGION_NAME.search(field.name) is not None
    if conventions.na_among_numbers:
        return are_codes and is_named_so
    return are_codes or is_named_so


def _as_labels(field: RawField, values: list[str], counts: Counter[str]) -> InferredType:
    versions = _is_version_column(field.name, values) or all(map(_VERSION.fullmatch, values))
    versions = versions and not field.levels
    if field.exact or len(values) > MAX_LABELS:
        return InferredType(Type.TEXT, versions=versions)
    if not field.levels and {value.lower() for value in values} <= {"true", "false"}:
        return InferredType(Type.BOOLEAN, _BooleanForm({value: value for value in values}))
    usual = {normalize_case(level): level for level in field.levels or ()}
    for value in sorted(values, key=lambda value: (-counts[value], value)):
        usual.setdefault(normalize_case(value), value)
    # In codes of one letter, and in names that seldom recur, case may carry meaning.
    recurring = 2 * len(usual) <= sum(counts[value] for value in values) or len(usual) <= 3
    wordy = max(map(len, usual), default=0) > 1 or set(usual) in ({"y", "n"}, {"t", "f"})
    merge = bool(field.levels) or (recurring and wordy)
    unmerged = (field.levels or ()) if merge else set(values)
    spellings = {v: v if v in unmerged else usual[normalize_case(v)] for v in values}
    changed = [f"{quote(old)} as {quote(new)}" for old, new in spellings.items() if old != new]
    note = f"spellings are evened out, reading {listed(changed, 3)}" if changed else None
    return InferredType(Type.TEXT, LabelForm(spellings), versions=versions, note=note)


def _as_numbers(
    field: RawField, values: list[str], conventions: ParseConventions
) -> InferredType | None:
    if field.type is None and _are_versions(field.name, values):
        return InferredType(Type.TEXT, versions=True)
    if field.type is None and (numbers.are_hashes(values) or _are_keys(field.name, values)):
        return InferredType(Type.TEXT)
    shown: str | None = "."
    if not field.exact:
        shown = None if conventions.stated_decimal else numbers.decimal_mark(values)
    mark = shown or conventions.decimal or "."
    strays = numbers.non_numbers(values, mark)
    if field.type is None and not conventions.stated_decimal and numbers.may_be_lists(values):
        has_longer_lists = not all(map(numbers.is_number_elsewhere, strays))
        is_named_so = _LINKS_NAME.search(field.name) is not None
        if has_longer_lists or is_named_so or (mark == "," and conventions.mostly_points):
            lists = 'values such as "2,3" are read as text; `number` reads them as amounts'
            return InferredType(Type.TEXT, note=lists)
    if percents := [value for value in values if value.endswith("%")]:
        others = [value for value in values if not value.endswith("%") and value != "0"]
        strays = strays or (others and min(others, percents, key=len))
    if strays:
        return _with_strays(field, values, strays, Type.NUMBER)
    if field.type is None and numbers.are_codes(values):
        return None
    ambiguous = None if shown or conventions.decimal else numbers.find_ambiguous(values)
    separator = conventions.separator
    if ambiguous and (separator == ";" or ("," in ambiguous and separator != ",")):
        help = 'say which mark is the decimal one in the data block: `decimal ","` or `decimal "."`'
        # Semicolons separate the cells where the comma is the decimal mark.
        setting = 'decimal ","' if separator == ";" else 'decimal "."'
        why = "may be a fraction or thousands"
        doubt = TypeAmbiguity(ambiguous, why, help, Type.NUMBER, setting=setting)
        return InferredType(Type.TEXT, doubt=doubt)
    form = numbers.NumberForm.covering(values, mark)
    note = "percentages are read as fractions" if form.percent else None
    if form.mark and any("," in value for value in values):
        note = "commas are read as " + ("decimal marks" if mark == "," else "thousands marks")
    return InferredType(Type.NUMBER, form, form.whole, note=note)


def _are_keys(name: str, values: Collection[str]) -> bool:
    """Tells whether a column is named like a key, and has a value such as `12E3`."""
    is_named_so = _KEY_NAME.search(name) is not None
    return is_named_so and any(re.fullmatch(r"[0-9]{2,}[eE][0-9]+", value) for value in values)


def _are_versions(name: str, values: Collection[str]) -> bool:
    """Tells whether a column is named like versions, or has `1.10` beside `1.9` or `1.11`."""
    if _is_version_column(name, values):
        return True
    if _BUILD_NAME.search(name) and all(
        re.fullmatch(r"([0-9]+\.){2}[0-9]{1,2}", v) for v in values
    ):
        return True
    # A date would be written `2023.01.02`.
    if any(map(_CALENDAR_VERSION.fullmatch, values)) and not _DATE_NAME.search(name):
        return all(map(_VERSION.fullmatch, values))
    if not all(re.fullmatch(r"[0-9]+\.(0|[1-9][0-9]?)", value) for value in values):
        return False
    minors = [int(value.partition(".")[2]) for value in values]
    known = set(values)
    follows = any(f"{v[:-3]}.{n}" in known for v in values if v.endswith(".10") for n in (1, 9, 11))
    return follows and min(minors) < 10 and max(minors) < 40


def _as_dates(
    field: RawField, values: list[str], conventions: ParseConventions
) -> InferredType | None:
    if field.date_format:
        form = dates.stated_form(field.date_format, values)
        return InferredType(Type.DATE, form, form.whole, note=form.rewriting.note)
    if field.type is not Type.DATE and _is_version_column(field.name, values):
        return None
    rewriting = dates.find_rewriting(values)
    written = {rewriting.apply(value): value for value in values}
    texts = list(written)
    if field.type is not Type.DATE and not any(map(dates.looks_like_date, texts[:50])):
        return None
    order = (None if conventions.stated_dates else dates.infer_order(texts)) or conventions.dates
    assumed: dates.Order = "month_first" if order == "month_first" else "day_first"
    form, strays = dates.infer_form(texts, assumed)
    form = replace(form, rewriting=rewriting)
    if strays:
        return _with_strays(field, values, [written[stray] for stray in strays], Type.DATE)
    ambiguous = written.get(dates.find_ambiguous(texts) or "")
    if ambiguous and order is None:
        help = "say which in the data block: `dates day_first` or `dates month_first`"
        why, setting = (
            "may have the day or the month first",
            f"dates {dates.likelier_order(texts)}",
        )
        doubt = TypeAmbiguity(ambiguous, why, help, Type.DATE, setting=setting)
        return InferredType(Type.TEXT, form=_AmbiguousDateForm(form), doubt=doubt)
    order_note = f"dates are read {str(order).replace('_', ' ')}" if ambiguous else None
    note = ", and ".join(filter(None, [order_note, rewriting.note])) or None
    return InferredType(Type.DATE, form, form.whole, note=note)


def _is_version_column(name: str, values: Collection[str]) -> bool:
    return is_version_name(name) and any(map(_VERSION.fullmatch, values))


@dataclass(frozen=True)
class _AmbiguousDateForm:
    """Keeps dates as text until one is found that only one order of day and month can read."""

    form: dates.DateForm

    def fits(self, cell: Sql) -> Sql:
        swap = str.maketrans("dm", "md")
        other = replace(self.form, formats=tuple(f.translate(swap) for f in self.form.formats))
        return sql.all_of([self.form.fits(cell), other.fits(cell)])

    def convert(self, cell: Sql) -> Sql:
        return cell


def _with_strays(
    field: RawField, values: list[str], strays: list[str], type: Type
) -> InferredType | None:
    """Reports a few odd cells among many amounts, and returns None if they are too many."""
    sound = len(values) - len(strays)
    few = sound >= 4 * len(strays) and (sound >= 6 or type is Type.DATE)
    are_numbers = type is Type.NUMBER and all(map(numbers.is_number_elsewhere, strays))
    is_doubtful = (are_numbers and sound) or (few and not all(map(_VERSION.fullmatch, strays)))
    if field.type is not type and not is_doubtful:
        return None
    help = (
        f"mend the cell, or say in the data block that it is `missing {quote(strays[0])}`, "
        f"or that the column is `text {quote_name(field.name)}`"
    )
    why = f"is not {type.phrase}, as the others are"
    if are_numbers:
        why = "is not written as the other numbers are"
    # A cell with a digit in it holds a value, which only its owner may declare missing.
    are_words = not any(character.isdigit() for stray in strays for character in stray)
    setting = f"missing {', '.join(map(quote, strays))}" if are_words else None
    doubt = TypeAmbiguity(strays[0], why, help, type, stray=True, setting=setting)
    return InferredType(Type.TEXT, doubt=doubt)

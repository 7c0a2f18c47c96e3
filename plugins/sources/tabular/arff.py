"""Declares the source `arff`: Weka's format, with the liberties that real files take."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from reducta.core import api
from reducta.core.api import RawField, RawTable, Reading, Type, counted, listed, quote, unique_name
from reducta.core.api.sources import TextEncoding, TotalsChoice, without_totals

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CODE = re.compile(rf"""(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+""")
_ATTRIBUTE = re.compile(rf"(?i)@(?:attribute|class)\s*({_QUOTED}|[^\s{{]+)\s*(.*)")
_VALUE = re.compile(rf"\s*+({_QUOTED}|[^,]*+)\s*+(,|$)")
_SPACED = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPARSE = re.compile(rf"\s*+([0-9]{{1,9}})\s++({_QUOTED}|[^,]*+)\s*+(,|$)")
_WEIGHT = re.compile(r"(?<=[,}\s])\{\s*([0-9.eE+-]+)\s*\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_JAVA_DATE_CODES = {
    **{"yyyy": "%Y", "YYYY": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m"},
    **{"dd": "%d", "DD": "%d", "d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I"},
    **{"mm": "%M", "ss": "%S", "SSS": "%g", "a": "%p", "EEE": "%a", "EEEE": "%A"},
    **{"Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z"},
}

Lines = Iterator[tuple[int, str]]


class ArffSettings(api.Settings):
    """Holds the settings of the source `arff`."""

    encoding: TextEncoding = None
    totals: TotalsChoice = None


@api.source("arff", ArffSettings, suffixes=(".arff",))
def read(reading: Reading, settings: ArffSettings) -> RawTable:
    """Reads Weka's ARFF, dense or sparse.

    Declared values are kept, and row weights become the column `row_weight`.
    """
    notes: list[str] = []
    with reading.text(settings.encoding, notes) as text:
        sparse = [line.count(",") + 1 for line in reading.lines(text) if line.lstrip()[:1] == "{"]
        text.seek(0)
        numbered = enumerate(reading.lines(text), 1)
        lines = ((n, code) for n, line in numbered if (code := _strip_comment(line)))
        fields = _read_header(lines, reading)
        reading.check_filled(len(sparse) * len(fields) - sum(sparse))
        rows = _RowReader(fields, reading)
        relation = reading.cells(len(fields) + 1, (rows.read(*line) for line in lines))
    fields = rows.final_fields(notes)
    if rows.weighted:
        name = unique_name("row_weight", {field.name for field in fields})
        fields.append(RawField(name, Type.NUMBER))
        notes.append(f"row weights are in the column `{name}`; `weight {name}` applies them")
    return without_totals(reading, RawTable(relation, fields, notes), settings.totals)


def _strip_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code else line).strip()


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _tokens(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return [token.strip() for token in text.split(",")]
    tokens = []
    for match in _VALUE.finditer(text):
        tokens.append(match[1].rstrip())
        if not match[2]:
            break
    return tokens


def _read_header(lines: Lines, reading: Reading) -> list[RawField]:
    fields = []
    for number, line in lines:
        if attribute := _ATTRIBUTE.fullmatch(line):
            fields.append(_field(_unquote(attribute[1]).strip(), attribute[2], reading, number))
            reading.check_width(len(fields))
        elif line.lower().startswith("@data") and fields:
            return fields
        elif not line.lower().startswith("@relation"):
            help = "the header holds `@relation`, then `@attribute NAME TYPE` lines, then `@data`"
            raise reading.fault(f"{quote(line[:40])} is not part of an ARFF header", number, help)
    raise reading.fault("has no `@data` line")


def _field(name: str, kind: str, reading: Reading, line: int) -> RawField:
    # An attribute's weight, as in `numeric {0.5}`, means something only to Weka's own learners.
    kind = _WEIGHT.sub("", kind).rstrip()
    word, rest = re.findall(r"([a-zA-Z]*)\s*(.*)", kind)[0]
    if kind.startswith("{") and kind.endswith("}"):
        tokens = _tokens(kind[1:-1])
        if len(tokens) == 1:
            tokens = _SPACED.findall(tokens[0])
        levels = dict.fromkeys(_unquote(token).strip() for token in tokens if token not in "?")
        return RawField(name, Type.TEXT, levels=tuple(filter(None, levels)) or None, exact=True)
    match word.lower():
        case "numeric" | "real" | "integer" | "continuous":
            return RawField(name, Type.NUMBER)
        case "string" | "text":
            return RawField(name, Type.TEXT, exact=True)
        case "date":
            return RawField(name, Type.DATE, date_format=_date_format(_unquote(rest)))
    help = "write `numeric`, `string`, `date` or the values in braces"
    raise reading.fault(f"the type of `{name}`, {quote(kind)}, is not supported", line, help)


def _date_format(java: str) -> str | None:
    """Translates a Java date format for DuckDB. With None, the dates' format is inferred."""
    pieces = [match[0] for match in re.finditer(r"'[^']*'|([a-zA-Z])\1*|.", java)]
    if any(piece[0].isalpha() and piece not in _JAVA_DATE_CODES for piece in pieces):
        return None
    codes = (_JAVA_DATE_CODES.get(p) or p.strip("'").replace("%", "%%") for p in pieces)
    return "".join(codes) or None


@dataclass
class _RowReader:
    fields: list[RawField]
    reading: Reading
    weighted: bool = False

    def __post_init__(self) -> None:
        self.added: dict[int, dict[str, int]] = {}
        self.declared = {i: set(f.levels) for i, f in enumerate(self.fields) if f.levels}
        self.alike: dict[tuple[int, str], list[str]] = {}
        for index, levels in self.declared.items():
            for level in levels:
                self.alike.setdefault((index, level.casefold()), []).append(level)
        self.zeros = [
            f.levels[0] if f.levels else "0" if f.type is Type.NUMBER else "" for f in self.fields
        ]

    def read(self, number: int, line: str) -> tuple[int, list[str]]:
        weight = _WEIGHT.search(line) if line.endswith("}") else None
        if weight:
            self.weighted, line = True, line[: weight.start()].rstrip(", \t")
        sparse = line.startswith("{")
        tokens = self._sparse(number, line) if sparse else enumerate(self._dense(number, line))
        cells = [*self.zeros, weight[1] if weight else "1"]
        for index, token in tokens:
            value = "" if token == "?" else _unquote(token).strip()
            stray = index in self.declared and value and value not in self.declared[index]
            cells[index] = self._declared_spelling(value, index, number) if stray else value
        return number, cells

    def final_fields(self, notes: list[str]) -> list[RawField]:
        """Returns the fields, with the values that the rows have added."""
        fields = list(self.fields)
        for index, added in self.added.items():
            field = fields[index]
            fields[index] = replace(field, levels=(*(field.levels or ()), *added))
            additions = [f"line {line} adds {quote(value)}" for value, line in added.items()]
            notes.append(f"{listed(additions)} to the values of `{field.name}`")
        return fields

    def _declared_spelling(self, value: str, index: int, number: int) -> str:
        """Returns the declared value that a cell stands for, or raises an error.

        A declaration of only one value is no real choice, so it grows instead.
        """
        field = self.fields[index]
        levels = field.levels or ()
        alike = self.alike.setdefault((index, value.casefold()), [])
        if len(alike) == 1:
            return alike[0]
        if len(levels) == 1:
            alike.append(value)
            self.added.setdefault(index, {})[value] = number
            return value
        message = f"{quote(value)} is not a declared value of `{field.name}`"
        help = f"it takes {listed(list(map(quote, levels)), 10)}; mend the row or the header"
        raise self.reading.fault(message, number, help)

    def _dense(self, number: int, line: str) -> list[str]:
        width, tokens = len(self.fields), _tokens(line)
        if len(tokens) < width and len(spaced := _SPACED.findall(line)) == width:
            tokens = spaced
        if len(tokens) < width or any(tokens[width:]):
            values = counted(len(tokens), "value")
            message = f"this row has {values}, but the header declares {width}"
            raise self.reading.fault(message, number, "write `?` for a missing value")
        return tokens[:width]

    def _sparse(self, number: int, line: str) -> Iterator[tuple[int, str]]:
        width, start, end = len(self.fields), 1, len(line[:-1].rstrip())
        while start < end or not line.endswith("}"):
            match = _SPARSE.match(line, start, end) if line.endswith("}") else None
            if not match or int(match[1]) >= width:
                help = f"write `{{INDEX VALUE, …}}`, with indices from 0 to {width - 1}"
                raise self.reading.fault("this is not a sparse row", number, help)
            yield int(match[1]), match[2].rstrip()
            start = match.end()

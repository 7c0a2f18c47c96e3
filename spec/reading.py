"""Reads the text of a spec."""

from __future__ import annotations

from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import IO

import chardet

from reducta.spec.diagnostics import Code, Source, Span, make_error, suggest
from reducta.spec.parser import MAX_CHARACTERS

_RECIPE = "std:"
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "koi8-r"),
    *("cp932", "gb18030", "big5hkscs", "cp949"),
)
_BLOCK_BYTES = 64


def detect_encoding(stream: IO[bytes]) -> str | None:
    """Returns the name of the encoding of a spec or a data file, or None if it is not text.

    Args:
        stream: The bytes of the file, of any size.
    """
    # The detector weighs only the start of its input, so runs of plain ASCII are left out of it.
    sample = bytearray(stream.read(_BLOCK_BYTES))
    while len(sample) <= chardet.DEFAULT_MAX_BYTES and (chunk := stream.read(2**16)):
        if not (chunk.isascii() and sample[-1:].isascii()):
            for start in range(0, len(chunk), _BLOCK_BYTES):
                block = chunk[start : start + _BLOCK_BYTES]
                if not (block.isascii() and sample[-1:].isascii()):
                    sample += block
    return chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]


def read_spec(name: str | Path, folder: Path = Path(), span: Span | None = None) -> Source:
    """Reads a spec file, or a shipped recipe such as `std:NAME`.

    Args:
        name: The path of the file, or the name of the recipe.
        folder: The folder that a relative path starts from.
        span: The `use` statement that names the spec, if one does.
    """
    path = folder / name
    if str(name).startswith(_RECIPE):
        recipe_folder = Path(str(files("reducta") / "recipes"))
        recipes = {file.stem: file for file in sorted(recipe_folder.glob("*.reducta"))}
        if (recipe := str(name).removeprefix(_RECIPE)) not in recipes:
            help = suggest(recipe, recipes, "the recipes are")
            raise make_error(Code.FILE, f"no recipe called `{name}`", span, help)
        path = recipes[recipe]
    try:
        with path.open("rb") as file:
            content = file.read(4 * MAX_CHARACTERS + 4)
    except (OSError, ValueError) as error:
        help = "a path is relative to the spec that uses it" if span else None
        message = f"cannot read the spec `{name}`: {getattr(error, 'strerror', None) or error}"
        raise make_error(Code.FILE, message, span, help) from error
    encoding = detect_encoding(BytesIO(content))
    if encoding is None or path.suffix.lower() in (".csv", ".arff"):
        help = 'a spec names its data: `data modules from "modules.csv"`'
        raise make_error(Code.FILE, f"`{name}` is not a spec", span, help)
    text = content.decode(encoding, "replace")
    return Source(str(name), text.replace("\r\n", "\n").replace("\r", "\n"), path.parent)

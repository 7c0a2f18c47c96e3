"""Counts how many exports in each encoding are decoded to the right text, beside other detectors.

    python benchmarks/encodings_detected.py [LOCALES]

The exports are synthetic defect lists. Their summaries are the messages of real programs, from the
gettext catalogues in LOCALES (by default /usr/share/locale). "Sparse" ones are in English but for
a few names and typographic marks, which is the usual Windows-1252 export.
"""

import gettext
import io
import random
import sys
from collections import Counter
from pathlib import Path

import chardet
import charset_normalizer

from reducta.spec.reading import detect_encoding

LANGUAGES = {
    "cp1252": ["de", "fr", "es", "pt_BR", "sv", "it", "da", "fi"],
    "cp1250": ["pl", "cs", "hu"],
    "cp1251": ["ru", "uk"],
    "koi8-r": ["ru"],
    "cp1253": ["el"],
    "cp1254": ["tr"],
    "cp932": ["ja"],
    "gbk": ["zh_CN"],
    "cp950": ["zh_TW"],
    "cp949": ["ko"],
    "utf-8": ["de", "pl", "ja"],
    "utf-16": ["de", "ru"],
}
SPARSE = [
    *("José Muñoz", "Jürgen Weiß", "François", "Søren", "Åsa", "João", "Zoë", "Hélène", "café"),
    *("\u201cSave\u201d fails", "can\u2019t log in", "1 \u2013 2", "€40", "£12", "25°C", "5 µs"),
]
CENTRAL_NAMES = [
    *("Łukasz Wiśniewski", "Małgorzata", "Paweł", "Michał Wójcik", "Jiří Dvořák", "Tomáš Černý"),
    *("Zdeněk", "Kovač", "Győző", "Szűcs"),
]
DETECTORS = {
    "Reducta": lambda content: detect_encoding(io.BytesIO(content)),
    "chardet, no options": lambda content: chardet.detect(content)["encoding"],
    "charset-normalizer": lambda content: charset_normalizer.detect(content)["encoding"],
}


def messages(folder, language, encoding):
    texts = []
    for path in sorted(folder.glob(f"{language}/LC_MESSAGES/[a-h]*.mo"))[:6]:
        with path.open("rb") as file:
            texts += gettext.GNUTranslations(file)._catalog.values()
    short = [" ".join(text.split()) for text in texts if 10 < len(text) < 70]
    return [text for text in short if text.encode(encoding, "ignore").decode(encoding) == text]


def export(summaries):
    rows = [f'BUG-{n};"{text}";Open;{n % 7};2024-03-21' for n, text in enumerate(summaries)]
    return "\r\n".join(["Key;Summary;Status;Hours;Created", *rows, ""])


def exports(folder):
    chance = random.Random(1)
    for encoding, languages in LANGUAGES.items():
        for language in languages:
            texts = messages(folder, language, encoding)
            for rows in (5, 5, 20, 20, 200) if texts else ():
                yield encoding, encoding, export(chance.choices(texts, k=rows))
    for encoding, cells in (("cp1252", SPARSE), ("utf-8", SPARSE), ("cp1250", CENTRAL_NAMES)):
        for count in (1, 2, 4, 12) * 50:
            summaries = ["The report is empty after an upgrade"] * chance.choice([10, 100, 8000])
            for text in chance.choices(cells, k=count):
                summaries[chance.randrange(len(summaries))] = text
            yield f"{encoding}, sparse", encoding, export(summaries)


def main(folder="/usr/share/locale"):
    totals, right = Counter(), {name: Counter() for name in DETECTORS}
    for kind, encoding, text in exports(Path(folder)):
        content = text.encode(encoding)
        totals[kind] += 1
        for name, detect in DETECTORS.items():
            right[name][kind] += content.decode(detect(content) or "ascii", "replace") == text
    print(f"{'':16}{'files':>6}", *(f"{name:>20}" for name in DETECTORS))
    for kind, total in totals.items():
        print(f"{kind:16}{total:6}", *(f"{counts[kind]:20}" for counts in right.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])

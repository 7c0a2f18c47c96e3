"""Tells fixes by their commit messages, and bots by their names, when a spec sets no rule."""

from __future__ import annotations

import re
from functools import lru_cache

_LONGEST = 4_000
"""Only so many characters of a message are read."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", re.IGNORECASE)


_TYPE = re.compile(r"(?:\[?[A-Z]+-\d+\]?:? )?([a-zA-Z]+)(?:\(([^)]*)\))?!?: ")
_FIX_TYPES = ("fix", "bugfix", "hotfix", "bug")
_OTHER_TYPES = ("feat", "feature", "docs", "doc", "style", "refactor", "perf", "test", "tests")
_UPKEEP_TYPES = ("chore", "ci", "release")
_UPKEEP_SCOPES = ("deps", "deps-dev", "docs", "doc", "ci", "test", "tests", "lint", "readme")
_REVERT = re.compile(r"revert(s|ed|ing)?\b(?! \"revert)|back(ed)? ?out\b", re.IGNORECASE)
_FIX = _words(r"(bug|hot|quick)?fix(e[sd]|ing|-?ups?)?|(?<!-)bugs?|buggy|defects?")
# Chinese and Japanese, Korean, Russian, Spanish with Portuguese and French, and German.
_FIX_IN_OTHER_LANGUAGES = re.compile(
    r"修复|修復|修正|(解决|解決).*(问题|問題)|(?<!デ)バグ|不具合"
    r"|(?<!디)버그|고침|(오류|에러|문제)\w? ?(수정|해결)"
    r"|\b(исправ\w+|почин\w+|пофикс\w+|фикс|баг(и|а|ов|фикс)?"  # noqa: RUF001
    r"|corrig\w+|corregi\w+|correcci[oó]n(es)?|corre[cç]([aã]o|[oõ]es)|arregl(ad[oa]s?|ar|a|é)"
    r"|consert[aeo]\w*|correctifs?|bogues?"
    r"|behoben|beheb\w+|fehlerbehebung\w*|korrigier\w+|gefixt)\b",
    re.IGNORECASE,
)
_TYPO_IN_OTHER_LANGUAGES = re.compile(
    r"错别字|錯字|拼写|誤字|タイポ|오타|опечат|orth?ogr[aá]|digitação|coquille|tippfehler|typo",
    re.IGNORECASE,
)
_REPAIR = _words(
    r"correct(s|ed|ing|ion|ions|ly)?|repair(s|ed)?|resolv(es|ed)|solve[sd]?|work[- ]?around"
    r"|prevent(s|ed)?|properly|unbreak|oops|forgot(ten)?|mistakes?|accidental(ly)?"
    r"|missed|failing|should(n'?t)?|(does ?n|did ?n|do ?n|wo ?n)[o']?t|cannot|can't"
    r"|throws|(avoid|handle)s? (\w+ ){0,3}\w*(error|exception|failure|null|nil|empty)s?"
)
_SYMPTOM = _words(
    r"crash(e[sd]|ing)?|segfaults?|segv|sigsegv|segmentation fault|panics?|npes?|deadlocks?"
    r"|null ?pointer\w*|null (deref\w*|check)|leak(s|ed|ing)?|race conditions?|data races?"
    r"|hang(s|ing)?|(infinite|endless) (loop|recursion)|(over|under)flows?|off[- ]by[- ]one"
    r"|use[- ]after[- ]free|double[- ]free|out[- ]of[- ]bounds|divi(de|sion) by zero"
    r"|corrupt(s|ed|ion)?|regressions?|broken?|incorrect(ly)?|wrong(ly)?|erroneous(ly)?"
    r"|fails|fail(ed|ing)? (to|when|on|with|if)|throws (an? )?\w*(exception|error)"
    r"|(does|did|do|is|was|were|are)( not|n'?t) (work|handle|respect|honou?r)\w*|not working"
    r"|by (mistake|accident)"
    r"|uninitiali[sz]ed|vulnerabilit(y|ies)|cve-\d+-\d+|xss"
)
_HARMLESS = (
    r"typos?|spelling|grammar|wording|docs?|docstrings?|documentation|java ?docs?|comments?"
    r"|change ?log|readme|lint(er|ing)?|(check|code ?|coding )?style|formatting|indent(ation)?"
    r"|white ?spaces?|warnings?|(merge )?conflicts?|pep ?8|flake8|clippy|rubocop|eslint|pmd"
)
# What is fixed must be harmless itself: "Fix crash when opening a doc" is a fix.
_NO_DEFECT = _words(
    rf"(fix|correct|resolv)\w*:? ((?!(when|in|on|with|for|if|of|and|crash|bug)\b)\S+ ){{0,2}}"
    rf"({_HARMLESS})|({_HARMLESS}) (fix|correction)\w*"
    r"|regression[- ]test\w*|(linear|logistic) regression|tests? (cases? )?for (\w+ )?bug"
    r"|bug (report|tracker|template)s?|fixed[- ](size|width|length|point)|(find|spot) ?bugs"
)
_CLOSING = _words(r"fix(e[sd])?:? +(issue )?([\w./-]*#\d+|https?://\S+|gh-\d+)")
_OMISSION = _words(rf"missing(?! (\S+ )?({_HARMLESS}|tests?)\b)")
_TRAILER = re.compile(r"^Fixes: +[0-9a-f]{7,}\b|^This reverts commit ", re.MULTILINE)
_NEW_WORK = re.compile(
    r"(\S+: |\[[^]]*\] ?)*(add|implement|introduce|support|new|bump|release|prepare|document"
    r"|refactor|rename|deprecate)(s|e?d|ing)?\b",
    re.IGNORECASE,
)
_LISTED = re.compile(r"[*-]?\s")
_BOT = re.compile(
    rb"\[bot\]|(?<![a-z])(ro)?bot(?![a-z])[^<]*<|[<._-](ro)?bot@|^(dependabot|renovate|greenkeeper"
    rb"|github[ -]actions?|semantic-release|pre-commit-ci|jenkins|travis[ -]ci|weblate|bors)\b *<",
    re.IGNORECASE,
)


def is_fix_message(message: str) -> bool:
    """Tells whether a commit message says that the commit mends a defect.

    Args:
        message: The whole message.
    """
    subject, _, body = message[:_LONGEST].strip().partition("\n")
    if _REVERT.match(subject) or _TRAILER.search(body):
        return True
    if conventional := _TYPE.match(subject):
        kind, scope = conventional[1].lower(), (conventional[2] or "").lower()
        if kind in _OTHER_TYPES or kind in _UPKEEP_TYPES:
            return False
        if kind in _FIX_TYPES:
            is_typo = re.match(r"(\w+ )?(typos?|spelling)\b", subject[conventional.end() :])
            return scope not in _UPKEEP_SCOPES and not is_typo
    subject, harmless = _NO_DEFECT.subn(" ", subject)
    is_new_work = bool(_NEW_WORK.match(subject))
    # "Fixes #12" closes requests for features too.
    if _FIX.search(_CLOSING.sub(" ", subject) if is_new_work else subject):
        return True
    if _FIX_IN_OTHER_LANGUAGES.search(subject):
        return not _TYPO_IN_OTHER_LANGUAGES.search(subject)
    if not harmless and _OMISSION.search(subject):
        return True
    if harmless or is_new_work:
        return False
    if _SYMPTOM.search(subject) or _REPAIR.search(subject):
        return True
    # A list in the body tells of other commits, as a release's or a squashed branch's does.
    prose = _NO_DEFECT.sub(" ", " ".join(x for x in body.splitlines() if not _LISTED.match(x)))
    return bool(_FIX.search(prose) or _SYMPTOM.search(prose))


def is_conventional(message: str) -> bool:
    """Tells whether a commit message starts with a type of Conventional Commits, such as `feat:`.

    Args:
        message: The whole message.
    """
    start = _TYPE.match(message[:_LONGEST].strip())
    return start is not None and start[1].lower() in (*_FIX_TYPES, *_OTHER_TYPES, *_UPKEEP_TYPES)


@lru_cache(maxsize=4096)
def is_bot(author: bytes) -> bool:
    """Tells whether an author is a program.

    Args:
        author: The author, as in `Name <address>`.
    """
    return bool(_BOT.search(author))

"""Declares the settings of the source `git`."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import field_validator, model_validator

from reducta.core import api
from reducta.core.api import Field, Location

FIXES = "fix(es|ed|ing)?|(bug|hot)fix(es)?|bugs?|defects?|crash(es|ed)?|regressions?"
NOT_FIXES = "typos?|spelling|docs?|docstrings?|documentation|changelog|readme|lint(er|ing)?"


class GitSettings(api.Settings):
    """Holds the settings of the source `git`."""

    path: Location = Field(description="The repository, bare or not, or any folder in it.")
    rows: Literal["files", "commits", "changes", "links"] = Field(
        "files",
        description="What a row is: a file of a revision, a commit of the main line, a file of "
        "such a commit, or a link from a fix to a commit whose code it replaces.",
    )
    every: int | None = Field(
        None,
        ge=1,
        le=36_500,
        description="Take a snapshot every so many days, in place of tags. It is ignored if "
        "`releases` is set to a pattern.",
    )
    old: str | None = Field(
        None, description="The older revision. If not set, the last release before `new`."
    )
    new: str | None = Field(None, description="The newer revision. If not set, `branch`.")
    window: int = Field(
        180,
        ge=1,
        le=36_500,
        description="For how many days after a revision its fixes are counted.",
    )
    releases: str = Field(
        "*",
        description="A pattern that matches the release tags. Set it without `old` and `new` to "
        "get a part for each release after the first, as far as `spaced` allows.",
    )
    branch: str = Field(
        "", description="The main branch, or else `HEAD`. Fixes are sought on it and on the tags."
    )
    closed: bool = Field(
        False, description="Keep only releases whose window has closed. At least two are needed."
    )
    spaced: bool = Field(
        True,
        description="Keep only releases a window apart, so that no fix labels both a training and "
        "a tested release. With `false` every release is kept, which suits a table or a trend.",
    )
    last: api.Count | None = Field(None, description="Keep only so many of the latest releases.")
    base: str = Field(
        "",
        description="The branch that a pull request targets. `touched` then marks the files that "
        "`new` has changed since it left that branch, and not all those changed since `old`. "
        "In rows of commits or changes, all that `new` adds to it is one last, `pending` commit.",
    )
    pending: bool = Field(
        False,
        description="Whether rows of commits or changes end in a `pending` commit even without "
        "`base`. It is what `new` adds to the default branch or, if that is nothing, its last "
        "change.",
    )
    fixes: str = Field(
        "",
        description="A regular expression for the whole words, in any case, that mark a fix. If "
        "not set, a fix is told by its type, its words and whether it changes code.",
    )
    not_fixes: str = Field(
        NOT_FIXES, description="Words that cancel `fixes` on the same line or in the subject."
    )
    defects: Location | None = Field(
        None,
        description="A tracker's export of its defects, in any format that has a reader. A fix is "
        "then a commit that names one of its keys.",
    )
    key: str | None = Field(
        None, description="The column of keys in `defects`, if not `Issue key`, `key` or `id`."
    )
    largest_fix: api.Count = Field(
        50, description="A commit that edits more files than this is not counted as a fix."
    )
    include: list[str] = Field(
        [],
        description="Keep only the files that match these patterns. `code` means source files, "
        "apart from `tooling` such as build scripts.",
    )
    exclude: list[str] = Field(
        ["vendored", "generated", "tests"],
        description="Patterns of paths to leave out, and any of the groups `vendored`, "
        "`generated`, `tests`, `documentation` and `tooling`.",
    )
    all_files: bool = Field(
        False,
        description="Whether rows of changes keep the files that `include` and `exclude` leave "
        "out. Those settings then decide only what counts as product code.",
    )
    complexity: bool = Field(
        True, description="Whether to measure complexity, in files of up to 250 kB."
    )
    names: bool = Field(
        False, description="Whether the columns of authors hold names, and not numbers."
    )
    project: str | None = Field(
        None, min_length=1, description="The project's name. If not set, that of the folder."
    )

    @field_validator("fixes", "not_fixes")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        from reducta.plugins.sources.git.words import WholeWords

        WholeWords(pattern)
        return pattern

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.rows != "files":
            if self.old or self.every or self.closed or self.last:
                raise ValueError("`old`, `every`, `closed` and `last` are for `rows: files`")
            return self
        if self.pending or self.all_files:
            raise ValueError("`pending` and `all_files` are not for `rows: files`")
        if self.series and self.base:
            raise ValueError("`base` is for one revision; give `new` too")
        spaced = self.spaced and self.given("spaced")
        if not self.series and (self.closed or spaced or self.last):
            message = "`closed`, `spaced` and `last` need `releases` or `every`"
            raise ValueError(f"{message}, and no `old` or `new`")
        return self

    @property
    def series(self) -> bool:
        """Tells whether a series of releases or snapshots is wanted, and not one pair."""
        return (
            (self.given("releases") or bool(self.every)) and self.old is None and self.new is None
        )

    @property
    def by_date(self) -> bool:
        """Tells whether revisions are chosen by their dates, and not by tags."""
        if self.old is not None or (self.given("releases") and self.releases):
            return False
        return bool(self.every) or not self.releases

    @property
    def snapshot_days(self) -> int:
        """Returns the days between snapshots, which `spaced` keeps a window apart."""
        days = self.every or self.window
        return max(days, self.window) if self.spaced else days

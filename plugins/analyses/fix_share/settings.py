"""The settings of `fix_share`."""

from __future__ import annotations

from reducta.core import api
from reducta.core.api import Field


class FixShareSettings(api.Settings):
    """The settings of `fix_share`."""

    by: api.Key = api.written("commit", "What names a change. All its rows count as one.")
    time: api.DateColumn = api.written("time", "When the change was made.")
    fix: api.Condition = api.written(
        "fix", "A change is a fix if this is true for any of its rows."
    )
    style: api.Condition | None = Field(
        None,
        description="True for a change whose message follows a convention. If its share moves by "
        "30 points or more, the two spans are not compared.",
    )
    span: int = Field(
        365,
        ge=6,
        le=3_650,
        description="The last so many days are compared with as many before them. The span is "
        "shorter for a young history, and twice as long where changes are few.",
    )
    significance: api.Probability = Field(
        0.05, description="The share is rising or falling if p is at most this."
    )

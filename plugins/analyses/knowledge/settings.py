"""The settings of `knowledge`."""

from __future__ import annotations

from reducta.core import api
from reducta.core.api import Field


class KnowledgeSettings(api.Settings):
    """The settings of `knowledge`."""

    path: api.Key = api.written("current_file", "The file that was edited, by its path today.")
    size: api.Amount = Field(
        description="The file's lines today. A row without them only shows who is active."
    )
    wrote: api.Amount = api.written(
        "added", "The lines that the edit wrote. An edit that wrote none is not counted."
    )
    author: api.Key = api.written("author", "Who made the edit. It is missing for a bot.")
    time: api.DateColumn = api.written("time", "When the edit was made.")
    active: int = Field(
        365,
        ge=1,
        le=36_500,
        description="A person is active if they made an edit within so many days of the last one "
        "that any person made.",
    )

"""The settings of `change_risk`, and the names of its levels."""

from __future__ import annotations

from reducta.core import api
from reducta.core.api import Field

LEVELS = ("low", "usual", "high")


class ChangeRiskSettings(api.Settings):
    """The settings of `change_risk`."""

    changes: api.OtherData = Field(
        description="The `rows: changes` of the same history, which name the change's files."
    )
    pairs: api.OtherData | None = Field(
        None,
        description="The table `pairs` of a `coupling` of `current_file`, which tells what files "
        "usually change together.",
    )

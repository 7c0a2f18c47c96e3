"""Declares `hybrid`."""

from typing import Annotated, Any, Literal

from reducta.core.api import (
    Choice,
    Classifier,
    Context,
    Field,
    Settings,
    classifier,
    one_of,
    written,
)

Part = Annotated[Choice[Classifier], one_of(Classifier)]


class Options(Settings):
    mode: Literal["fallback", "either", "both", "agree"] = Field(
        "fallback",
        description="`fallback` asks the regression where the rules abstain; `either` flags a row "
        "if one does, and `both` if both do; `agree` abstains where they differ.",
    )
    rules: Part = written("roughset", "The classifier that may abstain.")
    regression: Part = written("logistic", "The other classifier.")


@classifier("hybrid", Options)
def hybrid(options: Options, context: Context) -> Any:
    """Combines rough-set rules with logistic regression."""
    from reducta.plugins.hybrid.estimator import Hybrid

    return Hybrid(options.rules(context), options.regression(context), options.mode)

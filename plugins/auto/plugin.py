"""Declares `auto`."""

from typing import Annotated, Any, Literal

from reducta.core.api import Context, Field, Settings, classifier


class Options(Settings):
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["mcc", "rate"] = Field(
        "mcc",
        description="Flag a row whose probability is above this. `mcc` is learned from the "
        "training rows; `rate` is their faulty share, which finds more faults and raises more "
        "false alarms.",
    )


@classifier("auto", Options)
def auto(options: Options, context: Context) -> Any:
    """The default: randomised trees and a ridge logistic regression, averaged and calibrated.

    Each amount becomes the normal score of its rank, so it needs no `log`. 120 extremely
    randomised trees (Geurts, Ernst and Wehenkel 2006) and 40 with the best cuts split on those
    scores, and on each score less what it shares with the others. Their log-odds count three times
    the regression's. The mean is calibrated on held-out training rows (Platt 1999). A missing
    value takes the training median and sets an indicator.

    The threshold `mcc` has the highest expected Matthews correlation on the held-out training
    rows, and lies between their faulty share and 0.5.
    """
    from reducta.plugins.auto.estimator import Auto

    return Auto(options.threshold, context.categorical, context.seed)

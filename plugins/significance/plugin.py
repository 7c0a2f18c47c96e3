"""Declares the tests."""

from __future__ import annotations

from typing import Literal

from reducta.core.api import Field, Samples, Settings, Unfit, Verdict, test


class Corrected(Settings):
    folds: int | None = Field(
        None, ge=2, description="For `rank`: the k of the k-fold validation that gave the scores."
    )


@test("corrected_t", Corrected, suits="folds")
def corrected_t(settings: Corrected, samples: Samples) -> Verdict:
    """The paired t-test, corrected for the overlap of training sets (Nadeau and Bengio 2003).

    With Holm's correction. With no spread in the differences, p is 1 if they are zero and 0 if not.
    """
    from reducta.plugins.significance import paired

    share = 1 / (settings.folds - 1) if settings.folds else samples.test_share
    if share is None:
        message = "`corrected_t` needs to know how far the training sets overlap"
        raise Unfit(message, "give the number of folds, as in `corrected_t(folds: 10)`")
    return paired.corrected_t(samples, share)


@test("wilcoxon", suits="independent")
def wilcoxon(_: Settings, samples: Samples) -> Verdict:
    """Wilcoxon's signed-rank test, with Holm's correction.

    Zero differences are dropped. It is exact up to 25 pairs, ties included.
    """
    from reducta.plugins.significance import paired

    return paired.wilcoxon(samples)


@test("friedman", suits="independent")
def friedman(_: Settings, samples: Samples) -> Verdict:
    """Friedman's test and, if it finds a difference, Nemenyi's on the mean ranks (Demsar 2006)."""
    from reducta.plugins.significance import paired

    return paired.friedman(samples)


class Ties(Settings):
    correct: bool = Field(False, description="Correct the variance for tied values.")


@test("mann_whitney", Ties, paired=False)
def mann_whitney(settings: Ties, samples: Samples) -> Verdict:
    """The Mann-Whitney U test; where two differ, the better median rank wins.

    It is exact where both have at most 20 values. As in the COSEEKMO study, nothing corrects for
    the number of pairs, so the tallies describe and do not prove. Order is by wins less losses.
    """
    from reducta.plugins.significance import unpaired

    return unpaired.mann_whitney(samples, settings.correct)


@test("welch", paired=False)
def welch(_: Settings, samples: Samples) -> Verdict:
    """Welch's t-test on the means: the parametric counterpart of `mann_whitney`, as uncorrected."""
    from reducta.plugins.significance import unpaired

    return unpaired.welch(samples)


class Effect(Settings):
    effect: Literal["cohen", "cliff"] = Field(
        "cohen", description="Means and Cohen's d, or medians and Cliff's delta."
    )


@test("scott_knott", Effect, paired=False, on_ranks=True)
def scott_knott(settings: Effect, samples: Samples) -> Verdict:
    """Scott-Knott ESD (Tantithamthavorn et al. 2018): groups within which effects are negligible.

    It goes by effect size and gives no p-value. Across projects, it groups the techniques in each
    part, and then groups them again by those groups.
    """
    from reducta.plugins.significance import unpaired

    return unpaired.scott_knott(samples, settings.effect == "cohen")

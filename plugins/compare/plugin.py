"""Declares `compare`."""

from __future__ import annotations

from reducta.core.api import Data, Result, analysis, sql, training_query
from reducta.plugins.compare.settings import Settings
from reducta.plugins.compare.tables import TABLES, shaped


def _queries(data: Data, settings: Settings) -> list[sql.Sql]:
    selections = [technique.select for technique in settings.techniques]
    return [training_query(data, selections, settings.target, settings.weight)]


@analysis("compare", Settings, tables=TABLES, shape=shaped, queries=_queries)
def compare(data: Data, settings: Settings) -> Result:
    """Validates classifiers on the same folds, ranks them, and says which factors they agree on.

    `transforms` x `selectors` x `classifiers` expands to every combination, and a list as an
    argument to one technique for each value. All that is learned is learned inside the folds.
    Copies of a record stay in one fold, unless the table is so coarse that equal rows are natural.

    An index of counts is taken over all the rows of a repeat, and AUC is the mean over the folds
    that have both classes (over all the rows, with `loo`); then repeats are averaged. A technique
    that fails on a fold is recorded, and the run goes on.
    """
    from reducta.plugins.compare.analysis import analyse

    return analyse(data, settings)

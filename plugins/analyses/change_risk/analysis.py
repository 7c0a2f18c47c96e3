"""Judges the pending change, replays the past ones, and makes the tables of `change_risk`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reducta.core import api
from reducta.core.api import Data, Row
from reducta.plugins.analyses.change_risk import reading
from reducta.plugins.analyses.change_risk.findings import Judgement, describe, file_reasons
from reducta.plugins.analyses.change_risk.model import (
    HIGH,
    LOW,
    RECENT_CHANGES,
    USUAL,
    ChangePrior,
    ChangeRater,
    Columns,
    Ratings,
    changes_code,
)
from reducta.plugins.analyses.change_risk.settings import LEVELS, ChangeRiskSettings
from reducta.plugins.analyses.change_risk.track_record import measure_replay

CHECKED_CHANGES = 1_000
"""The statement of trust is about at most so many of the latest changes with a known outcome."""


def analyse(data: Data, settings: ChangeRiskSettings) -> api.Result:
    """Returns the judgement of one project's pending change.

    Args:
        data: The rows of commits.
        settings: The settings of the analysis.
    """
    change, files = reading.read_change(data), reading.read_files(settings.changes, data.part)
    if len(files) != change["files"]:
        message = (
            f"the pending change has {api.counted(change['files'], 'file')}, and "
            f"`{settings.changes.name}` lists {len(files):,}"
        )
        raise api.Unfit(message, "give it the same `base` and `pending`, and `all_files: true`")
    ids, commits = reading.read_commits(data)
    prior = ChangePrior.load()
    ratings = rate_changes(commits, prior)

    past_code = np.flatnonzero(changes_code(commits)[:-1])
    checked = past_code[~np.isnan(commits["window_faults"][past_code])][-CHECKED_CHANGES:]
    sizes, fixed = commits["code_added"], commits["window_faults"][checked] > 0
    record = measure_replay(ratings.score[checked], ratings.level[checked], sizes[checked], fixed)
    basis = record.basis if record else "prior"
    if basis == "size":
        by_size = replace(prior, slopes={"log_code_added": prior.slopes["log_code_added"]})
        ratings = rate_changes(commits, by_size)
    rows = _change_rows(ids, commits, ratings)
    rate, level = rows[-1]["rate"], ratings.level[-1]
    base_rate = None if rate is None else float(ratings.base_rate[-1])
    if basis == "nothing" and change["code_files"]:
        rate, level = base_rate, USUAL
    pairs = settings.pairs
    judgement = Judgement(
        change=change,
        files=files,
        companions=reading.read_companions(pairs, data.part, files) if pairs else [],
        scored_level=LEVELS[level],
        rate=rate,
        base_rate=base_rate,
        window=round((commits["window_end"][-1] - commits["time"][-1]) / api.DAY),
        recent_sizes=sizes[past_code[-RECENT_CHANGES:]],
        checked=fixed,
        record=record,
        basis=basis,
        prior=prior,
    )

    verdict = {
        "commit": change["commit"],
        "level": judgement.level,
        "rate": judgement.rate,
        "score": rows[-1]["score"],
        "base_rate": judgement.base_rate,
        "removes_tests": bool(judgement.removed_tests),
    }
    reasons = file_reasons(judgement)
    tables: dict[str, Sequence[Row]] = {
        "change": [verdict],
        "files": [{**file, "why": reasons.get(file["file"])} for file in files],
        "companions": judgement.companions,
        "replay": rows[:-1],
    }
    # The sentences say all that a reviewer needs, so no row of any table stands beside them.
    highlight = api.Highlight(table="change", where={"level": None})
    return api.Result(tables, describe(judgement), highlight=highlight)


def rate_changes(commits: Columns, prior: ChangePrior) -> Ratings:
    """Returns the ratings of all changes. One that edits no code is low, and has NaN for a rate.

    Args:
        commits: The columns of `rows: commits`. The last change gets a model of its own.
        prior: What was learned from other projects.
    """
    is_code = changes_code(commits)
    rater = ChangeRater({name: values[is_code] for name, values in commits.items()}, prior)
    past = int(is_code[:-1].sum())
    runs = rater.replay(past)
    if is_code[-1]:
        runs.append(rater.rate(past, past + 1))
    score, rate, base_rate = np.full((3, is_code.size), np.nan)
    ratings = Ratings(score, np.full(is_code.size, LOW), rate, base_rate)
    for whole, *pieces in zip(ratings, *runs, strict=True):
        whole[is_code] = np.concatenate(pieces) if pieces else []
    return ratings


def _change_rows(ids: Sequence[str], commits: Columns, ratings: Ratings) -> list[Row]:
    faults = commits["window_faults"]
    columns = {
        "commit": np.array(ids),
        "level": np.array(LEVELS)[np.where(commits["removes_tests"] > 0, HIGH, ratings.level)],
        "rate": np.ma.masked_invalid(ratings.rate),
        "score": np.ma.masked_invalid(ratings.score),
        "added": commits["added"].astype(int),
        "code_added": commits["code_added"].astype(int),
        "needed_fix": np.ma.masked_where(np.isnan(faults), faults > 0),
    }
    cells = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]

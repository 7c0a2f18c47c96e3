"""Runs a comparison on one part."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reducta.core import api
from reducta.core.api import Data, Folds, Result, Row, Selection, Undefined, Unfit
from reducta.core.learning.attributes import read_attributes
from reducta.core.learning.matrix import Matrix, read_matrix
from reducta.core.learning.outcome import Outcome, read_outcome
from reducta.core.terms import Role
from reducta.plugins.compare import factors, findings
from reducta.plugins.compare.copies import group_copies
from reducta.plugins.compare.fitting import Attempt, Recipe, Task, run_fold
from reducta.plugins.compare.ranking import rank
from reducta.plugins.compare.scoring import Trial
from reducta.plugins.compare.settings import Settings, Technique
from reducta.plugins.compare.tables import PREDICTION, argument_names


@dataclass(frozen=True)
class Study:
    """One matrix for all the techniques, and each one's recipe on it."""

    matrix: Matrix
    recipes: list[Recipe]
    size_alone: Recipe | None
    left_out: dict[str, str]
    notes: list[str]


def analyse(data: Data, settings: Settings) -> Result:
    outcome = read_outcome(data, settings.target, settings.weight, two_class=True)
    study = _prepare(data, settings, outcome)
    groups, copies = group_copies(_records(data, study.matrix, outcome))
    folds: Folds = settings.validation(api.Sample(outcome.y, groups, settings.seed))
    trials, baselines = _validate(data, settings, outcome, study, folds)
    if not any(trial.repeats for trial in trials):
        raise Unfit(f"every technique failed; `{trials[0].name}`: {trials[0].errors[0]}")
    names = study.matrix.names
    ranking = rank(trials, settings)
    pairs = list(zip(settings.techniques, trials, strict=True))
    choosing = [trial for technique, trial in pairs if not technique.learner.plugin.size_alone]
    leaning = factors.importances(choosing, len(names))
    agreement = factors.agreement(leaning, study.matrix)
    records = api.row_names(data, outcome.known, PREDICTION)
    tables: dict[str, Sequence[Row]] = {
        "indices": [_index_row(technique, trial, settings) for technique, trial in pairs],
        "baselines": [{"technique": trial.name, **trial.values} for trial in baselines],
        "ranking": ranking.rows,
        "pairs": ranking.pairs,
        "agreement": agreement,
        "factors": factors.factor_rows(leaning, names),
        "selected": [
            row
            for technique, trial in pairs
            if technique.selector.name != "none"
            for row in factors.selected_rows(trial, names)
        ],
        "folds": [row for trial in trials for row in _fold_rows(trial)],
        "predictions": [row for trial in trials for row in _prediction_rows(trial, records)],
        "left_out": [{"attribute": name, "reason": why} for name, why in study.left_out.items()],
    }
    size = baselines[1] if study.size_alone else None
    return Result(
        tables,
        [
            *findings.winner(ranking, trials, settings),
            *findings.against_baselines(ranking, trials, size, settings),
            *findings.on_factors(agreement, len(leaning)),
        ],
        [
            *outcome.notes,
            *study.notes,
            *copies,
            *folds.notes,
            *(n for t in trials for n in t.notes()),
        ],
        findings.charts(ranking, trials, baselines, settings),
    )


def _prepare(data: Data, settings: Settings, outcome: Outcome) -> Study:
    techniques = settings.techniques
    selections = dict.fromkeys(t.select for t in techniques if not t.learner.plugin.size_alone)
    read = {selection: read_attributes(data, selection, outcome) for selection in selections}
    notes = list(dict.fromkeys(note for found in read.values() for note in found.notes))
    matrices = [found.matrix for found in read.values()]
    if size := settings.size_in(data):
        matrices.append(read_matrix(data, [size], outcome.known))
        if not settings.size:
            notes.append(f"`{size.name}` is taken as the size; set `size` to choose another.")
        if size.sources & settings.target.sources:
            notes.append(
                f"The size `{size.name}` shares a source with the target, which flatters it."
            )
    matrix, places = Matrix.united(matrices)
    columns = dict(zip(read, places, strict=False))
    recipes = [
        Recipe(places[-1], True, None, None, t.learner)
        if t.learner.plugin.size_alone
        else Recipe(columns[t.select], not t.select.starred, t.transform, t.selector, t.learner)
        for t in techniques
    ]
    baseline = api.choice(api.Classifier, "size_only")
    alone = Recipe(places[-1], True, None, None, baseline) if size else None
    left_out = {name: why for found in read.values() for name, why in found.left_out.items()}
    return Study(matrix, recipes, alone, left_out, notes)


def _records(data: Data, matrix: Matrix, outcome: Outcome) -> np.ndarray:
    """All that is measured of each row: rows that differ in a column not selected are no copies."""
    rest = [
        c for c in data.columns if c.role is Role.DATA and not c.doubt and c not in matrix.terms
    ]
    try:
        others = read_attributes(
            data, Selection(tuple(rest), frozenset(rest), True), outcome, lenient=False
        )
    except Unfit:
        return matrix.X
    return np.hstack([matrix.X, others.matrix.X])


def _validate(
    data: Data, settings: Settings, outcome: Outcome, study: Study, folds: Folds
) -> tuple[list[Trial], list[Trial]]:
    """The trials of the techniques, and those of the baselines."""
    recipes = [*study.recipes, *filter(None, [study.size_alone])]
    X, categorical, y = study.matrix.X, study.matrix.categorical, outcome.y
    tasks = [
        Task(X, categorical, y, outcome.weights, recipes, fold, api.derived_seed(settings.seed, at))
        for at, fold in enumerate(folds.folds)
    ]
    attempts = list(zip(*data.tasks.map(run_fold, tasks, "folds"), strict=True))
    clean = [
        Attempt(np.zeros(len(f.test)), np.zeros(len(f.test), np.int8), np.zeros(0, np.intp), None)
        for f in folds.folds
    ]
    names = [*(technique.name for technique in settings.techniques), "size_only"]
    trials = [
        Trial(n, a, folds, y, settings.measured) for n, a in zip(names, attempts, strict=False)
    ]
    asked = len(study.recipes)
    return trials[:asked], [
        Trial("always_clean", clean, folds, y, settings.measured),
        *trials[asked:],
    ]


def _index_row(technique: Technique, trial: Trial, settings: Settings) -> Row:
    columns = argument_names(settings)
    return {
        "technique": technique.name,
        "scheme": technique.scheme,
        "transform": technique.transform.name,
        "selector": technique.selector.name,
        "learner": technique.learner.name,
        **{columns[name]: value for name, value in technique.arguments.items()},
        **trial.values,
        "unclassified": trial.unclassified,
        "failed_folds": len(trial.errors),
    }


def _fold_rows(trial: Trial) -> Iterator[Row]:
    for at, (fold, attempt) in enumerate(zip(trial.folds.folds, trial.attempts, strict=True)):
        values = {name: found[at] for name, found in trial.by_fold.items()}
        yield {
            "technique": trial.name,
            "repeat": fold.repeat,
            "fold": fold.number,
            "train": len(trial.y) - len(fold.test) if fold.train is None else len(fold.train),
            "test": len(fold.test),
            "error": attempt if isinstance(attempt, str) else None,
            **{name: value for name, value in values.items() if not isinstance(value, Undefined)},
        }


def _prediction_rows(trial: Trial, records: Sequence[Row]) -> Iterator[Row]:
    for fold, made in zip(trial.folds.folds, trial.predictions, strict=True):
        if made is None:
            continue
        place = {"technique": trial.name, "repeat": fold.repeat, "fold": fold.number}
        found = (array.tolist() for array in (fold.test, made.actual, made.predicted, made.score))
        for row, actual, predicted, score in zip(*found, strict=True):
            yield {
                **records[row],
                **place,
                "actual": actual,
                "predicted": None if predicted < 0 else predicted,
                "score": score,
                "errors": predicted != actual,
            }

"""Reads the rows that are validated together, as one matrix for all the techniques."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reducta.core import sql
from reducta.core.analysis.data import Data
from reducta.core.errors import EmptyColumn
from reducta.core.learning.arrays import Floats, Ints
from reducta.core.learning.attributes import SelectedAttributes, read_attributes, shared_attributes
from reducta.core.learning.copies import join_groups, read_copies
from reducta.core.learning.declarations.experiment import (
    Experiment,
    scores_per_line,
    uses_size_alone,
)
from reducta.core.learning.matrix import Matrix, read_matrix, sizes_in_lines
from reducta.core.learning.outcome import Outcome, read_outcome
from reducta.core.learning.pipeline import PipelineSpec, TrainingRows, make_context
from reducta.core.plugin.choices import Choice
from reducta.core.plugin.roles import Context, Sample
from reducta.core.schema.parts import Part
from reducta.core.schema.terms import PROJECT, RELEASE, Term, Type
from reducta.core.settings.columns import Selection
from reducta.core.wording import counted
from reducta.spec.diagnostics import Code, make_error


@dataclass(frozen=True, eq=False)
class Task:
    """Holds the rows of an experiment as arrays. Rows whose target is unknown are not among them.

    Args:
        data: Where the rows come from.
        experiment: What is to be learned from them.
        outcome: The target and the weights.
        attributes: The columns of all the techniques, with the notes on how the rows were read.
        parts: The rows of each part that has any.
        size: Which column of the matrix is the size, if one is.
        pipelines: The pipeline of each technique, by its name.
        baselines: The same for the baselines that the rows allow.
    """

    data: Data
    experiment: Experiment
    outcome: Outcome
    attributes: SelectedAttributes
    parts: dict[Part, Ints]
    size: int | None
    pipelines: dict[str, PipelineSpec]
    baselines: dict[str, PipelineSpec]

    def context(self, seed: int) -> Context:
        """Returns what a technique may know of the whole matrix, with the given `seed`.

        Args:
            seed: Decides all that is random in a technique.
        """
        matrix, experiment = self.attributes.matrix, self.experiment
        rules = {"amounts": experiment.amounts, "threshold": experiment.threshold}
        rules["across_projects"] = experiment.validation.plugin.across_projects
        return make_context(matrix.names, matrix.labels, seed=seed, size=self.size, **rules)

    def training_rows(self, seed: int) -> TrainingRows:
        """Returns all the rows in the form that a pipeline is fitted on, with the given `seed`.

        Args:
            seed: Decides all that is random in a technique.
        """
        groups = self.grouping[0] if self.experiment.group else None
        X, outcome = self.attributes.matrix.X, self.outcome
        context, timeline = self.context(seed), outcome.timeline
        rows = TrainingRows(X, outcome.values, outcome.weights, context, groups, timeline=timeline)
        return replace(rows, parts=self.part_numbers)

    @cached_property
    def part_numbers(self) -> Ints:
        """Returns, for each row, the position of its part among the `parts`."""
        numbers = np.zeros(len(self.outcome.y), np.intp)
        for number, rows in enumerate(self.parts.values()):
            numbers[rows] = number
        return numbers

    def sample(self) -> Sample:
        """Returns the rows in the form that a validation divides."""
        return Sample(
            self.outcome.y,
            self.grouping[0],
            self.experiment.seed,
            self.parts,
            timeline=self.outcome.timeline,
            has_declared_groups=self.experiment.group is not None,
            rows_where=self._rows_where,
        )

    def _rows_where(self, condition: sql.Sql) -> Ints:
        data, holds = self.data, sql.call("coalesce", condition, sql.literal(False))
        query = data.select([sql.named(holds, "holds")], self.outcome.known, order=data.file_order)
        return np.flatnonzero(data.arrays(query)[0])

    @cached_property
    def grouping(self) -> tuple[Ints, list[str]]:
        """Returns a number for each row, shared by the rows that must stay together, and notes.

        Those are the copies of a record, and the rows that have one value of the `group`.
        """
        copies, notes = read_copies(self.data, self.attributes, self.outcome, parts=self.parts)
        if not (group := self.experiment.group):
            return copies, notes
        codes = read_matrix(self.data, [replace(group, category=True)], self.outcome.known).X[:, 0]
        groups = join_groups(copies, codes)
        count = counted(groups.max() + 1, "group")
        return groups, [*notes, f"By `{group.name}`, the rows are in {count}, which stay whole."]

    @cached_property
    def text_ids(self) -> list[tuple[Any, ...]]:
        """Returns each row's values of the `id` columns that are text."""
        data = self.data
        ids = [term.sql for term in data.ids if term.type is Type.TEXT]
        return data.rows(data.select(ids, self.outcome.known, order=data.file_order))

    @cached_property
    def lines(self) -> Floats | None:
        """Returns each row's size for the effort-aware indices, with the median for a gap."""
        is_needed = any(index.plugin.needs == "sizes" for index in self.experiment.indices)
        if self.size is None or (self.experiment.amounts and not is_needed):
            return None
        return sizes_in_lines(self.attributes.matrix.X[:, self.size])


def read_task(data: Data, experiment: Experiment) -> Task:
    """Reads the target and the attributes, and checks that each technique can use them.

    Args:
        data: One part, or several that are validated together.
        experiment: The target, the techniques and the attributes of each.
    """
    outcome = read_outcome(data, experiment.target, experiment.weight, True, experiment.amounts)
    parts = _rows_by_part(data, outcome)
    selections: dict[Selection, SelectedAttributes] = {}
    for technique in experiment.techniques:
        select = technique.select
        if select not in selections and not uses_size_alone(technique.learner):
            selections[select] = _read_selection(data, select, experiment.group, outcome, parts)
    size_matrix, size_notes = _read_size(data, experiment, outcome)
    matrices = [attributes.matrix for attributes in selections.values()]
    matrix, positions = Matrix.merge([*matrices, size_matrix] if size_matrix else matrices)
    size_columns = positions[-1] if size_matrix else ()
    pipelines = _pipelines(experiment, dict(zip(selections, positions, strict=False)), size_columns)
    baselines = {
        learner.label: PipelineSpec(size_columns if uses_size_alone(learner) else (), learner)
        for learner in experiment.baselines
        if size_columns or not uses_size_alone(learner)
    }
    for name, spec in pipelines.items():
        if untuned := spec.learner.plugin.untuned:
            baselines[untuned_name(name)] = replace(spec, learner=untuned(spec.learner))
    left_out = {name: why for read in selections.values() for name, why in read.left_out.items()}
    notes = dict.fromkeys(note for read in selections.values() for note in read.notes)
    attributes = SelectedAttributes(matrix, left_out, [*outcome.notes, *notes, *size_notes])
    size = size_columns[0] if size_columns else None
    task = Task(data, experiment, outcome, attributes, parts, size, pipelines, baselines)
    _check_pipelines(task)
    return task


def untuned_name(technique: str) -> str:
    """Returns the name of the baseline that is a tuned technique without its tuning.

    Args:
        technique: The name of the tuned technique.
    """
    return f"{technique} without tuning"


def _rows_by_part(data: Data, outcome: Outcome) -> dict[Part, Ints]:
    if data.part and not data.part.every_release:
        return {data.part: np.arange(len(outcome.y))}
    query = data.select(map(sql.column, (PROJECT, RELEASE)), outcome.known, order=data.file_order)
    rows: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for row, key in enumerate(data.rows(query)):
        rows[key].append(row)
    keys = {part: (part.project, part.release) for part in data.dataset.parts}
    return {part: np.array(rows[key]) for part, key in keys.items() if key in rows}


def _read_selection(
    data: Data, selection: Selection, group: Term | None, outcome: Outcome, parts: dict[Part, Ints]
) -> SelectedAttributes:
    if group:
        terms = [t for t in selection.terms if t not in selection.matched or t.sql != group.sql]
        selection = replace(selection, terms=tuple(terms))
    attributes = read_attributes(data, selection, outcome, constants=outcome.amounts is not None)
    return shared_attributes(parts, attributes, selection) if len(parts) > 1 else attributes


def _read_size(
    data: Data, experiment: Experiment, outcome: Outcome
) -> tuple[Matrix | None, list[str]]:
    """Returns the size as a matrix of one column, if there is one to use, and notes on it."""
    size = experiment.size_in(data)
    matrix = read_matrix(data, [size], outcome.known) if size else None
    if not size or not matrix or np.isnan(matrix.X).all():
        for learner in (technique.learner for technique in experiment.techniques):
            if uses_size_alone(learner):
                raise EmptyColumn(f"`{learner.name}` needs a size, which is missing on every row")
        named = experiment.size
        return None, [f"The size `{named.name}` is missing on every row."] if named else []
    notes = []
    if not experiment.size:
        if experiment.amounts and not any(size in t.select.terms for t in experiment.techniques):
            return None, []
        notes.append(f"`{size.name}` is taken as the size; set `size` to choose another.")
    if (gaps := np.isnan(matrix.X).sum()) and not experiment.amounts:
        notes.append(f"The size is taken as the median on {counted(gaps, 'row')} with none.")
    if size.sources & experiment.target.sources:
        notes.append(f"The size `{size.name}` shares a source with the target, which flatters it.")
    return matrix, notes


def _pipelines(
    experiment: Experiment, columns_of: dict[Selection, tuple[int, ...]], size: tuple[int, ...]
) -> dict[str, PipelineSpec]:
    pipelines = {}
    for technique in experiment.techniques:
        if uses_size_alone(technique.learner):
            pipelines[technique.name] = PipelineSpec(size, technique.learner)
            continue
        columns = columns_of[technique.select]
        if (experiment.amounts and experiment.size) or scores_per_line(technique.learner):
            columns += size
        named = technique.selects or not technique.select.starred
        stages = technique.learner, technique.transforms, technique.selector
        pipelines[technique.name] = PipelineSpec(tuple(dict.fromkeys(columns)), *stages, named)
    return pipelines


def _check_pipelines(task: Task) -> None:
    """Checks each stage once for each distinct input, however many techniques have it."""
    inputs: dict[tuple[tuple[int, ...], tuple[str, ...]], dict[str, Choice[Any]]] = {}
    for spec in task.pipelines.values():
        stages: list[Any] = [*spec.transforms, spec.selector, spec.learner]
        key = spec.columns, tuple(step.name for step in spec.transforms)
        inputs.setdefault(key, {}).update({s.kind.role + s.text: s for s in stages if s})
    for (columns, transforms), distinct_stages in inputs.items():
        context = replace(task.context(0).taking(columns), transforms=transforms)
        X = task.attributes.matrix.X[:, columns]
        check_stages(distinct_stages.values(), context, X, task.data, task.outcome)


def check_stages(
    stages: Iterable[Choice[Any]], context: Context, X: Floats, data: Data, outcome: Outcome | None
) -> None:
    """Raises the first objection that the `check` of any stage has to some rows.

    Args:
        stages: The transforms, selectors and learners.
        context: What the columns are.
        X: The rows as they were read.
        data: Where they come from, so that a message can name them.
        outcome: Their target. New rows have none.
    """
    for stage in (stage for stage in stages if stage.plugin.check):
        for objection in stage.plugin.check(stage.settings, context, X, outcome and outcome.values):
            message = f"`{stage.name}` {objection.why}"
            if objection.column is not None:
                target = outcome.target.name if outcome else ""
                name = target if objection.column == "target" else context.names[objection.column]
                message = f"for `{stage.name}`, `{name}` {objection.why}"
            if objection.rows is not None:
                known = outcome.known if outcome else None
                message += f": {data.named_rows(known, objection.rows)}"
            raise make_error(Code.DATA, message, help=objection.help)

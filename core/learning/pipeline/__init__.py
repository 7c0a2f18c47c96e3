"""Fits and applies a technique: its transforms, its selector, its learner and its threshold."""

from reducta.core.learning.pipeline.fitter import PipelineFitter
from reducta.core.learning.pipeline.model import ConstantModel, Pipeline, PipelineSpec, Tuning
from reducta.core.learning.pipeline.rows import TrainingRows, context_after, make_context

__all__ = [
    "ConstantModel",
    "Pipeline",
    "PipelineFitter",
    "PipelineSpec",
    "TrainingRows",
    "Tuning",
    "context_after",
    "make_context",
]
